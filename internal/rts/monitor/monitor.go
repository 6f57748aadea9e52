// Package monitor is the one thread that acts on real time. It retakes capabilities from
// safe calls, repeats pokes and interrupts, and starts idle collections. It never touches a
// thread that is advancing the logical clock.
package monitor

import (
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

// Monitor is the state of the thread.
type Monitor struct {
	set     *capability.Set
	watches []watch

	lastBusy    time.Duration
	switches    uint64 // at the last tick
	collectedAt uint64 // switches at the last idle collection
	// No idle collection starts before either time. owed asks for one even if no thread has run.
	notBefore, spared atomic.Int64
	owed              atomic.Bool
}

const (
	minTick   = 100 * time.Microsecond
	callsTick = time.Millisecond // while calls are made with threads waiting
	// MaxTick is also the time between two backstops.
	MaxTick = 10 * time.Millisecond
)

// New returns a monitor that has yet to start.
func New(set *capability.Set) *Monitor { return &Monitor{set: set} }

// AfterFork forgets what the parent's thread saw.
func (m *Monitor) AfterFork() { m.watches = nil }

// Start starts the thread if it is not running.
func (m *Monitor) Start(from *capability.Task) {
	if w := m.set.World; !w.HasMonitor() {
		w.EnlistMonitor(func() *world.Task { return from.Spawn(m.run).Seat() })
	}
}

func (m *Monitor) run(task *capability.Task) {
	host.NameThisThread("hs:monitor")
	w, t, wanted := m.set.World, task.Seat(), &m.set.Shared.MonitorWanted
	for tick := MaxTick; ; {
		relaxed := tick == MaxTick && m.set.Threaded
		if relaxed {
			atomic.StoreUint32(wanted, 1)
		}
		w.Sleep(t, m.nap(t, tick))
		if relaxed && atomic.LoadUint32(wanted) == 0 {
			tick = minTick
			w.Sleep(t, minTick/2) // most calls that ask for a look are over by now
		}
		w.RepeatInterrupts()
		acted, pressed := m.inspect(t)
		switch {
		case acted:
			tick = minTick
		case pressed:
			tick = min(2*tick, callsTick)
		default:
			tick = min(2*tick, MaxTick)
		}
		if tick < MaxTick {
			atomic.StoreUint32(wanted, 0)
		}
	}
}

// nap returns how long to sleep, and starts an idle collection if one is due.
func (m *Monitor) nap(t *world.Task, tick time.Duration) time.Duration {
	w, o, now := m.set.World, m.set.Options, host.Elapsed()
	w.SetDormant(true)
	slots, _ := w.Slots()
	var switches uint64
	for _, s := range slots {
		switches += capability.Of(s).Switches()
	}
	if w.Busy() > 0 || switches != m.switches || w.Computing() || w.Interrupting() {
		m.lastBusy, m.switches = now, switches
		if m.set.Waits.Asleep.Load() {
			return world.Forever
		}
		w.SetDormant(false)
		return tick
	}
	if !o.IdleGC || o.IdleGCDelay == 0 || switches == m.collectedAt && !m.owed.Load() || w.Stopper() != nil {
		return world.Forever
	}
	if wait := max(m.lastBusy+o.IdleGCDelay, time.Duration(max(m.notBefore.Load(), m.spared.Load()))) - now; wait > 0 {
		return wait
	}
	m.collectedAt = switches
	m.owed.Store(false)
	w.SetDormant(false)
	slots[0].Machine.Poke(abi.WantsIdleCollection)
	w.Activate(t, slots[0])
	return tick
}

// PutOffIdleCollection lets none start for that long.
func (m *Monitor) PutOffIdleCollection(d time.Duration) { m.notBefore.Store(int64(host.Elapsed() + d)) }

// SpareIdleness does the same, until it is called again.
func (m *Monitor) SpareIdleness(d time.Duration) { m.spared.Store(int64(host.Elapsed() + d)) }

// OweIdleCollection says that the last one did not do all that it should.
func (m *Monitor) OweIdleCollection() { m.owed.Store(true) }
