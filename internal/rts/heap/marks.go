package heap

import (
	"unsafe"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Side tables, each indexed by the distance from abi.OldBase.
const (
	markTable   = abi.TableBase
	ageTable    = markTable + abi.SpaceSize/8
	lineTable   = markTable + abi.SpaceSize/4
	blockTable  = lineTable + abi.SpaceSize/4
	extentTable = blockTable + abi.SpaceSize/4
	// StableTable is the range of the stable pointer table.
	StableTable = abi.TableBase + abi.SpaceSize

	// No object is under 16 bytes, so one bit for 16 bytes tells them apart.
	GranuleShift = 4
	markShift    = GranuleShift + 3
)

// A bias plus a shifted address is that address's place in a table.
const (
	MarkBias  = markTable - abi.OldBase>>markShift
	LineBias  = lineTable - abi.OldBase>>LineShift
	BlockBias = blockTable - abi.OldBase>>BlockShift*abi.Word
	// A block's record starts with Used.
	EvacuateAt = unsafe.Offsetof(block{}.Evacuate)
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

// MarkBit locates the mark of c, which is old, pinned or large.
func MarkBit(c abi.Closure) (word *uint64, bit uint64) {
	return (markTable + abi.Addr(c-abi.OldBase)>>(GranuleShift+6)*abi.Word).Uint64(), 1 << (c >> GranuleShift & 63)
}

// Marked reports the mark of c.
func Marked(c abi.Closure) bool {
	word, bit := MarkBit(c)
	return *word&bit != 0
}

// AgeBit locates the bit that says that c, which is pinned or large, is old. It is apart
// from the mark so that a major collection can clear marks without making anything young.
func AgeBit(c abi.Closure) (word *uint64, bit uint64) {
	word, bit = MarkBit(c)
	return (abi.AddrOf(word) - markTable + ageTable).Uint64(), bit
}

func lineOf(a abi.Addr) abi.Addr { return lineTable + (a-abi.OldBase)>>LineShift }

// Occupy records that a live old or pinned object takes up size bytes at c.
// Parallel collectors may lose an addition to Used, which only steers policy.
func Occupy(c abi.Closure, size abi.Addr) {
	a := abi.Addr(c)
	blockOf(a).Used += uint32(size)
	line, last := lineOf(a), lineOf(a+size-1)
	*last.Byte() = 1
	for ; line < last; line++ {
		*line.Byte() = 1
	}
}

// Evacuating reports whether the current major collection moves objects out of
// the block of the old object c.
func Evacuating(c abi.Closure) bool { return blockOf(abi.Addr(c)).Evacuate }
