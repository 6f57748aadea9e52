package sched

import (
	"fmt"
	"io"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/schedule"
)

const (
	// A report of more threads than this would bury the cause.
	maxExplained = 100
	storyFrames  = 12
	storyTVars   = 16
)

// tell adds a step to the story. sp is the top of t's stack.
func (s *seeded) tell(c *Cap, t *abi.TSO, kind schedule.Kind, sp abi.Addr, instead *abi.TSO) {
	if !s.active {
		return
	}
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
		step.Objects = []string{fmt.Sprint("thread ", c.RT.lastID.Load()+1)}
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
		for f := abi.Frame(sp); abi.Addr(f) < t.Stack.End() && len(step.Code) < storyFrames; f = f.Next() {
			step.Code = append(step.Code, uint64(f.Info()))
		}
		step.Source = c.RT.Provenance.Where(t.Stack, sp, storyFrames)
	}
	s.Story(step)
}

func describeLog(log *abi.Log) (names []string) {
	for _, e := range log.Entries()[:min(log.Count, storyTVars)] {
		if name := fmt.Sprint("TVar ", e.TVar.ID); e.New != e.Old {
			names = append(names, name+" written")
		} else {
			names = append(names, name)
		}
	}
	return names
}

// Labelled remembers a thread's label, for reports made after it has finished.
func (c *Cap) Labelled(t *abi.TSO) {
	const most = 1 << 16
	if rt := c.RT; rt.explaining() {
		rt.mu.Lock()
		if rt.labels == nil || len(rt.labels) == most {
			rt.labels = map[uint64]string{}
		}
		rt.labels[t.ID()] = t.Name()
		rt.mu.Unlock()
	}
}

func (rt *Runtime) explaining() bool { return rt.seeded != nil || rt.Options.ExplainDeadlocks }

func (rt *Runtime) nameOf(id uint64, live map[uint64]*abi.TSO) string {
	name, label := fmt.Sprint("thread ", id), rt.labels[id]
	if t := live[id]; t != nil {
		label = t.Name()
	}
	if label != "" {
		name += fmt.Sprintf(" %q", label)
	}
	return name
}

// explain lists stuck threads on standard error. The world is stopped.
func (rt *Runtime) explain(heading string, stuck []*abi.TSO) {
	live := map[uint64]*abi.TSO{}
	rt.Collector.EachThread(func(t *abi.TSO) { live[t.ID()] = t })
	var report strings.Builder
	fmt.Fprintf(&report, "%s: deadlock: %s\n", host.ProgramName, heading)
	for i := len(stuck) - 1; i >= max(len(stuck)-maxExplained, 0); i-- {
		t := stuck[i]
		fmt.Fprintf(&report, "  %s %s\n", rt.nameOf(t.ID(), live), rt.describeWait(t, live))
		if source := rt.Provenance.Where(t.Stack, t.Stack.Sp, storyFrames); source != "" {
			fmt.Fprintf(&report, "    at %s\n", source)
		}
	}
	if len(stuck) > maxExplained {
		fmt.Fprintf(&report, "  and %d more\n", len(stuck)-maxExplained)
	}
	_, _ = io.WriteString(host.Stderr, report.String())
}

func (rt *Runtime) describeWait(t *abi.TSO, live map[uint64]*abi.TSO) string {
	switch t.State {
	case abi.TakingMVar, abi.PuttingMVar, abi.ReadingMVar:
		m := t.WaitsOn.MVar()
		text := fmt.Sprintf("waits to %s MVar %d, ", [...]string{"take", "put", "read"}[t.State-abi.TakingMVar], m.ID)
		switch {
		case m.Taker == 0:
			return text + "which nobody has taken"
		case live[m.Taker] == nil:
			return text + "last taken by " + rt.nameOf(m.Taker, live) + ", which has finished"
		}
		return text + "last taken by " + rt.nameOf(m.Taker, live)
	case abi.Retrying:
		if t.Log.Count == 0 {
			return "retries a transaction that read no TVar"
		}
		return "retries until a change to " + strings.ReplaceAll(strings.Join(describeLog(t.Log), ", "), " written", "")
	case abi.OnBlackHole:
		return "waits for a thunk that " + rt.nameOf(t.WaitsOn.Queue().Owner.ID(), live) + " is evaluating"
	case abi.Throwing:
		return "waits to throw to " + rt.nameOf(t.WaitsOn.TSO().ID(), live) + ", which is masked"
	}
	return "waits for a descriptor that nothing will make ready"
}

// reportHang explains a run in which every thread waits and none is unreachable.
func (c *Cap) reportHang() {
	rt := c.RT
	var stuck []*abi.TSO
	rt.Collector.EachThread(func(t *abi.TSO) {
		if t.State != abi.InForeignCall {
			stuck = append([]*abi.TSO{t}, stuck...)
		}
	})
	rt.explain("every thread waits, and only a signal could wake one", stuck)
	if rt.Options.ExitOnDeadlock {
		c.task.CallC(abi.Sym.Exit, host.ExitFailure, 0, 0)
	}
}
