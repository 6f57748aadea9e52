package sim

import (
	"math/rand/v2"

	"github.com/spindle-rts/spindle/schedule"
)

// ranked strategies run the thread of the highest priority.
type ranked interface {
	choose(p Point, r Runnable, n int) Choice
}

type priorities struct {
	random *rand.Rand
	of     map[uint64]int64
	lowest int64
}

func (q *priorities) get(thread uint64) int64 {
	priority, known := q.of[thread]
	if !known {
		priority = q.draw(thread)
	}
	return priority
}

func (q *priorities) draw(thread uint64) int64 {
	q.of[thread] = q.random.Int64()
	return q.of[thread]
}

func (q *priorities) demote(thread uint64) {
	q.lowest--
	q.of[thread] = q.lowest
}

// highest demotes a thread that yields or uses up a slice first, since it may be
// polling for one of lower priority.
func (q *priorities) highest(p Point, r Runnable, n int) Choice {
	if p.Kind == schedule.Yields || p.Kind == schedule.SliceEnds {
		q.demote(p.Thread)
	}
	choice, best := 0, q.get(r.ID(0))
	for i := 1; i < n; i++ {
		if priority := q.get(r.ID(i)); priority > best {
			choice, best = i, priority
		}
	}
	if p.Kind.Preempts() && q.get(p.Thread) > best {
		return Plain
	}
	return Run(choice)
}

// pct is probabilistic concurrency testing (Burckhardt et al., 2010): random fixed
// priorities, and a few points at which the running thread drops to the lowest.
// The length of the run is unknown, so each seed guesses it.
type pct struct {
	priorities
	step    int
	changes map[int]bool
}

func newPCT(random *rand.Rand) ranked {
	s := &pct{priorities: priorities{random: random, of: map[uint64]int64{}}, changes: map[int]bool{}}
	length := 8 << random.IntN(11)
	for range 1 + random.IntN(4) {
		s.changes[1+random.IntN(length)] = true
	}
	return s
}

func (s *pct) choose(p Point, r Runnable, n int) Choice {
	if s.step++; s.changes[s.step] {
		s.demote(p.Thread)
	}
	return s.highest(p, r, n)
}

// pos is partial-order sampling (Yuan et al., 2018): each operation has a random
// priority, which is drawn again when one on the same variable goes first.
type pos struct {
	priorities
	pending map[uint64]uint64 // the variable that each preempted thread is about to use
}

func newPOS(random *rand.Rand) ranked {
	return &pos{priorities{random: random, of: map[uint64]int64{}}, map[uint64]uint64{}}
}

func (s *pos) choose(p Point, r Runnable, n int) Choice {
	s.draw(p.Thread)
	s.pending[p.Thread] = p.Object
	choice, next := s.highest(p, r, n), p.Thread
	if choice != Plain {
		next = r.ID(choice.Position)
	}
	for i := range n {
		if other := r.ID(i); other != next && s.pending[other] == s.pending[next] {
			s.draw(other)
		}
	}
	return choice
}
