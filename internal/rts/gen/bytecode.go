package main

import "github.com/spindle-rts/spindle/internal/rts/abi"

// writeTupleFrames writes a continuation for each number of words that a tuple can have
// on the stack. The frame lies below those words, so nothing else can tell where it is.
func writeTupleFrames(o *output) {
	o.line(`#include "spindle.h.cmm"`)
	for n := range abi.MaxTupleWords + 1 {
		o.line("INFO_TABLE_RET(stg_ctoi_t%d, RET_BCO, W_ info) { Cap_Pointers = %[1]d; jump sp_tuple_in_registers ALL_REGISTERS; }", n)
	}
}

func writeBytecodeTables(o *output) {
	o.line("DATA(sp_await_tuple_frames)")
	for n := range abi.MaxTupleWords + 1 {
		o.line("  .quad stg_ctoi_t%d_info", n)
	}
	o.line("DATA(sp_bytecode_apply_frames)")
	for _, pattern := range abi.BytecodeApplyPatterns {
		o.line("  .quad stg_ap_%s_info", pattern)
	}
}
