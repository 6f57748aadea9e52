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
		o.line("INFO_TABLE_RET(sp_select_%d, RET_SMALL, W_ info) { Sp_adj(1); R1 = FIELD(UNTAG(R1), %[1]d); EVALUATE_RESULT; }", i)
		for _, kind := range []string{"upd", "noupd"} {
			o.line(`INFO_TABLE_SELECTOR(stg_sel_%d_%s, %[1]d, THUNK_SELECTOR, "stg_sel_%[1]d", "stg_sel_%[1]d") {`, i, kind)
			o.line("  THUNK_STACK_CHECK(UPDATE_WORDS + 1 + SAVE_CCCS_WORDS)")
			if kind == "upd" {
				o.line("  PUSH_UPDATE(R1);")
			}
			o.line("  ENTER_CCS_THUNK(R1); R1 = StgThunk_payload(R1, 0);")
			o.line("  if (GETTAG(R1) != 0) { R1 = FIELD(UNTAG(R1), %d); EVALUATE_RESULT; }", i)
			o.line("  Sp_adj(-1); Sp(0) = sp_select_%d_info; SAVE_CCCS jump %%GET_ENTRY(R1) [R1];\n}", i)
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
