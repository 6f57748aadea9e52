package sched

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// Note [Safe calls]
//
// A safe call keeps its capability. suspendThread stores the task in
// Machine.Caller, and resumeThread swaps it back to zero; usually neither enters
// Go. Whoever else swaps it to zero has retaken the capability, and detaches the
// calling thread from it on the caller's behalf. That is done by
//
//   - the task itself, before a libc function that waits, or for a callback;
//   - a task that is back from C, or one that stops the world;
//   - the monitor, if the caller is asleep in the kernel or has computed for long.
//
// A caller that is merely descheduled keeps it, so a loaded machine does not
// change the order of threads.
//
// A call that stays out of Go holds one of Go's processors even if it blocks. So
// only call sites that have always returned quickly are allowed to, and none is
// while maxStuck such calls have blocked after all.

const (
	maxStuck = 2
	// eagerCalls is how many calls from a site that blocked give up their
	// capability without waiting for the monitor.
	eagerCalls = 100
)

type call struct {
	thread *abi.TSO
	bound  bool
	// The thread may move while the task waits, so what it needs is kept here.
	cap    *Cap
	pinned bool
}

// Status is a SchedulerStatus of RtsAPI.h.
type Status int

const (
	NoStatus Status = iota
	Success
	Killed
)

type callIn struct {
	id       uint64
	finished *abi.TSO
}

// Suspend is the slow path of suspendThread. It reports whether the task keeps
// the capability, which C then publishes.
func (t *Task) Suspend() bool {
	rt, c := t.RT, t.Cap
	site := abi.At[gate.Site](t.gate.Site)
	if rt.seeded != nil {
		rt.seeded.restoreDescriptor(c)
	}
	eager := site.Eager > 0 && rt.seeded == nil
	if eager {
		site.Eager--
	} else if site.Blocked == 0 && site.Quick < gate.HotSite {
		site.Quick++
	}
	t.drop()
	if rt.Threaded && (eager && c.hasWork() || c.attention()&(wantsStop|wantsHandOver) != 0) {
		rt.mu.Lock()
		c.detach(t)
		rt.release(t, c)
		rt.mu.Unlock()
		return false
	}
	if c.Queued > 0 {
		rt.monitor.hurry()
	}
	return true
}

// detach takes the thread of a safe call off the capability. Compiled code has
// saved its registers already.
func (c *Cap) detach(caller *Task) {
	t := c.TSO
	if t == nil {
		return
	}
	c.Hp, c.TSO = c.Descriptor.Free-abi.Word, nil
	c.BookTo(abi.SystemCosts)
	caller.calls = append(caller.calls, call{t, t.Task != 0, c, !c.RT.migrates(t)})
	t.Task = abi.AddrOf(caller)
	if t.Flags |= abi.Paused; t.Has(abi.Promised) {
		c.Context.Claim(t, thread.ClaimOptions{})
	}
	state := abi.InForeignCall
	if caller.gate.Interruptible != 0 {
		state = abi.InInterruptibleCall
	}
	if s := c.RT.seeded; s != nil {
		s.leaves(c, t, stopFor(state))
	}
	c.emit(observe.ThreadStops, t, uint64(stopFor(state)), 0)
	t.State = state
	// A thrower sets Pending and then reads the state. With a fence on both sides
	// one of the two sees the other.
	atomic.OrUint32(&c.Attention, 0)
	if t.Pending && state == abi.InInterruptibleCall && t.Mask != abi.MaskedUninterruptible {
		caller.interruptCall()
	}
}

// retake takes c from a task that is in a safe call, and returns that task. The
// caller holds Runtime.mu and must give c an owner.
func (rt *Runtime) retake(c *Cap) *Task {
	slot := abi.AddrOf(&c.Caller)
	g := slot.LoadAtomic()
	if g == 0 || !slot.CAS(g, 0) {
		return nil
	}
	victim := abi.At[Task](abi.At[gate.Task](g).Owner)
	victim.inRealCall = true
	if victim.gate.HoldsGo() {
		victim.stuck = true
		rt.countStuck(1)
	}
	c.detach(victim)
	return victim
}

func (rt *Runtime) countStuck(n int) {
	rt.stuck += n
	var crowded uint32
	if rt.stuck >= maxStuck || rt.goHeld.Load() {
		crowded = 1
	}
	atomic.StoreUint32(&rt.shared.Crowded, crowded)
}

// settle undoes the bookkeeping of a retake. The caller holds Runtime.mu.
func (t *Task) settle() {
	if t.stuck {
		t.RT.countStuck(-1)
	}
	if t.computing {
		t.RT.computing--
	}
	t.stuck, t.computing, t.inRealCall = false, false, false
}

// reclaim takes back the capability that the task kept, if it still has it.
func (t *Task) reclaim() *Cap {
	if c := CapOf(t.gate.Kept); c != nil && abi.AddrOf(&c.Caller).CAS(abi.AddrOf(t.gate), 0) {
		t.hold(c)
		return c
	}
	return nil
}

// WillBlock hands on the capability of a task that is about to wait in C.
func (t *Task) WillBlock() {
	if t.gate.Foreign != 0 && t.RT.Threaded {
		t.handOn(t.reclaim())
	}
}

// handOn releases c, which the task has reclaimed, unless it is nil.
func (t *Task) handOn(c *Cap) {
	rt := t.RT
	rt.mu.Lock()
	t.settle()
	if c != nil {
		t.inRealCall = true
		t.drop().detach(t)
		rt.release(t, c)
	}
	rt.mu.Unlock()
}

// WillPoll is WillBlock for a wait on an epoll instance. It reports false, and keeps
// the capability, if that has something to do after all.
func (t *Task) WillPoll(epoll host.File) bool {
	c := t.reclaim()
	if c != nil {
		if t.calmManager(c) || c.lingerAsManager(epoll) {
			t.keep()
			return false
		}
		t.polling, t.pollStart = c, host.Elapsed()
		c.polled.Store(int32(epoll))
	}
	t.handOn(c)
	return true
}

// Resume is the slow path of resumeThread. reclaimed says that C has swapped
// Caller back already. It returns the capability to go on with.
func (t *Task) Resume(reclaimed bool) *Cap {
	rt, c := t.RT, CapOf(t.gate.Kept)
	if t.polling != nil {
		t.polling.polled.Store(0)
		t.polling, t.pollTook = nil, host.Elapsed()-t.pollStart
	}
	if reclaimed {
		t.hold(c)
	} else {
		rt.mu.Lock() // whoever retook the capability has finished with t.calls
		back := t.calls[len(t.calls)-1]
		rt.mu.Unlock()
		t.waitedReally = t.inRealCall
		t.acquire(back.cap, back.pinned)
		c = t.Cap
	}
	if c.TSO == nil {
		c.reattach(t, !reclaimed)
	}
	// Compiled code returns through the top frame, with the result in a register.
	if thread := c.TSO; c.Budget < 0 || c.attention() != 0 || deliverable(thread) {
		thread.Stack.Push(abi.Addr(abi.Sym.AfterCallFrame))
	}
	return c
}

func (c *Cap) reattach(task *Task, waited bool) {
	back := task.calls[len(task.calls)-1]
	task.calls = task.calls[:len(task.calls)-1]
	t := back.thread
	c.Acquire(&t.Lock)
	if t.State = abi.Running; !back.bound {
		t.Task = 0
	}
	task.interrupt.Store(false)
	t.Lock.Release()
	if waited {
		t.Flags |= abi.Urgent
		if s := c.RT.seeded; s == nil && c.Queued > 0 || s != nil && s.active && task.waitedReally {
			c.RT.taint("a foreign call blocked in real time")
		}
	}
	c.load(t)
	// Compiled code does the rest of loading: see Note [The slice descriptor].
	*t.AllocCounter() -= c.counterOffset()
	c.Descriptor.Free = c.Hp + abi.Word
}

// interruptCall starts interrupting the task's system calls. The monitor keeps at
// it, since a signal may come just before the call.
func (t *Task) interruptCall() {
	t.interrupt.Store(true)
	if s := t.RT.seeded; s != nil && (s.interrupt(t) || !t.inRealCall) {
		return
	}
	host.Thread(t.gate.Thread).Interrupt()
	t.RT.monitor.interrupting.Store(true)
	t.RT.monitor.wake()
}

// Lock is rts_lock.
func (t *Task) Lock() *Cap {
	rt := t.RT
	if t.gate.Foreign == 0 {
		host.Fail("Haskell was entered from an unsafe foreign call or a C finalizer; import the function as safe")
	}
	if c := t.reclaim(); c != nil {
		c.detach(t)
		if t.Preferred < 0 || t.Preferred%rt.enabled == c.No {
			return c
		}
		t.passOn(nil, false)
	}
	if rt.ended.Load() {
		host.Fail("Haskell was entered after hs_exit")
	}
	if s := rt.seeded; s != nil && s.active {
		rt.taint("a foreign thread called Haskell")
	}
	rt.mu.Lock()
	want := rt.caps[max(t.Preferred, 0)%rt.enabled]
	rt.mu.Unlock()
	t.acquire(want, t.Preferred >= 0)
	return t.Cap
}

// Unlock is rts_unlock. Inside a safe call the task keeps the capability, for the
// next callback or the return.
func (t *Task) Unlock() {
	c := t.Cap
	if !t.mayKeep(c) {
		t.passOn(nil, false)
		return
	}
	if c.Queued > 0 {
		t.RT.monitor.hurry()
	}
	t.keep()
}

func (t *Task) mayKeep(c *Cap) bool {
	if c.attention()&(wantsStop|wantsHandOver) != 0 {
		return false
	}
	if len(t.calls) == 0 {
		return !t.RT.Threaded || t.RT.seeded != nil
	}
	back := t.calls[len(t.calls)-1]
	return !back.pinned || back.cap == c
}

// Run runs a new thread, bound to the task, to its end. frames pushes its work.
func (t *Task) Run(frames func(*abi.TSO)) (abi.Closure, Status) {
	c := t.Cap
	bound := c.NewThread()
	bound.Task = abi.AddrOf(t)
	if t.Preferred >= 0 {
		bound.Flags |= abi.Pinned
	}
	frames(bound)
	// What the outer safe call has stored is overwritten by those that this one makes.
	site, interruptible := t.gate.Site, t.gate.Interruptible
	depth := len(t.callIns)
	t.callIns = append(t.callIns, callIn{id: bound.ID()})
	// A callback goes on with the time slice of the thread that called out.
	c.chosen = bound
	t.schedule(func() bool { return t.callIns[depth].finished != nil })
	finished := t.callIns[depth].finished
	t.callIns = t.callIns[:depth]
	t.gate.Site, t.gate.Interruptible = site, interruptible
	if finished.State == abi.Killed {
		return 0, Killed
	}
	return finished.Value, Success
}

// RunIO is Run for an IO action whose result is of no interest.
func (t *Task) RunIO(action abi.Closure) {
	t.Run(func(bound *abi.TSO) { thread.PushAction(bound, action) })
}

// complete records the end of a call-in's thread. Without -threaded that need
// not be the innermost call-in.
func (t *Task) complete(thread *abi.TSO) {
	for i := range t.callIns {
		if t.callIns[i].id == thread.ID() {
			t.callIns[i].finished = thread
		}
	}
}

// Describe returns what threadStatus# reports of t: its state and capability.
func (rt *Runtime) Describe(t *abi.TSO) (abi.State, int) {
	state, c := t.State, rt.home(t)
	if state == abi.Running && abi.AddrOf(&c.Caller).LoadAtomic() != 0 && c.TSO == t {
		state = abi.InForeignCall
	}
	return state, int(t.Cap) % rt.Capabilities()
}
