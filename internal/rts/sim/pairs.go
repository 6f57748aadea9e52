package sim

import (
	"math"
	"math/rand/v2"

	"github.com/spindle-rts/spindle/schedule"
)

// pairs holds each thread that comes to a rare site, until every other one is held or blocked too. It then
// lets the operation of the highest priority go. Threads pass sites that have become common, so
// a test gets the same attention however much has run before it or runs beside it.
//
// The seed gives a priority to each pair of a site and the site that it would read from, as RFF
// (Wolff et al., 2024) steers by such pairs. So a seed that makes a conflict once makes it each time
// round a loop. And threads at one site count as one choice however many they are, which is what SURW
// (Zhao et al., 2025) asks for.
type pairs struct {
	random *rand.Rand
	known  *knowledge
	key    uint64
	by     keying
	// rare is the most visits of a shared site that is not yet common.
	rare uint32
	// holdsForks is mostly false, since threads must have started in order to race.
	holdsForks bool
	held       map[uint64]heldAt

	// sprung says that a thread which lay in wait should go at the next point, common or not.
	sprung bool

	points, writes, switches int
}

type heldAt struct {
	Point
	since int
	draw  uint64
	saw   variable
}

// keying is what a priority depends on.
type keying int

const (
	byPair keying = iota
	bySite
	byChance
	// byAmbush holds threads at a third of the sites until another has used their variable.
	byAmbush
	// byWindow does so at half of those where the thread was the last to use it, which may be
	// the end of what should be atomic.
	byWindow
)

const (
	mostPairSwitches = 20_000
	// A thread is held for at most so many points, since others may be polling for it.
	longestHold = 2000
	// Past so many writes to IORefs only a sample of them is seen.
	allWrites = 50_000
)

func newPairs(random *rand.Rand, known *knowledge) *pairs {
	// Most races are windows in what should be atomic.
	keyings := [...]keying{byWindow, byWindow, byWindow, byWindow, byWindow, byPair, byPair, byAmbush, bySite, byChance}
	rarities := [...]uint32{6, 12, 100, 300}
	return &pairs{
		random: random, known: known, key: random.Uint64(), held: map[uint64]heldAt{}, holdsForks: random.IntN(4) == 0,
		by: keyings[random.IntN(len(keyings))], rare: rarities[random.IntN(len(rarities))],
	}
}

func (s *pairs) skippedWrites() uint64 {
	if s.writes < allWrites {
		return 0
	}
	return s.random.Uint64N(uint64(s.writes) / 8)
}

// priority is highest for a thread that has yet to come to its next operation.
func (s *pairs) priority(thread uint64) uint64 {
	op, held := s.held[thread]
	if !held || s.points-op.since > longestHold {
		return math.MaxUint64
	}
	const tieBits = 16
	rank := op.draw
	switch s.by {
	case byPair:
		rank = mix(mix(s.key, op.Site), s.known.source(op.Point))
	case bySite:
		rank = mix(s.key, op.Site)
	case byAmbush, byWindow:
		rank = s.ambushRank(op)
	}
	return rank>>(tieBits+1)<<tieBits | op.draw>>(64-tieBits)
}

func (s *pairs) waits(op heldAt) bool {
	if s.by == byWindow {
		return mix(s.key, op.Site)%2 == 0 && op.saw.object == op.Object && op.saw.thread == op.Thread
	}
	return mix(s.key, op.Site)%3 == 0
}

func (s *pairs) ambushRank(op heldAt) uint64 {
	const level = 1 << 62
	// The thread at the rarest site goes last.
	visits, last := uint64(s.known.site(op.Site).visits)<<24, *s.known.variable(op.Object)
	switch waits := s.waits(op); {
	case waits && last == op.saw:
		return visits
	case waits:
		return 3 * level
	case last.object == op.Object && last.thread == op.Thread:
		return 2*level + visits // it goes on with what it has begun
	}
	return level + visits
}

// awaited reports whether one of the first n runnable threads lies in wait at that variable.
func (s *pairs) awaited(object uint64, r Runnable, n int) bool {
	for i := range n {
		if op, held := s.held[r.ID(i)]; held && op.Object == object && s.waits(op) {
			return true
		}
	}
	return false
}

func (s *pairs) hold(p Point) {
	s.held[p.Thread] = heldAt{p, s.points, s.random.Uint64(), *s.known.variable(p.Object)}
}

func (s *pairs) choose(p Point, r Runnable, n int) Choice {
	s.points++
	if p.Kind == schedule.Write {
		s.writes++
	}
	choice, best := Plain, uint64(0)
	switch {
	case p.Kind == schedule.Wrote, p.Kind == schedule.Fork && !s.holdsForks:
		return Plain
	case p.Kind.Preempts():
		visits := s.known.arrive(p)
		if common := visits > freshVisits && (visits > s.rare || !s.known.site(p.Site).shared); n == 0 || common && !s.sprung {
			s.known.perform(p)
			return Plain
		}
		s.hold(p)
		best = s.priority(p.Thread)
	case p.Kind == schedule.Between:
		// It waits like any other, but at a site of its own.
		s.hold(p)
	}
	next := p.Thread
	for i := range n {
		// A thread that yields may be polling for one that is held.
		if id := r.ID(i); id != p.Thread && s.priority(id) > best {
			choice, best, next = Run(i), s.priority(id), id
		}
	}
	s.sprung = false
	if op, held := s.held[next]; held {
		s.known.perform(op.Point)
		delete(s.held, next)
		s.sprung = s.by >= byAmbush && s.awaited(op.Object, r, n)
	}
	if choice != Plain && (p.Kind.Preempts() || choice != Run(0)) {
		s.switches++
	}
	return choice
}
