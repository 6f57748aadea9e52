package sched

import (
	"cmp"
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Threads lists the unfinished threads, oldest first. The caller holds a capability.
func (rt *Runtime) Threads() (threads []abi.Closure) {
	rt.Collector.EachThread(func(t *abi.TSO) { threads = host.Append(threads, t.Closure()) })
	slices.SortFunc(threads, func(a, b abi.Closure) int { return cmp.Compare(a.TSO().ID(), b.TSO().ID()) })
	return threads
}

// InspectSoon has f called with the world stopped, once the running thread has
// reached its next heap check or request.
func (c *Cap) InspectSoon(f func(*Cap)) {
	c.inspections = append(c.inspections, f)
	c.poke(wantsPuts)
}

func (c *Cap) inspect() {
	if len(c.inspections) == 0 {
		return
	}
	c.task.StopWorld()
	for _, f := range c.inspections {
		f(c)
	}
	c.inspections = nil
	c.task.StartWorld()
}

// HoldWorld is rts_pause, for a task that holds a capability: the world stays
// stopped, through any collection that the task makes, until ReleaseWorld.
func (t *Task) HoldWorld() {
	t.StopWorld()
	t.holdsWorld = true
}

// ReleaseWorld is rts_resume.
func (t *Task) ReleaseWorld() {
	t.holdsWorld = false
	t.StartWorld()
}
