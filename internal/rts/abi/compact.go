package abi

// CompactBase starts the space of compact regions. It lies outside the heap, so the
// collector takes its objects for static ones: they never move, and it never looks inside.
const CompactBase = HeapEnd

// InCompact reports whether c lies in a compact region.
func (c Closure) InCompact() bool { return c>>SpaceShift == CompactBase>>SpaceShift }

// Compact is a Compact#. It is the first object of its region.
type Compact struct {
	Header
	Capacity  Addr // of all the region's blocks
	BlockSize Addr // of those that it will add
}

// CompactFrame is a piece of work that compactAdd# has yet to do. Package compact
// says what the fields mean.
type CompactFrame struct {
	Info           Info
	Region, Source Closure
	Target, Next   Addr
	Kind, Sharing  Addr
}

// SmallValue returns the static closure that can stand in for the constructor c, or zero.
func SmallValue(info Info, c Closure) Closure {
	const size = HeaderSize + Word
	value := Closure(c.Field(0).Load())
	if info == Sym.CharCon && value <= MaxSmallChar {
		return Sym.SmallChars + value*size
	}
	if value += -MinSmallInt; info == Sym.IntCon && value <= MaxSmallInt-MinSmallInt {
		return Sym.SmallInts + value*size
	}
	return 0
}
