// Package world decides which OS thread owns each capability: it passes them on, takes them
// from safe calls, and stops them all. It knows nothing of Haskell threads, and reaches the
// kernel only through [OS], so its protocols are tested alone.
package world

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/gohost"
)

// Slot is a capability, as far as owning one goes.
type Slot struct {
	No      int
	Machine *abi.Machine

	// Written under the world's lock.
	owner     atomic.Pointer[Task]
	returners []*Task
	paused    atomic.Bool

	_    [64]byte
	owed bool // it has not run a thread or looked for one since the world started
}

// Owner is nil while the capability is idle.
func (s *Slot) Owner() *Task { return s.owner.Load() }

// Ran notes that the owner has had a turn since the last stop.
func (s *Slot) Ran() { s.owed = false }

// Task is an OS thread, as far as owning capabilities goes.
type Task struct {
	Gate *gate.Task

	granted     atomic.Pointer[Slot]
	recruited   atomic.Bool // it is asked to help the collector
	interrupted atomic.Bool // its foreign call is to be interrupted
	holdsWorld  bool

	// These describe a safe call that has lost its capability. The lock guards them.
	stuck, computing, inRealCall bool
}

// Host is what the world must ask of the scheduler. The lock may be held.
type Host interface {
	// HasWork reports a thread for the capability to run.
	HasWork(*Slot) bool
	// Detach takes the thread of caller's safe call off the capability.
	Detach(s *Slot, caller *Task)
	// ChosenFor returns the task of the bound thread that the capability was handed over for, or nil.
	ChosenFor(*Slot) *Task
	// Unchoose puts that thread back in the queue.
	Unchoose(*Slot)
	// StartWorker starts an OS thread that will call AwaitWork.
	StartWorker(from *Task) *Task
	// Help does some of a collection's work, if there is any. s may be nil.
	Help(s *Slot) bool
	// Collecting reports a collection that may yet want help.
	Collecting() bool
}

// World knows who owns each capability.
type World struct {
	Go *gohost.Runtime

	host     Host
	os       OS
	shared   *gate.Shared
	threaded bool

	// mu is the last lock of all. It guards the rest, but for what is atomic.
	mu sync.Locker
	// These three change only while the world is stopped.
	slots         []*Slot
	enabled, cpus int

	tasks     []*Task // in order of arrival, so that roots are visited in the same order in every run
	idle      []*Task // workers, the last to go idle last
	stopper   *Task
	insisting []*Task // wait their turn to be stopper
	quiet     *Task   // waits for every capability to be idle
	workers   Workers

	taskCount atomic.Int32
	busy      atomic.Int32 // capabilities that have an owner
	searching atomic.Int32 // of those, the ones that look for work
	spinning  atomic.Int32 // tasks that wait without sleeping
	computing atomic.Int32 // calls that lost their capability for taking long, not for blocking
	ended     atomic.Bool
	// givesWayFrom is a time; see giveWay.
	givesWayFrom atomic.Int64

	monitor bell
}

// Workers counts the tasks that run unbound threads.
type Workers struct{ Live, Peak, Started int }

// New returns a world with no capabilities. cpus is the number of processors.
func New(h Host, os OS, shared *gate.Shared, cpus int) *World {
	return &World{Go: gohost.New(shared), host: h, os: os, shared: shared, threaded: shared.Threaded != 0, mu: os.NewLock(), cpus: cpus}
}

// Resize adds capabilities, and enables the first n of all. The world is stopped, or has none yet.
func (w *World) Resize(added []*Slot, n, cpus int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.slots, w.enabled, w.cpus = append(w.slots, added...), n, cpus
	w.updateHungry()
}

// Slots returns all capabilities, and how many are enabled, to a task that may hold none.
func (w *World) Slots() (all []*Slot, enabled int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.slots, w.enabled
}

// Processors is the number that the capabilities can use. The caller holds a capability.
func (w *World) Processors() int { return w.cpus }

// Busy is the number of capabilities that have an owner.
func (w *World) Busy() int { return int(w.busy.Load()) }

// Enlist adds the task that start returns. That cannot leave before it has been added.
func (w *World) Enlist(start func() *Task) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.add(start())
}

func (w *World) add(t *Task) {
	w.tasks = append(w.tasks, t)
	w.taskCount.Add(1)
}

// Leave forgets a task whose thread is ending.
func (w *World) Leave(t *Task) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tasks = without(w.tasks, t)
	w.taskCount.Add(-1)
}

// EachTask calls f under the lock.
func (w *World) EachTask(f func(*Task)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range w.tasks {
		f(t)
	}
}

// Tasks is how many there are.
func (w *World) Tasks() int { return int(w.taskCount.Load()) }

// Workers returns their counts.
func (w *World) Workers() Workers {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.workers
}

// WaitMode is how a task switches to code that may block.
func (w *World) WaitMode() gate.Mode { return w.Go.WaitMode(w.Tasks()) }

// End says that Haskell has stopped for good. No call is interrupted after it.
func (w *World) End() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended.Store(true)
}

// Ended reports End.
func (w *World) Ended() bool { return w.ended.Load() }

// AfterFork forgets every task but the one that has stopped the world in order to fork.
func (w *World) AfterFork() {
	survivor := w.stopper
	w.monitor.reset()
	w.tasks, w.idle, w.insisting, w.quiet = []*Task{survivor}, nil, nil, nil
	w.workers.Live = 0
	w.taskCount.Store(1)
	w.spinning.Store(0)
	w.computing.Store(0)
	for _, s := range w.slots {
		s.returners = nil
		s.paused.Store(false)
		s.Machine.Dismiss(^abi.Attention(0))
		if s.Owner() != survivor {
			w.setOwner(s, nil)
		}
	}
	w.Go.AfterFork()
}

func without(list []*Task, t *Task) []*Task {
	return slices.DeleteFunc(list, func(other *Task) bool { return other == t })
}
