package world

import (
	"sync/atomic"
)

// bell is how the rest of the runtime wakes the task of package monitor.
type bell struct {
	task atomic.Pointer[Task]
	// dormant is set while the monitor may sleep until a capability is busy.
	dormant      atomic.Bool
	interrupting atomic.Bool
}

func (b *bell) reset() {
	b.task.Store(nil)
	b.dormant.Store(false)
	b.interrupting.Store(false)
}

// HasMonitor reports that one has been started.
func (w *World) HasMonitor() bool { return w.monitor.task.Load() != nil }

// EnlistMonitor is Enlist, unless there is one already.
func (w *World) EnlistMonitor(start func() *Task) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.HasMonitor() {
		t := start()
		w.add(t)
		w.monitor.task.Store(t)
	}
}

func (w *World) wakeMonitor() {
	if t := w.monitor.task.Load(); t != nil {
		w.wake(t)
	}
}

// HurryMonitor asks for short ticks, unless the monitor is on them already.
func (w *World) HurryMonitor() {
	wanted := &w.shared.MonitorWanted
	if atomic.LoadUint32(wanted) != 0 && atomic.SwapUint32(wanted, 0) != 0 {
		w.wakeMonitor()
	}
}

// SetDormant is called by the monitor before it looks for activity, and RouseMonitor by
// others after they have begun some. So one of the two sees the other.
func (w *World) SetDormant(on bool) { w.monitor.dormant.Store(on) }

// RouseMonitor wakes it if it is dormant.
func (w *World) RouseMonitor() {
	if w.monitor.dormant.Load() && w.monitor.dormant.Swap(false) {
		w.wakeMonitor()
	}
}
