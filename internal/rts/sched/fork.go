package sched

import (
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/stats"
)

// Fork forks the process, for a task that holds a capability. It returns what
// fork does, or an error number negated. In the child, which has only this task,
// every Haskell thread is dead.
//
// With the world stopped, any other task is in foreign code, parked in C, or on
// its way to one of those; sp_fork waits for them to arrive. So none of them
// holds a lock of the runtime's or of Go's, and they can be left behind.
func (t *Task) Fork() int {
	rt := t.RT
	t.StopWorld()
	child := int(t.CallC(abi.Sym.Fork, 0, 0, 0))
	if child == 0 {
		host.NameThisThread(host.ProgramName) // it may have been a worker
		t.forgetOtherTasks()
		t.Cap.killAll()
		rt.WithStats(func(r *stats.Recorder) { r.Reset(Now()) })
	}
	for _, hook := range rt.ForkHooks {
		hook.AfterFork(child == 0)
	}
	t.StartWorld()
	return child
}

// ForkHook is told of a fork while the world is stopped.
type ForkHook interface {
	AfterFork(inChild bool)
}

func (t *Task) forgetOtherTasks() {
	rt := t.RT
	t.calls, t.callIns = nil, nil
	rt.tasks, rt.idleWorkers, rt.puts, rt.quiet = []*Task{t}, nil, nil, nil
	rt.insisting = nil
	rt.taskCount.Store(1)
	rt.spinning.Store(0)
	rt.workers, rt.computing = 0, 0
	rt.monitor.reset()
	rt.pager, rt.Heap.Old.Pager = nil, nil
	if s := rt.seeded; s != nil {
		s.waits, s.active = nil, false
	}
	for _, c := range rt.caps {
		c.returners, c.chosen, c.watch = nil, nil, watch{}
		c.Sparks.Head = c.Sparks.Tail
		c.paused.Store(false)
		c.polled.Store(0)
		atomic.StoreUint32(&c.Attention, 0)
		if c != t.Cap {
			rt.setOwner(c, nil)
		}
	}
	// Stopping Go's world takes back the processors that sleeping tasks kept. One
	// that was stuck would never answer, so then Go must do without its collector.
	if rt.stuck > 0 {
		rt.goHeld.Store(true)
		rt.countStuck(0)
	}
	if rt.goCanStop() {
		runtime.ReadMemStats(new(runtime.MemStats))
	}
}

// killAll ends every thread without running its handlers. Their thunks are frozen,
// since the child may need them.
func (c *Cap) killAll() {
	rt := c.RT
	var threads []*abi.TSO
	rt.Collector.EachThread(func(t *abi.TSO) { threads = append(threads, t) })
	rt.io.disown()
	for _, t := range threads {
		c.unblock(t, t.State)
		t.State, t.WaitsOn, t.Task, t.Deferred = abi.Killed, 0, 0, 0
	}
	for _, t := range slices.Backward(threads) {
		c.Abandon(t)
	}
	for _, other := range rt.caps {
		for other.pop() != nil {
		}
	}
}
