package main

import (
	"cmp"
	"reflect"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/prim"
)

func writeStubs(o *output) {
	o.line(`#include "asm.h"`)
	requests := prim.Requests()
	for op, request := range requests {
		o.line("FUNCTION(%s)\n  mov $%d, %%eax\n  jmp sp_gate_leave\nEND(%[1]s)", request.Symbol, op)
	}
	for op, call := range capi.Calls(nil) {
		o.line("FUNCTION(%s)\n  mov $%d, %%eax\n  jmp sp_gate_request\nEND(%[1]s)", call.Symbol, gate.FirstCall+gate.Op(op))
	}

	o.line("DATA(sp_symbols)")
	for f := range reflect.TypeFor[abi.Symbols]().Fields() {
		symbol := cmp.Or(f.Tag.Get("sym"), "0")
		if only, found := f.Tag.Lookup("profiled"); found && abi.Profiled {
			symbol = only
		}
		if feature, optional := f.Tag.Lookup("needs"); optional {
			o.line("#if HAS_%s\n  .quad %s\n#else\n  .quad 0\n#endif", feature, symbol)
		} else {
			o.line("  .quad %s", symbol)
		}
	}
	for _, request := range requests {
		o.line("  .quad %s", request.Symbol)
	}

	for _, table := range []string{"load", "save"} {
		// The last of the kinds that have no pattern is bytecode's.
		o.line("DATA(sp_%s_arguments)\n  .fill %d, 8, 0\n  .quad sp_call_bytecode", table, abi.ArgFirstPattern-1)
		for _, pattern := range abi.ArgPatterns {
			o.line("  .quad sp_%s_%s", table, pattern)
		}
	}
	o.line("DATA(stg_arg_bitmaps)\n  .fill %d, 8, 0", abi.ArgFirstPattern)
	for _, pattern := range abi.ArgPatterns {
		o.line("  .quad %d", abi.PatternBitmap(pattern))
	}
	o.line("END(stg_arg_bitmaps)")
	writeBytecodeTables(o)
	var header string
	if abi.Profiled {
		header = "CCS_DONT_CARE, 0, "
	}
	boxes := func(symbol, con string, from, to int) {
		o.line("DATA(%s)", symbol)
		for value := from; value <= to; value++ {
			o.line("  .quad %s, %s%d", con, header, value)
		}
		o.line("END(%s)", symbol)
	}
	boxes("stg_INTLIKE_closure", "HS_Izh_con_info", abi.MinSmallInt, abi.MaxSmallInt)
	boxes("stg_CHARLIKE_closure", "HS_Czh_con_info", 0, abi.MaxSmallChar)
}
