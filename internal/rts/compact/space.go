// Package compact holds compact regions: immutable data that points nowhere but to
// itself and to static constructors without pointers. The collector therefore never
// traces a region. One pointer to any part keeps the whole, and a major collection
// frees the regions to which it met none.
//
// As the primops demand, only one thread at a time adds to a region or lists its blocks.
package compact

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// ownerTable has a word for each page of the space: its region, or nil.
const ownerTable = abi.CompactBase + abi.SpaceSize

// Space is the memory of all regions. Each block has a range of addresses whose
// length is a power of two, and only the pages that it fills take memory.
type Space struct {
	lock          abi.Lock
	arena, owners host.Arena
	top           abi.Addr
	free          [abi.SpaceShift + 1][]abi.Addr // by the logarithm of the length
	bytes         atomic.Uint64

	regions []*Region
	// sharing lists the regions that may have a table of copies.
	sharing []*Region
}

// NewSpace returns an empty space. A process can have one at a time.
func NewSpace() *Space {
	return &Space{
		arena:  host.Arena{Base: abi.CompactBase, Limit: abi.SpaceSize},
		owners: host.Arena{Base: ownerTable, Limit: abi.SpaceSize / host.PageSize * abi.Word},
	}
}

// Close unmaps the space.
func (s *Space) Close() {
	s.arena.Close()
	s.owners.Close()
}

// Bytes is the capacity of all blocks.
func (s *Space) Bytes() abi.Addr { return abi.Addr(s.bytes.Load()) }

func ownerEntry(a abi.Addr) abi.Addr { return ownerTable + (a-abi.CompactBase)/host.PageSize*abi.Word }

// Of returns the region that the live object c lies in, or nil.
func Of(c abi.Closure) *Region {
	if !c.InCompact() {
		return nil
	}
	return abi.At[Region](ownerEntry(abi.Addr(c)).Load())
}

// Holds reports whether c, which may be any address, lies in a region.
func (s *Space) Holds(c abi.Closure) bool { return abi.Addr(c)-abi.CompactBase < s.top && Of(c) != nil }

func classOf(size abi.Addr) int { return bits.Len64(uint64(size - 1)) }

func setOwner(b block, r *Region) {
	for page := b.start; page < b.end; page += host.PageSize {
		ownerEntry(page).Store(abi.AddrOf(r))
	}
}

// take gives r a block of at least size bytes, and reports whether there was memory for it.
func (s *Space) take(r *Region, size abi.Addr) (block, bool) {
	if size > abi.SpaceSize {
		return block{}, false
	}
	size = max(size, 1).RoundUp(host.PageSize)
	class := classOf(size)
	s.lock.Acquire()
	defer s.lock.Release()
	start := abi.CompactBase + s.top
	if last := len(s.free[class]) - 1; last >= 0 {
		start, s.free[class] = s.free[class][last], s.free[class][:last]
	} else if top := s.top + 1<<class; s.arena.TryGrow(top) && s.owners.TryGrow(top/host.PageSize*abi.Word) {
		s.top = top
	} else {
		return block{}, false
	}
	if len(r.blocks) == 0 {
		s.regions = host.Append(s.regions, r)
	}
	b := block{start: start, free: start, end: start + size}
	setOwner(b, r)
	s.bytes.Add(uint64(size))
	return b, true
}

// Mark keeps the region through the current major collection. Several workers may
// call it at once.
func (r *Region) Mark() {
	if !r.marked.Load() {
		r.marked.Store(true)
	}
}

// Marked reports whether the current major collection has reached the region.
func (r *Region) Marked() bool { return r.marked.Load() }

// Unmark undoes a marking that is given up.
func (s *Space) Unmark() {
	for _, r := range s.regions {
		r.marked.Store(false)
	}
}

// Sweep ends a major collection, and frees the regions that it did not mark.
func (s *Space) Sweep() {
	s.regions = slices.DeleteFunc(s.regions, func(r *Region) bool {
		if r.marked.Swap(false) || r.importing {
			return false
		}
		for _, b := range r.blocks {
			size := b.end - b.start
			setOwner(b, nil)
			host.Release(b.start, size)
			s.free[classOf(size)] = host.Append(s.free[classOf(size)], b.start)
			s.bytes.Add(-uint64(size))
		}
		r.copies = nil
		return true
	})
}
