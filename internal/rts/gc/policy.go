package gc

import (
	"math"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// Policy sizes the generations and paces the cycles. It looks only at counts, never at a clock,
// so the same program collects at the same points in every run.
type Policy struct {
	// FixedNursery is -A; zero lets the nursery adapt.
	FixedNursery abi.Addr
	// FixedBudget is -AL; zero follows the nursery.
	FixedBudget abi.Addr
	// Suggested is -H. With SuggestGoal it is at least the size that the old spaces may reach.
	Suggested   abi.Addr
	SuggestGoal bool
	MinOld      abi.Addr
	// OldFactor is -F; zero lets the room above live data follow roomFor.
	OldFactor float64
	// MaxHeap and SoftLimit bound memory; see limit.go. Zero is no limit.
	MaxHeap, SoftLimit abi.Addr
	Majors             Majors
	AlwaysMajor        bool
	// Verifying spaces collections out as the heap grows; see Nursery.
	Verifying bool

	young youngPolicy
	pace  pacer
	limit limitState

	live abi.Addr // after the last collection
	// spent is what the old spaces could not allocate from then, and tenured Heap.Tenured.
	spent, tenured abi.Addr
	// found is the live data of the last major collection or cycle, and mortality the share of
	// what had been promoted before it that did not add to that.
	found     abi.Addr
	mortality float64
	// goal is the most that spent should reach before the next one is complete.
	goal abi.Addr
	// freeGoal is what it would be with no limit, and sweptTo what the last sweep left spent.
	freeGoal, sweptTo abi.Addr
	// staticSkips is how many more major collections may skip static closures, and skipsUpTo the
	// live data past which a dead CAF is worth looking for at once.
	staticSkips int
	skipsUpTo   abi.Addr
	// keep is the free memory that is worth having. trimming says that there may be more.
	keep     heap.Idle
	trimming bool
	resident abi.Addr // after the last collection
}

// Majors says how the old spaces are collected.
type Majors uint8

const (
	// BySize collects a small heap whole, and any other in steps.
	BySize Majors = iota
	AlwaysWhole
	// AlwaysInCycle starts a cycle as soon as one ends, and takes tiny steps. It is for finding faults.
	AlwaysInCycle
)

// Reason is why a collection is planned.
type Reason uint8

const (
	// ForRoom leaves all to the policy.
	ForRoom Reason = iota
	ForMajor
	// ForIdleness starts a major collection or cycle, or hurries the one under way.
	ForIdleness
	// ForTrimming gives back what one of those has freed.
	ForTrimming
)

const (
	// smallHeap is the most live data that is collected whole.
	smallHeap = 4 << 20
	// Less free memory than this is likely to be wanted again soon.
	worthReturning = 8 << 20
	// trimStep is the most that a short pause gives back.
	trimStep = 2 << 20
	// newestSpared is the end of a nursery that ages even while the rest does not. A lazy stream's tail
	// is likely to be there.
	newestSpared = 256 << 10
)

// roomFor is how far the old spaces may grow past their live data. The time that marking takes
// for each byte promoted is live / room, and the sum of that and of memory is least if room grows
// with the square root of live. Small heaps can afford more, and huge ones must have more.
func (p *Policy) roomFor(live abi.Addr) abi.Addr {
	if p.OldFactor != 0 {
		return abi.Addr(float64(live) * max(p.OldFactor-1, 0))
	}
	const plenty, rootScale = 120 << 20, 128 << 20
	return max(min(2*live, plenty), min(live/9*5, abi.Addr(math.Sqrt(float64(live)*rootScale))), live/4)
}

// Next plans a collection.
func (p *Policy) Next(h *heap.Heap, reason Reason) Plan {
	tenured := abi.Addr(h.Tenured.Load())
	spent, goal := p.spent+tenured-min(tenured, p.tenured), max(p.goal, p.MinOld)
	expected := tenured - abi.Addr(float64(tenured-min(tenured, p.found))*p.mortality)
	resting := p.pace.phase == Resting
	whole := p.Majors == AlwaysWhole || p.Majors == BySize && resting && expected <= smallHeap
	thorough := reason == ForMajor || p.AlwaysMajor || p.limit.pressed || whole && reason == ForIdleness
	if thorough || whole && spent+p.young.promoted > goal {
		return Plan{Major: true, Thorough: thorough, SkipStatics: !thorough && p.staticSkips > 0, Squeeze: p.limit.squeeze, Room: p.limit.room}
	}

	plan := Plan{Spread: p.young.spread, Thorough: reason != ForRoom}
	due := !whole && spent > goal-min(goal, p.runway())
	if resting && (due || reason == ForIdleness || p.Majors == AlwaysInCycle) {
		plan.Begin = true
		p.pace.begin(expected, max(goal, spent+p.runway()/2)-spent)
	}
	// Promoting the tail of a lazy stream drags the rest along. Only a growing heap risks that
	// while it is small or being marked.
	marking := p.pace.phase == Marking
	plan.Tenure = p.young.tenuring > 0 && (p.growing() || !marking && !whole)
	if !p.young.dense {
		plan.Newest = min(p.Nursery()/4, newestSpared)
	}
	if plan.Begin && reason == ForIdleness {
		// What is young when a cycle begins in an idle program would otherwise be kept by it.
		plan.Tenure, plan.Newest = true, 0
	}
	switch {
	case p.pace.phase == Resting:
	case p.Majors == AlwaysInCycle && spent <= goal && reason != ForIdleness:
		plan.Work = lump
	default:
		plan.Work = p.pace.next(reason == ForIdleness, p.FixedNursery != 0 || p.young.suggested != 0 || p.Verifying, p.Cramped(), p.Nursery())
	}
	return plan
}

func (p *Policy) growing() bool { return p.mortality < 0.5 }

// runway is how much the old spaces should grow while a cycle marks. A longer one makes for
// shorter steps, but more of what is marked dies before the end.
func (p *Policy) runway() abi.Addr {
	goal := max(p.goal, p.MinOld)
	if p.growing() {
		return (goal - min(goal, p.found)) / 3
	}
	return min((goal-min(goal, p.found))/3, goal/12)
}

// Learn adjusts the sizes after a collection, and returns memory that will not
// be needed before the next major one. capabilities is how many allocated.
func (p *Policy) Learn(h *heap.Heap, plan Plan, o *Outcome, capabilities int) {
	spent := h.Old.Spent() + h.Pinned.Spent() + h.Large.Old() + o.Outside
	p.pace.learn(o, spent-min(spent, p.spent), abi.Addr(capabilities), p.Nursery())
	if o.Complete {
		promoted := p.tenured - min(p.tenured, p.found)
		kept := float64(o.Live-min(o.Live, p.found)) / float64(promoted+1)
		p.mortality, p.found = min(max(1-kept, 0), 7.0/8), o.Live
	}
	if plan.Major {
		p.learnStatics(plan, o)
	}
	p.live, p.spent, p.tenured = o.Live, spent, abi.Addr(h.Tenured.Load())
	swept := plan.Major || o.Before == Sweeping && o.After == Resting
	if swept {
		p.setGoal(h, !plan.Major)
	}
	p.learnYoung(h, plan, o, abi.Addr(capabilities))
	p.trim(h, plan, abi.Addr(capabilities))
	p.keepWithinLimit(h, plan, o, swept)
}

func (p *Policy) learnStatics(plan Plan, o *Outcome) {
	const run, margin = 15, 1 << 20
	if p.staticSkips--; !plan.SkipStatics {
		p.staticSkips, p.skipsUpTo = run, min(2*o.Live+margin, smallHeap)
	}
	if o.Live > p.skipsUpTo {
		p.staticSkips = 0
	}
}

// trim gives back spare memory. A program that has used it once tends to need it again, so while it
// is busy that takes place no faster than a small share of its allocation, or than other spaces grow.
func (p *Policy) trim(h *heap.Heap, plan Plan, capabilities abi.Addr) {
	const allocationShare = 32
	if p.trimming {
		resident := h.Resident()
		most := min(p.Nursery()*capabilities/allocationShare+resident-min(resident, p.resident), trimStep)
		if plan.Thorough && plan.Major {
			most = abi.SpaceSize
		} else if plan.Thorough {
			most = trimStep
		}
		p.trimming = !h.Trim(p.keep, most)
	}
	p.resident = h.Resident()
}

// setGoal is called after a sweep. What the sweep could not free comes out of the room, up to a point.
func (p *Policy) setGoal(h *heap.Heap, stepped bool) {
	live := p.found
	if stepped && !p.growing() {
		// About as much died while the cycle marked as was promoted, and most of it had been marked.
		live -= min(p.pace.grown/2, live/4)
	}
	room := p.roomFor(live)
	p.freeGoal, p.sweptTo = max(live+room, p.spent+room/4), p.spent
	p.goal = p.limitGoal(h)
	room = max(p.goal, p.MinOld, p.spent) - p.spent + copyingNursery
	fixed := max(room/4+2*p.Budget(), worthReturning)
	// The space that has grown before is the one that will again. A margin spares it faults when that varies.
	share := func(occupied abi.Addr) abi.Addr {
		return abi.Addr(1.25 * float64(room) * float64(occupied) / float64(h.Footprint()+1))
	}
	p.keep = heap.Idle{max(share(h.Old.Occupied()), min(room, 4*worthReturning)), max(share(h.Pinned.Occupied()), fixed), max(share(h.Large.Old()), fixed)}
	p.trimming = true
	h.TrimSurvivors(min(room, p.Nursery()))
}

// Busy reports whether a cycle is under way, or memory waits to be returned.
func (p *Policy) Busy() bool { return p.pace.phase != Resting || p.trimming }
