package conc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/heap"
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
// So throwTo returns exactly when the exception has been raised or the target has ended,
// and a thrower that is itself interrupted has thrown nothing. In return, whoever makes a
// thread Running takes its lock for that, and then calls Deliver if it is Deliverable.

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
		return c.InterruptSelf(exception)
	}
	c.Acquire(&c.shared.throws)
	c.Acquire(&target.Lock)
	var me *abi.TSO
	thrown := c.tryThrow(target, exception, ifAllowed)
	if !thrown {
		me = c.block(abi.Throwing, target.Closure())
	}
	if me != nil {
		heap.Store(&c.Local, me.Closure(), &me.Value, exception)
		c.Enqueue(target.Closure(), &target.Throwers, me)
		c.markPending(target)
	}
	target.Lock.Release()
	c.shared.throws.Release()
	switch {
	case thrown:
		return c.Return()
	case me == nil:
		return c.refused()
	}
	return 0
}

func (c *Cap) markPending(t *abi.TSO) {
	t.Pending = true
	abi.Fence() // see Cap.Detach
	if t.State == abi.Running && t != c.TSO {
		c.Set.Home(t).Poke(abi.WantsLook)
		c.Set.World.HurryMonitor()
	} else {
		capability.InterruptCall(t)
	}
}

// DeferException throws one of the runtime's own exceptions, now or later.
func (c *Cap) DeferException(t *abi.TSO, exception abi.Closure) {
	c.Acquire(&c.shared.throws)
	c.Acquire(&t.Lock)
	if !c.tryThrow(t, exception, ifAllowed) {
		heap.Store(&c.Local, t.Closure(), &t.Deferred, exception)
		c.markPending(t)
	}
	t.Lock.Release()
	c.shared.throws.Release()
}

// insistence says whether a throw respects the masking state of a blocked thread.
type insistence bool

const ifAllowed, despiteMask insistence = false, true

// tryThrow unwinds t, and reports whether it could.
// The caller holds Shared.throws and t's lock.
func (c *Cap) tryThrow(t *abi.TSO, exception abi.Closure, insist insistence) bool {
	for tries := 0; ; tries++ {
		state := t.State
		if t.Done() {
			return true
		}
		if insist == ifAllowed && !interruptible(t, state) {
			return false
		}
		if !c.unblock(t, state) {
			abi.Backoff(tries) // something is waking it
			continue
		}
		alive := c.Interrupt(t, exception)
		switch {
		case alive && state != abi.Runnable:
			c.Wake(t)
		case !alive:
			t.State, t.WaitsOn = abi.Killed, 0
			c.releaseThrowers(t)
			if t.Task != 0 && state != abi.Runnable {
				c.Queue.Push(t) // its task learns of the end when its turn comes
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
		if on == 0 || !c.leaveRing(t, state, on, &on.MVar().Lock, &on.MVar().Waiters) {
			return false
		}
		code := [...]abi.Addr{abi.Sym.TakeMVar, abi.Sym.PutMVar, abi.Sym.ReadMVar}[state-abi.TakingMVar]
		c.pushAbandoned(t, code, on)
	case abi.OnBlackHole:
		if on == 0 || !c.leaveRing(t, state, on, &c.Config.Holes, &on.Queue().Waiters) {
			return false
		}
	case abi.Throwing:
		c.Dequeue(on, &on.TSO().Throwers, t)
		updatePending(on.TSO())
		c.pushAbandoned(t, abi.Sym.KillThread, on)
	case abi.Sleeping, abi.AwaitingRead, abi.AwaitingWrite:
		c.cancelWait(t)
	}
	return true
}

func (c *Cap) leaveRing(t *abi.TSO, state abi.State, on abi.Closure, lock *abi.Lock, head **abi.TSO) bool {
	c.Acquire(lock)
	waiting := t.State == state
	if waiting {
		c.Dequeue(on, head, t)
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
		c.Dequeue(t.Closure(), &t.Throwers, thrower)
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
	c.Acquire(&c.shared.throws)
	exception := c.nextException(t)
	c.shared.throws.Release()
	if exception == 0 {
		return c.Resume()
	}
	return c.InterruptSelf(exception)
}

// GoOn continues the running thread from its saved stack, after a change of its masking state.
func (c *Cap) GoOn() abi.Addr {
	if c.LoadStack(); c.TSO.Deliverable() {
		return c.Deliver()
	}
	return c.Return()
}

// InterruptSelf raises an asynchronous exception in the running thread, whose stack is saved.
func (c *Cap) InterruptSelf(exception abi.Closure) abi.Addr {
	alive := c.Interrupt(c.TSO, exception)
	code := c.Resume()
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

// ResolveDeadlock wakes a thread that nothing else can. The world is stopped.
func (c *Cap) ResolveDeadlock(t *abi.TSO) {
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
	c.tryThrow(t, exception, despiteMask)
}
