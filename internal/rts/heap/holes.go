package heap

import (
	"math/bits"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// minHole is the size of the smallest object.
const minHole = 2 * abi.Word

// blockBits is a block's part of a Bitmap.
type blockBits [BlockSize / abi.Word / 64]uint64

func (m Bitmap) ofBlock(block abi.Addr) *blockBits { return abi.At[blockBits](m.wordOf(block)) }

// usable turns a word of Taken into the bits of holes, without the lone words that are surely too small.
func usable(taken uint64) uint64 {
	free := ^taken
	return free & (free>>1 | free<<1 | 1 | 1<<63)
}

// empties has a bit for each of the 64 stretches of 512 bytes that is all free.
func (taken *blockBits) empties() (set uint64) {
	for _, word := range taken {
		_, borrow := bits.Sub64(word, 1, 0)
		set = set>>1 | borrow<<63
	}
	return set
}

// measure returns about how much of a block can be allocated, and the size of a hole that it
// has: the largest, or at least a third of that.
func (taken *blockBits) measure() (free, largest abi.Addr) {
	starts, length := taken.empties(), 1
	if starts == 0 {
		return taken.measureCrumbs()
	}
	for ; starts&(starts>>1) != 0; length++ {
		starts &= starts >> 1
	}
	first, words, longest := bits.TrailingZeros64(starts), 0, 64*length
	if first > 0 {
		longest += bits.LeadingZeros64(taken[first-1])
	}
	if first+length < len(taken) {
		longest += bits.TrailingZeros64(taken[first+length])
	}
	for _, word := range taken {
		words += bits.OnesCount64(^word)
	}
	return abi.Addr(words) * abi.Word, abi.Addr(longest) * abi.Word
}

func (taken *blockBits) measureCrumbs() (free, largest abi.Addr) {
	var words, run, longest int
	var runs [5]uint64 // where there are runs of 2, 4, 8, 16 and 32
	for _, word := range taken {
		if word == ^uint64(0) {
			longest, run = max(longest, run), 0
			continue
		}
		f := usable(word)
		words += bits.OnesCount64(f)
		longest, run = max(longest, run+bits.TrailingZeros64(word)), bits.LeadingZeros64(word)
		f2 := f & (f >> 1)
		f4 := f2 & (f2 >> 2)
		f8 := f4 & (f4 >> 4)
		f16 := f8 & (f8 >> 8)
		runs[0], runs[1], runs[2], runs[3], runs[4] = runs[0]|f2, runs[1]|f4, runs[2]|f8, runs[3]|f16, runs[4]|f16&(f16>>16)
	}
	for i, found := range runs {
		if found != 0 {
			longest = max(longest, 2<<i)
		}
	}
	return abi.Addr(words) * abi.Word, abi.Addr(max(longest, run)) * abi.Word
}

// HolesAhead is how far past its place in a list the collector reads, to prefetch.
const HolesAhead = 8

// holeList has room for the start and the end of every hole of a block.
type holeList [2 * (BlockSize/(minHole+abi.Word) + 2 + HolesAhead)]abi.Addr

// fill lists the holes of a block in order, as runs, and returns where the list ends. With coarse
// it takes only the aligned stretches of 512 bytes.
func (list *holeList) fill(block abi.Addr, coarse bool) abi.Addr {
	next, before := abi.AddrOf(list), uint64(0)
	addEdges := func(free uint64, unit abi.Addr) {
		for edges := free ^ (free<<1 | before); edges != 0; edges &= edges - 1 {
			next.Store(block + abi.Addr(bits.TrailingZeros64(edges))*unit)
			next += abi.Word
		}
		block, before = block+64*unit, free>>63
	}
	if taken := Taken.ofBlock(block); coarse {
		addEdges(taken.empties(), 64*abi.Word)
	} else {
		for _, word := range taken {
			addEdges(usable(word), abi.Word)
		}
	}
	next.Store(block)
	return next + abi.Addr(before)*abi.Word
}

// holeCursor goes through the holes of one block.
type holeCursor struct {
	Run
	// next and last bound the part of list that has yet to be used.
	next, last abi.Addr
	list       *holeList
}

func (c *holeCursor) load(block abi.Addr, coarse bool) {
	if c.list == nil {
		c.list = new(holeList)
	}
	c.next, c.last = abi.AddrOf(c.list), c.list.fill(block, coarse)
}

// advance moves to the next hole, and reports whether there was one.
func (c *holeCursor) advance() bool {
	if c.next == c.last {
		return false
	}
	c.Run = *abi.At[Run](c.next)
	c.next += abi.SizeOf[Run]()
	return true
}
