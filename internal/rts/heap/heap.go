// Package heap hands out memory for Haskell objects. It knows the spaces and
// their side tables; package gc decides what lives.
//
//	space     holds                        moves?               freed by
//	nursery   new objects, per capability  copied out           any collection
//	survivor  objects one collection old   copied out           any collection
//	old       everything promoted          only if fragmented   a major one
//	pinned    small pinned byte arrays     never                any, while young
//	large     big arrays and stack chunks  never                any, while young
//
// Pinned and large objects are young until they survive a collection.
package heap

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// The young space is divided into zones, so that a pointer's age is a shift too.
const (
	ZoneShift    = abi.SpaceShift - 2
	NurseryZone  = abi.YoungBase >> ZoneShift
	survivorZone = NurseryZone + 2
	zoneSize     = 1 << ZoneShift

	// MaxMovable is the largest object that the runtime puts in a nursery.
	MaxMovable = BlockSize / 2
)

// Heap is the memory that all capabilities share.
type Heap struct {
	Old, Pinned Blocks
	Large       Extents
	Locals      []*Local

	survivors [2]survivorSpace
	current   int // the survivor space that holds objects between collections
	nurseries abi.Addr

	// FixedBudget is how many pinned and large bytes may still be allocated
	// before a collection is due.
	FixedBudget atomic.Int64
	// ShortPauses makes a stack chunk take its whole size from that. Otherwise it takes an eighth,
	// since most are given back before any collection sees them. It also makes a collection due
	// when many old objects have been written.
	ShortPauses bool
	// Tenured counts the bytes that are old: those that the last major
	// collection found, and all promoted or born old since.
	Tenured atomic.Uint64
	// Headroom is how much more memory a limit allows, as of the last collection.
	Headroom abi.Addr
	// Wanted is the size of an object that exceeds it, and waits for a collection.
	Wanted atomic.Uint64
	// Refused says that no collection could make room for it.
	Refused atomic.Bool
}

type survivorSpace struct {
	arena host.Arena
	lock  abi.Lock
	used  abi.Addr
	peak  abi.Addr
}

// New returns an empty heap. A process can have one at a time.
func New() *Heap {
	h := &Heap{Headroom: ^abi.Addr(0)}
	h.Old.init(abi.OldBase)
	h.Pinned.init(abi.PinnedBase)
	h.Large.init()
	for i := range h.survivors {
		h.survivors[i].arena = host.Arena{Base: abi.Addr(survivorZone+i) << ZoneShift, Limit: zoneSize}
	}
	return h
}

// Close unmaps the heap.
func (h *Heap) Close() {
	h.Old.close()
	h.Pinned.close()
	h.Large.close()
	for i := range h.survivors {
		h.survivors[i].arena.Close()
	}
	for _, l := range h.Locals {
		l.nursery.Close()
		l.remembered.Close()
	}
}

// IsOld reports whether a pointer from c to a young object must be remembered.
func IsOld(c abi.Closure) bool {
	if c >= abi.PinnedBase {
		return Taken.Has(c)
	}
	return !c.IsYoung()
}

// FlipSurvivors starts a collection. It returns the zone to empty.
func (h *Heap) FlipSurvivors() (from abi.Closure) {
	from = abi.Closure(survivorZone + h.current)
	h.current ^= 1
	h.survivors[h.current].used = 0
	return from
}

// SurvivorRun returns room in the survivor space that is being filled.
func (h *Heap) SurvivorRun(size abi.Addr) Run {
	s := &h.survivors[h.current]
	s.lock.Acquire()
	start := s.arena.Base + s.used
	s.used += size
	s.peak = max(s.peak, s.used)
	s.arena.Grow(s.used + host.PageSize) // the collector reads a little past an object
	s.lock.Release()
	return Run{start, start + size}
}

// TrimSurvivors gives back survivor memory beyond keep bytes a space.
func (h *Heap) TrimSurvivors(keep abi.Addr) {
	for i := range h.survivors {
		s := &h.survivors[i]
		if i != h.current {
			s.used = 0
		}
		if size := max(keep, s.used); s.peak > size+host.HugePageSize {
			s.arena.Trim(size)
			s.peak = size
		}
	}
}

// Holds reports whether c lies in memory that is in use after a collection.
func (h *Heap) Holds(c abi.Closure) bool {
	switch a := abi.Addr(c); a &^ (abi.SpaceSize - 1) {
	case abi.YoungBase:
		s := &h.survivors[h.current]
		return a-s.arena.Base < s.used
	case abi.OldBase:
		return h.Old.holds(c)
	case abi.PinnedBase:
		return h.Pinned.holds(c) && Taken.Has(c)
	default:
		return a-abi.LargeBase < abi.Addr(h.Large.top)*host.PageSize && Taken.Has(c)
	}
}

// Footprint is the memory that the objects outside the young space keep occupied, with their side tables.
func (h *Heap) Footprint() abi.Addr {
	return WithTables(h.Old.Occupied() + h.Pinned.Occupied() + h.Large.Occupied())
}

// WithTables adds to a size of heap that of its side tables.
func WithTables(size abi.Addr) abi.Addr { return size + size/tableShare }

// WithoutTables is the inverse.
func WithoutTables(size abi.Addr) abi.Addr { return size - size/(tableShare+1) }

// YoungResident is the memory that the nurseries and survivor spaces occupy.
func (h *Heap) YoungResident() abi.Addr {
	total := h.survivors[0].peak + h.survivors[1].peak
	for _, l := range h.Locals {
		total += l.touched
	}
	return total
}

// Idle is the memory that holds no object, in the old, pinned and large spaces.
type Idle [3]abi.Addr

// Sum is all of it.
func (i Idle) Sum() abi.Addr { return i[0] + i[1] + i[2] }

// Idle is what Trim could give back.
func (h *Heap) Idle() Idle { return Idle{h.Old.idle(), h.Pinned.idle(), h.Large.idle()} }

// Trim gives the kernel about most bytes of what exceeds keep, and reports whether that was all.
func (h *Heap) Trim(keep Idle, most abi.Addr) (done bool) {
	idle := h.Idle()
	for i, trim := range [...]func(abi.Addr) abi.Addr{h.Old.Trim, h.Pinned.Trim, h.Large.Trim} {
		most -= min(most, trim(min(idle[i]-min(idle[i], keep[i]), most)))
	}
	return most > 0
}

// Resident estimates the bytes of the heap that occupy memory.
func (h *Heap) Resident() abi.Addr {
	return h.Footprint() + WithTables(h.Idle().Sum()) + h.YoungResident()
}

// Run is free memory that is handed out from its low end.
type Run struct{ Free, End abi.Addr }
