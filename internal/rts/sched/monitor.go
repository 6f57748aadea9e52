package sched

import (
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// monitor is the one thread that acts on real time. It retakes capabilities from
// safe calls, repeats pokes and interrupts, and starts idle collections. It never
// touches a thread that is advancing the logical clock.
type monitor struct {
	rt   *Runtime
	task atomic.Pointer[Task]
	// dormant is set, under Runtime.mu, while no capability has been busy for a while.
	dormant      bool
	interrupting atomic.Bool

	lastBusy    time.Duration
	switches    uint64 // at the last tick
	collectedAt uint64 // switches at the last idle collection
	notBefore   atomic.Int64
}

// watch is what the monitor remembers of a capability.
type watch struct {
	calls    abi.Addr
	callSeen time.Duration
	lastCPU  time.Duration
	callCPU  time.Duration // the caller's processor time when the call was first seen
	switches uint64
	since    time.Duration // when switches last changed
}

const (
	minTick   = 100 * time.Microsecond
	callsTick = time.Millisecond // while calls are made with threads waiting
	maxTick   = 10 * time.Millisecond
	// callLimit is the processor time after which a call yields to waiting threads.
	callLimit = 10 * time.Millisecond
	// A seeded run would rather wait than lose its repeatability to a slow reader of
	// its output or to a long computation in C.
	seededPatience  = 20 * time.Millisecond
	seededCallLimit = 2 * time.Second
	// idleShare bounds idle collections to this fraction of the time.
	idleShare = 100
	// A major collection of less than cheapMajor bytes may be repeated at every pause.
	cheapMajor = 4 << 20
)

func (m *monitor) start(from *Task) {
	if rt := from.RT; m.task.Load() == nil {
		rt.mu.Lock()
		if m.task.Load() == nil {
			m.rt = rt
			m.task.Store(from.start(m.run))
		}
		rt.mu.Unlock()
	}
}

// reset forgets the thread, in the child of a fork.
func (m *monitor) reset() {
	m.task.Store(nil)
	m.dormant = false
	m.interrupting.Store(false)
}

func (m *monitor) count() int {
	if m.task.Load() == nil {
		return 0
	}
	return 1
}

func (m *monitor) wake() {
	if t := m.task.Load(); t != nil {
		t.wake()
	}
}

// hurry asks for short ticks, unless the monitor is on them already.
func (m *monitor) hurry() {
	if wanted := &gate.Process().MonitorWanted; atomic.LoadUint32(wanted) != 0 && atomic.SwapUint32(wanted, 0) != 0 {
		m.wake()
	}
}

// rouse is called when a capability stops being idle.
func (m *monitor) rouse() {
	if m.dormant {
		m.dormant = false
		m.wake()
	}
}

func (m *monitor) run(t *Task) {
	host.NameThisThread("hs:monitor")
	rt := m.rt
	wanted := &rt.shared.MonitorWanted
	for tick := maxTick; ; {
		if tick == maxTick && rt.Threaded {
			atomic.StoreUint32(wanted, 1)
		}
		rt.mu.Lock()
		nap := m.nap(t, tick)
		rt.mu.Unlock()
		t.sleep(nap)
		if tick == maxTick && rt.Threaded && atomic.LoadUint32(wanted) == 0 {
			tick = minTick
			t.sleep(minTick / 2) // most calls that ask for a look are over by now
		}
		acted, pressed := m.inspect(t)
		switch {
		case acted:
			tick = minTick
		case pressed:
			tick = min(2*tick, callsTick)
		default:
			tick = min(2*tick, maxTick)
		}
		if tick < maxTick {
			atomic.StoreUint32(wanted, 0)
		}
	}
}

// nap returns how long to sleep, and starts an idle collection if one is due.
func (m *monitor) nap(t *Task, tick time.Duration) time.Duration {
	rt, now := m.rt, host.Elapsed()
	var switches uint64
	for _, c := range rt.caps {
		switches += atomic.LoadUint64(&c.switches)
	}
	if rt.busy.Load() > 0 || switches != m.switches || rt.computing > 0 || m.interrupting.Load() {
		m.lastBusy, m.switches = now, switches
		if !rt.Threaded && rt.io.asleep.Load() {
			m.dormant = true
			return -1
		}
		return tick
	}
	m.dormant = true
	o := rt.Options
	if !o.IdleGC || o.IdleGCDelay == 0 || switches == m.collectedAt || rt.stopper != nil {
		return -1
	}
	if wait := max(m.lastBusy+o.IdleGCDelay, time.Duration(m.notBefore.Load())) - now; wait > 0 {
		return wait
	}
	m.collectedAt, m.dormant = switches, false
	rt.caps[0].poke(wantsIdleCollection)
	rt.activate(t, rt.caps[0])
	return tick
}

// collectIdle runs finalizers and finds deadlocks in a program that is waiting.
func (t *Task) collectIdle() {
	t.RT.taint("a collection started while the program was idle")
	t.Collect(true, true)
	t.RT.monitor.putOffIdleCollection(t.RT.Options.IdleGCWait)
}

func (m *monitor) putOffIdleCollection(d time.Duration) {
	m.notBefore.Store(max(m.notBefore.Load(), int64(host.Elapsed()+d)))
}

// inspect reports whether it retook a capability, and whether one may need that soon.
func (m *monitor) inspect(t *Task) (acted, pressed bool) {
	rt, now := m.rt, host.Elapsed()
	rt.mu.Lock()
	caps := rt.caps
	if m.interrupting.Swap(false) && !rt.ended.Load() {
		for _, other := range rt.tasks {
			if other.interrupt.Load() {
				host.Thread(other.gate.Thread).Interrupt()
				m.interrupting.Store(true)
			}
		}
	}
	rt.mu.Unlock()
	for _, c := range caps {
		if c.owner.Load() == nil {
			continue
		}
		wanted := c.queued() > 0 || c.attention() != 0
		calls := abi.AddrOf(&c.Calls).LoadAtomic()
		fresh := calls != c.watch.calls
		c.watch.calls = calls
		if rt.Threaded && abi.AddrOf(&c.Caller).LoadAtomic() != 0 {
			acted = m.inspectCall(t, c, fresh, wanted) || acted
			pressed = pressed || wanted
			continue
		}
		if fresh {
			c.watch.callCPU = 0
		}
		pressed = pressed || wanted && fresh || c.attention() != 0
		m.inspectThread(t, c, now)
	}
	return acted, pressed
}

func (m *monitor) inspectCall(t *Task, c *Cap, fresh, wanted bool) bool {
	rt := m.rt
	rt.mu.Lock()
	caller := c.owner.Load()
	if caller == nil {
		rt.mu.Unlock()
		return false
	}
	thread := host.Thread(caller.gate.Thread)
	rt.mu.Unlock()

	cpu := thread.CPU()
	asleep, known := thread.Asleep()
	if !known {
		asleep = !fresh && cpu == c.watch.lastCPU
	}
	if c.watch.lastCPU = cpu; fresh || c.watch.callCPU == 0 {
		c.watch.callCPU, c.watch.callSeen = cpu, host.Elapsed()
	}
	limit := callLimit
	if rt.seeded != nil {
		limit = seededCallLimit
	}
	if asleep && rt.seeded != nil && (fresh || host.Elapsed()-c.watch.callSeen < seededPatience) {
		asleep = false
	}
	if !asleep && (!wanted || cpu-c.watch.callCPU < limit) {
		return false
	}

	rt.mu.Lock()
	defer rt.mu.Unlock()
	if abi.AddrOf(&c.Calls).LoadAtomic() != c.watch.calls || c.owner.Load() != caller || rt.retake(c) == nil {
		return false
	}
	if site := abi.At[gate.Site](caller.gate.Site); site != nil {
		*site = gate.Site{Blocked: 1, Eager: eagerCalls}
	}
	if !asleep {
		caller.computing = true
		rt.computing++
	}
	if wanted || rt.seeded != nil {
		rt.taint("a foreign call blocked in real time")
	}
	rt.release(t, c)
	return true
}

func (m *monitor) inspectThread(t *Task, c *Cap, now time.Duration) {
	rt := m.rt
	if switches := atomic.LoadUint64(&c.switches); switches != c.watch.switches {
		c.watch.switches, c.watch.since = switches, now
	}
	if c.attention() != 0 {
		c.HpLim = 0
	}
	if now-c.watch.since < maxTick || rt.slice == noSlice {
		return
	}
	if c.queued() > 0 || rt.io.waiting > 0 || rt.seeded != nil {
		c.poke(WantsBackstop)
	}
	// The thread may be in a loop that cannot be stopped; more threads than
	// processors is then better than none.
	if c.queued() > 0 && c.Parallel() && rt.searching.Load() == 0 {
		rt.mu.Lock()
		if idle := rt.idleCap(); idle != nil && (int(rt.busy.Load()) < rt.cpus || now-c.watch.since > 10*maxTick) {
			rt.activate(t, idle)
		}
		rt.mu.Unlock()
	}
}
