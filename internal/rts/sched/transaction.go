package sched

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/stm"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// Atomically is atomically#. Cmm has checked for stack.
func (c *Cap) Atomically(code abi.Closure) abi.Addr {
	if c.TSO.Has(abi.InTransaction) {
		return c.Raise(abi.Sym.NestedAtomically)
	}
	stm.Begin(&c.Local)
	c.Push(abi.Addr(code))
	c.Push(abi.Addr(abi.Sym.AtomicallyFrame))
	return abi.Sym.ApplyV
}

// Rerun starts the transaction whose frame is on top again.
func (c *Cap) Rerun() abi.Addr {
	stm.Restart(&c.Local, c.TSO)
	c.R[0] = abi.Frame(c.Sp).Slot(abi.AtomicallyCode).Load()
	return abi.Sym.ApplyV
}

// Commit ends the transaction whose frame is on top. Its result is in R1.
func (c *Cap) Commit() abi.Addr {
	t := c.TSO
	if c.RT.privileged.holdsUp(t) {
		c.PushRepeat()
		return c.Yield()
	}
	var ok bool
	if c.woken, ok = stm.Commit(&c.Local, t.Log, c.woken[:0]); !ok {
		c.RT.conflicted(t)
		return c.Rerun()
	}
	stm.End(&c.Local, t)
	for _, watcher := range c.woken {
		c.Acquire(&watcher.Lock)
		if watcher.State == abi.Retrying {
			c.Wake(watcher)
		} else {
			watcher.Signalled = true
		}
		watcher.Lock.Release()
	}
	c.Sp += abi.AtomicallyFrameWords * abi.Word
	return c.Return()
}

// Retry is retry#.
func (c *Cap) Retry() abi.Addr {
	t := c.SaveStack()
	if !t.Has(abi.InTransaction) {
		host.Fail("retry was called outside a transaction")
	}
	where, alternative := c.Context.Retry(t)
	c.LoadStack()
	if where == thread.AtAlternative {
		c.R[0] = abi.Addr(alternative)
		return abi.Sym.ApplyV
	}
	t.Signalled, t.Log.Attempts = false, 0
	if !stm.Watch(&c.Local) {
		return c.Rerun()
	}
	c.Push(abi.Addr(abi.Sym.RerunFrame))
	// Its own lock is what a committing thread takes to wake it, so the check of
	// Signalled and the change of state must be one step.
	c.Acquire(&t.Lock)
	signalled, refused := t.Signalled, t.Has(abi.Promised) || t.Pending && interruptible(t, abi.Retrying)
	if !signalled && !refused {
		c.park(abi.Retrying, 0)
	}
	t.Lock.Release()
	switch {
	case signalled:
		return c.Return()
	case refused:
		return c.unrefuse()
	}
	return 0
}

// privilege lets a long transaction commit among short ones. After starved
// failures in a row it holds up the commits of others that write. It may do so
// for a number of its own time slices that doubles with each failure, so a
// transaction that never ends cannot stop the rest for ever.
type privilege struct {
	holder atomic.Pointer[abi.TSO]
	slices atomic.Int64
}

const (
	starved = 3
	// Short transactions that collide do better by trying again.
	minPrivilegedLog = 8
)

func (rt *Runtime) conflicted(t *abi.TSO) {
	p, log := &rt.privileged, t.Log
	if log.Attempts++; log.Attempts < starved || log.Count < minPrivilegedLog && log.Attempts < 8*starved {
		return
	}
	if holder := p.holder.Load(); (holder == t || !p.inForce(holder)) && p.holder.CompareAndSwap(holder, t) {
		p.slices.Store(1 << min(log.Attempts, 16))
	}
}

// inForce reads another thread's fields without its lock. A stale answer only
// changes who goes first.
func (p *privilege) inForce(holder *abi.TSO) bool {
	if holder == nil {
		return false
	}
	log := holder.Log
	return log != nil && log.Attempts >= starved && holder.State <= abi.Running && p.slices.Load() > 0
}

func (p *privilege) holdsUp(t *abi.TSO) bool {
	holder := p.holder.Load()
	if holder == nil || holder == t {
		return false
	}
	if !p.inForce(holder) {
		p.holder.CompareAndSwap(holder, nil)
		return false
	}
	return stm.Writes(t.Log)
}

func (p *privilege) spend(t *abi.TSO) {
	if p.holder.Load() == t {
		p.slices.Add(-1)
	}
}
