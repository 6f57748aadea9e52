package sched

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/runq"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// Anywhere is the capability of a thread that is not pinned to one.
const Anywhere = -1

// Fork is fork# and forkOn#.
func (c *Cap) Fork(action abi.Closure, on int) *abi.TSO {
	set, t := c.Set, c.NewThread()
	t.Mask = c.TSO.Mask
	c.CountAs(abi.Addr(set.Options.InitialStack) - abi.ProfileWords*abi.Word) // a thread and its stack
	thread.PushAction(t, action)
	if on != Anywhere {
		t.Flags |= abi.Pinned
		t.Cap = uint32(on % set.Visible())
	}
	c.MakeRunnable(t, runq.UrgencyOf(c.TSO) && c.TSO.Task == 0)
	c.Scheduler.Monitor.Start(c.Task())
	// Give the child a turn soon: a loop that forks should not outrun its children.
	if grace := set.Rules.ForkGrace; grace != 0 {
		c.EndSliceWithin(grace)
	}
	return t
}

// Yield is yield#.
func (c *Cap) Yield() abi.Addr {
	if c.Polls() && c.Budget%16 == 0 {
		c.PollWaits()
	}
	t := c.Unload(observe.Yielded)
	c.keepPromise(t)
	if c.Queue.Len() == 0 && c.Parallel() && t.Has(abi.Pinned) {
		if victim := c.surplus(); victim != nil {
			c.steal(victim)
		}
	}
	t.State = abi.Runnable
	if t.Has(abi.Urgent) && !isIOManager(t) {
		t.Flags &^= abi.Urgent
	}
	c.Queue.PushAs(t, runq.UrgencyOf(t))
	return 0
}

// CommitInTurn commits the running thread's transaction, unless another must go first.
func (c *Cap) CommitInTurn() abi.Addr {
	if c.MayHoldUp() && c.CommitHeldUp() {
		c.PushRepeat()
		return c.Yield()
	}
	return c.Commit()
}
