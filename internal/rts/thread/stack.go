package thread

import (
	"math"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// lastFrameSize is the size of the stop or underflow frame that ends a chunk.
const lastFrameSize = 2 * abi.Word

// minRoom is the least free space that a new chunk has above its limit.
const minRoom = (abi.ReservedStackWords + 8) * abi.Word

func chunkSize(s *abi.Stack) abi.Addr { return s.End() - abi.Addr(s.Closure()) }

func (c *Context) newChunk(size abi.Addr) *abi.Stack {
	if last := len(c.SpareChunks) - 1; size == c.Config.Chunk && last >= 0 {
		s := c.SpareChunks[last]
		c.SpareChunks = c.SpareChunks[:last]
		c.OpenChunk(s)
		return s
	}
	size = max(size, abi.StackHeaderSize+minRoom)
	s := c.NewChunk(size).Stack()
	*s = abi.Stack{Header: s.Header, Words: uint32((size - abi.StackHeaderSize) / abi.Word), Dirty: true}
	s.Sp = s.End()
	return s
}

func (c *Context) dropChunk(t *abi.TSO, s *abi.Stack) {
	t.StackWords -= s.Words
	s.Sp, s.Claimed = s.End(), false
	if chunkSize(s) == c.Config.Chunk {
		c.SpareChunks = append(c.SpareChunks, s)
	}
}

// FramesEnd is where the last frame of a chunk starts.
func FramesEnd(s *abi.Stack) abi.Addr { return s.End() - lastFrameSize }

// Reach finds what would be at the address if the stack were all in its chunk s.
func Reach(s *abi.Stack, at abi.Addr) abi.Addr {
	for at >= FramesEnd(s) {
		at, s = s.Below().Sp+at-FramesEnd(s), s.Below()
	}
	return at
}

// Overflowed reports that t's stack has reached -K.
func (c *Context) Overflowed(t *abi.TSO) bool {
	const countable = (math.MaxUint32 - 1<<28) * abi.Word
	return abi.Addr(t.StackWords)*abi.Word >= min(c.Config.MaxStack-1, countable)+1
}

// WorthSqueezing reports update frames side by side near the top of t's stack:
// the sign of a loop that needs squeezing to run in constant space.
func (c *Context) WorthSqueezing(t *abi.TSO) bool {
	s := t.Stack
	end := min(s.Sp+32*abi.Word, s.End()-lastFrameSize)
	for f := abi.Frame(s.Sp); c.Config.Squeeze && abi.Addr(f) < end; f = f.Next() {
		if (f.Info() == abi.Sym.UpdateFrame || f.Info() == abi.Sym.OwnedUpdateFrame) && f.Next().Info().Type() == abi.UpdateFrame {
			return true
		}
	}
	return false
}

// Grow gives t more stack: at least need bytes if the need is known.
//
// A small stack moves whole into a bigger one. After that, chunks are chained.
// Compiled code does not say how much it wants, so a chunk that overflows while
// half empty is followed by one twice its size.
func (c *Context) Grow(t *abi.TSO, need abi.Addr) {
	old := t.Stack
	size, split := c.Config.Chunk, old.End()
	if chunkSize(old) < size {
		size = min(size, 4*chunkSize(old))
	} else {
		f := abi.Frame(old.Sp)
		for abi.Addr(f) <= old.Sp+c.Config.Buffer && abi.Addr(f) < old.End() {
			f = f.Next()
		}
		if abi.Addr(f) < old.End()-lastFrameSize {
			split = abi.Addr(f)
		}
	}
	moved := split - old.Sp
	if old.End()-old.Sp < chunkSize(old)/2 || split == old.End() && size <= chunkSize(old) {
		size = max(size, 2*chunkSize(old))
	}
	s := c.newChunk(max(size, abi.StackHeaderSize+minRoom+need+moved+lastFrameSize))
	t.StackWords += s.Words
	if split != old.End() {
		s.Push2(abi.Sym.UnderflowFrame, old.Closure())
	}
	s.Sp -= moved
	abi.Move(s.Sp, old.Sp, moved)
	t.Stack = s
	if old.Sp = split; split == old.End() {
		c.dropChunk(t, old)
	}
}

// PopChunk drops t's top chunk. The words above its underflow frame, which are
// results on their way to the frame below, move along; it returns their size.
func (c *Context) PopChunk(t *abi.TSO) abi.Addr {
	top := t.Stack
	below, results := top.Below(), top.End()-lastFrameSize-top.Sp
	c.OpenChunk(below)
	below.Claimed = false
	below.Sp -= results
	abi.Move(below.Sp, top.Sp, results)
	t.Stack = below
	c.dropChunk(t, top)
	return results
}

// discardChunk is PopChunk for unwinding.
func (c *Context) discardChunk(t *abi.TSO) abi.Frame {
	t.Stack.Sp = t.Stack.End() - lastFrameSize
	c.PopChunk(t)
	return abi.Frame(t.Stack.Sp)
}
