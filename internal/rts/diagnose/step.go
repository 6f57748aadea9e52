package diagnose

import (
	"fmt"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/schedule"
)

const (
	mostFrames = 12
	mostTVars  = 16
)

// Step describes what t does at a point. sp is the top of its stack, and instead the thread
// that preempts it there, or nil.
func (r *Reporter) Step(c *capability.Cap, t *abi.TSO, kind schedule.Kind, sp abi.Addr, instead *abi.TSO) schedule.Step {
	step := schedule.Step{Thread: t.ID(), Label: t.Name(), At: kind}
	if instead != nil {
		step.PreemptedFor = instead.ID()
	}
	switch {
	case kind <= schedule.TryPutMVar:
		step.Objects = []string{fmt.Sprint("MVar ", c.Arg(0).MVar().ID)}
	case kind == schedule.ThrowTo:
		step.Objects = []string{fmt.Sprint("thread ", c.Arg(0).TSO().ID())}
	case kind == schedule.Fork && instead == nil:
		step.Objects = []string{fmt.Sprint("thread ", r.set.NextID())}
	case kind == schedule.Commit, kind == schedule.Blocks && t.Has(abi.InTransaction):
		step.Objects = describeLog(t.Log)
	case kind == schedule.Peek && c.Arg(0).Type() == abi.TVarType:
		step.Objects = []string{fmt.Sprint("TVar ", c.Arg(0).TVar().ID)}
	case kind == schedule.Peek:
		step.Objects = []string{fmt.Sprint("MVar ", c.Arg(0).MVar().ID)}
	}
	if kind == schedule.Write || kind == schedule.Wrote {
		// In the middle of a basic block the stack has no frame on top.
		step.Code = []uint64{uint64(c.Continuation)}
	} else {
		for f := abi.Frame(sp); abi.Addr(f) < t.Stack.End() && len(step.Code) < mostFrames; f = f.Next() {
			step.Code = append(step.Code, uint64(f.Info()))
		}
		step.Source = r.Provenance.Where(t.Stack, sp, mostFrames)
	}
	return step
}

func describeLog(log *abi.Log) (names []string) {
	for _, e := range log.Entries()[:min(log.Count, mostTVars)] {
		if name := fmt.Sprint("TVar ", e.TVar.ID); e.New != e.Old {
			names = append(names, name+" written")
		} else {
			names = append(names, name)
		}
	}
	return names
}
