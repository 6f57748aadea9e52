package sched

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// block takes the running thread off the capability, to wait for on. The caller
// holds on's lock, and then links the thread into it. If block returns nil the
// thread has something to do first: release the lock and return c.refused().
func (c *Cap) block(state abi.State, on abi.Closure) *abi.TSO {
	t := c.TSO
	if t.Has(abi.Promised) {
		return nil
	}
	c.Acquire(&t.Lock)
	if t.Pending && interruptible(t, state) {
		t.Lock.Release()
		return nil
	}
	c.park(state, on)
	t.Lock.Release()
	return t
}

// park is the last step of blocking, under the thread's lock.
func (c *Cap) park(state abi.State, on abi.Closure) {
	c.TSO.WaitsOn = on
	t := c.unload(stopFor(state))
	t.Flags &^= abi.Urgent
	t.State = state
}

// refused does what kept a primop from blocking, and has it tried again.
func (c *Cap) refused() abi.Addr {
	c.PushRepeat()
	return c.unrefuse()
}

func (c *Cap) unrefuse() abi.Addr {
	if c.TSO.Has(abi.Promised) {
		return c.Claim()
	}
	return c.Deliver()
}

// waitForMVar blocks on m, which is locked.
func (c *Cap) waitForMVar(m *abi.MVar, state abi.State, value abi.Closure) abi.Addr {
	c.CountAs(abi.StockWaiterSize)
	t := c.block(state, m.Closure())
	if t == nil {
		m.Lock.Release()
		return c.refused()
	}
	t.Value = value
	c.Enqueue(&m.Waiters, t)
	if state == abi.ReadingMVar {
		m.Waiters = t // readers get the next value whoever else is waiting
	}
	c.TouchMVar(m)
	m.Lock.Release()
	return 0
}

// take empties m, which is locked and full, and lets the next putter refill it.
func (c *Cap) take(m *abi.MVar) abi.Closure {
	value := m.Value
	m.Taker = c.TSO.ID()
	if putter := m.Waiters; putter != nil {
		c.Dequeue(&m.Waiters, putter)
		m.Value, putter.Value = putter.Value, 0
		c.TouchMVar(m)
		c.Wake(putter)
	} else {
		m.Value = 0
	}
	m.Lock.Release()
	return value
}

// put fills m, which is locked and empty, or hands the value to those who wait.
func (c *Cap) put(m *abi.MVar, value abi.Closure) {
	c.TouchMVar(m)
	for taken := false; !taken; {
		t := m.Waiters
		if t == nil {
			m.Value = value
			break
		}
		if taken = t.State == abi.TakingMVar; taken {
			m.Taker = t.ID()
		}
		c.Dequeue(&m.Waiters, t)
		t.Value = value
		c.TouchThread(t)
		c.Wake(t)
	}
	m.Lock.Release()
}

// TakeMVar is takeMVar#.
func (c *Cap) TakeMVar(m *abi.MVar) abi.Addr {
	if c.Acquire(&m.Lock); m.Value == 0 {
		return c.waitForMVar(m, abi.TakingMVar, 0)
	}
	return c.ReturnValue(c.take(m))
}

// PutMVar is putMVar#.
func (c *Cap) PutMVar(m *abi.MVar, value abi.Closure) abi.Addr {
	if c.Acquire(&m.Lock); m.Value != 0 {
		return c.waitForMVar(m, abi.PuttingMVar, value)
	}
	c.put(m, value)
	return c.Return()
}

// ReadMVar is readMVar#.
func (c *Cap) ReadMVar(m *abi.MVar) abi.Addr {
	c.Acquire(&m.Lock)
	value := m.Value
	if value == 0 {
		return c.waitForMVar(m, abi.ReadingMVar, 0)
	}
	m.Lock.Release()
	return c.ReturnValue(value)
}

// TryTakeMVar returns zero if m is empty.
func (c *Cap) TryTakeMVar(m *abi.MVar) abi.Closure {
	if c.Acquire(&m.Lock); m.Value == 0 {
		m.Lock.Release()
		return 0
	}
	return c.take(m)
}

// TryPutMVar reports false if m is full.
func (c *Cap) TryPutMVar(m *abi.MVar, value abi.Closure) bool {
	if c.Acquire(&m.Lock); m.Value != 0 {
		m.Lock.Release()
		return false
	}
	c.put(m, value)
	return true
}

// AwaitHole blocks the running thread on a black hole.
func (c *Cap) AwaitHole(hole abi.Closure) abi.Addr {
	c.Push(abi.Addr(hole))
	c.Push(abi.Addr(abi.Sym.EnterFrame))
	// Claiming may find that the thread has other work to wait for instead.
	code := c.Claim()
	if top := abi.Frame(c.Sp); top.Info() != abi.Sym.EnterFrame || top.Slot(1).Closure() != hole {
		return code
	}
	holes := &c.Config.Holes
	c.Acquire(holes)
	q := c.QueueOf(hole)
	if q == nil {
		holes.Release()
		return code
	}
	t := c.block(abi.OnBlackHole, q.Closure())
	if t == nil {
		holes.Release()
		return c.unrefuse()
	}
	c.Enqueue(&q.Waiters, t)
	c.Wrote(q.Closure())
	holes.Release()
	return 0
}
