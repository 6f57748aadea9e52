package world

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// Note [Stopping the world]
//
//	            TryStop, by any owner            the others Pause or go idle
//	  running ------------------------> stopping ---------------------------> stopped
//	     ^                                                                       |
//	     +------------------------ Start, by the stopper ------------------------+
//
// While it is stopped, every other capability is idle or paused, none has a thread
// loaded, and none changes owner. The stopper owns a capability with no thread loaded, and
// holds no lock. Every other owner must call Pause when it sees WantsStop. A running thread
// sees that at its next heap check or request, so a loop that makes neither holds everyone up.

// TryStop stops the world for t, which owns s. If another task has stopped it or is about
// to, TryStop pauses instead and reports false.
func (w *World) TryStop(t *Task, s *Slot) bool {
	if t.holdsWorld {
		return true
	}
	w.mu.Lock()
	if w.stopper != nil || len(w.insisting) > 0 && w.insisting[0] != t {
		w.mu.Unlock()
		w.Pause(t, s)
		return false
	}
	w.stopper, w.insisting = t, without(w.insisting, t)
	w.mu.Unlock()
	for tries := 0; !w.othersStopped(s, tries); tries++ {
		if tries > 5000 {
			w.Sleep(t, 100*time.Microsecond)
		}
		abi.Backoff(tries / 4)
	}
	return true
}

// Stop stops the world. If another task is first, this one is next.
func (w *World) Stop(t *Task, s *Slot) {
	if w.TryStop(t, s) {
		return
	}
	w.mu.Lock()
	w.insisting = append(w.insisting, t)
	w.mu.Unlock()
	for tries := 0; !w.TryStop(t, s); tries++ {
		abi.Backoff(tries * 64)
	}
}

// maxOwedTries bounds the wait for a capability that has not run since the last
// stop. Without that wait, frequent collections could starve one that is slow to wake.
const maxOwedTries = 2000

func (w *World) othersStopped(own *Slot, tries int) bool {
	stopped := true
	for _, s := range w.slots {
		owner := s.Owner()
		if s == own || owner == nil || s.paused.Load() {
			continue
		}
		stopped = false
		if s.Machine.InSafeCall() || owner.granted.Load() == s && w.host.ChosenFor(s) == owner {
			w.takeAway(s)
		} else if tries%64 == 0 && (!s.owed || tries > maxOwedTries) {
			s.Machine.Poke(abi.WantsStop)
		}
	}
	return stopped
}

// takeAway makes s idle if its owner is not using it.
func (w *World) takeAway(s *Slot) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.retake(s) != nil || w.revoke(s) {
		w.setOwner(s, nil)
	}
}

// revoke takes back a capability that was granted for a bound thread and not yet
// accepted. That thread's task may be holding another one, and be paused on it.
func (w *World) revoke(s *Slot) bool {
	owner := s.Owner()
	if owner == nil || w.host.ChosenFor(s) != owner || !owner.granted.CompareAndSwap(s, nil) {
		return false
	}
	w.host.Unchoose(s)
	return true
}

// Start ends t's stop.
func (w *World) Start(t *Task) {
	if t.holdsWorld {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopper = nil
	for _, s := range w.slots {
		s.Machine.Dismiss(abi.WantsStop)
		s.owed = true
		if s.paused.Swap(false) {
			w.wake(s.Owner())
		} else if w.HasWork(s) {
			w.activate(t, s)
		}
	}
}

// SetHoldsWorld keeps a world that the task has stopped so, through its own further stops
// and starts, until it is called with false. HoldsWorld asks.
func (t *Task) SetHoldsWorld(on bool) { t.holdsWorld = on }
func (t *Task) HoldsWorld() bool      { return t.holdsWorld }

// Stopper is the task that has stopped the world or is about to, or nil.
func (w *World) Stopper() *Task {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stopper
}

// Pause waits out another task's stop, and helps if that is a collection. t owns s.
func (w *World) Pause(t *Task, s *Slot) {
	w.mu.Lock()
	s.paused.Store(w.stopper != nil)
	w.mu.Unlock()
	willing := w.Busy() <= w.cpus
	for s.paused.Load() {
		if willing {
			w.help(s)
		}
		if s.paused.Load() && !t.recruited.Load() {
			w.Sleep(t, Forever)
		}
		willing = t.recruited.Swap(false)
	}
}

// helpSpin covers most minor collections.
const helpSpin = 300 * time.Microsecond

// help does collector work until there has been none for a while. The owner of s does so
// while that is paused, and an idle worker, which has none, while the collection lasts.
func (w *World) help(s *Slot) {
	end := w.os.Now() + helpSpin
	for tries := 0; w.os.Now() < end; tries++ {
		if s != nil && !s.paused.Load() || s == nil && !w.host.Collecting() {
			return
		}
		if w.host.Help(s) {
			end, tries = w.os.Now()+helpSpin, 0
		}
		abi.Backoff(tries / 2)
	}
}

// Recruit asks the nth task, from one, to help the stopper collect. Paused tasks come
// first, since their caches hold the nurseries.
func (w *World) Recruit(n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	helper := w.nthHelper(n)
	if helper == nil {
		helper = w.newWorker(w.stopper)
		w.idle = append(w.idle, helper)
	}
	helper.recruited.Store(true)
	w.wake(helper)
}

func (w *World) nthHelper(n int) *Task {
	for _, s := range w.slots {
		if !s.paused.Load() {
			continue
		}
		if n == 1 {
			return s.Owner()
		}
		n--
	}
	if n > len(w.idle) {
		return nil
	}
	return w.idle[len(w.idle)-n]
}
