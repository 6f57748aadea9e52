package inspect

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

const (
	period = 5 * time.Millisecond
	// drainEvery leaves room for several times what a processor can add meanwhile.
	drainEvery, slotsPerProcessor = 20 * time.Millisecond, 32
	// sampleSignal is the one that native/gohost/gothreads.c takes.
	sampleSignal = 32
)

// A listener is told of each sample and its stack. Neither lasts beyond the call.
type listener interface {
	hear(s *gate.Sample, stack []abi.Addr, foreign abi.Addr)
}

// sampler keeps a timer on every task while it has listeners.
type sampler struct {
	set       *capability.Set
	names     *names
	listeners []listener
	slots     []gate.Sample
	ring      gate.Samples
	timers    map[host.Thread]timer
	round     int
	refreshed time.Duration
	stack     []abi.Addr
	// spare is for a sample that no timer takes.
	spare *gate.Sample
}

type timer struct {
	host.CPUTimer
	round int // in which its task was last seen
}

func (s *sampler) add(l listener) {
	if s.slots == nil {
		s.slots = make([]gate.Sample, slotsPerProcessor*host.AllowedProcessors())
		s.ring = gate.Samples{Slots: abi.AddrOf(&s.slots[0]), Count: uint32(len(s.slots))}
		s.set.Shared.Samples = abi.AddrOf(&s.ring)
	}
	s.drain() // what is left is not for the new one
	s.names.Refresh()
	s.listeners = append(s.listeners, l)
}

func (s *sampler) remove(l listener) {
	if s.listeners = slices.DeleteFunc(s.listeners, func(other listener) bool { return other == l }); len(s.listeners) == 0 {
		s.stop()
	}
}

func (s *sampler) stop() {
	for _, t := range s.timers {
		t.Delete()
	}
	s.forget()
}

// forget suits the child of a fork, which has no timers.
func (s *sampler) forget() { s.timers, s.listeners = nil, nil }

func (s *sampler) lost() uint64 { return uint64(atomic.LoadUint32(&s.ring.Lost)) }

// tend follows the tasks as they come and go, and passes on what has been sampled.
func (s *sampler) tend(own *capability.Task) {
	if len(s.listeners) == 0 {
		return
	}
	if s.timers == nil {
		s.timers = map[host.Thread]timer{}
	}
	own.CallC(abi.Sym.TakeSignal, 0, 0, 0)
	s.round++
	s.set.World.EachTask(func(t *world.Task) {
		thread := host.Thread(t.Gate.Thread)
		known, has := s.timers[thread]
		if !has && thread != 0 && t != own.Seat() {
			known.CPUTimer, has = thread.SignalEvery(period, sampleSignal)
		}
		if has {
			s.timers[thread] = timer{known.CPUTimer, s.round}
		}
	})
	for thread, t := range s.timers {
		if t.round != s.round {
			t.Delete()
			delete(s.timers, thread)
		}
	}
	if now := host.Elapsed(); now > s.refreshed+time.Second {
		s.names.Refresh()
		s.refreshed = now
	}
	s.drain()
}

func (s *sampler) drain() {
	oldest := int(atomic.LoadUint32(&s.ring.Next))
	for i := range s.slots {
		sample := &s.slots[(oldest+i)%len(s.slots)]
		if atomic.LoadUint32(&sample.State) != gate.SampleReady {
			continue
		}
		var foreign abi.Addr
		s.stack, foreign = s.names.unwind(s.stack[:0], sample)
		for _, l := range s.listeners {
			l.hear(sample, s.stack, foreign)
		}
		atomic.StoreUint32(&sample.State, gate.SampleFree)
	}
}
