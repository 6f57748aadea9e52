package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// Policy sizes the generations. It looks only at byte counts, never at a clock,
// so the same program collects at the same points in every run.
type Policy struct {
	// FixedNursery is -A; zero lets the nursery adapt.
	FixedNursery abi.Addr
	// FixedBudget is -AL; zero follows the nursery.
	FixedBudget abi.Addr
	MinOld      abi.Addr
	MaxHeap     abi.Addr // zero is no limit
	OldFactor   float64
	// Leeway is the most by which the old generation may grow beyond OldFactor. A copying
	// collector needs as much again as is live; this one can spend that on collecting less.
	Leeway      abi.Addr
	AlwaysMajor bool
	// Verifying spaces collections out as the heap grows; see Nursery.
	Verifying bool

	nursery   abi.Addr
	live      abi.Addr // after the last collection
	threshold abi.Addr // of tenured bytes, for the next major collection
	// pinnedThreshold is of pinned blocks, which a few small survivors can keep.
	pinnedThreshold abi.Addr
	// largeThreshold is of large objects' pages, of which a shrunk array uses little.
	largeThreshold abi.Addr
	// tenuring counts the minor collections left that promote without ageing.
	tenuring int
	building bool     // ageing was useless when last tried
	aged     abi.Addr // by the last collection
	spread   bool
}

// Bounds of the adaptive nursery. The least fits a level-2 cache.
const (
	MinNursery = 512 << 10
	MaxNursery = 64 << 20

	// Survivors can raise it to copyingNursery, past which the collector's cache misses
	// cost more than it saves. While nearly all of them live on there is nothing to
	// save, and buildingNursery is the most. So it is for a largeHeap that keeps
	// changing, where a bigger nursery would mainly make each pause longer.
	largeHeap       = 128 << 20
	copyingNursery  = 4 << 20
	buildingNursery = 1 << 20
	// The nursery aims to be this many times the work of a minor collection.
	workRatio = 32
	// Less free memory than this is likely to be wanted again soon.
	worthReturning = 8 << 20
	// worthSpreading is what each capability must keep; see parallel.go.
	worthSpreading = 8 << 10
)

// Nursery is the size to give each capability's nursery now.
func (p *Policy) Nursery() abi.Addr {
	size := max(p.nursery, MinNursery)
	if p.FixedNursery != 0 {
		size = p.FixedNursery
	}
	if p.Verifying {
		// Verifying costs the whole heap each time. Without this floor a tiny
		// nursery would make a run take time quadratic in its live data.
		size = max(size, min(p.live/4, MaxNursery).RoundUp(abi.Word))
	}
	return size
}

// Budget is how many pinned and large bytes may be allocated between collections.
func (p *Policy) Budget() abi.Addr {
	if p.FixedBudget != 0 {
		return p.FixedBudget
	}
	return p.Nursery()
}

// Next plans a collection.
func (p *Policy) Next(h *heap.Heap, major bool) Plan {
	major = major || p.AlwaysMajor || abi.Addr(h.Tenured.Load()) > max(p.threshold, p.MinOld) ||
		h.Pinned.Occupied() > max(p.pinnedThreshold, p.MinOld)+2*p.Budget() || h.Large.Old() > max(p.largeThreshold, 2*p.MinOld)
	return Plan{Major: major, Tenure: p.tenuring > 0 && !major, Spread: p.spread && !major}
}

// Learn adjusts the sizes after a collection, and returns memory that will not
// be needed before the next major one. capabilities is how many allocated.
func (p *Policy) Learn(h *heap.Heap, plan Plan, o *Outcome, capabilities int) {
	p.live = o.Live
	if plan.Major {
		p.threshold = abi.Addr(float64(o.Live)*p.OldFactor) + min(o.Live, p.Leeway)
		p.pinnedThreshold = max(abi.Addr(float64(h.Pinned.Occupied())*p.OldFactor), o.Live/2)
		p.largeThreshold = abi.Addr(float64(h.Large.Old())*p.OldFactor) + p.threshold
		if p.MaxHeap != 0 {
			p.threshold = min(p.threshold, max(p.MaxHeap, o.Live+o.Live/8))
		}
		room := max(p.threshold, p.MinOld, o.Live) - o.Live + copyingNursery
		h.Old.Trim(max(room, worthReturning))
		h.Pinned.Trim(max(room/4+2*p.Budget(), worthReturning))
		h.Large.Trim(max(room/4+2*p.Budget(), worthReturning))
		h.TrimSurvivors(min(room, p.Nursery()))
	}

	p.learnTenure(plan, o)
	p.spread = capabilities > 1 && o.Survived > abi.Addr(capabilities)*worthSpreading
	if !plan.Major {
		p.learnNursery(o, abi.Addr(capabilities), len(h.Locals) > 1)
	}
	if p.MaxHeap != 0 {
		p.nursery = min(p.nursery, (p.MaxHeap / 8 / abi.Addr(capabilities)).RoundUp(heap.BlockSize))
	}
}

func (p *Policy) learnNursery(o *Outcome, capabilities abi.Addr, several bool) {
	forSurvivors := min(o.Survived*workRatio/capabilities, copyingNursery)
	if several {
		forSurvivors = min(forSurvivors, copyingNursery/2) // they share the last cache
	}
	steady := o.Live > largeHeap && o.Survived-o.Aged > p.Nursery()/32
	if (p.building || steady) && capabilities == 1 {
		forSurvivors = min(forSurvivors, buildingNursery)
	}
	forRoots := min(o.FixedWork*2*abi.Word*workRatio, o.Live/2) / capabilities
	size := max(p.nursery, MinNursery)
	switch want := min(max(forSurvivors, forRoots), MaxNursery); {
	case want > size:
		size = min(2*size, want)
	case want < size/2, want == buildingNursery:
		size = max(size-size/4, want)
	}
	p.nursery = size.RoundUp(heap.BlockSize)
}

// learnTenure skips ageing while nearly all that is aged survives again, as when
// a large structure is being built. It cannot see that change while it skips, so
// it ages again every few collections, and after a major one.
func (p *Policy) learnTenure(plan Plan, o *Outcome) {
	const run = 6
	switch promoted := o.Survived - o.Aged; {
	case plan.Major:
		p.tenuring = 0
	case plan.Tenure:
		p.tenuring--
	case p.aged > p.Nursery()/(2*workRatio) && promoted > p.aged-p.aged/8:
		p.tenuring, p.building = run, true
	case p.aged > 0:
		p.building = false
	}
	p.aged = o.Aged
}
