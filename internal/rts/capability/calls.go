package capability

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/thread"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

// call is a thread whose safe call has lost its capability. See Note [Safe calls] in package world.
type call struct {
	thread *abi.TSO
	bound  bool
	// The thread may move while the task waits, so what it needs is kept here.
	cap        *Cap
	preference world.Preference
}

// callIn is a call of Haskell from C.
type callIn struct {
	id       uint64
	finished *abi.TSO
}

// Keep leaves the capability with the task while it is in C.
func (t *Task) Keep() { t.Gate.Kept, t.Gate.Keeps = abi.AddrOf(t.Drop()), 1 }

// Reclaim holds the capability that the task kept, and returns it, or nil if that is gone.
func (t *Task) Reclaim() *Cap {
	c := At(t.Gate.Kept)
	if c == nil || !c.Slot.Reclaim(t.Seat()) {
		return nil
	}
	t.Hold(c)
	return c
}

// Detach takes the thread of a safe call off the capability. Compiled code has
// saved its registers already.
func (c *Cap) Detach(caller *Task) {
	t := c.TSO
	if t == nil {
		return
	}
	c.Hp, c.TSO = c.Descriptor.Free-abi.Word, nil
	c.BookTo(abi.SystemCosts)
	caller.calls = append(caller.calls, call{t, t.Task != 0, c, world.Preference(!c.Set.Migrates(t))})
	caller.showCaller()
	t.Task = abi.AddrOf(caller)
	t.Flags |= abi.Paused
	if t.Has(abi.Promised) {
		c.Context.Claim(t, thread.ClaimOptions{})
	}
	state := abi.InForeignCall
	if caller.Gate.Interruptible != 0 {
		state = abi.InInterruptibleCall
	}
	c.Set.Policy.Leaves(c, t, observe.StopFor(state))
	c.Emit(observe.ThreadStops, t, uint64(observe.StopFor(state)), 0)
	abi.StoreRelease(&t.State, state)
	// A thrower sets Pending and then reads the state, so one of the two sees the other.
	abi.Fence()
	if t.Pending {
		InterruptCall(t)
	}
}

// InterruptCall starts interrupting the foreign call of a thread, if that is allowed.
func InterruptCall(t *abi.TSO) {
	if t.State != abi.InInterruptibleCall || t.Mask == abi.MaskedUninterruptible {
		return
	}
	caller := BoundTo(t)
	caller.SetInterrupted(true)
	if !caller.Set.Clock.Interrupt(caller) {
		caller.Set.World.Interrupt(caller.Seat())
	}
}

// Caller is the thread of the task's innermost detached call, or nil.
func (t *Task) Caller() *abi.TSO {
	if len(t.calls) == 0 {
		return nil
	}
	return t.calls[len(t.calls)-1].thread
}

func (t *Task) showCaller() {
	if t.Gate.Detached = 0; len(t.calls) > 0 {
		t.Gate.Detached = abi.AddrOf(&t.calls[len(t.calls)-1].thread)
	}
}

// MayReturnOn reports whether that thread may go on with c.
func (t *Task) MayReturnOn(c *Cap) bool {
	back := &t.calls[len(t.calls)-1]
	return back.preference == world.Any || back.cap == c
}

// ComeBack holds a capability for that thread, after the task has lost its own. It reports
// whether the call went on in real time.
func (t *Task) ComeBack() (wasReal bool) {
	wasReal = t.Set.World.Returned(t.Seat())
	back := &t.calls[len(t.calls)-1]
	t.Acquire(back.cap.No, back.preference)
	return wasReal
}

// Reattach is the inverse of Detach, on the capability that the task holds.
func (t *Task) Reattach() {
	c, back := t.Cap, t.calls[len(t.calls)-1]
	t.calls = t.calls[:len(t.calls)-1]
	t.showCaller()
	caller := back.thread
	c.Acquire(&caller.Lock)
	caller.State = abi.Running
	if !back.bound {
		caller.Task = 0
	}
	t.SetInterrupted(false)
	caller.Lock.Release()
	c.Load(caller)
	// Compiled code does the rest of loading: see Note [The slice descriptor] in package abi.
	*caller.AllocCounter() -= c.counterOffset()
	c.Descriptor.Free = c.Hp + abi.Word
}

// BeginCallIn binds a new thread to the task, which must not be running one of its own.
func (t *Task) BeginCallIn(bound *abi.TSO) {
	bound.Task = abi.AddrOf(t)
	t.callIns = append(t.callIns, callIn{id: bound.ID()})
}

// CallInDone reports that the thread of the innermost call-in has ended.
func (t *Task) CallInDone() bool { return t.callIns[len(t.callIns)-1].finished != nil }

// EndCallIn returns that thread.
func (t *Task) EndCallIn() *abi.TSO {
	last := len(t.callIns) - 1
	finished := t.callIns[last].finished
	t.callIns = t.callIns[:last]
	return finished
}

// Complete records the end of a call-in's thread. Without -threaded that need
// not be the innermost call-in.
func (t *Task) Complete(ended *abi.TSO) {
	for i := range t.callIns {
		if t.callIns[i].id == ended.ID() {
			t.callIns[i].finished = ended
		}
	}
}

// TaskRoots visits the threads that tasks will return to. Nobody else adds one while the
// world is stopped.
func (s *Set) TaskRoots(v gc.Visitor) {
	// Visiting may recruit a helper, which takes the world's lock.
	s.callers = s.callers[:0]
	s.World.EachTask(func(seat *world.Task) {
		if t := TaskOf(seat); len(t.calls)+len(t.callIns) > 0 {
			s.callers = append(s.callers, t)
		}
	})
	for _, t := range s.callers {
		for i := range t.calls {
			gc.VisitThread(v, &t.calls[i].thread)
		}
		for i := range t.callIns {
			gc.VisitThread(v, &t.callIns[i].finished)
		}
	}
}

// Describe returns what threadStatus# reports of t: its state and capability.
func (s *Set) Describe(t *abi.TSO) (abi.State, int) {
	state, c := t.State, s.Home(t)
	if state == abi.Running && c.InSafeCall() && c.TSO == t {
		state = abi.InForeignCall
	}
	return state, int(t.Cap) % s.visible
}
