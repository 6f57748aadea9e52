package sched

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
)

// Task is the Go side of an OS thread that has entered the runtime.
type Task struct {
	RT   *Runtime
	gate *gate.Task
	// Cap is the capability that it holds, or nil.
	Cap *Cap

	errno      *int32
	granted    atomic.Pointer[Cap]
	job        func(*Task) // of a thread that the runtime started
	recruit    atomic.Bool // asks an idle worker to help the collector
	leaving    bool
	holdsWorld bool
	polling    *Cap // whose polled it has set
	// When its last wait on an epoll instance began, and how long that took.
	pollStart, pollTook time.Duration

	// calls are its Haskell threads in foreign calls, and callIns the calls into
	// Haskell between them; innermost last. Both are roots.
	calls   []call
	callIns []callIn

	// Preferred is the capability for call-ins, or -1.
	Preferred int
	placedOn  int

	// Guarded by Runtime.mu.
	stuck, computing bool
	// inRealCall is set while it is in C without its capability, other than in a virtual wait.
	inRealCall, waitedReally bool
	wait                     wait
	interrupt                atomic.Bool
}

func taskOf(t *abi.TSO) *Task { return abi.At[Task](t.Task) }

// Serve is the Go side of one thread, until that ends. g's machine side has made its
// first request, unless the runtime started the thread.
func (rt *Runtime) Serve(g *gate.Task) {
	t := abi.At[Task](g.Job)
	if t == nil {
		t = &Task{RT: rt, Preferred: -1, placedOn: -1}
		rt.mu.Lock()
		t.gate = g
		rt.addTask(t)
		rt.mu.Unlock()
	}
	t.errno = abi.At[int32](g.Errno)
	g.Owner = abi.AddrOf(t)
	rt.emitTask(observe.TaskCreated, t)
	if t.job != nil {
		if rt.placement != nil {
			rt.placement.Unbind()
		}
		t.job(t)
	}
	for t.job == nil && !t.leaving {
		if result := t.answer(); !t.leaving {
			g.Resume(result, t.mode())
		}
	}
	rt.emitTask(observe.TaskDeleted, t)
	rt.mu.Lock()
	rt.tasks = slices.DeleteFunc(rt.tasks, func(other *Task) bool { return other == t })
	rt.taskCount.Add(-1)
	rt.mu.Unlock()
}

func (rt *Runtime) emitTask(kind observe.Kind, t *Task) {
	if rt.Events != nil {
		rt.Events.Event(observe.Event{Kind: kind, Cap: -1, A: uint64(t.gate.Thread), B: uint64(rt.taskCount.Load()), Worker: t.job != nil})
	}
}

func (rt *Runtime) addTask(t *Task) {
	rt.tasks = append(rt.tasks, t)
	rt.taskCount.Add(1)
}

// Leave ends the Go side of a thread that is exiting.
func (t *Task) Leave() {
	t.WillBlock()
	t.leaving = true
}

func (t *Task) answer() abi.Addr {
	return t.RT.calls[t.gate.Op-gate.FirstCall].Handle(t, t.gate.Args)
}

// mode is the way to give control back to C.
func (t *Task) mode() gate.Mode {
	if t.gate.Foreign == 0 {
		return gate.Hot
	}
	return t.releasedMode()
}

// CallC calls a C function on the thread's own stack. It may call the runtime.
func (t *Task) CallC(function, a, b, c abi.Addr) abi.Addr {
	t.gate.Call(function, a, b, c, t.mode())
	for t.gate.Op != gate.Returned {
		t.gate.Resume(t.answer(), t.mode())
	}
	return t.gate.Result
}

// start runs job on a new OS thread. The caller holds Runtime.mu.
func (t *Task) start(job func(*Task)) *Task {
	rt := t.RT
	child := &Task{RT: rt, job: job, Preferred: -1, placedOn: -1}
	// Creating a thread does not block, so this call can be hot whatever t is doing.
	t.gate.Call(abi.Sym.StartTask, abi.AddrOf(child), abi.AddrOf(&child.gate), 0, gate.Hot)
	rt.addTask(child)
	return child
}

// States of gate.Task.Wake.
const (
	awake = iota
	signalled
	asleep
)

func (t *Task) wake() {
	if atomic.SwapUint32(&t.gate.Wake, signalled) == asleep {
		host.FutexWake(&t.gate.Wake)
	}
}

// sleep waits for wake, and may return early. A negative timeout is none. The
// wait is in C, where a fork can leave the thread behind.
func (t *Task) sleep(timeout time.Duration) {
	if atomic.LoadUint32(&t.gate.Wake) != signalled {
		t.gate.Call(abi.Sym.Park, abi.AddrOf(t.gate), abi.Addr(timeout), 0, t.releasedMode())
	}
	atomic.StoreUint32(&t.gate.Wake, awake)
}

// spinTime is about what it costs to sleep and be woken.
const spinTime = 40 * time.Microsecond

// spin waits briefly for wake without sleeping, if a processor is free for that.
func (t *Task) spin() {
	rt := t.RT
	if int(rt.spinning.Add(1)+max(rt.busy.Load(), 1)) <= rt.cpus {
		end := host.Elapsed() + spinTime
		for tries := 0; atomic.LoadUint32(&t.gate.Wake) != signalled && host.Elapsed() < end; tries++ {
			abi.Backoff(tries * 2)
		}
	}
	rt.spinning.Add(-1)
}

// await waits until the task is granted a capability.
func (t *Task) await() {
	for t.spin(); !t.accept(); {
		t.sleep(-1)
	}
}

func (t *Task) accept() bool {
	c := t.granted.Load()
	if c == nil || !t.granted.CompareAndSwap(c, nil) {
		return false
	}
	atomic.StoreUint32(&t.gate.Wake, awake)
	t.hold(c)
	return true
}

// hold starts using a capability that the task owns.
func (t *Task) hold(c *Cap) {
	t.Cap, c.task, c.Machine.Task = c, t, abi.AddrOf(t.gate)
	t.gate.Foreign = 0
	if t.RT.placement != nil && t.placedOn != c.No {
		t.placedOn = c.No
		t.RT.placement.Bind(c.No)
	}
}

// drop stops using it. The caller passes it on.
func (t *Task) drop() *Cap {
	c := t.Cap
	t.Cap, t.gate.Foreign = nil, 1
	return c
}

// BindToNode is rts_pinThreadToNumaNode.
func (t *Task) BindToNode(node int) {
	if t.RT.placement != nil {
		t.RT.placement.BindToNode(node)
	}
}

// StartMonitor starts the monitor if it is not running.
func (t *Task) StartMonitor() { t.RT.monitor.start(t) }

// Release gives up the task's capability.
func (t *Task) Release() { t.passOn(nil, false) }
