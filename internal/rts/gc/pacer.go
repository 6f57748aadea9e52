package gc

import (
	"cmp"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

const (
	// maxStep keeps a step to about half a millisecond for each thread that takes part.
	maxStep Work = 24_000
	// longStep takes its place below largeHeap, where minor collections may be longer too.
	longStep = 5 * maxStep
	// minStep ends a cycle even if nothing is promoted.
	minStep = maxStep / 8
	// pacedNursery is the least to which a cycle shrinks the nursery, to take more steps.
	pacedNursery = 128 << 10
	leastRunway  = 1 << 20
	// firstDensity is a guess at the work of marking a byte, on the high side.
	firstDensity = 1.0 / 12
)

// pacer spreads the marking of a cycle over the growth that the old spaces are allowed meanwhile.
type pacer struct {
	phase Phase
	// density is the work that the last cycle did for each live byte.
	density        float64
	expected, done Work
	runway, grown  abi.Addr
	// rate is a running mean of what a minor collection promotes for each byte of nursery.
	rate float64
	// threads is how many capabilities allocate, and so wait for a step.
	threads abi.Addr
	small   bool
	// nursery is the most that lets steps keep up, or zero.
	nursery abi.Addr
}

func (p *pacer) begin(live, runway abi.Addr) {
	p.phase, p.runway, p.grown, p.done = Marking, max(runway, leastRunway), 0, 0
	p.expected = Work(float64(live) * cmp.Or(p.density, firstDensity))
}

// needed is the step that would finish on time. Once the estimates are used up, it keeps the first pace.
func (p *pacer) needed(nursery abi.Addr) Work {
	work, runway := max(p.expected-p.done, p.expected/8), max(p.runway-min(p.runway, p.grown), p.runway/8)
	return Work(float64(work) * p.rate * float64(nursery) / float64(runway))
}

func (p *pacer) most() Work {
	if p.small {
		return longStep * Work(max(p.threads, 1))
	}
	return maxStep * Work(max(p.threads, 1))
}

// next sizes a step. It is longer than maxStep only if memory would run away otherwise: when the
// nursery cannot be made smaller, or when that has not been enough. Then it grows by degrees, and
// steeply near a limit.
func (p *pacer) next(hurry, fixed, cramped bool, nursery abi.Addr) Work {
	switch {
	case p.phase == Sweeping && fixed:
		return max(p.most(), Work(p.rate*float64(nursery))/abi.Word)
	case hurry, p.phase == Sweeping:
		return p.most()
	case fixed:
		return max(p.needed(nursery), minStep)
	}
	late := float64(p.grown-min(p.grown, p.runway)) / float64(p.runway)
	if cramped && late > 0 {
		const urgency = 32
		return Work(float64(max(p.needed(nursery), p.most())) * (1 + urgency*late))
	}
	// A marker that follows a growing stream must gain on it, whatever the estimates were.
	return Work(float64(min(max(p.needed(nursery), minStep), p.most())) * (1 + 4*late*late))
}

func (p *pacer) learn(o *Outcome, growth, threads, nursery abi.Addr) {
	if o.Before != Sweeping { // a sweep hides growth
		p.rate = (3*p.rate + float64(growth)/float64(nursery)) / 4
	}
	p.small = o.Live <= largeHeap
	marked := p.phase == Marking
	if p.phase, p.threads = o.After, threads; marked {
		p.grown, p.done = p.grown+growth, p.done+o.Work
	}
	if marked && p.phase == Sweeping {
		p.density = float64(p.done) / float64(o.Live+1)
	}
	if p.nursery = 0; p.phase == Marking {
		enough := float64(MaxNursery) * float64(p.most()) / float64(max(p.needed(MaxNursery), p.most()))
		p.nursery = max(abi.Addr(enough), pacedNursery).RoundUp(host.PageSize)
	}
}
