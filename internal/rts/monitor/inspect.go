package monitor

import (
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

// watch is what the monitor remembers of a capability.
type watch struct {
	calls    abi.Addr
	callSeen time.Duration
	lastCPU  time.Duration
	callCPU  time.Duration // the caller's processor time when the call was first seen
	switches uint64
	since    time.Duration // when switches last changed
	turn     turn
}

// eagerCalls is how many calls from a site that blocked give up their capability without
// waiting for the monitor.
const eagerCalls = 100

// inspect reports whether it retook a capability, and whether one may need that soon.
func (m *Monitor) inspect(t *world.Task) (acted, pressed bool) {
	slots, _ := m.set.World.Slots()
	m.watches = append(m.watches, make([]watch, len(slots)-len(m.watches))...)
	for i, s := range slots {
		if s.Owner() == nil {
			continue
		}
		c, seen := capability.Of(s), &m.watches[i]
		calls := abi.AddrOf(&c.Calls).LoadAcquire()
		fresh := calls != seen.calls
		seen.calls = calls
		if m.set.Threaded && c.InSafeCall() {
			pressed = pressed || isWanted(c)
			acted = m.inspectCall(t, c, seen, fresh) || acted
			continue
		}
		if fresh {
			seen.callCPU = 0
		}
		pressed = pressed || fresh && isWanted(c) || c.Asked() != 0
		m.inspectThread(t, c, seen)
	}
	return acted, pressed
}

func isWanted(c *capability.Cap) bool { return c.Queue.Len() > 0 || c.Asked() != 0 }

func (m *Monitor) inspectCall(t *world.Task, c *capability.Cap, seen *watch, fresh bool) bool {
	rules, caller, wanted := &m.set.Rules, c.Slot.Owner(), isWanted(c)
	if caller == nil {
		return false
	}
	thread := host.Thread(caller.Gate.Thread)
	cpu := thread.CPU()
	asleep, known := thread.Asleep()
	if !known {
		asleep = !fresh && cpu == seen.lastCPU
	}
	seen.lastCPU = cpu
	if fresh || seen.callCPU == 0 {
		seen.callCPU, seen.callSeen = cpu, host.Elapsed()
	}
	asleep = asleep && host.Elapsed()-seen.callSeen >= rules.CallPatience
	if !asleep && (!wanted || cpu-seen.callCPU < rules.CallLimit) {
		return false
	}
	return m.set.World.RetakeFrom(t, &c.Slot, world.Sighting{Caller: caller, Calls: seen.calls, Asleep: asleep}, func() {
		if site := abi.At[gate.Site](caller.Gate.Site); site != nil {
			*site = gate.Site{Blocked: 1, Eager: eagerCalls}
		}
		if wanted || rules.Strict {
			m.set.Taint("a foreign call blocked in real time")
		}
	})
}

func (m *Monitor) inspectThread(t *world.Task, c *capability.Cap, seen *watch) {
	now := host.Elapsed()
	if switches := c.Switches(); switches != seen.switches {
		seen.switches, seen.since = switches, now
	}
	if c.Asked() != 0 {
		c.Trip()
	}
	if !m.set.HasSlices() {
		return
	}
	if !m.set.Rules.Strict {
		m.keepFair(c, &seen.turn, now)
	}
	running := now - seen.since
	if running < MaxTick {
		return
	}
	if shield := &m.set.Shared.Step.Shield; (c.Queue.Len() > 0 || m.set.Rules.Strict) && atomic.CompareAndSwapUint32(shield, 0, 1) {
		c.Poke(abi.WantsBackstop)
		atomic.StoreUint32(shield, 0)
	}
	switch {
	case c.Queue.Len() == 0 || !c.Parallel():
	case running > 10*MaxTick:
		// The thread may be in a loop that cannot be stopped; more threads than
		// processors is then better than none.
		m.set.World.ForceThief(t)
	default:
		m.set.World.WakeThief(t)
	}
}
