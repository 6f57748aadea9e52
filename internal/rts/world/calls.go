package world

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
)

// Note [Safe calls]
//
// A safe call keeps its capability. suspendThread stores the task in Machine.Caller, and
// resumeThread swaps it back to zero; usually neither enters Go. Whoever else swaps it to
// zero has retaken the capability, and detaches the calling thread from it on the caller's
// behalf, under the lock.
//
//	              suspendThread                retake, by another task
//	  running -------------------> in call ---------------------------> detached
//	          <-------------------    |                                  ^   |
//	     ^         resumeThread       +----------------------------------+   |
//	     |                              Reclaim and HandOn, by the caller    |
//	     +-------------------------------------------------------------------+
//	                            Returned and Acquire, by the caller
//
// The caller hands it on before a libc function that waits, and reclaims it for a callback.
// A task that is back from C retakes it, and so does one that stops the world. The monitor
// does if the caller is asleep in the kernel or has computed for long. A caller that is
// merely descheduled keeps it, so a loaded machine does not change the order of threads.
//
// A call that stays out of Go holds one of Go's processors even if it blocks, so only call
// sites that have always returned quickly may: see Note [Go's processors] in package gohost.

// Reclaim takes back the capability that t kept, and reports whether it still had it.
func (s *Slot) Reclaim(t *Task) bool { return abi.AddrOf(&s.Machine.Caller).CAS(abi.AddrOf(t.Gate), 0) }

// retake takes s from a task that is in a safe call, and returns that task, or nil. The
// caller holds the lock and must give s an owner.
func (w *World) retake(s *Slot) *Task {
	caller := abi.AddrOf(&s.Machine.Caller).LoadAcquire()
	if caller == 0 {
		return nil
	}
	victim := abi.At[Task](abi.At[gate.Task](caller).Owner)
	if !s.Reclaim(victim) {
		return nil
	}
	victim.inRealCall = true
	if victim.Gate.HoldsGo() {
		victim.stuck = true
		w.Go.CountStuck(1)
	}
	w.host.Detach(s, victim)
	return victim
}

// settle undoes the bookkeeping of a retake.
func (w *World) settle(t *Task) {
	if t.stuck {
		w.Go.CountStuck(-1)
	}
	if t.computing {
		w.computing.Add(-1)
	}
	t.stuck, t.computing, t.inRealCall = false, false, false
}

// Unstick notes the stuck tasks that have since told Go of their call.
func (w *World) Unstick() {
	w.EachTask(func(t *Task) {
		if t.stuck && !t.Gate.HoldsGo() {
			t.stuck = false
			w.Go.CountStuck(-1)
		}
	})
}

// GiveUp detaches the thread of a safe call that is only beginning, and releases s.
func (w *World) GiveUp(t *Task, s *Slot) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.host.Detach(s, t)
	w.release(t, s)
}

// HandOn is for a task that is about to wait in C. s is the capability that it has
// reclaimed, or nil if that has been retaken already.
func (w *World) HandOn(t *Task, s *Slot) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.settle(t)
	if s != nil {
		t.inRealCall = true
		w.host.Detach(s, t)
		w.release(t, s)
	}
}

// Returned waits until whoever took t's capability has detached its thread. It reports
// whether the call went on in real time meanwhile.
func (w *World) Returned(t *Task) (wasReal bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return t.inRealCall
}

// Sighting is a safe call as the monitor saw it.
type Sighting struct {
	Caller *Task
	Calls  abi.Addr // Machine.Calls
	Asleep bool
}

// RetakeFrom releases s if it is still in the call that was seen. It calls taken first,
// while the caller cannot yet go on.
func (w *World) RetakeFrom(from *Task, s *Slot, seen Sighting, taken func()) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if abi.AddrOf(&s.Machine.Calls).LoadAcquire() != seen.Calls || s.Owner() != seen.Caller || w.retake(s) == nil {
		return false
	}
	if !seen.Asleep {
		seen.Caller.computing = true
		w.computing.Add(1)
	}
	taken()
	w.release(from, s)
	return true
}

// Computing reports calls that lost their capability for taking long.
func (w *World) Computing() bool { return w.computing.Load() > 0 }

// InRealCall reports that t is in C without its capability, other than in a virtual wait.
// The caller holds the lock, or the only capability.
func (t *Task) InRealCall() bool { return t.inRealCall }

// CallsOut reports that of any task.
func (w *World) CallsOut() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.tasks, (*Task).InRealCall)
}

// SetInterrupted says whether the task's foreign call is to be interrupted, and Interrupted asks.
func (t *Task) SetInterrupted(on bool) { t.interrupted.Store(on) }
func (t *Task) Interrupted() bool      { return t.interrupted.Load() }

// Interrupt makes a system call of t's fail. The monitor keeps at it while t is
// Interrupted, since a signal may come just before the call.
func (w *World) Interrupt(t *Task) {
	w.os.Interrupt(t)
	w.monitor.interrupting.Store(true)
	w.wakeMonitor()
}

// Interrupting reports that RepeatInterrupts may have something to do.
func (w *World) Interrupting() bool { return w.monitor.interrupting.Load() }

// RepeatInterrupts is the monitor's part of Interrupt.
func (w *World) RepeatInterrupts() {
	if !w.monitor.interrupting.Swap(false) {
		return
	}
	w.EachTask(func(t *Task) {
		if t.Interrupted() && !w.Ended() {
			w.os.Interrupt(t)
			w.monitor.interrupting.Store(true)
		}
	})
}
