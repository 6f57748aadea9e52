package thread

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// The first thread to wait for a black hole swaps its owner for a queue. The
// owner's update frame swaps itself for the value, and calls Update when that
// fails. The owner also lists its queues, since another thread that was
// evaluating the same thunk may overwrite the hole without looking.

// QueueOf returns the queue to wait in for hole, or nil if it has a value by
// now. The caller holds Config.Holes.
func (c *Context) QueueOf(hole abi.Closure) *abi.Queue {
	for {
		p := hole.Indirectee()
		switch {
		case p.Tag() != 0:
			return nil
		case p.Info() == abi.Sym.BlockingQueue:
			return p.Queue()
		case p.Info() != abi.Sym.TSO:
			return nil
		}
		owner, q := p.TSO(), heap.Make[abi.Queue](&c.Local, abi.Sym.BlockingQueue)
		q.Next, q.Thunk, q.Owner = owner.Queues, hole, owner
		if c.Swap(hole, p, q.Closure()) {
			heap.Store(&c.Local, owner.Closure(), &owner.Queues, q)
			return q
		}
	}
}

// Update gives a value to a black hole that t claimed, and wakes its waiters.
func (c *Context) Update(t *abi.TSO, hole, value abi.Closure) {
	c.Acquire(&c.Config.Holes)
	if hole.Result() == 0 {
		if p := hole.Indirectee(); p.Tag() == 0 && p.Info() == abi.Sym.BlockingQueue {
			c.wakeAll(p.Queue())
		}
		heap.Store(&c.Local, hole, hole.Pointer(0), value)
	}
	var before *abi.Queue
	for q := t.Queues; q != nil; q = q.Next {
		switch {
		case !Settled(q):
			before = q
			continue
		case before == nil:
			heap.Store(&c.Local, t.Closure(), &t.Queues, q.Next)
		default:
			heap.Store(&c.Local, before.Closure(), &before.Next, q.Next)
		}
		c.wakeAll(q)
	}
	c.Config.Holes.Release()
}

// Settled reports that q's thunk no longer leads to it. The collector may have
// replaced the thunk by its value.
func Settled(q *abi.Queue) bool {
	return q.Thunk.Tag() != 0 || q.Thunk.Type() != abi.BlackHole || q.Thunk.Indirectee() != q.Closure()
}

func (c *Context) wakeAll(q *abi.Queue) {
	for q.Waiters != nil {
		t := q.Waiters
		c.Dequeue(q.Closure(), &q.Waiters, t)
		c.Waker.Wake(t)
	}
}

// setResult updates the thunk of an update frame, claimed or not.
func (c *Context) setResult(t *abi.TSO, f abi.Frame, value abi.Closure) {
	thunk := f.Updatee()
	if f.Info() != abi.Sym.UpdateFrame {
		c.Update(t, thunk, value)
		return
	}
	c.Overwrite(thunk, value)
}

// EnterCAF makes the running thread the owner of a CAF. It returns the black
// hole to update, or zero if another thread was first.
func (c *Context) EnterCAF(caf abi.Closure) abi.Closure {
	info := caf.Info()
	if info.Type() != abi.ThunkStatic || !abi.Addr(caf).CAS(abi.Addr(info), abi.Addr(abi.Sym.WhiteHole)) {
		return 0
	}
	// The heap pointer is in a register during this call, and the value is bound
	// to grow old anyway.
	hole := c.AllocOld(abi.HeaderSize + abi.Word)
	hole.SetInfo(abi.Sym.CAFBlackHole)
	hole.Field(0).SetClosure(c.TSO.Closure())
	caf.Field(0).SetClosure(hole)
	caf.Field(2).Store(abi.Addr(info))
	abi.StoreRelease(abi.At[abi.Info](abi.Addr(caf)), abi.Sym.IndStatic)
	return hole
}
