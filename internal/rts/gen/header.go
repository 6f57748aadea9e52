package main

import (
	"maps"
	"reflect"
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/capi"
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/gohost"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/prim"
	"github.com/spindle-rts/spindle/internal/rts/process"
	"github.com/spindle-rts/spindle/internal/rts/seeded"
	"github.com/spindle-rts/spindle/internal/rts/ticky"
)

var constants = map[string]uint64{
	"SPACE_SHIFT": abi.SpaceShift, "YOUNG_SPACE": abi.YoungBase >> abi.SpaceShift,
	"PINNED_SPACE": abi.PinnedBase >> abi.SpaceShift, "COMPACT_SPACE": abi.CompactBase >> abi.SpaceShift, "GO_TABLES": abi.GoTables, "STABLE_TABLE": heap.StableTable,
	"LARGE_BYTE_ARRAY": abi.LargeByteArray, "REGISTERS": abi.RegistersOffset, "SPILL_SPACE": abi.ReservedMachineStack,
	"WAIT_FOR_REAL": seeded.WaitForReal, "WAIT_INTERRUPTED": seeded.WaitInterrupted, "EPOCH": seeded.Epoch, "ORIGINS_KEPT": abi.OriginsKept, "SHORT_ARRAY": prim.ShortArray,
	"PROFILED": abi.ProfileWords / 2, "WIDEST_VECTOR": abi.WidestVector, "INFO_LAYOUT": -abi.InfoLayoutAt,
	"MODE_PARALLEL": uint64(abi.ModeParallel), "MODE_OBSERVED": uint64(abi.ModeObserved), "MODE_POINTS": uint64(abi.ModePoints), "MODE_UNAIDED": uint64(abi.ModeUnaided),
	"UNMASKED": uint64(abi.Unmasked), "MASKED": uint64(abi.MaskedInterruptible), "UNINTERRUPTIBLE": uint64(abi.MaskedUninterruptible),
	"ALLOC_LIMITED": abi.AllocLimited, "IN_TRANSACTION": abi.InTransaction, "PROMISED": abi.Promised, "PAUSED": abi.Paused,
	"UNCLAIMED": abi.Unclaimed, "URGENT": abi.Urgent, "PINNED": abi.Pinned, "RUNNABLE": uint64(abi.Runnable), "RUNNING": uint64(abi.Running),
	"TAKING_MVAR": uint64(abi.TakingMVar), "PUTTING_MVAR": uint64(abi.PuttingMVar), "READING_MVAR": uint64(abi.ReadingMVar),
	"TSO_ID": uint64(abi.TSOIDOffset), "LARGE_SPACE": abi.LargeBase >> abi.SpaceShift, "HEAP_START": abi.OldBase, "OP_NOTHING": uint64(gate.Nothing), "OP_RETURNED": uint64(gate.Returned), "HOT_SITE": gate.HotSite,
	"GO_HEAP": gohost.HeapBase, "GO_PROCS": gohost.FirstProcsUnthreaded, "GO_PROCS_THREADED": gohost.FirstProcs,
	"SAMPLE_FREE": gate.SampleFree, "SAMPLE_BUSY": gate.SampleBusy, "SAMPLE_READY": gate.SampleReady,
	"WANTS_SIGNALS": uint64(abi.WantsSignals), "WANTS_BACKSTOP": uint64(abi.WantsBackstop), "WANTS_MAJOR": uint64(abi.WantsMajor),
	"EVAL_MASKED_IO": capi.EvalMaskedIO, "EVAL_PURE": capi.EvalPure, "EVAL_LAZY_IO": capi.EvalLazyIO, "EVAL_STRICT_IO": capi.EvalStrictIO,
}

var structs = []any{
	abi.Machine{}, abi.TSO{}, abi.Stack{}, abi.MVar{}, abi.TVar{}, abi.Watch{}, abi.Log{}, abi.Entry{}, abi.Undo{}, abi.Queue{},
	abi.Weak{}, abi.CFinalizer{}, abi.Compact{}, abi.CompactFrame{}, gate.Task{}, gate.Shared{}, gate.Site{}, gate.Sample{}, gate.Samples{}, process.Startup{}, host.Pager{},
	abi.Probed{}, abi.CostCentre{}, abi.CostStack{}, abi.CostEdge{}, ticky.Closure{},
}

type field struct {
	name                string
	offset, size, count uintptr
	signed, pointer     bool
}

// fieldsOf flattens the exported fields of t.
func fieldsOf(t reflect.Type, prefix string, base uintptr) (fields []field) {
	for f := range t.Fields() {
		kind, count := f.Type, uintptr(1)
		if kind.Kind() == reflect.Array {
			kind, count = kind.Elem(), uintptr(kind.Len())
		}
		switch {
		case !f.IsExported():
		case f.Anonymous:
			fields = append(fields, fieldsOf(kind, prefix, base+f.Offset)...)
		case kind.Kind() == reflect.Struct:
			fields = append(fields, fieldsOf(kind, prefix+f.Name, base+f.Offset)...)
		default:
			fields = append(fields, field{
				prefix + f.Name, base + f.Offset, kind.Size(), count, kind.Kind() == reflect.Int64 || kind.Kind() == reflect.Int32,
				kind.Kind() == reflect.Pointer || kind == reflect.TypeFor[abi.Closure](),
			})
		}
	}
	return fields
}

func writeHeader(o *output) {
	o.line(`#include "dialect.h"`)
	for _, layout := range []map[string]uintptr{capability.Layout(), conc.Layout()} {
		for name, value := range layout {
			constants[name] = uint64(value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(constants)) {
		o.line("#define SP_%s %d", name, constants[name])
	}
	for _, s := range structs {
		t := reflect.TypeOf(s)
		name, fields := t.Name(), fieldsOf(t, "", 0)
		var pointers uintptr
		for _, f := range fields {
			o.line("#define OFF_%s_%s %d", name, f.name, f.offset)
			// Only the pointers that follow the header directly are traced by layout.
			if f.pointer && f.offset == abi.HeaderSize+pointers*abi.Word {
				pointers++
			}
		}
		o.line("#define SIZE_%s %d", name, t.Size())
		o.line("#define PTRS_%s %d", name, pointers)
		o.line("#define NPTRS_%s %d", name, (max(t.Size(), abi.HeaderSize)+abi.Word-1-abi.HeaderSize)/abi.Word-pointers)
		o.line("#if defined(CMINUSMINUS)")
		writeAccessors(o, name, fields)
		o.line("#elif !defined(__ASSEMBLER__)")
		writeStruct(o, name, t.Size(), fields)
		o.line("#endif")
	}
}

func writeAccessors(o *output, name string, fields []field) {
	for _, f := range fields {
		if name == "Machine" {
			o.line("#define Cap_%s bits%d[BaseReg + (%d)]", f.name, f.size*8, int(f.offset)-abi.RegistersOffset)
		} else {
			o.line("#define %s_%s(p) bits%d[(p) + %d]", name, f.name, f.size*8, f.offset)
		}
	}
}

func writeStruct(o *output, name string, size uintptr, fields []field) {
	o.line("typedef struct {")
	var at uintptr
	pad := func(to uintptr) {
		if to > at {
			o.line("  char pad%d[%d];", at, to-at)
		}
	}
	for _, f := range fields {
		pad(f.offset)
		sign := "u"
		if f.signed {
			sign = ""
		}
		// The prefix keeps names such as Sp and Hp clear of GHC's macros.
		if f.count == 1 {
			o.line("  %sint%d_t m%s;", sign, f.size*8, f.name)
		} else {
			o.line("  %sint%d_t m%s[%d];", sign, f.size*8, f.name, f.count)
		}
		at = f.offset + f.size*f.count
	}
	pad(size)
	o.line("} Sp%s;", name)
}
