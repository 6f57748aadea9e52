package heap

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Side tables, each indexed by the distance from abi.OldBase.
const (
	markTable   = abi.TableBase
	lineTable   = markTable + abi.SpaceSize/4
	blockTable  = lineTable + abi.SpaceSize/4
	extentTable = blockTable + abi.SpaceSize/4
	// StableTable is the range of the stable pointer table.
	StableTable = abi.TableBase + abi.SpaceSize

	// No object is under 16 bytes, so one bit for 16 bytes tells them apart.
	granuleShift = 4
	markShift    = granuleShift + 3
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
	return (markTable + abi.Addr(c-abi.OldBase)>>(granuleShift+6)*abi.Word).Uint64(), 1 << (c >> granuleShift & 63)
}

// Marked reports the mark of c.
func Marked(c abi.Closure) bool {
	word, bit := MarkBit(c)
	return *word&bit != 0
}

func lineOf(a abi.Addr) abi.Addr { return lineTable + (a-abi.OldBase)>>lineShift }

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
