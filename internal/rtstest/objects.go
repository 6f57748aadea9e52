package rtstest

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// Object returns an untagged constructor, function or thunk. After its pointers
// it has one other word, which Label reads.
func (w *World) Object(d Table, label int, fields ...abi.Closure) abi.Closure {
	d.Layout = Fields(len(fields), 1)
	info := w.Info(d)
	c := w.New(info, abi.Closure(0).Size(info))
	copy(Payload(c), fields)
	labelOf(c).Store(abi.Addr(label))
	return c
}

// Con returns a tagged constructor.
func (w *World) Con(label int, fields ...abi.Closure) abi.Closure {
	return w.Object(Table{Type: abi.Constr}, label, fields...) | 1
}

// Thunk returns a thunk with the given free variables.
func (w *World) Thunk(label int, vars ...abi.Closure) abi.Closure {
	return w.Object(Table{Type: abi.Thunk}, label, vars...)
}

// Int returns a boxed integer, whose label is its value.
func (w *World) Int(n int) abi.Closure { return w.Box(abi.Sym.IntCon, abi.Addr(n)) }

func payloadOf(c abi.Closure) abi.Addr {
	if c.Type().IsThunk() {
		return abi.Addr(c) + abi.ThunkHeaderSize
	}
	return c.Field(0)
}

func labelOf(c abi.Closure) abi.Addr { return payloadOf(c) + c.Info().Ptrs()*abi.Word }

// Label is the number that the object behind c was made with.
func Label(c abi.Closure) int { return int(labelOf(c.Follow().Untag()).Load()) }

// Payload views the pointers of an object whose info table counts them, or the
// record of a selector thunk.
func Payload(c abi.Closure) []abi.Closure {
	if c = c.Untag(); c.Type() == abi.ThunkSelector {
		return abi.Slice[abi.Closure](payloadOf(c), 1)
	}
	return abi.Slice[abi.Closure](payloadOf(c), int(c.Info().Ptrs()))
}

// Selector returns a thunk for one field of record. No other has its info table.
func (w *World) Selector(field int, record abi.Closure) abi.Closure {
	return w.NewThunk(w.NewInfo(Table{Type: abi.ThunkSelector, Layout: abi.Addr(field)}), record)
}

// Evaluated updates a thunk, as its update frame would.
func (w *World) Evaluated(thunk, value abi.Closure) { w.Overwrite(thunk, value) }

// PAP returns a partial application.
func (w *World) PAP(function abi.Closure, args ...abi.Closure) abi.Closure {
	c := w.New(w.Info(Table{Type: abi.PAP}), abi.PAPHeaderSize+abi.Addr(len(args))*abi.Word)
	const arity = 1
	c.Field(0).Store(abi.Addr(len(args))<<32 | arity)
	fun, first, _ := c.Application(abi.PAPHeaderSize)
	fun.SetClosure(function)
	copy(abi.Slice[abi.Closure](first, len(args)), args)
	return c
}

// MutVar is newMutVar#.
func (w *World) MutVar(value abi.Closure) abi.Closure {
	v := w.New(abi.Sym.MutVarDirty, abi.HeaderSize+abi.Word)
	v.Field(0).SetClosure(value)
	return v
}

// WriteMutVar is writeMutVar#.
func (w *World) WriteMutVar(v, value abi.Closure) { heap.Store(&w.Local, v, v.Pointer(0), value) }

// TVar is newTVar#.
func (w *World) TVar(value abi.Closure) *abi.TVar {
	v := heap.Make[abi.TVar](&w.Local, abi.Sym.TVarDirty)
	w.NextID++
	v.Value, v.ID = value, uint32(w.NextID)
	return v
}

// Array is newArray# or newSmallArray#.
func (w *World) Array(small bool, n int, value abi.Closure) abi.Closure {
	info := abi.Sym.ArrayDirty
	if small {
		info = abi.Sym.SmallArrayDirty
	}
	array := w.NewArray(info, abi.Addr(n))
	for i := range n {
		array.Elements()[i] = value
	}
	return array
}

// WriteArray is writeArray# or writeSmallArray#.
func WriteArray(array abi.Closure, i int, value abi.Closure) {
	array.Elements()[i] = value
	if array.Type().IsSmallArray() {
		array.SetInfo(abi.Sym.SmallArrayDirty)
		return
	}
	array.SetInfo(abi.Sym.ArrayDirty)
	array.Cards()[i>>abi.CardBits] = 1
}

// FreezeArray is unsafeFreezeArray# or unsafeFreezeSmallArray#.
func FreezeArray(array abi.Closure) {
	if array.Type().IsSmallArray() {
		array.SetInfo(abi.Sym.FrozenSmallArrayDirty)
	} else {
		array.SetInfo(abi.Sym.FrozenArrayDirty)
	}
}

// ThawArray is unsafeThawArray# or unsafeThawSmallArray#.
func (w *World) ThawArray(array abi.Closure) {
	clean, thawed := abi.Sym.FrozenArrayClean, abi.Sym.ArrayDirty
	if array.Type().IsSmallArray() {
		clean, thawed = abi.Sym.FrozenSmallArrayClean, abi.Sym.SmallArrayDirty
	}
	if array.Info() == clean && heap.IsOld(array) {
		w.Thawed = append(w.Thawed, array)
	}
	array.SetInfo(thawed)
}

// Bytes is newByteArray#.
func (w *World) Bytes(contents []byte) abi.Closure {
	return fillBytes(w.New(abi.Sym.ByteArray, byteArraySize(contents)), contents)
}

// PinnedBytes is newAlignedPinnedByteArray#.
func (w *World) PinnedBytes(contents []byte, align abi.Addr) abi.Closure {
	return fillBytes(w.AllocPinned(byteArraySize(contents), align), contents)
}

func byteArraySize(contents []byte) abi.Addr {
	return abi.ByteArrayHeaderSize + abi.Addr(len(contents)).RoundUp(abi.Word)
}

func fillBytes(c abi.Closure, contents []byte) abi.Closure {
	c.SetInfo(abi.Sym.ByteArray)
	c.Field(0).Store(abi.Addr(len(contents)))
	copy(c.Bytes(), contents)
	return c
}

// Weak is mkWeak#. The finalizer may be zero.
func (w *World) Weak(key, value, finalizer abi.Closure) abi.Closure {
	weak := heap.Make[abi.Weak](&w.Local, abi.Sym.Weak)
	weak.Key, weak.Value, weak.Finalizer = key, value, finalizer
	w.NewWeaks = append(w.NewWeaks, weak.Closure())
	return weak.Closure()
}

// AddCFinalizer is addCFinalizerToWeak#.
func (w *World) AddCFinalizer(weak abi.Closure, function abi.Addr) {
	f := heap.Make[abi.CFinalizer](&w.Local, abi.Sym.CFinalizer)
	f.Function, f.Next = function, weak.Weak().CFinalizers
	heap.Store(&w.Local, weak, &weak.Weak().CFinalizers, f)
}
