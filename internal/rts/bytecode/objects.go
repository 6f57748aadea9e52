package bytecode

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

// NewBCO is newBCO#. It takes the code, the literals, the pointers, the arity and the bitmap.
func NewBCO(c *sched.Cap) abi.Addr {
	bitmap := c.Arg(4).Bytes()
	size := abi.SizeOf[abi.BCO]() - abi.Word + abi.Addr(len(bitmap))
	bco := c.New(abi.Sym.BCO, size).BCO()
	bco.Code, bco.Literals, bco.Pointers = c.Arg(0), c.Arg(1), c.Arg(2)
	bco.Arity, bco.Words = uint32(c.R[3]), uint32(size/abi.Word)
	copy(abi.AddrOf(&bco.BitmapWords).Bytes(abi.Addr(len(bitmap))), bitmap)
	return c.ReturnValue(bco.Closure())
}

// NewThunk is mkApUpd0#: a thunk for a BCO that takes no arguments.
func NewThunk(c *sched.Cap) abi.Addr {
	thunk := newApplication(c, abi.Sym.BytecodeThunk, abi.APHeaderSize, 0, 0)
	fun, _, _ := thunk.Application(abi.APHeaderSize)
	fun.SetClosure(c.Arg(0).Follow())
	return c.ReturnValue(thunk)
}

// newApplication returns an AP or a PAP that the same run of a BCO will fill.
func newApplication(c *sched.Cap, info abi.Info, header, arity, words abi.Addr) abi.Closure {
	p := c.New(info, header+words*abi.Word)
	*abi.At[[2]uint32](abi.Addr(p) + header - 2*abi.Word) = [2]uint32{uint32(arity), uint32(words)}
	return p
}

// fill pops a BCO and its free variables into an application that is further down the stack.
func (a *activation) fill(header abi.Addr) {
	c := a.c
	fun, _, _ := a.local(a.size() * abi.Word).Closure().Application(header)
	words := a.size() + 1
	copyWords(fun, c.Sp, words)
	c.Sp += words * abi.Word
}

func (a *activation) pack() {
	c, info, words := a.c, abi.Info(a.literal().Load()), a.size()
	con := c.New(info, abi.HeaderSize+max(info.Ptrs()+info.NonPtrs(), 1)*abi.Word)
	copyWords(con.Field(0), c.Sp, words)
	c.Sp += words * abi.Word
	c.Push(abi.Addr(con | conTag(info)))
}

const maxTag = 7

func conTag(info abi.Info) abi.Closure { return abi.Closure(min(info.ConTag()+1, maxTag)) }

// tagged gives a constructor or function from the linker its tag. Compiled
// code may take that for granted.
func tagged(p abi.Closure) abi.Closure {
	if p.Tag() != 0 {
		return p
	}
	switch info := p.Info(); {
	case info.Type().IsConstr():
		return p | conTag(info)
	case info.Type().IsFun() && info.Arity() <= maxTag:
		return p | abi.Closure(info.Arity())
	}
	return p
}
