package sched

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Note [Passing capabilities]
//
// Ownership changes under Runtime.mu, and the new owner is chosen by the old one:
//
//	idle   -> owned   acquire (by the task itself), or activate (by whoever has work for it)
//	owned  -> owned   grant: to a task back from C, to the task that the next
//	                  thread is bound to, or to a worker
//	owned  -> idle    release, when it has no work
//	in call -> any    retake; see Note [Safe calls]
//
// An idle capability never has work or waiting tasks, except while the world is
// stopped: then none leaves the idle state, and startWorld makes up for it.

func (rt *Runtime) setOwner(c *Cap, t *Task) {
	switch before := c.owner.Swap(t); {
	case before == nil && t != nil:
		rt.busy.Add(1)
		rt.monitor.rouse()
	case before != nil && t == nil:
		if rt.busy.Add(-1) == 0 && rt.quiet != nil {
			rt.quiet.wake()
		}
	default:
		return
	}
	rt.updateHungry()
}

func (rt *Runtime) updateHungry() {
	var hungry uint32
	if int(rt.busy.Load()) < min(rt.enabled, rt.cpus) && rt.enabled > 1 {
		hungry = 1
	}
	atomic.StoreUint32(&rt.shared.Hungry, hungry)
}

func (rt *Runtime) grant(c *Cap, to *Task) {
	rt.setOwner(c, to)
	to.granted.Store(c)
	to.wake()
}

// activate starts c if it is idle.
func (rt *Runtime) activate(from *Task, c *Cap) {
	if rt.Threaded && c.owner.Load() == nil && rt.stopper == nil && !rt.grantReturner(c) {
		rt.grant(c, rt.worker(from))
	}
}

func (rt *Runtime) grantReturner(c *Cap) bool {
	if len(c.returners) == 0 {
		return false
	}
	to := c.returners[0]
	if c.returners = slices.Delete(c.returners, 0, 1); len(c.returners) == 0 {
		atomic.AndUint32(&c.Attention, ^uint32(wantsHandOver))
	}
	rt.grant(c, to)
	return true
}

func (c *Cap) hasWork() bool {
	// In virtual time the capability's owner does the waiting.
	if s := c.RT.seeded; s != nil && s.active && !s.RealTime {
		return true
	}
	return c.queued() > 0 || c.chosen != nil || c.attention()&^(wantsStop|wantsLook) != 0
}

// release gives up c for its owner. It goes idle unless something needs it.
func (rt *Runtime) release(from *Task, c *Cap) {
	if rt.stopper == nil && rt.grantReturner(c) {
		return
	}
	rt.setOwner(c, nil)
	if !rt.Threaded {
		return // its threads run again when C next calls Haskell
	}
	if c.hasWork() || c.SparkCount() > 0 && c.No < rt.enabled {
		rt.activate(from, c)
	}
}

// acquire returns when the task holds a capability: want, if pinned is set.
func (t *Task) acquire(want *Cap, pinned bool) {
	rt := t.RT
	rt.mu.Lock()
	t.settle()
	c := want
	if c.No >= rt.enabled {
		c = rt.caps[c.No%rt.enabled]
	}
	if rt.stopper == nil && c.owner.Load() != nil && !pinned {
		if idle := rt.idleCap(); idle != nil {
			c = idle
		}
	}
	if rt.stopper == nil && (c.owner.Load() == nil || rt.retake(c) != nil) {
		rt.setOwner(c, t)
		rt.mu.Unlock()
		t.hold(c)
		return
	}
	c.returners = append(c.returners, t)
	c.poke(wantsHandOver)
	rt.monitor.hurry()
	rt.mu.Unlock()
	t.await()
}

// worker returns a task that will accept a capability. The one that went idle
// last is used first, so that those a burst left over stay idle and can retire.
func (rt *Runtime) worker(from *Task) *Task {
	if last := len(rt.idleWorkers) - 1; last >= 0 {
		t := rt.idleWorkers[last]
		rt.idleWorkers = rt.idleWorkers[:last]
		return t
	}
	return rt.newWorker(from)
}

func (rt *Runtime) newWorker(from *Task) *Task {
	rt.workers++
	rt.taskCounts.Workers++
	rt.taskCounts.PeakWorkers = max(rt.taskCounts.PeakWorkers, rt.workers)
	return from.start((*Task).work)
}

// work is the life of a worker: it runs unbound threads on whatever capability
// it is given.
func (t *Task) work() {
	host.NameThisThread("hs:worker")
	for t.awaitWork() {
		t.schedule(nil)
	}
}

// awaitWork reports false when the worker has been idle for long enough to retire.
func (t *Task) awaitWork() bool {
	rt := t.RT
	t.spin()
	// Idle time is counted in naps rather than read from the clock, so that a
	// process that was stopped for a while keeps its threads.
	const naps = 4
	for idle := 0; !t.accept(); {
		if t.recruit.Swap(false) {
			t.helpCollect()
			continue
		}
		if idle == naps && t.retire() {
			return false
		}
		nap, start := rt.Options.WorkerIdle/naps, host.Elapsed()
		if nap == 0 {
			nap = -1
		}
		if t.sleep(nap); nap > 0 && host.Elapsed()-start >= nap-time.Millisecond {
			idle = min(idle+1, naps)
		}
	}
	return true
}

func (t *Task) retire() bool {
	rt := t.RT
	rt.mu.Lock()
	defer rt.mu.Unlock()
	i := slices.Index(rt.idleWorkers, t)
	if i < 0 {
		return false
	}
	rt.idleWorkers = slices.Delete(rt.idleWorkers, i, i+1)
	rt.workers--
	return true
}

// passOn gives the task's capability to another, or releases it if to is nil. A
// worker that has no call-in to wait for joins the idle ones.
func (t *Task) passOn(to *Task, idle bool) {
	rt, c := t.RT, t.drop()
	rt.mu.Lock()
	if idle {
		rt.idleWorkers = append(rt.idleWorkers, t)
	}
	if to != nil {
		rt.grant(c, to)
	} else {
		rt.release(t, c)
	}
	rt.mu.Unlock()
}

// AwaitQuiet lets all other threads run until they block. The task holds no capability.
func (t *Task) AwaitQuiet() {
	rt := t.RT
	t.WillBlock()
	rt.mu.Lock()
	for rt.quiet = t; rt.busy.Load() != 0; rt.mu.Lock() {
		rt.mu.Unlock()
		t.spin()
		t.sleep(-1)
	}
	rt.quiet = nil
	rt.mu.Unlock()
}

// PutLater is hs_try_putmvar: it never waits for a capability.
func (t *Task) PutLater(capability int, mvar abi.Addr) {
	rt := t.RT
	rt.mu.Lock()
	c := rt.caps[max(capability, 0)%rt.enabled]
	rt.puts = append(rt.puts, mvar)
	c.poke(wantsPuts)
	rt.activate(t, c)
	rt.monitor.hurry()
	rt.mu.Unlock()
}

func (c *Cap) doPuts() {
	rt := c.RT
	for {
		rt.mu.Lock()
		if len(rt.puts) == 0 {
			rt.mu.Unlock()
			return
		}
		put := rt.puts[0]
		rt.puts = slices.Delete(rt.puts, 0, 1)
		rt.mu.Unlock()
		c.TryPutMVar(rt.Collector.Stable.Get(put).Untag().MVar(), abi.Sym.Unit|1)
		rt.FreeStablePointer(put)
	}
}
