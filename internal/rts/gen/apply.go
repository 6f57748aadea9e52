package main

import (
	"fmt"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// A pattern has one letter for each argument; see abi.ArgPatterns.
type pattern string

// applyPatterns are the unknown calls that GHC generates. Each prefix of one is
// a pattern too, and so is what follows it.
var applyPatterns = []pattern{"v", "f", "d", "l", "n", "p", "pv", "pp", "ppv", "ppp", "pppv", "pppp", "ppppp", "pppppp"}

// argRegisters is the number of arguments that go in R2 and on.
const argRegisters = 5

type argument struct{ kind, register string }

// inRegisters returns the arguments that a call passes in registers. The rest
// of those that are not void follow on the stack.
func (p pattern) inRegisters() (args []argument) {
	for _, letter := range p {
		switch {
		case letter == 'v', len(args) == argRegisters:
		case letter == 'p':
			args = append(args, argument{"P_", fmt.Sprint("R", len(args)+2)})
		case letter == 'n':
			args = append(args, argument{"W_", fmt.Sprint("R", len(args)+2)})
		default:
			name := strings.ToUpper(string(letter))
			args = append(args, argument{name + "_", name + "1"})
		}
	}
	return args
}

func (p pattern) words() int { return len(p) - strings.Count(string(p), "v") }

func (p pattern) live() string {
	live := "[R1"
	for _, arg := range p.inRegisters() {
		live += "," + arg.register
	}
	return live + "]"
}

// store writes register arguments to consecutive words from the address at.
func store(args []argument, at string) (code string) {
	for i, arg := range args {
		code += fmt.Sprintf("%s[%s + WDS(%d)] = %s; ", arg.kind, at, i, arg.register)
	}
	return code
}

func load(args []argument, at string) (code string) {
	for i, arg := range args {
		code += fmt.Sprintf("%s = %s[%s + WDS(%d)]; ", arg.register, arg.kind, at, i)
	}
	return code
}

// pushFrame pushes the frame that applies a result to the arguments from the
// kth on.
func (p pattern) pushFrame(k int) string {
	args := p.inRegisters()[k:]
	return fmt.Sprintf("Sp_adj(-%d); %sSp(0) = stg_ap_%s_info;", len(args)+1, store(args, "Sp + WDS(1)"), p[k:])
}

// pushRest is pushFrame for the arguments that a call leaves over. They are applied under
// the caller's cost-centre stack.
func (p pattern) pushRest(k int) string { return p.pushFrame(k) + " SAVE_CCCS" }

func (p pattern) frameFields() (fields string) {
	for i := range p.words() {
		kind := "W_"
		if p[i] == 'p' {
			kind = "P_"
		}
		fields += fmt.Sprintf(", %s a%d", kind, i)
	}
	return fields
}

func writeApply(o *output) {
	o.line(`#include "spindle.h.cmm"`)
	for _, p := range applyPatterns {
		writeApplyFrame(o, p)
		writeApplyEntry(o, p)
	}
	for _, text := range abi.ArgPatterns {
		// See vectors.S for the rest.
		if p := pattern(text); !strings.ContainsAny(text, "xyz") {
			args := p.inRegisters()
			o.line("sp_load_%s { %sSp_adj(%d); jump %%GET_ENTRY(UNTAG(R1)) %s; }", p, load(args, "Sp"), len(args), p.live())
			o.line("sp_save_%s { Sp_adj(-%d); %sR2 = %d; jump sp_function_stopped [R1,R2]; }", p, len(args), store(args, "Sp"), p.words())
		}
	}
}

func writeApplyFrame(o *output, p pattern) {
	args := p.inRegisters()
	o.line("INFO_TABLE_RET(stg_ap_%s, RET_SMALL, W_ info%s) {", p, p.frameFields())
	o.line("  %sSp_adj(%d);", load(args, "Sp + WDS(1)"), len(args)+1)
	o.line("  if (GETTAG(R1) == %d) (likely: True) { jump %%GET_ENTRY(R1 - %[1]d) %s; }", len(p), p.live())
	o.line("  jump stg_ap_%s_fast %s;\n}", p, p.live())
}

func writeApplyEntry(o *output, p pattern) {
	n, all := len(p), p.pushFrame(0)
	roomFor := fmt.Sprintf("if (Sp - WDS(%d + SAVE_CCCS_WORDS) < SpLim) (likely: False) { goto no_stack; }", n+1)
	o.line("stg_ap_%s_fast {\n  W_ arity, type, target, pap;\nagain:\n  arity = GETTAG(R1);", p)
	o.line("  if (arity == %d) (likely: True) { jump %%GET_ENTRY(R1 - %[1]d) %s; }", n, p.live())
	o.line("  if (arity != 0) {")
	for k := 1; k < n; k++ {
		o.line("    if (arity == %d) { %s %s jump %%GET_ENTRY(R1 - %[1]d) %[4]s; }", k, roomFor, p.pushRest(k), p[:k].live())
	}
	if args := p.inRegisters(); len(args) == p.words() {
		size := abi.PAPHeaderSize + p.words()*abi.Word
		o.line("    Hp = Hp + %d;\n    if (Hp > HpLim) (likely: False) { HpAlloc = %[1]d; goto no_stack; }", size)
		o.line("    pap = Hp + WDS(1) - %d; NEW_OBJECT(pap, stg_PAP_info, %[1]d); StgPAP_fun(pap) = R1;", size)
		o.line("    StgPAP_arity(pap) = HALF_W_(arity - %d); StgPAP_n_args(pap) = HALF_W_(%d);", n, p.words())
		o.line("    %sR1 = pap; RETURN_R1;", store(args, "pap + SIZEOF_StgPAP"))
	} else {
		o.line("    goto too_few;")
	}
	o.line("  }\n  type = TYPE_OF(R1);")

	o.line("  if (type == PAP) {\n    arity = TO_ZXW_(StgPAP_arity(R1));\n    if (arity == %d) {", n)
	writePAPInRegisters(o, p)
	o.line("      %s jump sp_apply_exactly [R1];\n    }", all)
	writeFewer := func() {
		for k := 1; k < n; k++ {
			o.line("    if (arity == %d) { %s %s jump stg_ap_%s_fast %s; }", k, roomFor, p.pushRest(k), p[:k], p[:k].live())
		}
		o.line("    goto too_few;\n  }")
	}
	writeFewer()

	o.line("  if (type == BCO) {\n    arity = TO_ZXW_(StgBCO_arity(R1));")
	o.line("    if (arity == %d) { %s Sp_adj(1); jump sp_call_bytecode [R1]; }", n, all)
	writeFewer()

	o.line("  if (type == BLACKHOLE) {\n    target = StgInd_indirectee(R1);")
	o.line("    if (GETTAG(target) != 0) { R1 = target; goto again; }")
	o.line("    if (TYPE_OF(target) == PAP) { R1 = target; goto again; }\n  }")
	o.line("  if (type == IND_STATIC) { R1 = StgInd_indirectee(R1); goto again; }")
	o.line("  if (IS_FUNCTION(type)) {\n    arity = ARITY_OF(R1);\n    if (arity > TAG_MASK) { goto too_few; }\n    R1 = R1 + arity; goto again;\n  }")
	o.line("  %s %s SAVE_CCCS jump %%GET_ENTRY(R1) [R1];", roomFor, all)
	o.line("too_few:\n  %s R2 = %d; R3 = %d; jump sp_apply_partly [R1,R2,R3];", all, n, p.words())
	o.line("no_stack:\n  %s jump __stg_gc_enter_1 [R1];\n}", all)
}

// writePAPInRegisters calls a PAP's function without going through the stack,
// when all of its arguments are words that fit in registers.
func writePAPInRegisters(o *output, p pattern) {
	if abi.Profiled || strings.ContainsAny(string(p), "fdl") {
		return
	}
	o.line("      pap = R1; target = StgPAP_fun(pap); type = ARG_TYPE_OF(UNTAG(target));")
	o.line("      if (type > ARG_V64 || type == ARG_P) {\n        arity = TO_ZXW_(StgPAP_n_args(pap));")
	for held := 1; held+p.words() <= argRegisters; held++ {
		var moves string
		for i := p.words() + 1; i >= 2; i-- {
			moves += fmt.Sprintf("R%d = R%d; ", i+held, i)
		}
		stored, whole := pattern(strings.Repeat("n", held)), pattern(strings.Repeat("n", held+p.words()))
		o.line("        if (arity == %d) { %s%sR1 = target; jump %%GET_ENTRY(UNTAG(target)) %s; }",
			held, moves, load(stored.inRegisters(), "pap + SIZEOF_StgPAP"), whole.live())
	}
	o.line("      }")
}
