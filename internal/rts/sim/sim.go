// Package sim makes the scheduler's choices in a seeded run. It sees only numbers:
// threads, and the points that each has passed.
package sim

import (
	"math"
	"math/rand/v2"

	"github.com/spindle-rts/spindle/schedule"
)

// Point is a place where another thread could run.
type Point struct {
	Thread uint64
	// Index counts the thread's points, this one included.
	Index uint64
	Kind  schedule.Kind
	// Object tells apart the variables that operations concern; zero is unknown.
	Object uint64
	// Site tells apart the places in the code, and is the same in every run.
	Site uint64
}

// Runnable lists the threads that could run, the one that has waited longest first.
type Runnable interface {
	Len() int
	ID(i int) uint64
}

// Choice is what happens at a point.
type Choice struct {
	Action Action
	// Position is that of a thread among the runnable ones, for Switch.
	Position int
}

// Action is a kind of choice.
type Action uint8

const (
	// Proceed is what the plain policy does: the thread stays if it can, and otherwise the
	// first runnable one goes next.
	Proceed Action = iota
	// Switch runs another thread.
	Switch
)

// Plain is the choice to proceed.
var Plain Choice

// Run is the choice of the ith runnable thread.
func Run(i int) Choice { return Choice{Switch, i} }

// Window is how many runnable threads a strategy chooses among. The others move
// up in turn, so none starves.
const Window = 64

// Chooser is a source of decisions.
type Chooser interface {
	// Choose decides at a point. r is empty only for a replay.
	Choose(p Point, r Runnable) Choice
	// Next is the first of the thread's points after index that Choose must see
	// if it is a write. Writes are too frequent to ask about each.
	Next(thread, index uint64) uint64
	// Fault decides at a point whose kind is a fault. For Short, Object is the number of bytes.
	// Interrupted is the same, for a call that may also be interrupted.
	Fault(p Point) (_ Fault, chosen bool)
	// Stepped is told how many instructions the last fault of that kind ran, and whether it stopped the thread.
	Stepped(instructions uint64, stopped bool)
}

// Never is the result of Next when no write matters.
const Never = math.MaxUint64

// ForSeed returns the strategy and the first time slice of a seed.
func ForSeed(seed uint64) (_ Chooser, slice uint64) {
	const threads, faults = 0x5370696e646c65, 0x6661756c7473 // two streams
	s := &strategy{random: rand.New(rand.NewPCG(seed, threads))}
	s.faults = newFaults(rand.New(rand.NewPCG(seed, faults)), &s.known)
	r := s.random
	s.odds = 2 << r.IntN(6)
	switch r.IntN(8) {
	case 0:
		s.ranked = newPCT(r)
	case 1:
		s.ranked = newPOS(r)
	case 2, 3, 4, 5, 6:
		s.pairs = newPairs(r, &s.known)
	}
	// Short slices switch at ordinary heap checks, which finds races on arrays and
	// pointers. Long ones let one thread get far ahead of another.
	if slice = schedule.PlainSlice; r.IntN(2) == 0 {
		slice = schedule.MinSlice<<r.IntN(8) + uint64(r.IntN(schedule.MinSlice))
	}
	return s, slice
}

// strategy is a random walk, or a ranked strategy that turns into one. The walk
// switches less and less often as a run goes on, which keeps a long run fast and
// its schedule short, but still does at sites that are new.
type strategy struct {
	random *rand.Rand
	ranked ranked
	pairs  *pairs
	faults
	known  knowledge
	points int
	// One point in odds is a switch.
	odds, switches, slowdownAt uint64
	// countdown is the number of points before the next switch of a slowed walk.
	countdown uint64
}

const (
	// rankedPoints bounds a ranked strategy, which is not fair by itself.
	rankedPoints = 20000
	// eagerSwitches is how many switches come before the first slowdown.
	eagerSwitches = 1000
)

func (s *strategy) Choose(p Point, r Runnable) Choice {
	n := min(r.Len(), Window)
	if s.pairs != nil && s.pairs.switches < mostPairSwitches {
		return s.pairs.choose(p, r, n)
	}
	fresh := p.Kind.Preempts() && s.known.arrive(p) <= freshVisits
	if n == 0 {
		return Plain
	}
	if s.ranked != nil {
		if s.points++; s.points < rankedPoints && s.switches < eagerSwitches {
			choice := s.ranked.choose(p, r, n)
			if choice != Plain && p.Kind.Preempts() {
				s.switches++
			}
			return choice
		}
		s.ranked = nil
	}
	if s.slowed() {
		if fresh && s.random.IntN(2) == 0 {
			return Run(s.random.IntN(n))
		}
		if s.countdown > 0 && p.Kind != schedule.Write {
			s.countdown--
			return Plain
		}
		s.countdown = s.random.Uint64N(2 * s.odds)
	} else if p.Kind.Preempts() && s.random.Uint64N(s.odds) != 0 {
		return Plain
	}
	if s.switches++; s.switches >= eagerSwitches+s.slowdownAt {
		s.slowdownAt, s.odds = s.slowdownAt+eagerSwitches/4, min(4*s.odds, 1<<16)
	}
	return Run(s.random.IntN(n))
}

func (s *strategy) slowed() bool { return s.slowdownAt > 0 }

func (s *strategy) Next(_, index uint64) uint64 {
	if s.pairs != nil && s.pairs.switches < mostPairSwitches {
		return index + s.pairs.skippedWrites()
	}
	if !s.slowed() {
		return index
	}
	// The writes that are skipped stand for the countdown.
	return index + s.countdown
}
