package sched

import (
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
)

// Note [Stopping the world]
//
// When stopWorld reports true, every other capability is idle or paused, none has
// a thread loaded, and none changes owner until startWorld. The caller holds a
// capability with no thread loaded, and no lock. A running thread pauses at its
// next heap check or request, so a loop that makes neither holds everyone up.

// stopWorld reports false if another task has stopped the world or is about to.
func (t *Task) stopWorld() bool {
	rt := t.RT
	if t.holdsWorld {
		return true
	}
	if rt.seeded != nil {
		t.settleParked()
	}
	rt.mu.Lock()
	if rt.stopper != nil || len(rt.insisting) > 0 && rt.insisting[0] != t {
		rt.mu.Unlock()
		t.pause()
		return false
	}
	rt.stopper, rt.insisting = t, without(rt.insisting, t)
	rt.mu.Unlock()
	for tries := 0; !t.othersStopped(tries); tries++ {
		if tries > 5000 {
			t.sleep(100 * time.Microsecond)
		}
		abi.Backoff(tries / 4)
	}
	return true
}

// maxOwedTries bounds the wait for a capability that has not run since the last
// stop. Without that wait, frequent collections could starve one that is slow to wake.
const maxOwedTries = 2000

func (t *Task) othersStopped(tries int) bool {
	rt, stopped := t.RT, true
	for _, c := range rt.caps {
		if c == t.Cap || c.owner.Load() == nil || c.paused.Load() {
			continue
		}
		stopped = false
		if owner := c.owner.Load(); abi.AddrOf(&c.Caller).LoadAtomic() != 0 || owner != nil && owner.granted.Load() == c && c.chosen != nil {
			rt.mu.Lock()
			if rt.retake(c) != nil || rt.revoke(c) {
				rt.setOwner(c, nil)
			}
			rt.mu.Unlock()
		} else if tries%64 == 0 && (!c.owed || tries > maxOwedTries) {
			c.poke(wantsStop)
		}
	}
	return stopped
}

// revoke takes back a capability that was granted for a bound thread and not yet
// accepted. That thread's task may be holding another one, and be paused on it.
func (rt *Runtime) revoke(c *Cap) bool {
	owner, chosen := c.owner.Load(), c.chosen
	if owner == nil || chosen == nil || chosen.Task != abi.AddrOf(owner) || !owner.granted.CompareAndSwap(c, nil) {
		return false
	}
	c.chosen = nil
	c.pushInterrupted(chosen)
	return true
}

// StopWorld stops the world. If another task is first, this one is next.
func (t *Task) StopWorld() {
	rt := t.RT
	if t.stopWorld() {
		return
	}
	rt.mu.Lock()
	rt.insisting = append(rt.insisting, t)
	rt.mu.Unlock()
	for tries := 0; !t.stopWorld(); tries++ {
		abi.Backoff(tries * 64)
	}
}

// StartWorld ends a stop.
func (t *Task) StartWorld() {
	rt := t.RT
	if t.holdsWorld {
		return
	}
	rt.mu.Lock()
	rt.stopper = nil
	for _, c := range rt.caps {
		atomic.AndUint32(&c.Attention, ^uint32(wantsStop))
		c.owed = true
		if c.paused.Swap(false) {
			c.owner.Load().wake()
		} else if c.hasWork() {
			rt.activate(t, c)
		}
	}
	rt.mu.Unlock()
}

// pauseSpin covers most minor collections.
const pauseSpin = 300 * time.Microsecond

// pause waits out another task's stop, and helps if that is a collection.
func (t *Task) pause() {
	rt, c := t.RT, t.Cap
	rt.mu.Lock()
	c.paused.Store(rt.stopper != nil)
	rt.mu.Unlock()
	for spin := int(rt.busy.Load()) <= rt.cpus; c.paused.Load(); spin = t.recruit.Swap(false) {
		if spin {
			t.helpUntil(func() bool { return !c.paused.Load() })
		}
		if c.paused.Load() && !t.recruit.Load() {
			t.sleep(-1)
		}
	}
	c.setLimit(0)
}

func (t *Task) helpCollect() {
	t.helpUntil(func() bool { return !t.RT.Collector.Sharing() })
}

// helpUntil does collector work until done, or until there has been none for a while.
func (t *Task) helpUntil(done func() bool) {
	end, home := host.Elapsed()+pauseSpin, -1
	if t.Cap != nil {
		home = t.Cap.No
	}
	for tries := 0; !done() && host.Elapsed() < end; tries++ {
		if t.RT.Collector.Help(home) {
			end, tries = host.Elapsed()+pauseSpin, 0
		}
		abi.Backoff(tries / 2)
	}
}

// Recruit is part of gc.World. Paused tasks are asked first, since their caches
// hold the nurseries.
func (rt *Runtime) Recruit(n int) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	ask := func(t *Task) {
		if n--; n == 0 {
			t.recruit.Store(true)
			t.wake()
		}
	}
	for _, c := range rt.caps {
		if c.paused.Load() {
			ask(c.owner.Load())
		}
	}
	for i := len(rt.idleWorkers) - 1; i >= 0; i-- {
		ask(rt.idleWorkers[i])
	}
	if n > 0 {
		rt.idleWorkers = append(rt.idleWorkers, rt.newWorker(rt.stopper))
		n = 1
		ask(rt.idleWorkers[len(rt.idleWorkers)-1])
	}
}

// SetCapabilities is setNumCapabilities, for a task that holds one.
func (t *Task) SetCapabilities(n int) {
	rt := t.RT
	t.StopWorld()
	rt.ReloadOptions()
	rt.Options.Capabilities = n
	rt.Options.Store(abi.Sym.RtsFlags.Bytes(flags.RtsFlagsSize))
	rt.mu.Lock()
	rt.resize(n)
	rt.mu.Unlock()
	for _, c := range rt.caps[rt.enabled:] {
		for moving := c.pop(); moving != nil; moving = c.pop() {
			rt.home(moving).push(moving, false)
		}
	}
	rt.fitGo()
	t.StartWorld()
}

// resize enables n capabilities. None is ever destroyed.
func (rt *Runtime) resize(n int) {
	policy := &rt.collection.policy
	if rt.seeded != nil {
		rt.seeded.capabilities, n = n, 1
	}
	for len(rt.caps) < n {
		c := &Cap{RT: rt, No: len(rt.caps)}
		c.Config, c.Waker = &rt.threads, c
		c.EagerBlackHole, c.GCEnter, c.GCFun = abi.Sym.EagerBlackHole, abi.Sym.GCEnter, abi.Sym.GCFun
		rt.Heap.Attach(&c.Local, policy.Nursery(), max(policy.FixedNursery, gc.MaxNursery))
		if rt.placement != nil {
			rt.placement.Add(c.No, c.Nursery())
		}
		if rt.Threaded {
			c.initSparks()
		}
		c.newSlice()
		c.setLimit(0)
		rt.caps = append(rt.caps, c)
		c.emit(observe.CapabilityCreated, nil, 0, 0)
		rt.enabled = len(rt.caps)
	}
	for _, c := range rt.caps {
		if rt.seeded != nil {
			c.Mode |= abi.ModeSeeded
		}
		if rt.explaining() {
			c.Mode |= abi.ModeObserved
		}
		if len(rt.caps) > 1 {
			c.Mode |= abi.ModeParallel
		}
		if c.No < rt.enabled && c.No >= n {
			c.emit(observe.CapabilityDisabled, nil, 0, 0)
		} else if c.No >= rt.enabled && c.No < n {
			c.emit(observe.CapabilityEnabled, nil, 0, 0)
		}
	}
	if n > 1 {
		rt.cpus = host.Processors() // one capability is not worth reading the quota for
	}
	rt.enabled = n
	for _, c := range rt.caps {
		c.allowShortcuts()
	}
	*abi.Sym.EnabledCapabilities.Uint32(), *abi.Sym.Capabilities.Uint32() = uint32(rt.Capabilities()), uint32(max(len(rt.caps), rt.Capabilities()))
	rt.updateHungry()
}
