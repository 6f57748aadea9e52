package sched

import (
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// A time profile gives each tick to the cost-centre stack that is current then. In real
// time a thread of its own looks at the capabilities. In virtual time the running thread
// stops to look every tickStep bytes, profile or not, so that asking for one changes nothing.

const tickStep = 32 << 10

type ticker struct {
	running bool
	given   time.Duration // of the virtual clock
}

func (rt *Runtime) profilesTime() bool {
	return abi.Profiled && rt.Options.TimeProfile != flags.NoTimeProfile && rt.Options.Tick > 0
}

// SampledCapabilities is how many capabilities get each tick.
func (rt *Runtime) SampledCapabilities() int { return rt.enabled }

// StartTicks starts the thread that samples, if one is needed.
func (t *Task) StartTicks() {
	if rt := t.RT; rt.profilesTime() && rt.shared.Virtual == 0 {
		rt.mu.Lock()
		rt.ticker.running = true
		t.start((*Task).sample)
		rt.mu.Unlock()
	}
}

func (t *Task) sample() {
	host.NameThisThread("hs:profiler")
	rt, tick := t.RT, t.RT.Options.Tick
	// A sampler that was kept waiting makes up for it, but not for a process that was stopped.
	const mostAtOnce = 20
	for given := host.Elapsed(); !rt.ended.Load(); {
		t.sleep(max(given+tick-host.Elapsed(), 0))
		ticks := (host.Elapsed() - given) / tick
		given += ticks * tick
		rt.mu.Lock()
		for _, c := range rt.caps[:rt.enabled] {
			rt.giveTicks(c.busyWith(), min(ticks, mostAtOnce))
		}
		rt.mu.Unlock()
	}
}

func (rt *Runtime) giveTicks(to *abi.CostStack, ticks time.Duration) {
	if atomic.LoadUint32(&rt.shared.TicksStopped) == 0 && !rt.ended.Load() {
		to.Ticks += uint64(ticks)
	}
}

// busyWith follows stock, where only a threaded program gives up its capability for a safe call.
func (c *Cap) busyWith() *abi.CostStack {
	switch rt := c.RT; {
	case rt.collecting.Load():
		return abi.CollectorCosts.Stack()
	case c.owner.Load() == nil, rt.io.asleep.Load(), rt.Threaded && abi.AddrOf(&c.Caller).LoadAtomic() != 0:
		return abi.IdleCosts.Stack()
	}
	return c.CCCS
}

// tickVirtually gives the running thread the ticks that have passed.
func (c *Cap) tickVirtually() {
	rt := c.RT
	if !rt.profilesTime() || rt.shared.Virtual == 0 {
		return
	}
	busy := time.Duration(rt.shared.Now-rt.shared.Slept) + time.Duration((c.Allocated()-rt.seeded.counted)/bytesPerNanosecond)
	ticks := (busy - rt.ticker.given) / rt.Options.Tick
	rt.ticker.given += ticks * rt.Options.Tick
	rt.giveTicks(c.CCCS, ticks)
}
