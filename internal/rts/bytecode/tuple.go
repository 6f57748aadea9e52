package bytecode

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

// With has.BytecodeTuples, bytecode can return an unboxed tuple and call a primop. It has the
// values on the stack, with the first register's on top, under a shape and a BCO whose
// bitmap describes them. A shape has a bit for each register that compiled code would
// use, and in its high byte the number of words that compiled code has on the stack too.

const (
	wordRegisters, floatRegisters = 6, 6
	stackWordsShift               = 24
)

func register(c *sched.Cap, bit int) abi.Addr {
	if bit < wordRegisters {
		return abi.AddrOf(&c.R[bit])
	}
	return c.SavedFloat(bit - wordRegisters + 1)
}

func popRegisters(c *sched.Cap, shape abi.Addr) {
	for bit := range wordRegisters + floatRegisters {
		if shape>>bit&1 != 0 {
			register(c, bit).Store(c.Sp.Load())
			c.Sp += abi.Word
		}
	}
}

// The slots of a continuation that awaits a tuple.
const awaitedShape, awaitedBitmap = abi.BytecodeFrameArgs, abi.BytecodeFrameArgs + 1

func (a *activation) awaitTuple() {
	continuation, shape, bitmap := a.pointer(), a.literal().Load(), a.pointer()
	frame := (abi.Sym.AwaitTupleFrames + shape>>stackWordsShift&0xff*abi.Word).Load()
	for _, word := range [...]abi.Addr{abi.Addr(bitmap), shape, abi.Addr(continuation), frame} {
		a.c.Push(word)
	}
}

// TupleArrives takes a tuple from compiled code. Pointers says how many words of it are
// above the continuation.
func TupleArrives(c *sched.Cap) abi.Addr {
	frame := abi.Frame(c.Sp + c.Pointers*abi.Word)
	shape := frame.Slot(awaitedShape).Load()
	for bit := wordRegisters + floatRegisters - 1; bit >= 0; bit-- {
		if shape>>bit&1 != 0 {
			c.Push(register(c, bit).Load())
		}
	}
	c.Push(shape)
	c.Push(frame.Slot(awaitedBitmap).Load())
	c.Push(abi.Addr(abi.Sym.ReturnTupleFrame))
	return Continue(c)
}

// ReturnTuple returns the tuple in the frame on top as compiled code would.
func ReturnTuple(c *sched.Cap) abi.Addr {
	frame := abi.Frame(c.Sp)
	shape := frame.Slot(abi.BytecodeFrameArgs).Load()
	c.Sp = frame.Slot(abi.BytecodeFrameArgs + 1)
	popRegisters(c, shape)
	c.Continuation = (c.Sp + shape>>stackWordsShift&0xff*abi.Word).Load()
	return abi.Sym.AfterUnderflow
}

// callPrimop finds a BCO, a shape and the primop above the arguments.
func (a *activation) callPrimop() abi.Addr {
	c, top := a.c, abi.Frame(a.c.Sp)
	c.Sp, c.Continuation = top.Slot(3), top.Slot(2).Load()
	popRegisters(c, top.Slot(1).Load())
	return abi.Sym.AfterUnderflow
}
