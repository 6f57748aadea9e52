package conc

import (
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

// CommitHeldUp reports that the running thread must let another's transaction commit first.
func (c *Cap) CommitHeldUp() bool { return c.shared.privileged.holdsUp(c.TSO) }

// MayHoldUp is the usual answer to that, and small enough to be inlined.
func (c *Cap) MayHoldUp() bool { return c.shared.privileged.holder.Load() != nil }

// SliceEnds is for a thread in a transaction that has just been unloaded at the end of a slice.
func (c *Cap) SliceEnds(t *abi.TSO) {
	c.shared.privileged.spend(t)
	// A transaction that has seen an inconsistent state may never end.
	if !stm.Valid(&c.Local, t.Log) {
		c.shared.privileged.conflicted(t)
		c.RestartTransaction(t)
	}
}

// Commit ends the transaction whose frame is on top. Its result is in R1.
func (c *Cap) Commit() abi.Addr {
	t := c.TSO
	woken, ok := stm.Commit(&c.Local, t.Log, c.woken[:0])
	c.woken = woken
	if !ok {
		c.shared.privileged.conflicted(t)
		return c.Rerun()
	}
	stm.End(&c.Local, t)
	for _, watcher := range woken {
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
	signalled, refused := t.Signalled, !mayBlock(t, abi.Retrying)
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
