package sched

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/monitor"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// CheckFailed answers a failed heap, stack or yield check.
func (c *Cap) CheckFailed() abi.Addr {
	need := c.HpAlloc
	if need == 0 && c.HpLim != 0 {
		return c.growStack()
	}
	c.Hp, c.HpAlloc = c.Hp-need, 0
	if c.Dismiss(abi.WantsBackstop).Has(abi.WantsBackstop) {
		c.keepFair()
		c.backstop(need == 0)
	}
	c.BurnFuse()
	if c.Hp+need < c.Descriptor.Start && c.Asked() == 0 && c.Budget >= 0 && !c.TSO.Has(abi.AllocLimited) {
		// Only a poke made the check fail. When that came is not repeatable, so
		// nothing may be decided here.
		c.PublishLimit(c.Descriptor.Start - 1)
		return c.Return()
	}
	c.Passed = 0 // another thread may be next
	if c.Hp+need >= c.NurseryLimit() {
		if need > c.NurserySize/2 && c.NurseryUsed() <= c.NurserySize/2 {
			c.ResizeNursery(c.NurserySize + need)
		} else {
			c.RequestCollection()
		}
	}
	return c.checkpoint(need)
}

// keepFair stops a thread that computes much and allocates little, if another has waited too
// long for that. The monitor decides when: see Note [Fairness] there.
func (c *Cap) keepFair() {
	if c.Set.Rules.Strict {
		return
	}
	if c.Polls() {
		c.PollWaits()
	}
	switch {
	case c.Overdue.Swap(0) == c.Queue.Turns()+1 && c.Queue.Len() > 0:
		c.Budget = -1
	case c.Queue.HasUrgent():
		c.Ask(abi.WantsLook)
	default:
		return
	}
	c.Set.CountOverrun()
}

// patience is how many backstops a loop is allowed whose heap check gives its
// memory back. Ordinary code has such loops, so preempting one makes the run
// unrepeatable for the sake of a thread that may be spinning.
const patience = 20

// stall is what the backstops have seen.
type stall struct {
	at      abi.Addr // the logical clock at the last one
	count   int
	spinner uint64 // the last thread that one stopped
}

// backstop ends the slice of a thread that is found again and again at the same
// point of the logical clock. Any other thread is left exactly as it was.
func (c *Cap) backstop(atYieldCheck bool) {
	s, set := &c.stall, c.Set
	if now := c.Allocated() - abi.Addr(c.Budget); now != s.at {
		s.at, s.count = now, 0
		return
	}
	s.count++
	spins := atYieldCheck || s.count >= patience || s.spinner == c.TSO.ID()
	if spins && (c.Queue.Len() > 0 || set.Waits.Len() > 0 || set.Clock.Awaited()) {
		set.Clock.Stalled(c.Core(), time.Duration(s.count)*monitor.MaxTick)
		c.Budget, s.count, s.spinner = -1, 0, c.TSO.ID()
		set.Taint("a loop that does not allocate was stopped by the clock")
	}
}

// Checkpoint decides whether the running thread, which is resumable, goes on.
func (c *Cap) Checkpoint() abi.Addr { return c.checkpoint(0) }

func (c *Cap) checkpoint(need abi.Addr) abi.Addr {
	set, t := c.Set, c.TSO
	if abi.Profiled {
		set.Clock.Sample(c.Core())
	}
	if t.Has(abi.AllocLimited) && c.AllocCounter() < 0 {
		c.SetAllocCounter(int64(set.Options.AllocLimitGrace))
		c.DeferException(t, abi.Sym.AllocLimitExceeded)
	}
	if c.Polls() {
		c.PollWaits()
	}
	switch {
	case c.obey(set.Policy.AtCheck(c.Core()), func(*Cap) {}):
	case c.SliceOver():
		return c.endSlice()
	case c.Asked() == 0 && !c.Queue.HasUrgent() && !t.Deliverable():
		c.SetLimit(need)
		return c.Return()
	default:
		c.Unload(observe.HeapCheck)
		c.keepPromise(t)
		t.State = abi.Runnable
		set.Policy.Requeue(c.Core(), t)
	}
	c.SetLimit(need)
	return 0
}

func (c *Cap) keepPromise(t *abi.TSO) {
	if t.Has(abi.Promised) {
		c.Context.Claim(t, thread.ClaimOptions{Restart: true})
	}
}

// endSlice sends the running thread to the back of the queue.
func (c *Cap) endSlice() abi.Addr {
	t := c.Unload(observe.Yielded)
	t.Flags &^= abi.Urgent
	if c.Queue.Len() > 0 || c.Parallel() {
		c.Context.Claim(t, thread.ClaimOptions{Restart: true})
	}
	c.keepPromise(t)
	if t.Has(abi.InTransaction) {
		c.SliceEnds(t)
	}
	c.NewSlice()
	c.SetLimit(0)
	c.Queue.EndStreak()
	t.State = abi.Runnable
	c.Queue.Push(t)
	if c.Queue.Len() > 1 && c.Parallel() {
		c.WakeThief()
	}
	return 0
}

func (c *Cap) growStack() abi.Addr {
	t := c.SaveStack()
	if c.WorthSqueezing(t) || c.Overflowed(t) {
		s, sp := t.Stack, t.Stack.Sp
		c.Context.Claim(t, thread.ClaimOptions{Restart: true})
		if t.Stack != s || s.Sp-sp >= (s.End()-s.Base())/4 {
			return c.Resume()
		}
	}
	if c.Overflowed(t) {
		if t.Mask == abi.Unmasked {
			return c.InterruptSelf(abi.Sym.StackOverflow)
		}
		c.DeferException(t, abi.Sym.StackOverflow)
	}
	c.Grow(t, 0)
	return c.Resume()
}
