package world

import (
	"cmp"
	"slices"
	"time"
)

// Worker returns a task that will accept a capability.
func (w *World) Worker(from *Task) *Task {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.worker(from)
}

// The one that went idle last is used first, so that those a burst left over stay idle
// and can retire.
func (w *World) worker(from *Task) *Task {
	last := len(w.idle) - 1
	if last < 0 {
		return w.newWorker(from)
	}
	t := w.idle[last]
	w.idle = w.idle[:last]
	return t
}

func (w *World) newWorker(from *Task) *Task {
	w.workers.Live++
	w.workers.Started++
	w.workers.Peak = max(w.workers.Peak, w.workers.Live)
	t := w.host.StartWorker(from)
	w.add(t)
	return t
}

// Rest is Pass for a worker, which joins the idle ones and must then call AwaitWork.
func (w *World) Rest(t *Task, s *Slot, to *Task) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.idle = append(w.idle, t)
	w.pass(t, s, to)
}

// AwaitWork is Await for a worker, which helps collections meanwhile. It returns nil once
// the worker has been idle for patience, unless that is zero.
func (w *World) AwaitWork(t *Task, patience time.Duration) *Slot {
	// Idle time is counted in naps rather than read from the clock, so that a
	// process that was stopped for a while keeps its threads.
	const naps = 4
	nap := cmp.Or(patience/naps, Forever)
	w.spin(t)
	for slept := 0; ; {
		if s := t.accept(); s != nil {
			return s
		}
		if t.recruited.Swap(false) {
			w.help(nil)
			continue
		}
		if slept == naps && w.retire(t) {
			return nil
		}
		start := w.os.Now()
		w.Sleep(t, nap)
		if nap > 0 && w.os.Now()-start >= nap-time.Millisecond {
			slept = min(slept+1, naps)
		}
	}
}

// retire fails if someone has picked the worker, and is about to grant it a capability.
func (w *World) retire(t *Task) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.idle, t) {
		return false
	}
	w.idle = without(w.idle, t)
	w.workers.Live--
	return true
}

func (w *World) idleSlot() *Slot {
	for _, s := range w.slots[:w.enabled] {
		if s.Owner() == nil {
			return s
		}
	}
	return nil
}

// CountSearching adds to the number of capabilities that look for work to steal.
func (w *World) CountSearching(n int32) { w.searching.Add(n) }

// WakeThief starts an idle capability, if a processor is free for it and none is
// searching already.
func (w *World) WakeThief(from *Task) {
	if w.Hungry() {
		w.wakeIdle(from, w.cpus)
	}
}

// ForceThief does so even if no processor is free.
func (w *World) ForceThief(from *Task) { w.wakeIdle(from, 1<<30) }

func (w *World) wakeIdle(from *Task, mostBusy int) {
	if w.searching.Load() != 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if s := w.idleSlot(); s != nil && w.Busy() < mostBusy {
		w.activate(from, s)
	}
}
