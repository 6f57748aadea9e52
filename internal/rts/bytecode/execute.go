package bytecode

import (
	"cmp"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// activation is one run of a BCO. No collection happens during it.
type activation struct {
	reader
	c                  *sched.Cap
	literals, pointers abi.Addr
	chunkEnd           abi.Addr
}

func (a *activation) literal() abi.Addr    { return a.literals + a.operand()*abi.Word }
func (a *activation) pointer() abi.Closure { return (a.pointers + a.operand()*abi.Word).Closure() }

// local is the address that lies offset bytes down the stack. A continuation reads the
// variables of those below it, and the stack may have been split between them.
func (a *activation) local(offset abi.Addr) abi.Addr {
	if at := a.c.Sp + offset; at < a.chunkEnd {
		return at
	}
	return thread.Reach(a.c.TSO.Stack, a.c.Sp+offset)
}

func (a *activation) pushLocals(n abi.Addr) {
	sp := a.c.Sp
	for range n {
		sp -= abi.Word
		sp.Store(a.local(a.size() * abi.Word).Load())
	}
	a.c.Sp = sp
}

// pushBytes packs a field of a constructor. The stack is aligned again by the last one.
func (a *activation) pushBytes(from, n abi.Addr) {
	a.c.Sp -= n
	abi.Move(a.c.Sp, from, n)
}

func (a *activation) await(frame abi.Info) {
	a.c.Push(abi.Addr(a.pointer()))
	a.c.Push(abi.Addr(frame))
}

func (a *activation) returning(frame abi.Info) step {
	a.c.Push(abi.Addr(frame))
	return deliver(a.c)
}

// test compares what a case has just evaluated with a literal.
func test[T cmp.Ordered](a *activation, less bool) {
	at := a.c.Sp
	if has.FramedBytecodeResults {
		at += abi.Word // past the result's frame
	}
	value, literal := *abi.At[T](at), *abi.At[T](a.literal())
	a.jumpUnless(less && value < literal || !less && value == literal)
}

func (a *activation) conTag() abi.Addr { return a.c.Sp.Closure().Untag().Info().ConTag() }

func execute(c *sched.Cap, bco *abi.BCO, resumed bool) step {
	a := &activation{
		reader: codeOf(bco), c: c, chunkEnd: thread.FramesEnd(c.TSO.Stack),
		literals: abi.Addr(bco.Literals) + abi.ByteArrayHeaderSize, pointers: abi.Addr(bco.Pointers) + abi.ArrayHeaderSize,
	}
	for {
		switch op := a.instruction(); op {
		case checkStack:
			a.operand() // made before the BCO started
		case breakpoint:
			if a.atBreakpoint(bco, resumed) {
				return step{code: c.Return()}
			}

		case pushLocal:
			c.Push(a.local(a.size() * abi.Word).Load())
		case pushLocal2:
			a.pushLocals(2)
		case pushLocal3:
			a.pushLocals(3)
		case push8, push16, push32:
			a.pushBytes(a.local(a.size()), 1<<(op-push8))
		case widen8, widen16, widen32:
			from := a.local(a.size())
			c.Push(0)
			abi.Move(c.Sp, from, 1<<(op-widen8))
		case pad8, pad16, pad32:
			c.Sp -= 1 << (op - pad8)
			clear(c.Sp.Bytes(1 << (op - pad8)))
		case pushLiteral8, pushLiteral16, pushLiteral32:
			a.pushBytes(a.literal(), 1<<(op-pushLiteral8))
		case pushLiterals:
			from, words := a.literal(), a.size()
			c.Sp -= words * abi.Word
			copyWords(c.Sp, from, words)
		case pushGlobal:
			c.Push(abi.Addr(tagged(a.pointer())))
		case applyN, applyF, applyD, applyL, applyV, applyP, applyP2, applyP3, applyP4, applyP5, applyP6:
			c.Push(abi.Addr(applyFrames()[op-applyN]))
		case slide:
			words, by := a.size(), a.size()*abi.Word
			copyWords(c.Sp+by, c.Sp, words)
			c.Sp += by
		case addToLocal:
			at := a.local(a.size() * abi.Word)
			at.Store(at.Load() + a.signedSize())

		case allocThunk:
			c.Push(abi.Addr(newApplication(c, abi.Sym.BytecodeThunk, abi.APHeaderSize, 0, a.size())))
		case allocThunkOnce:
			c.Push(abi.Addr(newApplication(c, abi.Sym.BytecodeThunkOnce, abi.APHeaderSize, 0, a.size())))
		case allocFunction:
			arity, words := a.size(), a.size()
			c.Push(abi.Addr(newApplication(c, abi.Sym.PAP, abi.PAPHeaderSize, arity, words)))
		case fillThunk:
			a.fill(abi.APHeaderSize)
		case fillFunction:
			a.fill(abi.PAPHeaderSize)
		case pack:
			a.pack()
		case unpack:
			fields, words := c.Sp.Closure().Untag().Field(0), a.size()
			c.Sp -= words * abi.Word
			copyWords(c.Sp, fields, words)

		case lessTag:
			a.jumpUnless(a.conTag() < a.small())
		case equalTag:
			a.jumpUnless(a.conTag() == a.small())
		case jump:
			a.jumpUnless(false)
		case caseFails:
			host.Fail("interpreted code met a value that its type does not allow; unsafeCoerce can cause this")

		case awaitLifted:
			a.await(abi.Sym.AwaitLiftedFrame)
		case awaitPointer:
			a.await(abi.Sym.AwaitPointerFrame)
		case awaitWord, awaitLong:
			a.await(abi.Sym.AwaitWordFrame)
		case awaitFloat:
			a.await(abi.Sym.AwaitFloatFrame)
		case awaitDouble:
			a.await(abi.Sym.AwaitDoubleFrame)
		case awaitVoid:
			a.await(abi.Sym.AwaitVoidFrame)
		case awaitTuple:
			a.awaitTuple()

		case enter, returnLifted:
			c.Sp += abi.Word
			return evaluate(c, (c.Sp - abi.Word).Closure())
		case returnPointer:
			return a.returning(abi.Sym.ReturnPointerFrame)
		case returnWord, returnLong:
			return a.returning(abi.Sym.ReturnWordFrame)
		case returnFloat:
			return a.returning(abi.Sym.ReturnFloatFrame)
		case returnDouble:
			return a.returning(abi.Sym.ReturnDoubleFrame)
		case returnVoid:
			return a.returning(abi.Sym.ReturnVoidFrame)
		case returnTuple:
			return a.returning(abi.Sym.ReturnTupleFrame)
		case callPrimop:
			return step{code: a.callPrimop()}
		case callC:
			// All that follows is the return of its result, which the machine side does.
			c.R[0], c.R[1], c.R[2] = a.size(), a.literal().Load(), a.small()
			return step{code: abi.Sym.CallFromBytecode}
		default:
			a.compare(op)
		}
	}
}

func (a *activation) compare(op uint8) {
	switch op {
	case lessInt, equalInt, lessInt64, equalInt64:
		test[int64](a, op == lessInt || op == lessInt64)
	case lessWord, equalWord, lessWord64, equalWord64:
		test[uint64](a, op == lessWord || op == lessWord64)
	case lessInt32, equalInt32:
		test[int32](a, op == lessInt32)
	case lessInt16, equalInt16:
		test[int16](a, op == lessInt16)
	case lessInt8, equalInt8:
		test[int8](a, op == lessInt8)
	case lessWord32, equalWord32:
		test[uint32](a, op == lessWord32)
	case lessWord16, equalWord16:
		test[uint16](a, op == lessWord16)
	case lessWord8, equalWord8:
		test[uint8](a, op == lessWord8)
	case lessFloat, equalFloat:
		test[float32](a, op == lessFloat)
	case lessDouble, equalDouble:
		test[float64](a, op == lessDouble)
	default:
		host.Bug("there is no bytecode instruction %d", op)
	}
}

// The build fails here if instructions that are told apart by subtraction are not in order.
func _() {
	var equal [1]struct{}
	_ = equal[applyP6-applyN+1-len(abi.BytecodeApplyPatterns)]
	_ = equal[push32-push8+widen32-widen8+pad32-pad8+pushLiteral32-pushLiteral8-8]
}
