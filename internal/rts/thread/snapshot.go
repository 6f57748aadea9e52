package thread

import (
	"iter"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// A snapshot is a copy of a stack, in one chunk, that never runs. ghc-heap reads it with
// stock's layouts and follows every pointer. So Spindle's own catch and STM frames are
// replaced by frames with those layouts, and what Spindle lacks or leaves null is ().

// Frames yields the frames of all chunks from top down, without those that link chunks.
func Frames(top *abi.Stack) iter.Seq[abi.Frame] {
	return func(yield func(abi.Frame) bool) {
		for s := top; s != nil; s = s.Below() {
			for f := abi.Frame(s.Sp); abi.Addr(f) < s.End(); f = f.Next() {
				if f.Info().Type() != abi.UnderflowFrame && !yield(f) {
					return
				}
			}
		}
	}
}

// shown returns the frame that stands for f, and its fields, or zero if f can be copied.
func shown(f abi.Frame) (info abi.Info, fields [3]abi.Closure, n abi.Addr) {
	switch f.Info().Type() {
	case abi.CatchFrame:
		return abi.Sym.ShownCatchFrame, [3]abi.Closure{f.Slot(abi.CatchHandler).Closure()}, 1
	case abi.AtomicallyFrame:
		return abi.Sym.ShownAtomicallyFrame, [3]abi.Closure{f.Slot(abi.AtomicallyCode).Closure(), 0}, 2
	case abi.CatchRetryFrame:
		return abi.Sym.ShownCatchRetryFrame, [3]abi.Closure{0, 0, f.Slot(abi.NestedAlternative).Closure()}, 3
	case abi.CatchSTMFrame:
		return abi.Sym.ShownCatchSTMFrame, [3]abi.Closure{0, f.Slot(abi.NestedAlternative).Closure()}, 2
	}
	return 0, fields, 0
}

func shownSize(f abi.Frame) abi.Addr {
	if info, _, n := shown(f); info != 0 {
		return abi.HeaderSize + n*abi.Word
	}
	return abi.Addr(f.Next() - f)
}

// CloneStack returns a snapshot of the stack whose top chunk is given. It does not use the
// nursery.
func (c *Context) CloneStack(top *abi.Stack) abi.Closure {
	var size abi.Addr
	for f := range Frames(top) {
		size += shownSize(f)
	}
	clone := c.NewOutsideNursery(abi.Sym.Stack, abi.StackHeaderSize+size).Stack()
	*clone = abi.Stack{Header: clone.Header, Words: uint32(size / abi.Word), Dirty: true, Sp: clone.Base()}
	to := clone.Sp
	for f := range Frames(top) {
		if info, fields, n := shown(f); info != 0 {
			abi.Frame(to).SetInfo(info)
			abi.Closure(to).SetCosts(c.CCCS)
			copy(abi.Slice[abi.Closure](to+abi.HeaderSize, int(n)), fields[:])
		} else {
			abi.Move(to, abi.Addr(f), shownSize(f))
		}
		to += shownSize(f)
	}
	clone.Closure().EachSlot(func(slot abi.Addr) {
		if slot.Closure() == 0 {
			slot.SetClosure(abi.Sym.Unit | 1)
		}
	}, func(abi.Closure) {})
	return clone.Closure()
}
