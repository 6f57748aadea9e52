// Package conc blocks and wakes threads: on MVars, black holes, transactions, throwTo,
// timers and descriptors. It has sparks too. A primop returns the code to run next, or
// zero if its thread has left the capability.
//
// Locks are taken in this order: Shared.throws; a TSO; an MVar, a TVar or Config.Holes; a
// run queue or the world's. The one exception is safe: a running thread takes its own TSO
// lock inside the lock of what it blocks on, and nobody who holds the lock of a running
// thread goes on to take another.
package conc

import (
	"unsafe"

	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/observe"
)

// Shared is what this package keeps for all capabilities.
type Shared struct {
	set *capability.Set
	// throws guards every ring of throwers, and each thread's Deferred and Pending.
	throws     abi.Lock
	privileged privilege
}

// NewShared returns the state for the capabilities of set.
func NewShared(set *capability.Set) *Shared { return &Shared{set: set} }

// Cap is a capability that can block and wake threads.
type Cap struct {
	capability.Cap
	shared *Shared
	woken  []*abi.TSO
	sparks sparkPool
}

// Of is the capability that starts with c.
func Of(c *capability.Cap) *Cap { return abi.At[Cap](abi.AddrOf(c)) }

// Layout is what Cmm needs to know of a Cap.
func Layout() map[string]uintptr {
	var s Shared
	return map[string]uintptr{
		"CAP_SHARED": unsafe.Offsetof(Cap{}.shared), "SHARED_PRIVILEGED": unsafe.Offsetof(s.privileged) + unsafe.Offsetof(s.privileged.holder),
	}
}

// Prepare readies a new capability.
func (s *Shared) Prepare(c *Cap) {
	c.shared = s
	if s.set.Threaded {
		c.initSparks(s.set.Options.MaxSparks)
	}
}

// Start makes a thread from the queue Running. It reports false if the thread was killed
// while it waited there.
func (c *Cap) Start(t *abi.TSO) bool {
	c.Acquire(&t.Lock)
	done := t.Done()
	if !done {
		t.State = abi.Running
	}
	t.Lock.Release()
	if done && t.Task != 0 {
		c.Task().Complete(t)
	}
	return !done
}

// block takes the running thread off the capability, to wait for on. The caller
// holds on's lock, and then links the thread into it. If block returns nil the
// thread has something to do first: release the lock and return c.refused().
func (c *Cap) block(state abi.State, on abi.Closure) *abi.TSO {
	t := c.TSO
	c.Acquire(&t.Lock)
	if !mayBlock(t, state) {
		t.Lock.Release()
		return nil
	}
	c.park(state, on)
	t.Lock.Release()
	return t
}

// mayBlock holds of a thread that has no thunks to claim first and no exception to receive.
func mayBlock(t *abi.TSO, state abi.State) bool {
	return !t.Has(abi.Promised) && (!t.Pending || !interruptible(t, state))
}

// park is the last step of blocking, under the thread's lock.
func (c *Cap) park(state abi.State, on abi.Closure) {
	c.TSO.WaitsOn = on
	t := c.Unload(observe.StopFor(state))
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
	c.Enqueue(q.Closure(), &q.Waiters, t)
	holes.Release()
	return 0
}

// Exit ends the running thread with a result, or with none if it was killed.
func (c *Cap) Exit(state abi.State, result abi.Closure) abi.Addr {
	t := c.Unload(observe.StopFor(state))
	c.Acquire(&t.Lock)
	t.State = state
	pending := t.Pending
	t.Lock.Release()
	if pending {
		c.Acquire(&c.shared.throws)
		c.releaseThrowers(t)
		c.shared.throws.Release()
	}
	t.Log = nil
	if t.Task != 0 {
		t.Value = result
		c.Task().Complete(t)
	}
	return 0
}

// AfterFork ends every thread without running its handlers. Their thunks are frozen,
// since the child may need them.
func (s *Shared) AfterFork() {
	c := Of(capability.TaskOf(s.set.World.Stopper()).Cap)
	var threads []*abi.TSO
	s.set.Collector.EachThread(func(t *abi.TSO) { threads = append(threads, t) })
	for _, t := range threads {
		c.unblock(t, t.State)
		t.State, t.WaitsOn, t.Task, t.Deferred = abi.Killed, 0, 0, 0
	}
	for _, t := range slices.Backward(threads) {
		c.Abandon(t)
	}
	for _, other := range s.set.All() {
		other.Sparks.Head = other.Sparks.Tail
		for other.Queue.Len() > 0 {
			other.Queue.Pop()
		}
	}
}
