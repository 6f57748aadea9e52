package sched

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
)

// runQueue holds a capability's runnable threads. They run in this order:
//
//  1. urgent: those that an outside event woke, so that a timer is not late by
//     one slice for every busy thread;
//  2. interrupted: those that lost the capability in the middle of a slice;
//  3. ready: all others, first come first served.
//
// A thread that was killed stays queued, and is dropped when its turn comes.
type runQueue struct {
	lock          abi.Lock
	urgent, ready ring
	interrupted   []*abi.TSO
}

// maxUrgentStreak is how many urgent threads may run before another one does.
const maxUrgentStreak = 64

type ring struct {
	slots      []*abi.TSO // a power of two long
	head, tail int
	// fresh counts the pushes since the last collection, and since the one before.
	fresh [2]int
}

func (r *ring) len() int           { return r.tail - r.head }
func (r *ring) at(i int) **abi.TSO { return &r.slots[i&(len(r.slots)-1)] }

func (r *ring) push(t *abi.TSO) {
	if r.len() == len(r.slots) {
		r.grow()
	}
	*r.at(r.tail) = t
	r.tail++
	r.fresh[0]++
}

func (r *ring) grow() {
	old := *r
	r.slots = make([]*abi.TSO, max(2*len(old.slots), 16))
	for i := r.head; i < r.tail; i++ {
		*r.at(i) = *old.at(i)
	}
	host.Discard(old.slots)
}

func (r *ring) pop() *abi.TSO {
	r.head++
	return *r.at(r.head - 1)
}

// roots skips, in a minor collection, the threads that must be old by now.
func (r *ring) roots(v gc.Visitor, all bool) {
	from := r.head
	if !all {
		from = max(from, r.tail-r.fresh[0]-r.fresh[1])
	}
	for i := from; i < r.tail; i++ {
		gc.VisitThread(v, r.at(i))
	}
}

func (r *ring) age() { r.fresh = [2]int{0, r.fresh[0]} }

func (q *runQueue) roots(v gc.Visitor, all bool) {
	q.urgent.roots(v, all)
	q.ready.roots(v, all)
	for i := range q.interrupted {
		gc.VisitThread(v, &q.interrupted[i])
	}
}

func (c *Cap) queued() int { return int(abi.AddrOf(&c.Queued).LoadAtomic()) }

func (c *Cap) push(t *abi.TSO, urgent bool) {
	q := &c.queue
	c.Acquire(&q.lock)
	if urgent && c.RT.seeded == nil {
		q.urgent.push(t)
	} else {
		q.ready.push(t)
	}
	c.Queued++
	q.lock.Release()
}

func (c *Cap) pushInterrupted(t *abi.TSO) {
	q := &c.queue
	c.Acquire(&q.lock)
	q.interrupted = append(q.interrupted, t)
	c.Queued++
	q.lock.Release()
}

// pop returns the next thread, or nil.
func (c *Cap) pop() (t *abi.TSO) {
	if c.Queued == 0 {
		return nil
	}
	q := &c.queue
	c.Acquire(&q.lock)
	switch last, urgent := len(q.interrupted)-1, q.urgent.len(); {
	case urgent > 0 && (c.urgentStreak < maxUrgentStreak || urgent == int(c.Queued)):
		t = q.urgent.pop()
		c.urgentStreak++
	case last >= 0:
		t, q.interrupted, c.urgentStreak = q.interrupted[last], q.interrupted[:last], 0
	case q.ready.len() > 0:
		t, c.urgentStreak = q.ready.pop(), 0
	}
	if t != nil {
		c.Queued--
	}
	q.lock.Release()
	return t
}

// home is the capability for a thread that must not migrate.
func (rt *Runtime) home(t *abi.TSO) *Cap { return rt.caps[int(t.Cap)%rt.enabled] }

func (rt *Runtime) migrates(t *abi.TSO) bool { return !t.Has(abi.Pinned) && rt.Options.Migrate }

// Wake makes a blocked thread runnable. The caller has taken it out of what it
// waited for, under that object's lock.
func (c *Cap) Wake(t *abi.TSO) {
	t.WaitsOn = 0
	c.enqueue(t, c.TSO != nil && c.TSO.Has(abi.Urgent))
}

// enqueue puts t on this capability, where what its waker left is still in the
// cache, unless it belongs to another.
func (c *Cap) enqueue(t *abi.TSO, urgent bool) {
	rt, target := c.RT, c
	if c.Parallel() && (!rt.migrates(t) || c.No >= rt.enabled) {
		target = rt.home(t)
	}
	c.emit(observe.ThreadWoken, t, uint64(target.No), 0)
	t.State = abi.Runnable
	target.push(t, urgent)
	switch {
	case target != c:
		rt.notify(c.task, target, urgent)
	case c.Parallel() && rt.migrates(t):
		c.offer()
	}
}

// notify tells another capability that its queue has grown.
func (rt *Runtime) notify(from *Task, c *Cap, urgent bool) {
	// The atomic write orders the push before the read of owner; release does the reverse.
	var bits uint32
	if urgent {
		bits = wantsLook
	}
	atomic.OrUint32(&c.Attention, bits)
	switch {
	case c.owner.Load() == nil:
		rt.mu.Lock()
		rt.activate(from, c)
		rt.mu.Unlock()
	case abi.AddrOf(&c.Caller).LoadAtomic() != 0:
		rt.monitor.hurry()
	case urgent:
		c.HpLim = 0
	}
}
