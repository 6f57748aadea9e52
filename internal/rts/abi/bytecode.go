package abi

import "unsafe"

// BCO is a function, the code of a thunk, or a continuation, in bytecode. Its bitmap,
// which describes the arguments or the rest of a frame, goes on past the struct.
type BCO struct {
	Header
	Code, Literals, Pointers Closure
	Arity, Words             uint32 // Words is the size of the whole object
	BitmapWords              Addr
}

func (c Closure) BCO() *BCO { return (*BCO)(unsafe.Pointer(c)) }

// Bitmap reads no header, so it works on an object that has been copied.
func (b *BCO) Bitmap() Bitmap { return largeBitmap(AddrOf(&b.BitmapWords)) }

// A RET_BCO frame holds a BCO and then the words that its bitmap describes.
const BytecodeFrameBCO, BytecodeFrameArgs = 1, 2

// ArgBitmap describes the arguments of the function c, whose info pointer is i.
func (c Closure) ArgBitmap(i Info) Bitmap {
	if i.Type() == BCOType {
		return c.BCO().Bitmap()
	}
	return i.ArgBitmap()
}

// BytecodeApplyPatterns are the apply frames that bytecode can push, in the order of
// their instructions. MaxTupleWords is the most of a tuple that it can take on the stack.
var BytecodeApplyPatterns = [...]string{"n", "f", "d", "l", "v", "p", "pp", "ppp", "pppp", "ppppp", "pppppp"}

const MaxTupleWords = 62

func _() {
	var (
		b     BCO
		equal [1]struct{}
	)
	_ = equal[unsafe.Offsetof(b.Arity)-offBCOArity]
	_ = equal[unsafe.Offsetof(b.BitmapWords)-offBCOBitmap]
}
