package sim

import (
	"math/bits"
	"math/rand/v2"
	"time"

	"github.com/spindle-rts/spindle/schedule"
)

// Fault is a choice other than that of a thread.
type Fault struct {
	Kind   schedule.Kind
	Amount uint64
	// Access, unless zero, has a Stepped thread stop sooner: before that many accesses to what
	// may be shared memory. With Stores only those count.
	Access uint64
	Stores bool
}

// faults is a seed's taste in them. Each kind is absent from some seeds, since one fault often
// hides what another would show.
type faults struct {
	chance *rand.Rand
	counts *knowledge
	// One in so many chances is taken, or none if it is zero. For all but timers that falls
	// with the visits to a site.
	lateOdds, stallOdds, ioOdds, stepOdds uint64
	// reach is how far a thread is stepped, and instructions what is left for that in the run.
	reach, instructions uint64
}

const (
	mostLate = 5 * time.Millisecond
	// A trap for each instruction takes microseconds, so few seeds look far.
	nearReach, nearBudget = 1000, 4000
	farReach              = 120_000
)

func newFaults(random *rand.Rand, known *knowledge) faults {
	oneOf := func(odds ...uint64) uint64 { return odds[random.IntN(len(odds))] }
	f := faults{
		chance: random, counts: known,
		lateOdds: oneOf(0, 0, 1, 2, 8), stallOdds: oneOf(0, 0, 0, 4, 16, 64), ioOdds: oneOf(0, 1, 4),
		stepOdds: oneOf(0, 0, 1, 3), reach: nearReach, instructions: nearBudget,
	}
	if f.stepOdds != 0 && random.IntN(5) == 0 {
		f.reach, f.instructions = farReach, farReach
	}
	return f
}

// takes decides one chance. The visits of a site are counted apart for each kind.
func (f *faults) takes(p Point, odds uint64) bool {
	if odds == 0 {
		return false
	}
	if p.Kind != schedule.Late {
		s := f.counts.site(mix(p.Site, uint64(p.Kind)))
		s.visits++
		odds *= uint64(s.visits)/4 + 1
	}
	return f.chance.Uint64N(odds) == 0
}

// Fault is part of Chooser.
func (f *faults) Fault(p Point) (Fault, bool) {
	r := f.chance
	switch p.Kind {
	case schedule.Late:
		if f.takes(p, f.lateOdds) {
			return Fault{Kind: p.Kind, Amount: (1 + r.Uint64N(uint64(mostLate/time.Microsecond))) * uint64(time.Microsecond)}, true
		}
	case schedule.Stall:
		return Fault{Kind: p.Kind}, f.takes(p, f.stallOdds)
	case schedule.Short, schedule.Interrupted:
		switch {
		case !f.takes(p, f.ioOdds):
		case p.Kind == schedule.Interrupted && r.IntN(4) == 0:
			return Fault{Kind: p.Kind}, true
		case p.Object > 1:
			// A reader's buffer is often far longer than what it gets, so short lengths are favoured.
			return Fault{Kind: schedule.Short, Amount: 1 + r.Uint64N(max((p.Object-1)>>r.IntN(bits.Len64(p.Object)), 1))}, true
		}
	case schedule.Stepped:
		if f.instructions > 0 && f.takes(p, f.stepOdds) {
			return f.step(), true
		}
	}
	return Fault{}, false
}

func (f *faults) step() Fault {
	r, fault := f.chance, Fault{Kind: schedule.Stepped, Amount: min(f.reach, f.instructions), Access: 1}
	switch r.IntN(8) {
	case 0:
		fault.Amount, fault.Access = 1+r.Uint64N(min(fault.Amount, nearReach/4)), 0
	case 1, 2, 3:
		fault.Stores = true
	default:
		fault.Access = 2 + uint64(bits.TrailingZeros32(r.Uint32()|1<<4))
	}
	return fault
}

// Stepped is part of Chooser.
func (f *faults) Stepped(instructions uint64, _ bool) {
	f.instructions -= min(instructions, f.instructions)
}
