package capability

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/runq"
	"github.com/spindle-rts/spindle/internal/rts/thread"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

// Cap is a capability. Its Machine comes first, so C's pointer to one is a
// pointer to the other.
type Cap struct {
	thread.Context
	Set *Set
	No  int
	// Request is the one being handled.
	Request *Signature
	// Chosen is the thread that runs next, whatever the queue holds.
	Chosen *abi.TSO

	task      *Task // owner, for the owner's own use
	shortcuts bool
	sliceEnd  abi.Addr
	ran       []*abi.TSO // the threads that are Unclaimed
	fuseLit   uint64     // switches when the fuse was lit, plus one
	// order is a digest of the threads that have run, of which lastThread was the last.
	order, lastThread uint64

	// Other threads read or write the rest.
	_        [64]byte
	switches uint64
	// Overdue is set by the monitor to Queue.Turns plus one, when the next turn is overdue.
	Overdue atomic.Int64
	Queue   runq.Queue
	_       [64]byte
	Slot    world.Slot
}

// Signature is what it takes to make a request again.
type Signature struct {
	Stub abi.Addr
	// Args has a letter for each argument register: p for a pointer, n otherwise.
	Args string
}

// At returns the capability that holds the Machine at m, and Of the one that has the slot.
func At(m abi.Addr) *Cap    { return abi.At[Cap](m) }
func Of(s *world.Slot) *Cap { return At(abi.AddrOf(s.Machine)) }

// Core is the capability within that of a higher package.
func (c *Cap) Core() *Cap { return c }

// Task is the task that holds the capability.
func (c *Cap) Task() *Task { return c.task }

// Enabled reports whether the capability may run threads.
func (c *Cap) Enabled() bool { return c.No < c.Set.enabled }

// Switches counts the threads that have been loaded. Anyone may call it.
func (c *Cap) Switches() uint64 { return atomic.LoadUint64(&c.switches) }

// Order is a digest of the order in which threads have run.
func (c *Cap) Order() uint64 { return c.order }

const orderFactor = 1099511628211

// Emit reports an event.
func (c *Cap) Emit(kind observe.Kind, t *abi.TSO, a, b uint64) {
	if c.Set.Events != nil {
		c.Set.Events.Event(observe.Event{Kind: kind, Cap: c.No, Thread: t, A: a, B: b})
	}
}

// EmitText reports an event that carries text.
func (c *Cap) EmitText(kind observe.Kind, t *abi.TSO, text []byte) {
	if c.Set.Events != nil {
		c.Set.Events.Event(observe.Event{Kind: kind, Cap: c.No, Thread: t, Text: text})
	}
}

// counterOffset is what a running thread's allocation counter is too high by.
// See Note [The slice descriptor] in package abi.
func (c *Cap) counterOffset() int64 { return int64(c.Hp + abi.Word - c.Descriptor.Start) }

// AllocCounter is the true allocation counter of the running thread.
func (c *Cap) AllocCounter() int64 { return *c.TSO.AllocCounter() - c.counterOffset() }

// SetAllocCounter sets it.
func (c *Cap) SetAllocCounter(n int64) { *c.TSO.AllocCounter() = n + c.counterOffset() }

// Load makes t, which is Running, the capability's thread, and returns its code.
func (c *Cap) Load(t *abi.TSO) abi.Addr {
	c.TSO = t
	c.switches++
	if id := t.ID(); id != c.lastThread {
		c.order, c.lastThread = c.order*orderFactor+id, id
	}
	c.Slot.Ran()
	c.Open(t)
	if !t.Has(abi.Unclaimed) {
		t.Flags |= abi.Unclaimed
		c.ran = host.Append(c.ran, t)
	}
	c.Set.Policy.Enters(c, t)
	*t.AllocCounter() += c.counterOffset()
	*c.task.errno = int32(t.Errno)
	if abi.Profiled {
		c.CCCS = *t.Costs()
	}
	if t.Has(abi.AllocLimited) {
		c.SetLimit(0)
	}
	c.Emit(observe.ThreadRuns, t, 0, 0)
	return c.Resume()
}

// Resume continues the capability's thread from the state saved in it.
func (c *Cap) Resume() abi.Addr {
	t := c.TSO
	c.R[0], t.Value = abi.Addr(t.Value), 0
	c.LoadStack()
	return c.Return()
}

// SaveStack and LoadStack bracket any use of package thread on the running thread.
func (c *Cap) SaveStack() *abi.TSO {
	c.TSO.Stack.Sp = c.Sp
	return c.TSO
}

// LoadStack is the inverse of SaveStack.
func (c *Cap) LoadStack() { c.Sp, c.SpLim = c.TSO.Stack.Sp, c.TSO.Stack.Limit() }

// Unload takes the thread off the capability. The caller sets its state.
func (c *Cap) Unload(why observe.Stop) *abi.TSO {
	t := c.SaveStack()
	*t.AllocCounter() -= c.counterOffset()
	t.Errno = uint16(*c.task.errno)
	if abi.Profiled {
		c.Set.Clock.Sample(c)
		*t.Costs() = c.CCCS
		c.BookTo(abi.SystemCosts)
	}
	t.Flags |= abi.Paused
	c.TSO = nil
	c.Set.Policy.Leaves(c, t, why)
	if c.Set.Events != nil {
		c.emitStop(t, why)
	}
	return t
}

func (c *Cap) emitStop(t *abi.TSO, why observe.Stop) {
	var owner uint64
	if why == observe.StopFor(abi.OnBlackHole) {
		owner = t.WaitsOn.Queue().Owner.ID()
	}
	c.Emit(observe.ThreadStops, t, uint64(why), owner)
}

// PushRepeat pushes a frame that makes the current request again.
func (c *Cap) PushRepeat() {
	args := c.Request.Args
	var pointers uint8
	for i := range len(args) {
		if args[i] == 'p' {
			pointers |= 1 << i
		}
	}
	thread.PushRetry(c.SaveStack().Stack, c.Request.Stub, pointers, c.R[:len(args)]...)
	c.LoadStack()
}

// PushContinuation is PushRepeat for a primop in Cmm that has left its own address.
func (c *Cap) PushContinuation() {
	thread.PushRetry(c.SaveStack().Stack, c.Continuation, uint8(c.Pointers), c.R[:abi.RetryCode-abi.RetryPlain]...)
	c.LoadStack()
}

// Claim is Context.Claim for the running thread, which must be resumable.
func (c *Cap) Claim() abi.Addr {
	c.Context.Claim(c.SaveStack(), thread.ClaimOptions{Restart: true})
	return c.Resume()
}

// ClaimRan claims for every thread that has run on any capability since the last
// collection. The world is stopped.
func (c *Cap) ClaimRan() {
	for _, other := range c.Set.caps {
		for i, t := range other.ran {
			gc.PrefetchThreads(other.ran[i:])
			t.Flags &^= abi.Unclaimed
			if !t.Done() {
				c.Context.Claim(t, thread.ClaimOptions{Restart: t.State == abi.Runnable})
			}
		}
		other.ran = other.ran[:0]
	}
}
