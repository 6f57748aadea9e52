package sched

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// Note [throwTo]
//
// A thread's lock must be held to make it Running or to block it. So a thrower
// that holds the lock of a thread that is not running can unwind that thread
// itself, on any capability. Otherwise it joins the target's ring of throwers,
// sets Pending, and blocks. The target looks at Pending when it unmasks, blocks,
// returns from a foreign call or is given a capability; a poke makes a running
// target do the last of these soon.
//
//	target is          unmasked         masked           uninterruptible
//	runnable           thrower unwinds  waits            waits
//	blocked            thrower unwinds  thrower unwinds  waits
//	on a black hole    thrower unwinds  waits            waits
//	running or in C    waits            waits            waits
//
// Runtime.throws guards every ring of throwers, Deferred and Pending.

func deliverable(t *abi.TSO) bool { return t.Pending && t.Mask == abi.Unmasked }

func interruptible(t *abi.TSO, state abi.State) bool {
	switch state {
	case abi.Running, abi.InForeignCall, abi.InInterruptibleCall:
		return false
	case abi.Runnable, abi.OnBlackHole:
		return t.Mask == abi.Unmasked
	}
	return t.Mask != abi.MaskedUninterruptible
}

// ThrowTo is killThread#.
func (c *Cap) ThrowTo(target *abi.TSO, exception abi.Closure) abi.Addr {
	if target == c.TSO {
		c.SaveStack()
		return c.interruptSelf(exception)
	}
	rt := c.RT
	c.Acquire(&rt.throws)
	c.Acquire(&target.Lock)
	var me *abi.TSO
	thrown := c.tryThrow(target, exception, false)
	if !thrown {
		me = c.block(abi.Throwing, target.Closure())
	}
	if me != nil {
		me.Value = exception
		c.Enqueue(&target.Throwers, me)
		c.markPending(target)
	}
	target.Lock.Release()
	rt.throws.Release()
	switch {
	case thrown:
		return c.Return()
	case me == nil:
		return c.refused()
	}
	return 0
}

func (c *Cap) markPending(t *abi.TSO) {
	c.TouchThread(t)
	t.Pending = true
	atomic.OrUint32(&c.Attention, 0) // a fence; see detach
	switch {
	case t.State == abi.Running && t != c.TSO:
		c.RT.home(t).poke(wantsLook)
		c.RT.monitor.hurry()
	case t.State == abi.InInterruptibleCall && t.Mask != abi.MaskedUninterruptible:
		taskOf(t).interruptCall()
	}
}

// deferException throws one of the runtime's own exceptions, now or later.
func (c *Cap) deferException(t *abi.TSO, exception abi.Closure) {
	c.Acquire(&c.RT.throws)
	c.Acquire(&t.Lock)
	if !c.tryThrow(t, exception, false) {
		t.Deferred = exception
		c.markPending(t)
	}
	t.Lock.Release()
	c.RT.throws.Release()
}

// tryThrow unwinds t if its state allows, or if force is set and it is blocked.
// The caller holds Runtime.throws and t's lock.
func (c *Cap) tryThrow(t *abi.TSO, exception abi.Closure, force bool) bool {
	for {
		state := t.State
		if t.Done() {
			return true
		}
		if !force && !interruptible(t, state) {
			return false
		}
		if !c.unblock(t, state) {
			continue // something woke it meanwhile
		}
		alive := c.Interrupt(t, exception)
		switch {
		case alive && state != abi.Runnable:
			c.Wake(t)
		case !alive:
			t.State, t.WaitsOn = abi.Killed, 0
			c.releaseThrowers(t)
			if t.Task != 0 && state != abi.Runnable {
				c.push(t, false) // its task learns of the end when its turn comes
			}
		}
		return true
	}
}

// unblock takes t out of what it waits for, if it is still in the given state.
// The operation is left on its stack, in case a frozen thunk goes on with it.
func (c *Cap) unblock(t *abi.TSO, state abi.State) bool {
	on := t.WaitsOn
	switch state {
	case abi.TakingMVar, abi.PuttingMVar, abi.ReadingMVar:
		if on == 0 || !c.leaveRing(t, state, &on.MVar().Lock, &on.MVar().Waiters) {
			return false
		}
		c.Wrote(on)
		code := [...]abi.Addr{abi.Sym.TakeMVar, abi.Sym.PutMVar, abi.Sym.ReadMVar}[state-abi.TakingMVar]
		c.pushAbandoned(t, code, on)
	case abi.OnBlackHole:
		if on == 0 || !c.leaveRing(t, state, &c.Config.Holes, &on.Queue().Waiters) {
			return false
		}
		c.Wrote(on)
	case abi.Throwing:
		c.Dequeue(&on.TSO().Throwers, t)
		c.TouchThread(on.TSO())
		updatePending(on.TSO())
		c.pushAbandoned(t, abi.Sym.KillThread, on)
	case abi.Sleeping, abi.AwaitingRead, abi.AwaitingWrite:
		c.RT.io.cancel(c, t)
	}
	return true
}

func (c *Cap) leaveRing(t *abi.TSO, state abi.State, lock *abi.Lock, head **abi.TSO) bool {
	c.Acquire(lock)
	waiting := t.State == state
	if waiting {
		c.Dequeue(head, t)
	}
	lock.Release()
	return waiting
}

func (c *Cap) pushAbandoned(t *abi.TSO, code abi.Addr, on abi.Closure) {
	thread.PushRetry(t.Stack, code, 0b11, abi.Addr(on), abi.Addr(t.Value))
	t.Value = 0
}

func updatePending(t *abi.TSO) { t.Pending = t.Deferred != 0 || t.Throwers != nil }

// releaseThrowers lets those who throw to a finished thread go on.
func (c *Cap) releaseThrowers(t *abi.TSO) {
	for t.Pending {
		c.nextException(t)
	}
}

func (c *Cap) nextException(t *abi.TSO) (exception abi.Closure) {
	if t.Deferred != 0 {
		exception, t.Deferred = t.Deferred, 0
	} else if thrower := t.Throwers; thrower != nil {
		c.Dequeue(&t.Throwers, thrower)
		c.TouchThread(t)
		exception, thrower.Value = thrower.Value, 0
		c.Wake(thrower)
	}
	updatePending(t)
	return exception
}

// Deliver raises a pending exception, if one is still there, in the running
// thread. The thread must be resumable.
func (c *Cap) Deliver() abi.Addr {
	t := c.SaveStack()
	c.Acquire(&c.RT.throws)
	exception := c.nextException(t)
	c.RT.throws.Release()
	if exception == 0 {
		return c.resume()
	}
	return c.interruptSelf(exception)
}

// GoOn continues the running thread from its saved stack, after a change of its masking state.
func (c *Cap) GoOn() abi.Addr {
	if c.LoadStack(); deliverable(c.TSO) {
		return c.Deliver()
	}
	return c.Return()
}

func (c *Cap) interruptSelf(exception abi.Closure) abi.Addr {
	alive := c.Interrupt(c.TSO, exception)
	code := c.resume()
	if !alive {
		return c.Exit(abi.Killed, 0)
	}
	return code
}

// Raise is raise# and raiseIO#.
func (c *Cap) Raise(exception abi.Closure) abi.Addr {
	where, handler := c.Context.Raise(c.SaveStack(), exception)
	c.LoadStack()
	switch where {
	case thread.AtHandler:
		if *abi.Sym.StopOnException.Uint32() != 0 {
			return c.breakBeforeHandler(handler, exception)
		}
		c.R[0], c.R[1] = abi.Addr(handler), abi.Addr(exception)
		return abi.Sym.ApplyPV
	case thread.AtTransaction:
		return c.Rerun()
	}
	return c.Exit(abi.Killed, 0)
}

// resolveDeadlock wakes a thread that nothing else can. The world is stopped.
func (c *Cap) resolveDeadlock(t *abi.TSO) {
	exception := abi.Sym.DeadlockOnMVar
	switch t.State {
	case abi.TakingMVar, abi.PuttingMVar, abi.ReadingMVar:
	case abi.Retrying:
		exception = abi.Sym.DeadlockOnSTM
	case abi.OnBlackHole:
		if thread.Settled(t.WaitsOn.Queue()) {
			c.unblock(t, t.State)
			c.Wake(t)
			return
		}
		exception = abi.Sym.NonTermination
	default:
		return // it throws to another of them, or that one has just released it
	}
	c.tryThrow(t, exception, true)
}
