package heap

import (
	"math/bits"
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// A mark-region space is cut into blocks, and those into lines. Marking records
// which lines are occupied; allocation fills the holes between them.
const (
	BlockShift    = 15
	BlockSize     = 1 << BlockShift
	LineShift     = 7
	lineSize      = 1 << LineShift
	linesPerBlock = BlockSize / lineSize

	// A block with fewer free lines is not worth searching.
	minFreeLines = linesPerBlock / 8
)

type block struct {
	Used     uint32 // bytes found live, plus bytes handed out since
	Evacuate bool
	InUse    bool
	Resident bool
	_        byte
}

func blockOf(a abi.Addr) *block {
	return abi.At[block](blockTable + (a-abi.OldBase)>>BlockShift*abi.Word)
}

// Blocks is a mark-region space.
type Blocks struct {
	arena                host.Arena
	marks, lines, blocks table
	ages                 table // of the pinned space

	// coarse is set if holes are handed out only in aligned groups of four lines.
	coarse bool
	// Pager, if not nil, prepares the pages past the last block. Set it while the world is stopped.
	Pager *host.Pager

	lock      abi.Lock
	size      abi.Addr   // of the part that has been cut into blocks
	ordered   abi.Addr   // of the part that the pager may have prepared
	free      []abi.Addr // taken from the end, where the lowest address is
	holed     []abi.Addr // blocks with holes, likewise
	handedOut []abi.Addr // pinned blocks taken since the last collection
	inUse     int
	residents int
}

func (s *Blocks) init(base abi.Addr) {
	s.arena = host.Arena{Base: base, Limit: abi.SpaceSize}
	s.marks = newTable(markTable, base, markShift)
	s.ages = newTable(ageTable, base, markShift)
	s.lines = newTable(lineTable, base, LineShift)
	s.blocks = newTable(blockTable, base, BlockShift-3)
}

func (s *Blocks) close() {
	for _, a := range []*host.Arena{&s.arena, &s.marks.Arena, &s.ages.Arena, &s.lines.Arena, &s.blocks.Arena} {
		a.Close()
	}
}

func (s *Blocks) holds(a abi.Addr) bool { return a-s.arena.Base < s.size && blockOf(a).InUse }
func (s *Blocks) isPinned() bool        { return s.arena.Base == abi.PinnedBase }
func (s *Blocks) resident() abi.Addr    { return abi.Addr(s.residents) * BlockSize }

// Occupied is the size of the blocks that hold anything.
func (s *Blocks) Occupied() abi.Addr { return abi.Addr(s.inUse) * BlockSize }

func pop(list *[]abi.Addr) abi.Addr {
	last := len(*list) - 1
	a := (*list)[last]
	*list = (*list)[:last]
	return a
}

// take returns a block with free lines; only an empty one if empty is set.
func (s *Blocks) take(empty bool) abi.Addr {
	s.lock.Acquire()
	var a abi.Addr
	switch {
	case !empty && len(s.holed) > 0:
		a = pop(&s.holed)
	case len(s.free) > 0:
		a = pop(&s.free)
	default:
		a = s.arena.Base + s.size
		s.size += BlockSize
		s.arena.Grow(s.size)
		s.marks.cover(s.size)
		if s.isPinned() {
			s.ages.cover(s.size)
		}
		s.lines.cover(s.size)
		s.blocks.cover(s.size)
		if s.Pager != nil {
			s.orderAhead()
		}
	}
	b := blockOf(a)
	if !b.InUse {
		b.InUse = true
		s.inUse++
	}
	if !b.Resident {
		b.Resident = true
		s.residents++
		host.Populate(a, BlockSize)
	}
	if s.isPinned() {
		s.handedOut = append(s.handedOut, a)
	}
	s.lock.Release()
	return a
}

// Cursor allocates from the holes of one block after another.
type Cursor struct {
	Run
	block abi.Addr
	holes lineSet // of the block, not yet handed out
	// overflow serves objects that would make the cursor skip many small holes.
	overflow Run
	// Marking is set while a major collection counts Used object by object.
	Marking bool
}

// Reset abandons what is left of the cursor's blocks.
func (c *Cursor) Reset() { *c = Cursor{} }

// Alloc returns size bytes, at most MaxMovable.
func (c *Cursor) Alloc(s *Blocks, size abi.Addr) abi.Addr {
	run := &c.Run
	for run.Free+size > run.End {
		switch {
		case size <= 2*lineSize:
			c.nextHole(s)
		case run == &c.Run:
			run = &c.overflow
		default:
			a := s.take(true)
			*run = Run{a, a + BlockSize}
			c.account(*run)
		}
	}
	run.Free += size
	return run.Free - size
}

func (c *Cursor) account(r Run) {
	if !c.Marking {
		blockOf(r.Free).Used += uint32(r.End - r.Free)
	}
}

func (c *Cursor) nextHole(s *Blocks) {
	for c.holes == (lineSet{}) {
		c.block = s.take(false)
		c.holes, _ = s.holesOf(c.block)
	}
	first, end := c.holes.takeRun()
	c.Run = Run{c.block + first*lineSize, c.block + end*lineSize}
	c.account(c.Run)
}

// lineSet has a bit for each line of a block.
type lineSet [linesPerBlock / 64]uint64

// takeRun removes the first run of lines from a set that is not empty.
func (set *lineSet) takeRun() (first, end abi.Addr) {
	i := 0
	for set[i] == 0 {
		i++
	}
	first = abi.Addr(i*64 + bits.TrailingZeros64(set[i]))
	for carry := set[i] & -set[i]; i < len(set); i, carry = i+1, 1 {
		// The addition clears the run and sets the bit after it.
		sum := set[i] + carry
		if set[i] &= sum; sum != 0 {
			return first, abi.Addr(i*64 + bits.TrailingZeros64(sum&^set[i]))
		}
	}
	return first, linesPerBlock
}

// holesOf returns the lines of a block that can be handed out, and whether all are free.
func (s *Blocks) holesOf(block abi.Addr) (holes lineSet, empty bool) {
	const gather, groups = 0x0102040810204080, 0x1111111111111111
	lines := abi.At[[len(holes)][8]uint64](lineOf(block))
	empty = true
	for i := range holes {
		var taken uint64
		for j, eight := range &lines[i] {
			taken |= eight * gather >> 56 << (8 * j)
		}
		free := ^taken
		if s.coarse {
			free = (free & (free >> 1) & (free >> 2) & (free >> 3) & groups) * 15
		}
		holes[i], empty = free, empty && taken == 0
	}
	return holes, empty
}

// BeginMarking forgets what is live. If movable is set it also picks the blocks
// that are at most half used to be evacuated. Until Sweep only empty blocks are
// handed out, since the holes of the others are unknown.
func (s *Blocks) BeginMarking(movable bool) {
	for a := s.arena.Base; a < s.arena.Base+s.size; a += BlockSize {
		if b := blockOf(a); b.InUse {
			b.Evacuate, b.Used = movable && b.Used <= BlockSize/2, 0
			clear(lineOf(a).Bytes(linesPerBlock))
			word, _ := MarkBit(abi.Closure(a))
			clear(abi.AddrOf(word).Bytes(BlockSize >> markShift))
		}
	}
	s.holed = s.holed[:0]
}

func (s *Blocks) sweepBlock(a abi.Addr) {
	b := blockOf(a)
	b.Evacuate = false
	holes, empty := s.holesOf(a)
	free := 0
	for _, word := range holes {
		free += bits.OnesCount64(word)
	}
	switch {
	case empty:
		b.InUse, b.Used = false, 0
		s.inUse--
		s.free = host.Append(s.free, a)
	case free >= minFreeLines:
		s.holed = host.Append(s.holed, a)
	}
}

// forgetAges lets whatever takes the place of a dead pinned object start young.
func (s *Blocks) forgetAges(block abi.Addr) {
	if s.isPinned() {
		marks, _ := MarkBit(abi.Closure(block))
		ages, _ := AgeBit(abi.Closure(block))
		abi.Move(abi.AddrOf(ages), abi.AddrOf(marks), BlockSize>>markShift)
	}
}

// Sweep rebuilds the lists of free blocks after a major collection.
func (s *Blocks) Sweep() {
	s.free, s.holed, s.handedOut = s.free[:0], s.holed[:0], s.handedOut[:0]
	for a := s.arena.Base + s.size - BlockSize; a >= s.arena.Base; a -= BlockSize {
		if blockOf(a).InUse {
			s.forgetAges(a)
			s.sweepBlock(a)
		} else {
			s.free = host.Append(s.free, a)
		}
	}
}

// SweepYoung reclaims the pinned objects that a minor collection left unmarked.
func (s *Blocks) SweepYoung() {
	for _, a := range slices.Backward(s.handedOut) {
		s.sweepBlock(a)
	}
	s.handedOut = s.handedOut[:0]
}

// Trim returns all but keep bytes of the free blocks to the kernel. Call it
// after Sweep, when they are in order.
func (s *Blocks) Trim(keep abi.Addr) {
	surplus := s.free[:max(len(s.free)-int(keep/BlockSize), 0)]
	if len(surplus) > 0 {
		s.releaseAhead()
	}
	var from, to abi.Addr
	for _, a := range surplus {
		b := blockOf(a)
		if !b.Resident {
			continue
		}
		b.Resident = false
		s.residents--
		if a+BlockSize != from {
			release(from, to)
			to = a + BlockSize
		}
		from = a
	}
	release(from, to)
}

func release(from, to abi.Addr) {
	if from < to {
		host.Release(from, to-from)
	}
}
