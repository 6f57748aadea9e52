package heap

import (
	"unsafe"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// SmallObject is the largest for which a cursor keeps scraps.
const SmallObject = 8 * abi.Word

// Cursor allocates from the holes of one block after another.
//
// What is left of a hole when an object does not fit is kept as a scrap, for the next object of
// just that size. So a heap in which single objects die here and there needs no compacting.
type Cursor struct {
	holeCursor
	// scraps are stacks of addresses, by size in words. Each has its top and its bottom here.
	tops, bottoms [SmallObject/abi.Word + 1]abi.Addr
	scraps        *[SmallObject/abi.Word - 1][scrapsKept]abi.Addr
	// overflow serves objects that would make the cursor waste much of a hole, or skip many.
	// Its block goes back on file once it has no room for one.
	overflow      holeCursor
	overflowBlock abi.Addr
}

// scrapsKept leaves room for all the holes of a block on top of those that tidyScraps leaves.
const scrapsKept = tidyScraps + BlockSize/(2*minHole) + 2

const tidyScraps = 512

// Where the collector's inner loop finds the parts of a cursor, which starts with its Run.
const (
	NextHoleAt, LastHoleAt = unsafe.Offsetof(holeCursor{}.next), unsafe.Offsetof(holeCursor{}.last)
	TopsAt, BottomsAt      = unsafe.Offsetof(Cursor{}.tops), unsafe.Offsetof(Cursor{}.bottoms)
)

// Reset abandons what is left of the cursor's blocks.
func (c *Cursor) Reset() {
	c.holeCursor, c.overflow = holeCursor{list: c.list}, holeCursor{list: c.overflow.list}
	c.tops, c.overflowBlock = c.bottoms, 0
}

// Alloc returns size bytes, at most MaxMovable.
func (c *Cursor) Alloc(s *Blocks, size abi.Addr) abi.Addr {
	for {
		if words := size / abi.Word; size <= SmallObject && c.tops[words] != c.bottoms[words] {
			c.tops[words] -= abi.Word
			return c.tops[words].Load()
		}
		if c.Free+size <= c.End {
			c.Free += size
			return c.Free - size
		}
		if size > SmallObject && !c.worthLeaving(s, size) {
			return c.allocOverflow(s, size)
		}
		if c.keepScrap(c.Free, c.End-c.Free); !c.advance() {
			c.refill(s, size)
		}
	}
}

// worthLeaving reports that little is left of the hole, and the next has room for that size.
func (c *Cursor) worthLeaving(s *Blocks, size abi.Addr) bool {
	if c.End-c.Free > SmallObject || size > oldRoomyHole {
		return false
	}
	if c.next == c.last {
		c.keepScrap(c.Free, c.End-c.Free)
		c.refill(s, minHole)
	}
	next := abi.At[Run](c.next)
	return next.End-next.Free >= size
}

func (c *Cursor) keepScrap(at, size abi.Addr) {
	if top := &c.tops[size/abi.Word]; size >= minHole {
		top.Store(at)
		*top += abi.Word
	}
}

// refill takes another block, and leaves the cursor before its first hole.
func (c *Cursor) refill(s *Blocks, size abi.Addr) {
	if c.scraps == nil {
		c.scraps = new([len(c.scraps)][scrapsKept]abi.Addr)
		for i := range c.scraps {
			c.bottoms[i+2] = abi.AddrOf(&c.scraps[i])
		}
		c.tops = c.bottoms
	}
	c.tidy()
	block := s.takeForMany(size)
	// Each pinned hole costs a trip through the gate, and those passed over are soon filed again.
	c.load(block, s.isPinned() && abi.Addr(blockOf(block).largest) >= s.roomyHole)
	c.Run = Run{}
}

// tidy halves the scraps that nothing wants, and forgets those that are too small for that.
func (c *Cursor) tidy() {
	for words := abi.Addr(len(c.tops)) - 1; words >= 2; words-- {
		top, size := &c.tops[words], words*abi.Word
		for half := words / 2 * abi.Word; *top > c.bottoms[words]+tidyScraps*abi.Word; {
			*top -= abi.Word
			if at := top.Load(); half >= minHole {
				c.offerScrap(at, half)
				c.offerScrap(at+half, size-half)
			}
		}
	}
}

func (c *Cursor) offerScrap(at, size abi.Addr) {
	if words := size / abi.Word; c.tops[words] < c.bottoms[words]+tidyScraps*abi.Word {
		c.keepScrap(at, size)
	}
}

func (c *Cursor) allocOverflow(s *Blocks, size abi.Addr) abi.Addr {
	o := &c.overflow
	for o.Free+size > o.End {
		if !o.advance() {
			c.overflowBlock = s.takeForOne(size, c.overflowBlock)
			o.load(c.overflowBlock, false)
			o.Run = Run{}
		}
	}
	if !s.isPinned() {
		Taken.Set(abi.Closure(o.Free), size, false)
	}
	o.Free += size
	return o.Free - size
}
