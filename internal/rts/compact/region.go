package compact

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// maxBlockSize bounds the block size that a program can ask for. An object that
// needs more still gets it.
const maxBlockSize = 1008 << 10

// Region is one compact region.
type Region struct {
	space  *Space
	blocks []block
	// filling indexes the block that objects go to.
	filling int
	marked  atomic.Bool
	// importing is set while the program knows the region only by the addresses of its blocks.
	importing bool
	copies    *copies
	listed    bool // in Space.sharing
}

// A block holds a blockHeader, and then objects without gaps up to free.
type block struct{ start, free, end abi.Addr }

// blockHeader travels with a serialised block.
type blockHeader struct {
	// self is where the region's pointers expect the block to be.
	self abi.Addr
	// index is its place in the region.
	index abi.Addr
}

const headerSize = 2 * abi.Word

func (b block) header() *blockHeader { return abi.At[blockHeader](b.start) }

func (b block) room() abi.Addr { return b.end - b.free }

func blockSizeFor(bytes abi.Addr) abi.Addr {
	return min(max(bytes, 1), maxBlockSize).RoundUp(host.PageSize)
}

// New returns an empty region with room for about size bytes, or nil if there is no memory.
func (s *Space) New(l *heap.Local, size abi.Addr) *Region {
	r := &Region{space: s}
	size = blockSizeFor(min(size, maxBlockSize) + headerSize + abi.SizeOf[abi.Compact]())
	if !r.appendBlock(l, size) {
		return nil
	}
	r.blocks[0].free += abi.SizeOf[abi.Compact]()
	*r.Handle() = abi.Compact{Header: abi.Header{Info: abi.Sym.Compact}, Capacity: size, BlockSize: size}
	return r
}

// Handle is the region's Compact#.
func (r *Region) Handle() *abi.Compact { return abi.At[abi.Compact](r.blocks[0].start + headerSize) }

func (r *Region) appendBlock(l *heap.Local, size abi.Addr) bool {
	b, ok := r.space.take(r, size)
	if !ok {
		return false
	}
	*b.header() = blockHeader{self: b.start, index: abi.Addr(len(r.blocks))}
	b.free += headerSize
	r.blocks = append(r.blocks, b)
	if !r.importing {
		r.Handle().Capacity += b.end - b.start
	}
	l.ChargeOld(b.end - b.start)
	return true
}

// Resize adds a block of about size bytes, and makes later blocks as large. It reports
// whether there was memory.
func (r *Region) Resize(l *heap.Local, size abi.Addr) bool {
	r.Handle().BlockSize = blockSizeFor(size)
	return r.appendBlock(l, r.Handle().BlockSize)
}

// alloc returns zero if there is no memory.
func (r *Region) alloc(l *heap.Local, size abi.Addr) abi.Closure {
	b := &r.blocks[r.filling]
	if b.room() < size {
		// The last block may be one that Resize has added.
		if r.blocks[len(r.blocks)-1].room() < size && !r.appendBlock(l, max(r.Handle().BlockSize, headerSize+size)) {
			return 0
		}
		last := len(r.blocks) - 1
		if b = &r.blocks[last]; b.room()-size > r.blocks[r.filling].room() {
			r.filling = last
		}
	}
	b.free += size
	return abi.Closure(b.free - size)
}

// pointers returns the pointer fields of an object that a region can hold.
func pointers(c abi.Closure) []abi.Closure {
	switch info := c.Info(); {
	case info.Type().IsConstr():
		return abi.Slice[abi.Closure](c.Field(0), int(info.Ptrs()))
	case info.Type() == abi.ByteArray:
		return nil
	}
	return c.Elements()
}
