package heap

import (
	"iter"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Side tables, each indexed by the distance from abi.OldBase.
//
// Two have a bit for each word. An object in a block sets the bits of all its words, so that
// the rest are holes; a large one sets only its first.
//
//	marks  what the major collection under way has found. Sweeping clears them.
//	taken  what the last one found, and the pinned and large objects that have grown old since
const (
	markTable   = abi.TableBase
	takenTable  = markTable + abi.SpaceSize/4
	arrayTable  = takenTable + abi.SpaceSize/8
	blockTable  = takenTable + abi.SpaceSize/4
	extentTable = blockTable + abi.SpaceSize/4
	// StableTable is the range of the stable pointer table.
	StableTable = abi.TableBase + abi.SpaceSize

	WordShift = 3
	markShift = WordShift + 3
	// tableShare is how many bytes of heap need one of side tables.
	tableShare = 1 << markShift / 2
)

// A bias plus a shifted address is that address's place in a table.
const (
	MarkBias  = markTable - abi.OldBase>>markShift
	BlockBias = blockTable - abi.OldBase>>BlockShift*abi.Word
	NoticeAt  = unsafe.Offsetof(block{}.notice)
)

// table is the part of a side table that describes one space.
type table struct {
	host.Arena
	shift uint
}

func newTable(start, space abi.Addr, shift uint) table {
	return table{host.Arena{Base: start + (space-abi.OldBase)>>shift, Limit: abi.SpaceSize >> shift}, shift}
}

func (t *table) cover(spaceBytes abi.Addr) { t.Grow(spaceBytes>>t.shift + abi.Word) }

// Bitmap is one of the tables of bits.
type Bitmap abi.Addr

const Marks, Taken Bitmap = markTable, takenTable

// Arrays has the first bit of some objects of the old space, for package gc. Sweeping clears those of the dead.
const Arrays Bitmap = arrayTable

func (m Bitmap) wordOf(a abi.Addr) abi.Addr {
	return abi.Addr(m) + (a-abi.OldBase)>>(WordShift+6)*abi.Word
}

func (m Bitmap) bit(c abi.Closure) (word *uint64, bit uint64) {
	return m.wordOf(abi.Addr(c)).Uint64(), 1 << (c >> WordShift & 63)
}

// Has reports the bit of a word of the old, pinned or large space.
func (m Bitmap) Has(c abi.Closure) bool {
	word, bit := m.bit(c)
	return *word&bit != 0
}

// Clear clears that bit alone.
func (m Bitmap) Clear(c abi.Closure) {
	word, bit := m.bit(c)
	*word &^= bit
}

// ClearRange clears the bits of whole blocks.
func (m Bitmap) ClearRange(from, to abi.Addr) {
	clear(m.wordOf(from).Bytes(m.wordOf(to) - m.wordOf(from)))
}

// Each yields the words of whole pages whose bits are set.
func (m Bitmap) Each(from, to abi.Addr) iter.Seq[abi.Closure] {
	return func(yield func(abi.Closure) bool) {
		for ; from < to; from += 64 * abi.Word {
			for word := *m.wordOf(from).Uint64(); word != 0; word &= word - 1 {
				if !yield(abi.Closure(from) + abi.Closure(bits.TrailingZeros64(word))*abi.Word) {
					return
				}
			}
		}
	}
}

// Set enters an object of that size, and reports whether its first bit was clear. shared says
// that other threads may be setting bits too.
func (m Bitmap) Set(c abi.Closure, size abi.Addr, shared bool) (first bool) {
	switch {
	case c >= abi.LargeBase:
		size = abi.Word
	case c >= abi.PinnedBase:
		size = size.RoundUp(PinnedAlignment) // which keeps the holes aligned
	}
	at, from, words := m.wordOf(abi.Addr(c)), abi.Addr(c>>WordShift&63), size/abi.Word
	for head := true; words > 0; at, from, head = at+abi.Word, 0, false {
		n := min(words, 64-from)
		mask, before := ^uint64(0)>>(64-n)<<from, *at.Uint64()
		if shared {
			before = atomic.OrUint64(at.Uint64(), mask)
		} else {
			*at.Uint64() = before | mask
		}
		if head && before>>from&1 != 0 {
			return false
		}
		words -= n
	}
	return true
}

// touchTables takes the page faults of a's bits now. A trace meets objects in any order, and
// would take those of the whole table in one pause.
func touchTables(a abi.Addr) {
	atomic.AddUint64(Marks.wordOf(a).Uint64(), 0)
	atomic.AddUint64(Taken.wordOf(a).Uint64(), 0)
}

// release gives the kernel a range that holds no object, with its share of the tables.
func release(from, to abi.Addr) {
	if from >= to {
		return
	}
	host.Release(from, to-from)
	for _, m := range [...]Bitmap{Marks, Taken} {
		if first, end := m.wordOf(from).RoundUp(host.PageSize), m.wordOf(to)&^(host.PageSize-1); first < end {
			host.Release(first, end-first)
		}
	}
}

// Notice is a reason for the trace to look twice at each object of a block.
type Notice uint8

const (
	// Evacuate: the major collection moves objects out of it.
	Evacuate Notice = 1 + iota
	// HoldsKey: one of them is the key of a weak pointer in doubt.
	HoldsKey
)

// NoticeOf is the notice on the block of the old or pinned object c. Sweeping removes it.
func NoticeOf(c abi.Closure) *Notice { return &blockOf(abi.Addr(c)).notice }
