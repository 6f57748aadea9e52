package capability

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

// Task is the Go side of an OS thread that has entered the runtime.
type Task struct {
	world.Task
	Set *Set
	// Cap is the capability that it holds. A safe call may begin without Go, so this means
	// nothing while Gate.Foreign is set.
	Cap *Cap
	// Preferred is the capability for call-ins, or -1.
	Preferred int

	errno    *int32
	job      func(*Task) // of a thread that the runtime started
	placedOn int

	// calls are its Haskell threads in foreign calls, and callIns the calls into
	// Haskell between them; innermost last. Both are roots.
	calls   []call
	callIns []callIn
}

// TaskOf is the task that the world knows as t, and Seat the reverse. Both accept nil.
func TaskOf(t *world.Task) *Task  { return abi.At[Task](abi.AddrOf(t)) }
func (t *Task) Seat() *world.Task { return abi.At[world.Task](abi.AddrOf(t)) }

// BoundTo is the task that a thread is bound to or calls out on, or nil.
func BoundTo(t *abi.TSO) *Task { return abi.At[Task](t.Task) }

func (s *Set) assign(t *Task, job func(*Task)) {
	t.Set, t.job, t.Preferred, t.placedOn = s, job, -1, -1
}

// Arrive returns the task of the calling OS thread, on its first entry. last is the one that
// g had before, or nil. It is used again, so threads that come and go leave no garbage.
func (s *Set) Arrive(g *gate.Task, last *Task) *Task {
	t := abi.At[Task](g.Job)
	if t == nil {
		if t = last; t == nil {
			t = s.loop.NewTask()
		}
		s.assign(t, nil)
		t.Gate = g
		s.World.Enlist(t.Seat)
	}
	t.errno, g.Owner = abi.At[int32](g.Errno), abi.AddrOf(t)
	t.emit(observe.TaskCreated)
	return t
}

// DoJob does what the runtime started the thread for. It reports false if it did not start it.
func (t *Task) DoJob() bool {
	if t.job == nil {
		return false
	}
	if t.Set.Placement != nil {
		t.Set.Placement.Unbind()
	}
	t.job(t)
	return true
}

// AcceptSignals is for a thread that the runtime started, before it runs Haskell.
func (t *Task) AcceptSignals() {
	t.Gate.Deaf = 0
	host.SetSignalMask(t.Gate.SignalMask)
}

// Depart is the last that a task does.
func (t *Task) Depart() {
	t.emit(observe.TaskDeleted)
	t.Set.World.Leave(t.Seat())
}

func (t *Task) emit(kind observe.Kind) {
	t.Set.Emit(observe.Event{Kind: kind, Cap: -1, A: uint64(t.Gate.Thread), B: uint64(t.Set.World.Tasks()), Worker: t.job != nil})
}

// Spawn starts an OS thread for job. The caller enlists it in the world.
func (t *Task) Spawn(job func(*Task)) *Task {
	child := t.Set.loop.NewTask()
	t.Set.assign(child, job)
	// Creating a thread does not block, so this call can be hot whatever t is doing.
	t.Gate.Call(abi.Sym.StartTask, abi.AddrOf(child), abi.AddrOf(&child.Gate), 0, gate.Hot)
	return child
}

// Start runs job on a new OS thread.
func (t *Task) Start(job func(*Task)) (child *Task) {
	t.Set.World.Enlist(func() *world.Task {
		child = t.Spawn(job)
		return child.Seat()
	})
	return child
}

// Mode is the way to give control back to C.
func (t *Task) Mode() gate.Mode {
	if t.Gate.Foreign == 0 {
		return gate.Hot
	}
	return t.Set.World.WaitMode()
}

// CallC calls a C function on the thread's own stack. It may call the runtime.
func (t *Task) CallC(function, a, b, c abi.Addr) abi.Addr {
	t.Gate.Call(function, a, b, c, t.Mode())
	for t.Gate.Op != gate.Returned {
		result := t.Set.loop.Answer(t)
		t.Gate.Resume(result, t.Mode())
	}
	return t.Gate.Result
}

// Hold starts using a capability that the task owns.
func (t *Task) Hold(c *Cap) {
	t.Cap, c.task, c.Machine.Task = c, t, abi.AddrOf(t.Gate)
	t.Gate.Holds, t.Gate.Foreign = abi.AddrOf(c), 0
	if t.Set.Placement != nil && t.placedOn != c.No {
		t.placedOn = c.No
		t.Set.Placement.Bind(c.No)
	}
}

// Drop stops using it. The caller passes it on.
func (t *Task) Drop() *Cap {
	c := t.Cap
	t.Cap, t.Gate.Foreign = nil, 1
	return c
}

// Acquire waits for a capability, and holds it.
func (t *Task) Acquire(want int, preference world.Preference) {
	t.Hold(Of(t.Set.World.Acquire(t.Seat(), want, preference)))
}

// Await waits until the task is granted a capability, and holds it.
func (t *Task) Await() { t.Hold(Of(t.Set.World.Await(t.Seat()))) }

// Release gives up the task's capability.
func (t *Task) Release() { t.Pass(nil) }

// Pass gives it to another task, or releases it if to is nil.
func (t *Task) Pass(to *Task) { t.Set.World.Pass(t.Seat(), &t.Drop().Slot, to.Seat()) }

// Choose has next run before any queued thread, and returns the task to run it: its own,
// or else a worker.
func (t *Task) Choose(next *abi.TSO) *Task {
	t.Cap.Chosen = next
	if next.Task != 0 {
		return BoundTo(next)
	}
	return TaskOf(t.Set.World.Worker(t.Seat()))
}

// TryStopWorld reports false if another task stopped the world first. The task holds a
// capability with no thread loaded.
func (t *Task) TryStopWorld() bool {
	t.beforeStop()
	stopped := t.Set.World.TryStop(t.Seat(), &t.Cap.Slot)
	if !stopped {
		t.Cap.SetLimit(0)
	}
	return stopped
}

// StopWorld is TryStopWorld that takes its turn.
func (t *Task) StopWorld() {
	t.beforeStop()
	t.Set.World.Stop(t.Seat(), &t.Cap.Slot)
}

func (t *Task) beforeStop() {
	if !t.HoldsWorld() {
		t.Set.Policy.BeforeStop(t)
	}
}

// LetGoStop readies Go for a stop of its own world. The task has stopped Haskell's.
func (t *Task) LetGoStop() {
	for w := t.Set.World; !w.Go.CanStop(); w.Unstick() {
		t.Gate.Call(abi.Sym.ReleaseCallers, 0, 0, 0, gate.Hot)
	}
}

// StartWorld ends the task's stop.
func (t *Task) StartWorld() { t.Set.World.Start(t.Seat()) }

// Pause waits out another task's stop.
func (t *Task) Pause() {
	t.Set.World.Pause(t.Seat(), &t.Cap.Slot)
	t.Cap.SetLimit(0)
}
