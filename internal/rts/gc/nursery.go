package gc

import (
	"cmp"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// youngPolicy is the part of a Policy that sizes the nursery and decides on ageing.
type youngPolicy struct {
	nursery abi.Addr
	// suggested is what -H leaves for it, and most what a limit does. Each may be zero.
	suggested, most abi.Addr
	// tenuring counts the minor collections left that promote without ageing.
	tenuring int
	// confirmed counts the times in a row that ageing has proved useless.
	confirmed int
	// dense says that most of the last nursery survived, so that a dragged stream could add little.
	dense    bool
	building bool     // ageing was useless when last tried
	aged     abi.Addr // by the last collection
	spread   bool
	// survivors is a running mean of what a minor collection keeps for each capability.
	survivors abi.Addr
	// wasted is the same for the part that was dead by the next, which a larger nursery would spare.
	wasted abi.Addr
	// promoted is by the last collection, if that was a minor one.
	promoted abi.Addr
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
	// To keep pauses short, it shrinks until each capability keeps about mostSurvivors bytes, or
	// with a largeHeap fewSurvivors.
	mostSurvivors, fewSurvivors = 3 << 19, 384 << 10
	// The nursery aims to be this many times the work of a minor collection.
	workRatio = 32
	// With one capability it aims to be this many times the survivors. Copying a byte costs as much
	// as the misses of allocating a hundred beyond the level-2 cache.
	survivorRatio = 128
	// overhead is the least copying that a collection counts as, since even an empty one takes microseconds.
	overhead = 8 << 10
	// Past copyingNursery, only copying that was wasted can pay for the misses. The nursery aims to be
	// wasteRatio times that, up to roomyNursery and a share of the live data.
	wasteRatio, roomyNursery = 64, 16 << 20
	// worthSpreading is what each capability must keep; see parallel.go.
	worthSpreading = 8 << 10
)

// Nursery is the size to give each capability's nursery now.
func (p *Policy) Nursery() abi.Addr {
	y := &p.young
	size := p.FixedNursery
	if size == 0 {
		size = min(max(y.nursery, MinNursery), cmp.Or(p.pace.nursery, MaxNursery), cmp.Or(y.most, MaxNursery))
	}
	size = max(size, min(y.suggested, cmp.Or(y.most, y.suggested)))
	if p.Verifying {
		// Verifying costs the whole heap each time. Without this floor a tiny
		// nursery would make a run take time quadratic in its live data.
		size = max(size, min(p.live/4, MaxNursery).RoundUp(abi.Word))
	}
	return size
}

// Budget is how many pinned and large bytes may be allocated between collections.
func (p *Policy) Budget() abi.Addr {
	budget := cmp.Or(p.FixedBudget, p.Nursery())
	if p.limit.room != 0 {
		budget = min(budget, max(p.limit.room/16, pacedNursery)) // see Heap.ShortPauses
	}
	return budget
}

func (p *Policy) learnYoung(h *heap.Heap, plan Plan, o *Outcome, capabilities abi.Addr) {
	y := &p.young
	if y.promoted = o.Survived - o.Aged; plan.Major {
		y.promoted = 0
	}
	if !plan.Major {
		y.wasted = (7*y.wasted + (y.aged-min(y.aged, o.SurvivedTwice))/capabilities) / 8
	}
	y.dense = o.Survived-o.SurvivedTwice > p.Nursery()*capabilities/4*3
	y.learnTenure(plan, o, p.Nursery())
	h.ShortPauses = o.Live > largeHeap || p.Cramped()
	y.spread = capabilities > 1 && o.Survived > capabilities*worthSpreading
	if !plan.Major && (p.pace.nursery == 0 || p.pace.nursery >= y.nursery) {
		budget := int64(p.Budget() * capabilities)
		fixed := abi.Addr(min(max(budget-h.FixedBudget.Load(), 0), budget)) / capabilities
		y.learnNursery(o, p.mortality, p.Nursery(), fixed, capabilities, len(h.Locals) > 1)
	}
	p.Suggest(h.Footprint()+2*o.Survived, capabilities)
}

// Suggest gives the nurseries what -H leaves over when that much is in use. Half of that is kept
// for their survivors.
func (p *Policy) Suggest(inUse, capabilities abi.Addr) {
	size := p.Suggested
	if p.SuggestGoal {
		size = max(size, p.goal)
	}
	p.young.suggested = min((size-min(size, inUse))/2/capabilities, p.MostNursery(capabilities)) &^ (heap.BlockSize - 1)
	if p.young.suggested <= MinNursery {
		p.young.suggested = 0
	}
}

// MostNursery is the size that a nursery can grow to.
func (p *Policy) MostNursery(capabilities abi.Addr) abi.Addr {
	const mostSuggested = 1 << 30
	return max(p.FixedNursery, min(p.Suggested/2/capabilities, mostSuggested), MaxNursery)
}

// learnNursery is also told how many pinned and large bytes were allocated, which compete for the cache.
func (y *youngPolicy) learnNursery(o *Outcome, mortality float64, nursery, fixed, capabilities abi.Addr, several bool) {
	y.survivors = (7*y.survivors + o.Survived/capabilities) / 8
	avoidable := y.survivors
	if o.Live > smallHeap {
		// What lives on must be copied from a nursery of any size.
		avoidable = min(2*(y.wasted+abi.Addr(mortality*float64(y.survivors))), y.survivors)
	}
	forSurvivors := min(max(avoidable, overhead)*survivorRatio, copyingNursery) * nursery / (nursery + fixed)
	if several {
		forSurvivors = min(o.Survived*workRatio/capabilities, copyingNursery/2) // they share the last cache
	}
	if o.Live <= largeHeap {
		forSurvivors = max(forSurvivors, min(y.wasted*wasteRatio, o.Live/2/capabilities, roomyNursery))
	}
	steady := o.Live > largeHeap && o.Survived-o.Aged > nursery/32
	if (y.building && o.Live > smallHeap || steady) && capabilities == 1 {
		forSurvivors = min(forSurvivors, buildingNursery)
	}
	forRoots := min(o.FixedWork*2*abi.Word*workRatio, o.Live/2) / capabilities
	size := max(y.nursery, MinNursery)
	most := abi.Addr(MaxNursery)
	if o.Live > smallHeap {
		survivors := mostSurvivors + o.FixedWork*8*abi.Word // no use being shorter than the roots make it
		if o.Live > largeHeap {
			survivors = fewSurvivors
		}
		most = min(max(nursery*survivors/(o.Survived/capabilities+1), MinNursery), most)
	}
	switch want := min(max(forSurvivors, forRoots), most); {
	case size > most:
		size = max(size/2, most)
	case want > size:
		size = min(2*size, want)
	case want < size/2, want == buildingNursery:
		size = max(size-size/4, want)
	}
	y.nursery = size.RoundUp(heap.BlockSize)
}

// learnTenure skips ageing while nearly all that is aged survives again, as when
// a large structure is being built. It cannot see that change while it skips, so
// it ages again after a run that lengthens, and after a major collection. If most of what is promoted was
// never aged, there is little to save, and it may be a dead stream that only ageing will let go of.
func (y *youngPolicy) learnTenure(plan Plan, o *Outcome, nursery abi.Addr) {
	const run, mostDoublings = 6, 2
	switch {
	case o.Complete:
		y.tenuring, y.confirmed = 0, 0
	case plan.Tenure:
		y.tenuring = max(y.tenuring-1, 0)
	case y.aged > nursery/(2*workRatio) && o.SurvivedTwice > y.aged-y.aged/8:
		if y.building = true; y.promoted < 2*o.SurvivedTwice {
			y.tenuring = run << y.confirmed
			y.confirmed = min(y.confirmed+1, mostDoublings)
		}
	case y.aged > 0:
		y.building, y.confirmed = false, 0
	}
	if y.aged = o.Aged; plan.Tenure {
		y.aged = 0 // the newest objects are no fair sample
	}
}
