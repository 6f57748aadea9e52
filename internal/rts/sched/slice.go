package sched

import (
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/stm"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// A time slice belongs to the capability and ends on the logical clock. Whichever
// thread is running then goes to the back of the queue.

const (
	// limitedStep is how often a thread with an allocation limit is checked.
	limitedStep = 4 << 10
	// pollStep is how often a busy program without -threaded looks at its timers.
	pollStep = 256 << 10
)

func (c *Cap) newSlice() {
	length := c.RT.slice
	if s := c.RT.seeded; s != nil {
		length = s.sliceLength()
	}
	c.sliceEnd, c.Budget = c.Allocated()+length, int64(length/requestCost)
}

func (c *Cap) sliceOver() bool { return c.Allocated() >= c.sliceEnd || c.Budget < 0 }

// setLimit sets the heap limit to the next point at which the scheduler has
// something to decide, but leaves room for need bytes.
func (c *Cap) setLimit(need abi.Addr) {
	room := c.sliceEnd - min(c.Allocated(), c.sliceEnd)
	if c.RT.io.waiting > 0 && c.RT.seeded == nil {
		room = min(room, pollStep)
	}
	if abi.Profiled && c.RT.seeded != nil {
		room = min(room, tickStep)
	}
	t := c.TSO
	if t != nil && t.Has(abi.AllocLimited) {
		room = min(room, limitedStep)
	}
	end := min(c.Hp+abi.Word+max(room, need), c.NurseryLimit())
	if t != nil {
		*t.AllocCounter() -= int64(end - c.Descriptor.Start)
	}
	c.Descriptor.Start = end
	c.publishLimit(end - 1)
}

func (c *Cap) publishLimit(limit abi.Addr) {
	atomic.StoreUintptr(abi.At[uintptr](abi.AddrOf(&c.HpLim)), uintptr(limit))
	if c.attention() != 0 {
		c.HpLim = 0
	}
}

// CheckFailed answers a failed heap, stack or yield check.
func (c *Cap) CheckFailed() abi.Addr {
	need := c.HpAlloc
	if need == 0 && c.HpLim != 0 {
		return c.growStack()
	}
	c.Hp, c.HpAlloc = c.Hp-need, 0
	if atomic.AndUint32(&c.Attention, ^uint32(WantsBackstop))&WantsBackstop != 0 {
		c.backstop(need == 0)
	}
	c.burnFuse()
	if c.Hp+need < c.Descriptor.Start && c.attention() == 0 && c.Budget >= 0 && !c.TSO.Has(abi.AllocLimited) {
		// Only a poke made the check fail. When that came is not repeatable, so
		// nothing may be decided here.
		c.publishLimit(c.Descriptor.Start - 1)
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

// patience is how many backstops a loop is allowed whose heap check gives its
// memory back. Ordinary code has such loops, so preempting one makes the run
// unrepeatable for the sake of a thread that may be spinning.
const patience = 20

// backstop ends the slice of a thread that is found again and again at the same
// point of the logical clock. Any other thread is left exactly as it was.
func (c *Cap) backstop(atYieldCheck bool) {
	if now := c.Allocated() - abi.Addr(c.Budget); now != c.stalledAt {
		c.stalledAt, c.stalls = now, 0
	} else if c.stalls++; (atYieldCheck || c.stalls >= patience || c.spinner == c.TSO.ID()) && c.othersWait() {
		if s := c.RT.seeded; s != nil {
			s.jump(c, c.RT.now()+time.Duration(c.stalls)*maxTick)
		}
		c.Budget, c.stalls, c.spinner = -1, 0, c.TSO.ID()
		c.RT.taint("a loop that does not allocate was stopped by the clock")
	}
}

func (c *Cap) othersWait() bool {
	s := c.RT.seeded
	return c.Queued > 0 || c.RT.io.waiting > 0 || s != nil && len(s.waits) > 0 && (s.earliest != Forever || host.Poll(s.gather(), 0))
}

// Checkpoint decides whether the running thread, which is resumable, goes on.
func (c *Cap) Checkpoint() abi.Addr { return c.checkpoint(0) }

func (c *Cap) checkpoint(need abi.Addr) abi.Addr {
	rt, t := c.RT, c.TSO
	c.tickVirtually()
	if t.Has(abi.AllocLimited) && c.AllocCounter() < 0 {
		c.SetAllocCounter(int64(rt.Options.AllocLimitGrace))
		c.deferException(t, abi.Sym.AllocLimitExceeded)
	}
	s := rt.seeded
	if rt.io.waiting > 0 && s == nil {
		rt.io.poll(c)
	}
	if s != nil && s.handOver != 0 && s.afterWrite(c) {
		c.setLimit(need)
		return 0
	}
	if c.sliceOver() {
		return c.endSlice()
	}
	if c.attention() == 0 && c.queue.urgent.len() == 0 && !deliverable(t) {
		c.setLimit(need)
		return c.Return()
	}
	c.unload(observe.HeapCheck)
	c.keepPromise(t)
	t.State = abi.Runnable
	if s != nil && s.settling {
		c.push(t, false)
	} else {
		c.pushInterrupted(t)
	}
	c.setLimit(need)
	return 0
}

func (c *Cap) keepPromise(t *abi.TSO) {
	if t.Has(abi.Promised) {
		c.Context.Claim(t, thread.ClaimOptions{Restart: true})
	}
}

func (c *Cap) endSlice() abi.Addr {
	t := c.unload(observe.Yielded)
	t.Flags &^= abi.Urgent
	if c.Queued > 0 || c.Parallel() {
		c.Context.Claim(t, thread.ClaimOptions{Restart: true})
	}
	c.keepPromise(t)
	if t.Has(abi.InTransaction) {
		c.RT.privileged.spend(t)
		// A transaction that has seen an inconsistent state may never end.
		if !stm.Valid(&c.Local, t.Log) {
			c.RT.conflicted(t)
			c.RestartTransaction(t)
		}
	}
	c.newSlice()
	c.setLimit(0)
	if c.urgentStreak > 0 {
		c.urgentStreak = maxUrgentStreak // urgent threads have had their turn
	}
	t.State = abi.Runnable
	if c.push(t, false); c.Queued > 1 && c.Parallel() {
		c.RT.WakeThief(c.task)
	}
	return 0
}

// Yield is yield#.
func (c *Cap) Yield() abi.Addr {
	if c.RT.io.waiting > 0 && c.Budget%16 == 0 && c.RT.seeded == nil {
		c.RT.io.poll(c)
	}
	t := c.unload(observe.Yielded)
	c.keepPromise(t)
	if c.Queued == 0 && c.Parallel() && t.Has(abi.Pinned) {
		if victim := c.surplus(); victim != nil {
			c.steal(victim)
		}
	}
	t.State = abi.Runnable
	c.push(t, t.Has(abi.Urgent))
	return 0
}

func (c *Cap) growStack() abi.Addr {
	t := c.SaveStack()
	if c.WorthSqueezing(t) || c.Overflowed(t) {
		s, sp := t.Stack, t.Stack.Sp
		c.Context.Claim(t, thread.ClaimOptions{Squeeze: true, Restart: true})
		if t.Stack != s || s.Sp-sp >= (s.End()-s.Base())/4 {
			return c.resume()
		}
	}
	if c.Overflowed(t) {
		if t.Mask == abi.Unmasked {
			return c.interruptSelf(abi.Sym.StackOverflow)
		}
		c.deferException(t, abi.Sym.StackOverflow)
	}
	c.Grow(t, 0)
	return c.resume()
}
