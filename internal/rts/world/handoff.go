package world

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// Note [Passing capabilities]
//
// Ownership changes under the lock, and the old owner chooses the new one.
//
//	           Acquire, by the task itself
//	           activate, by whoever has work for it
//	    idle ------------------------------------------> owned --+
//	         <------------------------------------------   ^     | grant, by the owner: to a
//	           release, by the owner, if it has no work    +-----+ task back from C, a bound
//	                                                               thread's task or a worker
//
// A capability in a safe call may be taken by anyone: see Note [Safe calls].
//
// The world guarantees that a capability has one owner, that every task which asks gets
// one, and that an idle capability has neither work nor waiting tasks. While the world is
// stopped none leaves the idle state, and Start makes up for it. In return, whoever gives
// work to another capability calls Notify afterwards.

func (w *World) setOwner(s *Slot, t *Task) {
	before := s.owner.Swap(t)
	switch {
	case before == nil && t != nil:
		w.busy.Add(1)
		w.RouseMonitor()
	case before != nil && t == nil:
		if w.busy.Add(-1) == 0 && w.quiet != nil {
			w.wake(w.quiet)
		}
	default:
		return
	}
	w.updateHungry()
}

func (w *World) updateHungry() {
	var hungry uint32
	if w.Busy() < min(w.enabled, w.cpus) && w.enabled > 1 {
		hungry = 1
	}
	atomic.StoreUint32(&w.shared.Hungry, hungry)
}

// Hungry reports that an idle capability could be woken, and would have a processor.
func (w *World) Hungry() bool { return atomic.LoadUint32(&w.shared.Hungry) != 0 }

func (w *World) grant(s *Slot, to *Task) {
	w.setOwner(s, to)
	to.granted.Store(s)
	w.wake(to)
}

// activate starts s if it is idle.
func (w *World) activate(from *Task, s *Slot) {
	if !w.threaded || s.Owner() != nil || w.stopper != nil {
		return
	}
	if !w.grantReturner(s) {
		w.grant(s, w.worker(from))
	}
}

func (w *World) grantReturner(s *Slot) bool {
	if len(s.returners) == 0 {
		return false
	}
	to := s.returners[0]
	s.returners = slices.Delete(s.returners, 0, 1)
	if len(s.returners) == 0 {
		s.Machine.Dismiss(abi.WantsHandOver)
	}
	w.grant(s, to)
	return true
}

// HasWork reports that s must not be left idle.
func (w *World) HasWork(s *Slot) bool {
	return w.host.HasWork(s) || s.Machine.Asked()&^(abi.WantsStop|abi.WantsLook) != 0
}

// release gives up s for its owner. It goes idle unless something needs it. Without
// -threaded its threads run again when C next calls Haskell.
func (w *World) release(from *Task, s *Slot) {
	if w.stopper == nil && w.grantReturner(s) {
		return
	}
	w.setOwner(s, nil) // a fence: see Notify
	if w.HasWork(s) || s.Machine.Sparks.Len() > 0 && s.No < w.enabled {
		w.activate(from, s)
	}
}

// Notify tells a capability of another's that it has been given work. If asked is not
// zero, its thread is stopped for that.
func (w *World) Notify(from *Task, s *Slot, asked abi.Attention) {
	// This fence orders the gift before the look at the owner, and release does the reverse.
	// So one of the two sees the other.
	s.Machine.Ask(asked)
	switch {
	case s.Owner() == nil:
		w.Activate(from, s)
	case s.Machine.InSafeCall():
		w.HurryMonitor()
	case asked != 0:
		s.Machine.Trip()
	}
}

// Activate starts s if it is idle.
func (w *World) Activate(from *Task, s *Slot) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.activate(from, s)
}

// Preference says whether a task will take another capability than the one that it asks for.
type Preference bool

const Any, Only Preference = false, true

// Acquire returns the capability that t now owns: the one numbered want, or any that is idle.
func (w *World) Acquire(t *Task, want int, preference Preference) *Slot {
	w.mu.Lock()
	w.settle(t)
	s := w.slots[want%w.enabled]
	if w.stopper == nil && s.Owner() != nil && preference == Any {
		s = cmp.Or(w.idleSlot(), s)
	}
	if w.stopper == nil && (s.Owner() == nil || w.retake(s) != nil) {
		w.setOwner(s, t)
		w.mu.Unlock()
		return s
	}
	s.returners = append(s.returners, t)
	s.Machine.Poke(abi.WantsHandOver)
	w.HurryMonitor()
	w.mu.Unlock()
	return w.Await(t)
}

// AskBack queues the owner of s to have it again, once it has passed it on.
func (w *World) AskBack(t *Task, s *Slot) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s.returners = append(s.returners, t)
	s.Machine.Ask(abi.WantsHandOver)
}

// Pass gives t's capability to another task, or releases it if to is nil.
func (w *World) Pass(t *Task, s *Slot, to *Task) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pass(t, s, to)
}

func (w *World) pass(t *Task, s *Slot, to *Task) {
	if to != nil {
		w.grant(s, to)
	} else {
		w.release(t, s)
	}
}

// Await returns the capability that t is next granted.
func (w *World) Await(t *Task) *Slot {
	w.spin(t)
	for {
		if s := t.accept(); s != nil {
			return s
		}
		w.Sleep(t, Forever)
	}
}

// accept races with revoke.
func (t *Task) accept() *Slot {
	s := t.granted.Load()
	if s == nil || !t.granted.CompareAndSwap(s, nil) {
		return nil
	}
	atomic.StoreUint32(&t.Gate.Wake, Awake)
	return s
}

// AwaitQuiet returns when every capability is idle. t holds none.
func (w *World) AwaitQuiet(t *Task) {
	w.mu.Lock()
	w.quiet = t
	for w.Busy() != 0 {
		w.mu.Unlock()
		w.spin(t)
		w.Sleep(t, Forever)
		w.mu.Lock()
	}
	w.quiet = nil
	w.mu.Unlock()
}
