package inspect

import (
	"cmp"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

const (
	// A thread never yields if so many samples in a row find it at one point of the logical clock, with its heap check tripped.
	stuckSamples = 4
	// longestWatch bounds the wait for those on a machine that is busy.
	longestWatch = time.Second
)

// sighting is the last that was seen of a thread on a processor or in C.
type sighting struct {
	stack   []abi.Addr
	foreign abi.Addr
	safe    bool
	clock   abi.Addr
	samples int
	// tripped counts the last ones in a row.
	tripped int
}

type sightings map[uint64]*sighting

func (all *sightings) hear(s *gate.Sample, stack []abi.Addr, foreign abi.Addr) {
	if s.ID == 0 {
		return
	}
	seen := cmp.Or((*all)[s.ID], new(sighting))
	if seen.samples++; s.Tripped == 0 || s.Clock != seen.clock {
		seen.tripped = 0
	}
	seen.tripped += int(s.Tripped)
	seen.stack, seen.foreign, seen.safe, seen.clock = append(seen.stack[:0], stack...), foreign, s.Safe != 0, s.Clock
	(*all)[s.ID] = seen
}

// watch samples the running threads for long enough to tell those that never yield.
func (in *Inspector) watch(t *capability.Task) sightings {
	seen := &sightings{}
	in.sampler.add(seen)
	defer in.sampler.remove(seen)
	for start, undecided := host.Elapsed(), true; undecided && host.Elapsed()-start < longestWatch; {
		in.sampler.tend(t)
		undecided = false
		in.look(t, func() {
			for _, c := range in.set.All() {
				running, owner := c.TSO, c.Slot.Owner()
				if running == nil || owner == nil {
					continue
				}
				// The limit is put back at the next check, and nothing else comes of it.
				c.Trip()
				s := cmp.Or((*seen)[running.ID()], new(sighting))
				asleep, _ := host.Thread(owner.Gate.Thread).Asleep()
				moves := s.samples > s.tripped+1 || host.Elapsed()-start > longestWatch/5 && s.tripped == 0
				undecided = undecided || !asleep && !moves && s.tripped < stuckSamples
			}
		})
		if undecided {
			in.sleep(t, period)
		}
	}
	return *seen
}

// holdsUpCollections returns a thread that never yields, or zero.
func (in *Inspector) holdsUpCollections(t *capability.Task) uint64 {
	seen := in.watch(t)
	in.look(t, func() { in.seeSleepers(t, seen) })
	for id, s := range seen {
		if s.tripped >= stuckSamples {
			return id
		}
	}
	return 0
}

// seeSleepers adds the threads that are in C and use no processor.
func (in *Inspector) seeSleepers(t *capability.Task, seen sightings) {
	if in.sampler.spare == nil {
		in.sampler.spare = new(gate.Sample)
	}
	sample := in.sampler.spare
	in.set.World.EachTask(func(other *world.Task) {
		g := other.Gate
		if other == t.Seat() || g.MachineSP == 0 {
			return
		}
		if asleep, _ := host.Thread(g.Thread).Asleep(); asleep || g.Foreign != 0 {
			t.Gate.Call(abi.Sym.LookAt, abi.AddrOf(sample), abi.AddrOf(g), 0, gate.Hot)
			stack, foreign := in.names.unwind(nil, sample)
			if sample.ID != 0 && (foreign != 0 || seen[sample.ID] == nil) {
				seen[sample.ID] = &sighting{stack: stack, foreign: foreign, safe: sample.Safe != 0}
				if foreign != 0 && sample.Safe == 0 {
					seen[sample.ID].tripped = stuckSamples
				}
			}
		}
	})
}
