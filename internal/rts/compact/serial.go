package compact

import (
	"cmp"
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// A region is serialised as the bytes of its blocks. They hold addresses of code and of
// static closures, so only the same executable can import them.

// BlockAfter returns the address and the bytes in use of the block that follows
// previous, or of the first if that is zero. It returns zeros after the last.
func (r *Region) BlockAfter(previous abi.Addr) (start, size abi.Addr) {
	next := 0
	if previous != 0 {
		next = int(abi.At[blockHeader](previous).index) + 1
	}
	if next >= len(r.blocks) {
		return 0, 0
	}
	b := r.blocks[next]
	return b.start, b.free - b.start
}

// ImportBlock returns room for a serialised block that follows previous, or that starts a
// region if that is zero. It returns zero if there is no memory. No collection frees the
// region before FixUp.
func (s *Space) ImportBlock(l *heap.Local, size, previous abi.Addr) abi.Addr {
	r := Of(abi.Closure(previous))
	if r == nil {
		r = &Region{space: s, importing: true}
	}
	if !r.appendBlock(l, size) {
		r.importing = false
		return 0
	}
	b := &r.blocks[len(r.blocks)-1]
	b.free = b.start + size
	return b.start
}

// FixUp ends an import: it points the region's pointers, and root, to where the blocks
// are now. It returns zero if they do not make a region, which is then garbage.
func (r *Region) FixUp(root abi.Closure) abi.Closure {
	r.importing = false
	var capacity abi.Addr
	for i, b := range r.blocks {
		if b.free-b.start < headerSize || b.header().index != abi.Addr(i) {
			return 0
		}
		capacity += b.end - b.start
	}
	handle := r.Handle()
	if r.blocks[0].free < abi.AddrOf(handle)+abi.SizeOf[abi.Compact]() || handle.Info != abi.Sym.Compact {
		return 0
	}

	moves := make(relocation, len(r.blocks))
	for i, b := range r.blocks {
		moves[i] = move{from: b.header().self, to: b.start, size: b.free - b.start}
		b.header().self = b.start
	}
	slices.SortFunc(moves, func(a, b move) int { return cmp.Compare(a.from, b.from) })
	for i, b := range r.blocks {
		first := b.start + headerSize
		if i == 0 {
			first += abi.SizeOf[abi.Compact]()
		}
		if !moves.fixObjects(first, b.free) {
			return 0
		}
	}
	handle.Capacity, handle.BlockSize = capacity, blockSizeFor(handle.BlockSize)
	r.filling = len(r.blocks) - 1
	return moves.apply(root)
}

type move struct{ from, to, size abi.Addr }

// relocation is sorted by old address.
type relocation []move

// apply returns zero for a pointer that no region may hold.
func (moves relocation) apply(p abi.Closure) abi.Closure {
	if p < abi.OldBase || p >= abi.CompactBase+abi.SpaceSize {
		return p
	}
	a := abi.Addr(p)
	after, _ := slices.BinarySearchFunc(moves, a, func(m move, a abi.Addr) int { return cmp.Compare(m.from, a) })
	if after == 0 || a-moves[after-1].from >= moves[after-1].size {
		return 0
	}
	return abi.Closure(a - moves[after-1].from + moves[after-1].to)
}

func (moves relocation) fixObjects(at, end abi.Addr) bool {
	for at < end {
		c := abi.Closure(at)
		info := c.Info()
		if info == 0 {
			return false
		}
		if t := info.Type(); !t.IsConstr() && t != abi.ByteArray && !t.IsArray() && !t.IsSmallArray() {
			return false
		}
		size := c.Size(info)
		if size == 0 || size > end-at {
			return false
		}
		fields := pointers(c)
		for i, p := range fields {
			if fields[i] = moves.apply(p); fields[i] == 0 {
				return false
			}
		}
		at += size
	}
	return true
}
