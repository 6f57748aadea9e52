package main

import (
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// maxSRT is the longest static reference table that GHC builds.
const maxSRT = 16

// writeThunks writes the standard thunks, and the SRT constructors.
func writeThunks(o *output) {
	o.line(`#include "spindle.h.cmm"`)
	for i := range abi.MaxSelectorThunk + 1 {
		if abi.Profiled {
			writeProfiledSelectors(o, i)
		} else {
			writeSelectors(o, i)
		}
	}
	for n := 1; n <= abi.MaxApplyThunk; n++ {
		p, kind := pattern(strings.Repeat("p", n-1)), "THUNK"
		if n <= 2 {
			kind = []string{1: "THUNK_1_0", 2: "THUNK_2_0"}[n]
		}
		o.line(`INFO_TABLE(stg_ap_%d_upd, %[1]d, 0, %s, "stg_ap_%[1]d_upd", "stg_ap_%[1]d_upd") {`, n, kind)
		o.line("  THUNK_STACK_CHECK(UPDATE_WORDS + 1 + SAVE_CCCS_WORDS)\n  PUSH_UPDATE(R1); ENTER_CCS_THUNK(R1);")
		if p.words() > argRegisters {
			o.line("  Sp_adj(-1); Sp(0) = StgThunk_payload(R1, %d);", n-1)
		}
		o.line("  %sR1 = StgThunk_payload(R1, 0);", load(p.inRegisters(), "R1 + SIZEOF_StgThunkHeader + WDS(1)"))
		if n == 1 {
			o.line("  EVALUATE_RESULT;\n}")
			continue
		}
		o.line("  if (GETTAG(R1) == %d) (likely: True) { jump %%GET_ENTRY(R1 - %[1]d) %s; }", n-1, p.live())
		o.line("  jump stg_ap_%s_fast %s;\n}", p, p.live())
	}
	for n := 1; n <= maxSRT; n++ {
		o.line(`INFO_TABLE_CONSTR(stg_SRT_%d, %[1]d, 0, 0, CONSTR, "SRT_%[1]d", "SRT_%[1]d") { jump sp_not_enterable [R1]; }`, n)
	}
}

const selectorHeader = `INFO_TABLE_SELECTOR(stg_sel_%d_%s, %[1]d, THUNK_SELECTOR, "stg_sel_%[1]d", "stg_sel_%[1]d") {`

// writeSelectors writes the thunks that pick field i. One whose field has a value is updated with no frame.
func writeSelectors(o *output, i int) {
	o.line(`INFO_TABLE_RET(sp_select_%d, RET_SMALL, W_ info) {
  W_ p;
  R1 = FIELD(UNTAG(R1), %[1]d); Sp_adj(1);
  IF_EVALUATED(R1, p, done)
  ENTER_R1;
done:
  if (Sp(0) == stg_upd_frame_info) (likely: True) { p = FIELD(Sp, 0); Sp_adj(UPDATE_WORDS); UPDATE(p, R1) }
  RETURN_R1;
}`, i)
	for _, kind := range []struct{ name, push, update string }{{"upd", "PUSH_UPDATE(R1);", "UPDATE(R1, p)"}, {"noupd", "", ""}} {
		o.line(selectorHeader, i, kind.name)
		o.line(`  W_ p, scratch;
  THUNK_STACK_CHECK(UPDATE_WORDS + 1)
  p = StgThunk_payload(R1, 0);
  IF_EVALUATED(p, scratch, record)
  %[2]s Sp_adj(-1); Sp(0) = sp_select_%[1]d_info; R1 = p; jump %%GET_ENTRY(R1) [R1];
record:
  p = FIELD(UNTAG(p), %[1]d);
  IF_EVALUATED(p, scratch, done)
  %[2]s R1 = p; ENTER_R1;
done:
  %[3]s R1 = p; RETURN_R1;
}`, i, kind.push, kind.update)
	}
}

func writeProfiledSelectors(o *output, i int) {
	o.line("INFO_TABLE_RET(sp_select_%d, RET_SMALL, W_ info) { Sp_adj(1); R1 = FIELD(UNTAG(R1), %[1]d); EVALUATE_RESULT; }", i)
	for _, kind := range []string{"upd", "noupd"} {
		o.line(selectorHeader, i, kind)
		o.line("  THUNK_STACK_CHECK(UPDATE_WORDS + 1 + SAVE_CCCS_WORDS)")
		if kind == "upd" {
			o.line("  PUSH_UPDATE(R1);")
		}
		o.line("  ENTER_CCS_THUNK(R1); R1 = StgThunk_payload(R1, 0);")
		o.line("  if (GETTAG(R1) != 0) { R1 = FIELD(UNTAG(R1), %d); EVALUATE_RESULT; }", i)
		o.line("  Sp_adj(-1); Sp(0) = sp_select_%d_info; SAVE_CCCS jump %%GET_ENTRY(R1) [R1];\n}", i)
	}
}
