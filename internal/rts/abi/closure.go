package abi

// Closure points to a heap or static object. Its low three bits may hold a tag:
// a constructor's number or a function's arity. Methods other than Tag and
// Untag need an untagged pointer. Zero is "none" in the runtime's own objects.
type Closure Addr

// Info points to entry code. The info table lies just before it.
type Info Addr

// Type is a closure or frame type.
type Type uint32

const tagMask = 7

// Where the fields of an info table lie, from its code.
const InfoTypeAt, InfoLayoutAt, InfoSRTAt = -infoType, -infoLayout, -infoSRT

func (c Closure) Tag() Closure   { return c & tagMask }
func (c Closure) Untag() Closure { return c &^ tagMask }
func (c Closure) Info() Info     { return Info(Addr(c).Load()) }
func (c Closure) SetInfo(i Info) { Addr(c).Store(Addr(i)) }
func (c Closure) Type() Type     { return c.Info().Type() }

// IsYoung reports whether c lies in a nursery or a survivor space.
func (c Closure) IsYoung() bool { return c>>SpaceShift == YoungBase>>SpaceShift }

// InHeap reports whether the collector manages c.
func (c Closure) InHeap() bool { return c-OldBase < HeapEnd-OldBase }

// Field is the address of the ith word after the header.
func (c Closure) Field(i Addr) Addr { return Addr(c) + HeaderSize + i*Word }

// Pointer is the ith word after the header, as a field to store in.
func (c Closure) Pointer(i Addr) *Closure { return At[Closure](c.Field(i)) }

// Indirectee is the owner, blocking queue or value of a black hole.
func (c Closure) Indirectee() Closure { return c.Field(0).Closure() }

// Result is the value that the black hole c was updated with, or zero while it
// is under evaluation.
func (c Closure) Result() Closure {
	p := c.Indirectee()
	if p.Tag() == 0 {
		if i := p.Info(); i == Sym.TSO || i == Sym.BlockingQueue {
			return 0
		}
	}
	return p
}

// Follow skips the indirections in front of c. Not for use during a collection.
func (c Closure) Follow() Closure {
	for c.Tag() == 0 {
		switch c.Type() {
		case IndStatic:
			c = c.Indirectee()
			continue
		case BlackHole:
			if r := c.Result(); r != 0 {
				c = r
				continue
			}
		}
		break
	}
	return c
}

func (i Info) Type() Type    { return Type(*(Addr(i) - infoType).Uint32()) }
func (i Info) Layout() Addr  { return (Addr(i) - infoLayout).Load() }
func (i Info) Ptrs() Addr    { return Addr(*(Addr(i) - infoLayout).Uint32()) }
func (i Info) NonPtrs() Addr { return Addr(*(Addr(i) - infoLayout + 4).Uint32()) }
func (i Info) Arity() Addr   { return Addr(*(Addr(i) - infoArity).Uint32()) }
func (i Info) HasSRT() bool  { return *(Addr(i) - infoSRT).Uint32() != 0 }

// ConTag is a constructor's number, from zero.
func (i Info) ConTag() Addr { return Addr(*(Addr(i) - infoSRT).Uint32()) }

// ConName is a constructor's name as package:Module.Name.
func (i Info) ConName() string { return Addr(i).relative(Addr(i) - infoConName).CString() }

// SRT is the static closure through which i's code reaches CAFs.
func (i Info) SRT() Closure { return Closure(Addr(i).relative(Addr(i) - infoSRT)) }

func (t Type) IsConstr() bool { return t-Constr <= ConstrNoCAF-Constr }
func (t Type) IsFun() bool    { return t-Fun <= FunStatic-Fun }

// IsPlainThunk reports a thunk whose info table gives its layout.
func (t Type) IsPlainThunk() bool { return t-Thunk <= Thunk02-Thunk }

// IsThunk reports any closure that has not been entered and needs to be.
func (t Type) IsThunk() bool { return t-Thunk <= ThunkSelector-Thunk || t == AP || t == APStack }

// IsArray reports a boxed array with a card table.
func (t Type) IsArray() bool { return t-ArrayClean <= FrozenArrayClean-ArrayClean }

// IsSmallArray reports a boxed array without one.
func (t Type) IsSmallArray() bool {
	return t-SmallArrayClean <= FrozenSmallArrayClean-SmallArrayClean
}

// Length is the number of elements of a boxed array or bytes of a byte array.
func (c Closure) Length() Addr { return c.Field(0).Load() }

// CardCount is the number of card bytes behind n array elements.
func CardCount(n Addr) Addr { return (n + 1<<CardBits - 1) >> CardBits }

// Application returns the function, arguments and argument words of a PAP or AP
// whose fixed part is header bytes long.
func (c Closure) Application(header Addr) (fun, args, words Addr) {
	args = Addr(c) + header
	return args - Word, args, Addr(*(args - Word - 4).Uint32())
}

// Frozen returns the closure to enter and the frames of an AP_STACK.
func (c Closure) Frozen() (fun, frames, end Addr) {
	frames = Addr(c) + FrozenStackHeaderSize
	return frames - Word, frames, frames + (frames-2*Word).Load()*Word
}

// Size is the size in bytes of c, whose info pointer is i.
func (c Closure) Size(i Info) Addr {
	switch t := i.Type(); {
	case t.IsPlainThunk():
		return ThunkHeaderSize + (i.Ptrs()+i.NonPtrs())*Word
	case t == ThunkSelector:
		return ThunkHeaderSize + Word
	case t == ByteArray:
		return ByteArrayHeaderSize + c.Length().RoundUp(Word)
	case t == PAP:
		_, _, n := c.Application(PAPHeaderSize)
		return PAPHeaderSize + n*Word
	case t.IsArray():
		return ArrayHeaderSize + c.Field(1).Load()*Word
	case t.IsSmallArray():
		return SmallArrayHeaderSize + c.Length()*Word
	case t == StackType:
		return c.Stack().End() - Addr(c)
	case t == APStack:
		_, _, end := c.Frozen()
		return end - Addr(c)
	case t == AP:
		_, _, n := c.Application(APHeaderSize)
		return APHeaderSize + n*Word
	case t == BCOType:
		return Addr(c.BCO().Words) * Word
	case t == LogType:
		return LogSize(c.Log().Capacity)
	}
	return HeaderSize + (i.Ptrs()+i.NonPtrs())*Word
}

// StaticLink is the address of the word that marks the static closure c as
// visited, or zero if c can reach no CAF.
func (c Closure) StaticLink() Addr {
	i := c.Info()
	switch t := i.Type(); t {
	case ThunkStatic, IndStatic:
		return c.Field(1)
	case Constr01, Constr02, ConstrNoCAF:
		return 0
	case FunStatic:
		if !i.HasSRT() && i.Ptrs() == 0 {
			return 0
		}
	default:
		if !t.IsConstr() {
			return 0
		}
	}
	link := c.Field(i.Ptrs() + i.NonPtrs())
	if link.Load()&3 == 3 {
		return 0
	}
	return link
}

// FirstElement is the address of the first element of a boxed array.
func (c Closure) FirstElement() Addr {
	if c.Type().IsSmallArray() {
		return Addr(c) + SmallArrayHeaderSize
	}
	return Addr(c) + ArrayHeaderSize
}

// Elements views a boxed array.
func (c Closure) Elements() []Closure { return Slice[Closure](c.FirstElement(), int(c.Length())) }

// Cards views the card table of a boxed array that is not small.
func (c Closure) Cards() []byte {
	return (Addr(c) + ArrayHeaderSize + c.Length()*Word).Bytes(CardCount(c.Length()))
}
