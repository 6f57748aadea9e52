package costs

import (
	"fmt"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// HeapLabel names a stack in a heap profile, in at most limit letters after its number.
func HeapLabel(s *abi.CostStack, limit int) string {
	if s.Parent == nil {
		return "MAIN"
	}
	var names []string
	for at := s; at.Parent != nil; at = at.Parent {
		name := at.Centre.Label.CString()
		if name == "CAF" {
			name = at.Centre.Module.CString() + ".CAF"
		}
		names = append(names, name)
	}
	const ellipsis = "..."
	text := []rune(strings.Join(names, "/"))
	if len(text) >= limit {
		text = append(text[:max(limit-len(ellipsis)-1, 0)], []rune(ellipsis)...)
	}
	return fmt.Sprintf("(%d)%s", s.ID, string(text))
}

func callStack(s *abi.CostStack) string {
	var names []string
	for ; s.Parent != nil; s = s.Parent {
		names = append(names, s.Centre.Module.CString()+"."+s.Centre.Label.CString())
	}
	return strings.Join(names, ",\n  called from ") + "\n"
}

const maxEvaluators = 10

// Trace is what -xc prints when a thread, whose stack pointer is saved, raises an
// exception. A CAF's stack does not say who wanted its value, so that is added.
func Trace(t *abi.TSO, s *abi.CostStack, exception abi.Closure) string {
	info := exception.Follow().Untag().Info()
	what := abi.TypeNames[info.Type()]
	if info.Type().IsConstr() {
		what = info.Description()
	}
	text := "*** Exception (reporting due to +RTS -xc): (" + what + "), stack trace: \n  " + callStack(s)
	evaluators := 0
	for chunk := t.Stack; chunk != nil; chunk = chunk.Below() {
		for f := abi.Frame(chunk.Sp); abi.Addr(f) < chunk.End(); f = f.Next() {
			if f.Info().Type() != abi.UpdateFrame || abi.Closure(f).Costs() == s {
				continue
			}
			inCAF := s.Root.Centre.IsCAF != 0
			if s = abi.Closure(f).Costs(); !inCAF || s.Parent == nil || evaluators == maxEvaluators {
				return text
			}
			text, evaluators = text+"  --> evaluated by: "+callStack(s), evaluators+1
		}
	}
	return text
}
