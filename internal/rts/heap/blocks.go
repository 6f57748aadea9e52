package heap

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// A mark-region space is cut into blocks. Marking records which words are occupied, and
// allocation fills the holes between them, down to a few words.
const (
	BlockShift = 15
	BlockSize  = 1 << BlockShift

	// A block with less free space is not worth searching.
	minFree = BlockSize / 64
	// The holes of a block that has none this large are crumbs. They scatter a structure, and
	// each costs a trip through the gate if pinned, so they are used last.
	oldRoomyHole, pinnedRoomyHole = 256, 1024
	// holeClasses is past the class of a whole block's words.
	holeClasses = 81
)

type block struct {
	free     uint16 // bytes in holes, while it is on file
	largest  uint16 // of those holes
	notice   Notice
	inUse    bool
	resident bool
	sweep    bool // equals Blocks.sweep unless the block has yet to be swept
}

func blockOf(a abi.Addr) *block {
	return abi.At[block](blockTable + (a-abi.OldBase)>>BlockShift*abi.Word)
}

// Blocks is a mark-region space.
type Blocks struct {
	arena                host.Arena
	marks, taken, blocks table
	arrays               table // once CoverArrays has been called
	hasArrays            bool

	// Crumbs are used only while they exceed one part in crumbShare of the space.
	roomyHole, crumbShare abi.Addr
	// SweptArrays counts the bits of Arrays that sweeps have cleared.
	SweptArrays int
	// Pager, if not nil, prepares the pages past the last block. Set it while the world is stopped.
	Pager *host.Pager

	lock    abi.Lock
	size    abi.Addr // of the part that has been cut into blocks
	ordered abi.Addr // of the part that the pager may have prepared
	unswept abi.Addr // of the part that the sweep has yet to reach
	sweep   bool

	// Empty blocks that occupy memory, and those that do not. Each list is taken from its end.
	empty, released []abi.Addr
	// holed files blocks by the class of their largest hole.
	holed         [holeClasses][]abi.Addr
	roomy, crumbs abi.Addr   // the free bytes on file
	handedOut     []abi.Addr // pinned blocks taken since the last collection
	inUse         int
}

func (s *Blocks) init(base abi.Addr) {
	s.arena = host.Arena{Base: base, Limit: abi.SpaceSize}
	s.marks = newTable(markTable, base, markShift)
	s.taken = newTable(takenTable, base, markShift)
	s.arrays = newTable(arrayTable, base, markShift)
	s.blocks = newTable(blockTable, base, BlockShift-WordShift)
	if s.roomyHole, s.crumbShare = oldRoomyHole, 64; s.isPinned() {
		s.roomyHole, s.crumbShare = pinnedRoomyHole, 16
	}
}

func (s *Blocks) close() {
	for _, a := range []*host.Arena{&s.arena, &s.marks.Arena, &s.taken.Arena, &s.arrays.Arena, &s.blocks.Arena} {
		a.Close()
	}
}

// CoverArrays makes the table Arrays usable, to the end of the space's last huge page.
func (s *Blocks) CoverArrays() {
	s.hasArrays = true
	s.arrays.cover(s.size.RoundUp(host.HugePageSize))
}

func (s *Blocks) isPinned() bool { return s.arena.Base == abi.PinnedBase }

// holds is false of an object that the sweep under way is going to free.
func (s *Blocks) holds(c abi.Closure) bool {
	a := abi.Addr(c)
	return a-s.arena.Base < s.size && blockOf(a).inUse && (blockOf(a).sweep == s.sweep || Marks.Has(c))
}

// Occupied is the size of the blocks that hold anything.
func (s *Blocks) Occupied() abi.Addr { return abi.Addr(s.inUse) * BlockSize }

// Spent is the part of that which cannot be allocated before the next sweep.
func (s *Blocks) Spent() abi.Addr { return s.Occupied() - s.roomy - s.spareCrumbs() }

// idle is the memory that Trim could give back.
func (s *Blocks) idle() abi.Addr {
	return abi.Addr(len(s.empty))*BlockSize + max(s.ordered, s.size) - s.size
}

// spareCrumbs leaves out the few for which it is better to let the space grow.
func (s *Blocks) spareCrumbs() abi.Addr {
	const smallSpace = 64 << 20
	return s.crumbs - min(s.crumbs, max(s.Occupied(), smallSpace)/s.crumbShare)
}

func pop(list *[]abi.Addr) abi.Addr {
	last := len(*list) - 1
	a := (*list)[last]
	*list = (*list)[:last]
	return a
}

func holeClass(size abi.Addr) int { return classOf(uint32(size / abi.Word)) }

func (s *Blocks) tally(b *block) *abi.Addr {
	if abi.Addr(b.largest) < s.roomyHole {
		return &s.crumbs
	}
	return &s.roomy
}

// file offers what is free in a block, and frees it if that is all of it.
func (s *Blocks) file(a abi.Addr) {
	free, largest := Taken.ofBlock(a).measure()
	switch b := blockOf(a); {
	case free == BlockSize:
		b.inUse = false
		s.inUse--
		s.empty = host.Append(s.empty, a)
	case free >= minFree && largest >= minHole:
		b.free, b.largest = uint16(free), uint16(largest)
		*s.tally(b) += free
		class := holeClass(largest)
		s.holed[class] = host.Append(s.holed[class], a)
	}
}

// takeHoled returns the block on file with the least hole of at least size bytes, or zero.
func (s *Blocks) takeHoled(size abi.Addr) abi.Addr {
	for class := holeClass(size); class < holeClasses; class++ {
		list := &s.holed[class]
		if len(*list) == 0 {
			continue
		}
		if b := blockOf((*list)[len(*list)-1]); abi.Addr(b.largest) >= size {
			*s.tally(b) -= abi.Addr(b.free)
			b.free = 0
			return pop(list)
		}
	}
	return 0
}

// takeForMany returns a block for small objects, with a hole of at least size bytes.
func (s *Blocks) takeForMany(size abi.Addr) abi.Addr {
	s.lock.Acquire()
	a := s.take(s.roomyHole, size)
	s.lock.Release()
	return a
}

// takeForOne returns a block with a hole of at least size bytes, in place of one that has
// no more, or of zero. Pinned blocks are filed again by the next collection.
func (s *Blocks) takeForOne(size, used abi.Addr) abi.Addr {
	s.lock.Acquire()
	a := s.take(max(size, s.roomyHole), size)
	if used != 0 && !s.isPinned() {
		s.file(used)
	}
	s.lock.Release()
	return a
}

// take prefers a block with a hole of the size wanted, but settles for the size needed
// rather than grow the space.
func (s *Blocks) take(wanted, needed abi.Addr) abi.Addr {
	const patience = 32 // blocks that one call may sweep
	a := s.takeHoled(wanted)
	for i := 0; a == 0 && len(s.empty) == 0 && i < patience && s.Sweeping(); i++ {
		s.Sweep(1)
		a = s.takeHoled(wanted)
	}
	if a == 0 && len(s.empty) == 0 && s.spareCrumbs() > 0 {
		a = s.takeHoled(needed)
	}
	if a == 0 {
		a = s.takeEmpty()
	}
	if s.isPinned() {
		s.handedOut = append(s.handedOut, a)
	}
	return a
}

func (s *Blocks) takeEmpty() (a abi.Addr) {
	switch {
	case len(s.empty) > 0:
		a = pop(&s.empty)
	case len(s.released) > 0:
		a = pop(&s.released)
	default:
		a = s.arena.Base + s.size
		s.size += BlockSize
		s.arena.Grow(s.size)
		s.marks.cover(s.size)
		s.taken.cover(s.size)
		s.blocks.cover(s.size)
		if s.hasArrays {
			s.arrays.cover(s.size.RoundUp(host.HugePageSize))
		}
		if s.Pager != nil {
			s.orderAhead()
		}
	}
	if !blockOf(a).resident && s.size > BlockSize { // a short program fills little of the first
		host.Populate(a, BlockSize)
		touchTables(a)
	}
	*blockOf(a) = block{inUse: true, resident: true, sweep: s.sweep}
	s.inUse++
	return a
}

// Trim returns at most that many bytes of empty blocks to the kernel, and says how many.
func (s *Blocks) Trim(most abi.Addr) (trimmed abi.Addr) {
	if most == 0 {
		return 0
	}
	trimmed = s.releaseAhead()
	// A sweep frees blocks from the highest down, so these are mostly neighbours.
	n := min(int((most-min(most, trimmed)).RoundUp(BlockSize)/BlockSize), len(s.empty))
	var from, to abi.Addr
	for _, a := range s.empty[:n] {
		blockOf(a).resident = false
		if a+BlockSize != from {
			release(from, to)
			to = a + BlockSize
		}
		from = a
	}
	release(from, to)
	s.released, s.empty = host.Extend(s.released, s.empty[:n]), slices.Delete(s.empty, 0, n)
	return trimmed + abi.Addr(n)*BlockSize
}
