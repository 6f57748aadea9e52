// Package ticks gives each tick of a time profile to the cost-centre stack that is current
// then. In real time a thread of its own looks at the capabilities. In virtual time the
// running thread stops to look.
package ticks

import (
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
)

// Step is how often, in bytes, a profiled thread stops to look at a virtual clock. It does
// so profile or not, so that asking for one changes nothing.
const Step = 32 << 10

// Sampler gives out the ticks.
type Sampler struct {
	set        *capability.Set
	running    bool
	collecting atomic.Bool
	given      time.Duration // of a virtual clock
}

// New returns a sampler that has yet to start.
func New(set *capability.Set) *Sampler { return &Sampler{set: set} }

// AfterFork forgets the thread.
func (s *Sampler) AfterFork() { s.running = false }

// Running reports that the sampler has a thread.
func (s *Sampler) Running() bool { return s.running }

// SetCollecting brackets a collection.
func (s *Sampler) SetCollecting(on bool) {
	if abi.Profiled {
		s.collecting.Store(on)
	}
}

func (s *Sampler) wanted() bool {
	o := s.set.Options
	return abi.Profiled && o.TimeProfile != flags.NoTimeProfile && o.Tick > 0
}

// Start starts the thread that samples in real time, if one is needed.
func (s *Sampler) Start(from *capability.Task) {
	if s.wanted() && s.set.Clock.Real() {
		s.running = true
		from.Start(s.sample)
	}
}

func (s *Sampler) sample(t *capability.Task) {
	host.NameThisThread("hs:profiler")
	w, tick := s.set.World, s.set.Options.Tick
	// A sampler that was kept waiting makes up for it, but not for a process that was stopped.
	const mostAtOnce = 20
	for given := host.Elapsed(); !w.Ended(); {
		w.Sleep(t.Seat(), max(given+tick-host.Elapsed(), 0))
		ticks := (host.Elapsed() - given) / tick
		given += ticks * tick
		slots, enabled := w.Slots()
		for _, slot := range slots[:enabled] {
			s.give(slot.No, s.busyWith(capability.Of(slot)), min(ticks, mostAtOnce))
		}
	}
}

func (s *Sampler) give(capability int, to *abi.CostStack, ticks time.Duration) {
	if atomic.LoadUint32(&s.set.Shared.TicksStopped) == 0 && !s.set.World.Ended() && ticks > 0 {
		to.Ticks += uint64(ticks)
		s.set.Emit(observe.Event{Kind: observe.TimeSample, Cap: capability, A: uint64(ticks), Costs: to})
	}
}

// busyWith follows stock, where only a threaded program gives up its capability for a safe call.
func (s *Sampler) busyWith(c *capability.Cap) *abi.CostStack {
	switch {
	case s.collecting.Load():
		return abi.CollectorCosts.Stack()
	case c.Slot.Owner() == nil, s.set.Waits.Asleep.Load(), s.set.Threaded && c.InSafeCall():
		return abi.IdleCosts.Stack()
	}
	return c.CCCS
}

// CatchUp gives the running thread the ticks of a virtual clock that has been busy for so long.
func (s *Sampler) CatchUp(c *capability.Cap, busy time.Duration) {
	if !s.wanted() {
		return
	}
	tick := s.set.Options.Tick
	ticks := (busy - s.given) / tick
	s.given += ticks * tick
	s.give(c.No, c.CCCS, ticks)
}
