package capability

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/runq"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// NewThread returns a thread that is not yet in any queue.
func (c *Cap) NewThread() *abi.TSO {
	t := c.Create(c.Set.lastID.Add(1))
	t.Cap = c.Set.Policy.Place(c, t)
	c.Emit(observe.ThreadCreated, t, 0, 0)
	return t
}

// Spawn starts a thread of the runtime's own.
func (c *Cap) Spawn(action abi.Closure, urgency runq.Urgency) {
	t := c.NewThread()
	thread.PushAction(t, action)
	c.MakeRunnable(t, urgency)
}

// Wake makes a blocked thread runnable. The caller has taken it out of what it
// waited for, under that object's lock.
func (c *Cap) Wake(t *abi.TSO) {
	t.WaitsOn = 0
	c.MakeRunnable(t, runq.UrgencyOf(c.TSO))
}

// MakeRunnable queues t on this capability, where what its waker left is still in the
// cache, unless it belongs to another.
func (c *Cap) MakeRunnable(t *abi.TSO, urgency runq.Urgency) {
	s, target := c.Set, c
	free := c.Parallel() && s.Migrates(t)
	if c.Parallel() && (!free || c.No >= s.enabled) {
		target = s.Home(t)
	}
	c.Emit(observe.ThreadWoken, t, uint64(target.No), 0)
	abi.StoreRelease(&t.State, abi.Runnable)
	target.Queue.PushAs(t, urgency)
	switch {
	case target != c && urgency == runq.Urgent:
		s.World.Notify(c.task.Seat(), &target.Slot, abi.WantsLook)
	case target != c:
		s.World.Notify(c.task.Seat(), &target.Slot, 0)
	case free:
		c.offer()
	}
}

// Two threads that wake each other and block should stay together. So whoever queues a
// lone thread lights a fuse instead of waking a thief, and the fuse goes out if the
// capability switches threads within fuseLength bytes.
const fuseLength = 16 << 10

// offer is called after a thread that may migrate has been queued here.
func (c *Cap) offer() {
	if !c.Set.World.Hungry() {
		return
	}
	if c.Queue.Len() > 1 && c.TSO != nil && c.fuseLit == c.switches+1 {
		c.WakeThief()
		return
	}
	c.fuseLit = c.switches + 1
	if limit := c.Hp + fuseLength; limit < c.HpLim {
		c.PublishLimit(limit)
	}
}

// BurnFuse is called at a failed heap check.
func (c *Cap) BurnFuse() {
	if c.fuseLit == c.switches+1 && c.Queue.Len() > 0 {
		c.WakeThief()
	}
	c.fuseLit = 0
}

// WakeThief has an idle capability look for work, if a processor is free.
func (c *Cap) WakeThief() { c.Set.World.WakeThief(c.task.Seat()) }
