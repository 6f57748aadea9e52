package conc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// TakeMVar is takeMVar#.
func (c *Cap) TakeMVar(m *abi.MVar) abi.Addr {
	c.Acquire(&m.Lock)
	if m.Value == 0 {
		return c.waitForMVar(m, abi.TakingMVar, 0)
	}
	return c.ReturnValue(c.take(m))
}

// PutMVar is putMVar#.
func (c *Cap) PutMVar(m *abi.MVar, value abi.Closure) abi.Addr {
	c.Acquire(&m.Lock)
	if m.Value != 0 {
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
	c.Acquire(&m.Lock)
	if m.Value == 0 {
		m.Lock.Release()
		return 0
	}
	return c.take(m)
}

// TryPutMVar reports false if m is full.
func (c *Cap) TryPutMVar(m *abi.MVar, value abi.Closure) bool {
	c.Acquire(&m.Lock)
	if m.Value != 0 {
		m.Lock.Release()
		return false
	}
	c.put(m, value)
	return true
}

// waitForMVar blocks on m, which is locked.
func (c *Cap) waitForMVar(m *abi.MVar, state abi.State, value abi.Closure) abi.Addr {
	c.CountAs(abi.StockWaiterSize)
	t := c.block(state, m.Closure())
	if t == nil {
		m.Lock.Release()
		return c.refused()
	}
	heap.StoreInThread(&c.Local, t, &t.Value, value)
	c.Enqueue(m.Closure(), &m.Waiters, t)
	if state == abi.ReadingMVar {
		// Readers get the next value whoever else is waiting.
		heap.Store(&c.Local, m.Closure(), &m.Waiters, t)
	}
	m.Lock.Release()
	return 0
}

// take empties m, which is locked and full, and lets the next putter refill it.
func (c *Cap) take(m *abi.MVar) abi.Closure {
	value := m.Value
	m.Taker = c.TSO.ID()
	if putter := m.Waiters; putter != nil {
		c.Dequeue(m.Closure(), &m.Waiters, putter)
		heap.Store(&c.Local, m.Closure(), &m.Value, putter.Value)
		putter.Value = 0
		c.Wake(putter)
	} else {
		m.Value = 0
	}
	m.Lock.Release()
	return value
}

// put hands the value to the readers of m and its first taker, or else fills it. m is
// locked and empty.
func (c *Cap) put(m *abi.MVar, value abi.Closure) {
	for m.Waiters != nil && value != 0 {
		t := m.Waiters
		c.Dequeue(m.Closure(), &m.Waiters, t)
		heap.StoreInThread(&c.Local, t, &t.Value, value)
		if t.State == abi.TakingMVar {
			m.Taker, value = t.ID(), 0
		}
		c.Wake(t)
	}
	heap.Store(&c.Local, m.Closure(), &m.Value, value)
	m.Lock.Release()
}
