package sched

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// Cap is a capability. Its Machine comes first, so C's pointer to one is a
// pointer to the other.
type Cap struct {
	thread.Context
	RT *Runtime
	No int

	task      *Task // owner, for the owner's own use
	shortcuts bool
	request   int // the one being handled
	sliceEnd  abi.Addr
	// ran lists the threads that are Unclaimed.
	ran   []*abi.TSO
	woken []*abi.TSO
	// chosen is the thread that the capability was handed over for.
	chosen       *abi.TSO
	urgentStreak int
	fuseLit      uint64   // switches when the fuse was lit, plus one
	stalledAt    abi.Addr // the logical clock at the last backstop
	stalls       int
	spinner      uint64 // the last thread that the backstop stopped
	sparks       sparkCounts
	inspections  []func(*Cap)

	_        [64]byte
	switches uint64
	owed     bool // it has not run a thread or looked for one since the world started
	queue    runQueue
	_        [64]byte

	// polled is the epoll instance that its I/O manager sleeps on, or zero.
	polled atomic.Int32
	probe  [1]host.PollFile

	// Written under Runtime.mu.
	owner     atomic.Pointer[Task]
	returners []*Task
	paused    atomic.Bool
	watch     watch
}

// Bits of Machine.Attention.
const (
	wantsCollection = heap.WantsCollection << iota
	// WantsMajor is set by an unsafe call of performGC.
	WantsMajor
	wantsIdleCollection
	wantsStop     // another task is stopping the world
	wantsHandOver // a task waits in returners
	wantsPuts     // hs_try_putmvar, or InspectSoon
	wantsLook     // a thread has an exception to receive, or an urgent one is queued
	// WantsSignals is set by the signal handler.
	WantsSignals
	// WantsBackstop asks whether the thread spins without advancing the clock.
	WantsBackstop
)

// CapOf returns the capability that holds the Machine at m.
func CapOf(m abi.Addr) *Cap { return abi.At[Cap](m) }

// Task is the task that holds the capability.
func (c *Cap) Task() *Task { return c.task }

// poke makes the capability's thread stop at its next heap check or request.
// The owner may overwrite HpLim at the same moment, so whoever waits pokes again.
func (c *Cap) poke(bits uint32) {
	atomic.OrUint32(&c.Attention, bits)
	c.HpLim = 0
}

func (c *Cap) attention() uint32 { return atomic.LoadUint32(&c.Attention) &^ WantsBackstop }

func (c *Cap) emit(kind observe.Kind, t *abi.TSO, a, b uint64) {
	if c.RT.Events != nil {
		c.RT.Events.Event(observe.Event{Kind: kind, Cap: c.No, Thread: t, A: a, B: b})
	}
}

// EmitText reports an event that carries text.
func (c *Cap) EmitText(kind observe.Kind, t *abi.TSO, text []byte) {
	if c.RT.Events != nil {
		c.RT.Events.Event(observe.Event{Kind: kind, Cap: c.No, Thread: t, Text: text})
	}
}

// counterOffset is what a running thread's allocation counter is too high by.
// See Note [The slice descriptor] in package abi.
func (c *Cap) counterOffset() int64 { return int64(c.Hp + abi.Word - c.Descriptor.Start) }

// AllocCounter is the true allocation counter of the running thread.
func (c *Cap) AllocCounter() int64 { return *c.TSO.AllocCounter() - c.counterOffset() }

// SetAllocCounter sets it.
func (c *Cap) SetAllocCounter(n int64) { *c.TSO.AllocCounter() = n + c.counterOffset() }

// load makes t, which is Running, the capability's thread, and returns its code.
func (c *Cap) load(t *abi.TSO) abi.Addr {
	c.TSO = t
	c.switches++
	c.owed = false
	c.TouchThread(t)
	c.TouchStack(t.Stack)
	if !t.Has(abi.Unclaimed) {
		t.Flags |= abi.Unclaimed
		c.ran = host.Append(c.ran, t)
	}
	if s := c.RT.seeded; s != nil {
		s.enters(c, t)
	} else {
		t.Cap = uint32(c.No)
	}
	*t.AllocCounter() += c.counterOffset()
	*c.task.errno = int32(t.Errno)
	if abi.Profiled {
		c.CCCS = *t.Costs()
	}
	if t.Has(abi.AllocLimited) {
		c.setLimit(0)
	}
	c.emit(observe.ThreadRuns, t, 0, 0)
	return c.resume()
}

// resume continues the capability's thread from the state saved in it.
func (c *Cap) resume() abi.Addr {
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

// unload takes the thread off the capability. The caller sets its state.
func (c *Cap) unload(why observe.Stop) *abi.TSO {
	t := c.SaveStack()
	*t.AllocCounter() -= c.counterOffset()
	t.Errno = uint16(*c.task.errno)
	if abi.Profiled {
		c.tickVirtually()
		*t.Costs() = c.CCCS
		c.BookTo(abi.SystemCosts)
	}
	t.Flags |= abi.Paused
	c.TSO = nil
	if s := c.RT.seeded; s != nil {
		s.leaves(c, t, why)
	}
	if c.RT.Events != nil {
		c.emitStop(t, why)
	}
	return t
}

func (c *Cap) emitStop(t *abi.TSO, why observe.Stop) {
	var owner uint64
	if why == stopFor(abi.OnBlackHole) {
		owner = t.WaitsOn.Queue().Owner.ID()
	}
	c.emit(observe.ThreadStops, t, uint64(why), owner)
}

func stopFor(state abi.State) observe.Stop { return observe.Blocked + observe.Stop(state) }

// PushRepeat pushes a frame that makes the current request again.
func (c *Cap) PushRepeat() {
	args := c.RT.requests[c.request].Args
	var pointers uint8
	for i := range len(args) {
		if args[i] == 'p' {
			pointers |= 1 << i
		}
	}
	thread.PushRetry(c.SaveStack().Stack, c.RT.stubs[c.request], pointers, c.R[:len(args)]...)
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
	return c.resume()
}

// NewThread returns a thread that is not yet in any queue.
func (c *Cap) NewThread() *abi.TSO {
	t := c.Create(c.RT.lastID.Add(1))
	if t.Cap = uint32(c.No); c.RT.seeded != nil && c.RT.seeded.active {
		c.RT.seeded.placeNew(t)
	}
	c.emit(observe.ThreadCreated, t, 0, 0)
	return t
}

// spawn starts a thread of the runtime's own.
func (c *Cap) spawn(action abi.Closure, urgent bool) {
	t := c.NewThread()
	thread.PushAction(t, action)
	c.enqueue(t, urgent)
}

// Fork is fork#, or forkOn# if on is not negative.
func (c *Cap) Fork(action abi.Closure, on int) *abi.TSO {
	t := c.NewThread()
	t.Mask = c.TSO.Mask
	c.CountAs(abi.Addr(c.RT.Options.InitialStack) - abi.ProfileWords*abi.Word) // a thread and its stack
	thread.PushAction(t, action)
	if on >= 0 {
		t.Flags |= abi.Pinned
		t.Cap = uint32(on % c.RT.Capabilities())
	}
	c.enqueue(t, c.TSO.Has(abi.Urgent) && c.TSO.Task == 0)
	c.RT.monitor.start(c.task)
	// Give the child a turn soon: a loop that forks should not outrun its children.
	if soon := c.Allocated() + forkGrace; soon < c.sliceEnd && c.RT.slice != noSlice && c.RT.seeded == nil {
		c.sliceEnd = soon
		c.setLimit(0)
	}
	return t
}

const forkGrace = 32 << 10

// finish ends a thread that is not loaded and whose lock the caller does not hold.
func (c *Cap) finish(t *abi.TSO, state abi.State) {
	c.Acquire(&t.Lock)
	t.State = state
	pending := t.Pending
	t.Lock.Release()
	if pending {
		c.Acquire(&c.RT.throws)
		c.releaseThrowers(t)
		c.RT.throws.Release()
	}
}

// Exit ends the running thread with a result, or with none if it was killed.
func (c *Cap) Exit(state abi.State, result abi.Closure) abi.Addr {
	t := c.unload(stopFor(state))
	c.finish(t, state)
	t.Log = nil
	if t.Task != 0 {
		t.Value = result
		c.task.complete(t)
	}
	return 0
}
