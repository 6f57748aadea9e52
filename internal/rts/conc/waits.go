package conc

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/iowait"
	"github.com/spindle-rts/spindle/internal/rts/runq"
)

// Without -threaded, a thread waits for a timer or a descriptor in Set.Waits. Its ticket is
// a stable pointer, so a minor collection does not look at those that have waited for long.

// Delay is delay#.
func (c *Cap) Delay(microseconds int64) abi.Addr {
	const longest = 1 << 62 / 1000
	return c.wait(abi.Sleeping, func(ticket uint32) {
		c.Set.Waits.Sleep(ticket, c.Set.Clock.Now()+time.Duration(min(max(microseconds, 0), longest))*time.Microsecond)
	})
}

// AwaitFile is waitRead# or waitWrite#.
func (c *Cap) AwaitFile(fd int32, direction iowait.Direction) abi.Addr {
	state := [...]abi.State{iowait.Reading: abi.AwaitingRead, iowait.Writing: abi.AwaitingWrite}[direction]
	return c.wait(state, func(ticket uint32) {
		c.Set.Clock.Awaits(int(fd))
		c.Set.Waits.Await((*waiters)(c), ticket, fd, direction)
	})
}

func (c *Cap) wait(state abi.State, register func(ticket uint32)) abi.Addr {
	if c.Set.Threaded {
		host.Fail("delay#, waitRead# and waitWrite# need a program linked without -threaded")
	}
	t := c.block(state, 0)
	if t == nil {
		return c.refused()
	}
	t.Ticket = uint32(c.Set.Collector.NewStablePointer(t.Closure()))
	first := c.Set.Waits.Len() == 0
	register(t.Ticket)
	if first {
		c.SetLimit(0)
	}
	return 0
}

func (c *Cap) cancelWait(t *abi.TSO) {
	c.Set.Waits.Cancel(t.Ticket)
	c.Set.Collector.FreeStablePointer(abi.Addr(t.Ticket))
}

// PollWaits wakes the threads whose wait is over.
func (c *Cap) PollWaits() { c.PollWaitsAt(c.Set.Clock.Now()) }

// PollWaitsAt is the same for timers that take that to be the time.
func (c *Cap) PollWaitsAt(now time.Duration) {
	waits, clock := &c.Set.Waits, c.Set.Clock
	busy, before := c.TSO != nil || c.Queue.Len() > 0, waits.Len()
	waits.Poll((*waiters)(c), now)
	if busy && waits.Len() != before && clock.Real() {
		c.Set.Taint("a timer or a descriptor woke a thread in real time")
	}
}

// waiters is a Cap as package iowait sees it.
type waiters Cap

func (w *waiters) thread(ticket uint32) *abi.TSO {
	return w.Set.Collector.Stable.Get(abi.Addr(ticket)).TSO()
}

func (w *waiters) Ready(ticket uint32) {
	t := w.thread(ticket)
	w.Set.Collector.FreeStablePointer(abi.Addr(ticket))
	w.MakeRunnable(t, runq.Urgent)
}

func (w *waiters) Fail(ticket uint32) {
	(*Cap)(w).tryThrow(w.thread(ticket), abi.Sym.BadDescriptor, despiteMask)
}
