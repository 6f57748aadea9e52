package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// A limit counts all that the heap holds: every space with its holes and side tables, the
// nurseries, compact regions and the collector's lists. As the heap nears one, cycles come sooner.
//
// At the ceiling, a little above MaxHeap, the heap is collected whole, and then squeezed if that
// would help. If it still exceeds MaxHeap it is exhausted. So a program that goes on has the
// distance between the two to allocate in, and cannot collect for ever without progress.
//
// Above SoftLimit, a sweep that leaves the heap fragmented is followed by a squeeze. A heap that
// stays above it keeps a tenth of its size as room.

type limitState struct {
	// pressed asks for a major collection at once, and squeeze for one that squeezes.
	pressed, squeeze, exhausted bool
	// room is what is left below the ceiling, or zero if there is none.
	room abi.Addr
	// squeezedTo is the footprint that the last squeeze left.
	squeezedTo abi.Addr
}

// freeYoung is how much of the young space a hard limit overlooks, so that small ones are usable.
const freeYoung = 2 << 20

// Pressed reports that the next collection must come before the program allocates more.
func (p *Policy) Pressed() bool { return p.limit.pressed }

// Exhausted reports that the last collection did all that it could, and the heap exceeds MaxHeap.
func (p *Policy) Exhausted() bool { return p.limit.exhausted }

// Cramped reports that no memory should be taken before it is needed.
func (p *Policy) Cramped() bool { return p.limit.room != 0 && p.limit.room < 64<<20 }

func (p *Policy) hardCeiling() abi.Addr { return p.MaxHeap + p.MaxHeap/20 + freeYoung }

// ceiling is zero if there is no limit. Cycles aim to end a little below it.
func (p *Policy) ceiling() (ceiling, aim abi.Addr) {
	if p.MaxHeap != 0 {
		ceiling = p.hardCeiling()
	}
	if p.SoftLimit != 0 && (ceiling == 0 || p.SoftLimit < ceiling) {
		ceiling = p.SoftLimit
	}
	return ceiling, ceiling - ceiling/32
}

func (p *Policy) limitGoal(h *heap.Heap) abi.Addr {
	ceiling, aim := p.ceiling()
	if ceiling == 0 {
		return p.freeGoal
	}
	least := p.sweptTo / 10
	if ceiling != p.SoftLimit {
		least = p.sweptTo / 32
	}
	return min(p.freeGoal, max(heap.WithoutTables(aim-min(aim, h.YoungResident())), p.sweptTo+least))
}

func (p *Policy) keepWithinLimit(h *heap.Heap, plan Plan, o *Outcome, swept bool) {
	l, wanted := &p.limit, abi.Addr(h.Wanted.Load())
	ceiling, _ := p.ceiling()
	if ceiling == 0 {
		*l, p.young.most, h.Headroom = limitState{}, 0, ^abi.Addr(0)
		return
	}
	p.goal = p.limitGoal(h) // the young space may have grown
	capabilities := max(p.pace.threads, 1)
	p.young.most = max((ceiling-min(ceiling, p.found))/16/capabilities, 2*pacedNursery) &^ (heap.BlockSize - 1)

	old, young := h.Footprint()+o.Outside, h.YoungResident()
	used := old + young
	l.room = max(ceiling-min(ceiling, used), heap.BlockSize)
	// Free memory in one space is of no use to another, so some of the room must be really free.
	if idle, allowed := heap.WithTables(h.Idle().Sum()), l.room-min(l.room, wanted+l.room/4); idle > allowed {
		h.Trim(heap.Idle{}, idle-allowed)
	}

	if plan.Squeeze {
		l.squeezedTo = old
	}
	holes := old - min(old, heap.WithTables(o.Live))
	over := p.MaxHeap != 0 && old+young-min(young, freeYoung)+wanted > p.MaxHeap
	l.squeeze = plan.Major && over && !plan.Squeeze && holes > old/64 ||
		swept && !plan.Squeeze && p.SoftLimit != 0 && used > p.SoftLimit && holes > old/4 && old > l.squeezedTo+l.squeezedTo/8
	l.pressed, l.exhausted, h.Headroom = l.squeeze, false, ^abi.Addr(0)
	if p.MaxHeap == 0 {
		return
	}
	hard := p.hardCeiling()
	h.Headroom = hard - min(hard, h.Resident()+o.Outside)
	if plan.Major {
		l.exhausted = !l.squeeze && old+young-min(young, freeYoung) > p.MaxHeap
	} else if used > hard || wanted > h.Headroom || o.Complete && heap.WithTables(o.Live) > p.MaxHeap {
		l.pressed = true
	}
	if h.Refused.Store(!l.pressed && wanted > h.Headroom); !l.pressed {
		h.Wanted.Store(0)
	}
}
