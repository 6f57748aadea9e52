package prim

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

func closureSize(c *sched.Cap) abi.Addr {
	object := c.Arg(0).Untag()
	return returnWord(c, object.Size(object.Info())/abi.Word)
}

// unpackClosure returns an object's info table, its bytes and its pointers, in
// the order that ghc-heap expects of the stock runtime.
func unpackClosure(c *sched.Cap) abi.Addr {
	object := c.Arg(0).Untag()
	info := object.Info()
	pointers := pointersOf(object)
	size := object.Size(info)
	raw, array := allocBytes(c, size, 0), allocArray(c, abi.Sym.FrozenArrayDirty, abi.Addr(len(pointers)))
	if raw == 0 || array == 0 {
		return c.Raise(abi.Sym.HeapOverflow)
	}
	copy(raw.Bytes(), abi.Addr(object).Bytes(size))
	copy(array.Elements(), pointers)
	c.R[1], c.R[2] = abi.Addr(raw), abi.Addr(array)
	return returnWord(c, abi.Addr(info)-abi.InfoTableSize)
}

func pointersOf(object abi.Closure) (pointers []abi.Closure) {
	add := func(p abi.Closure) {
		if p == 0 {
			p = abi.Sym.Unit
		}
		pointers = append(pointers, p)
	}
	switch object.Type() {
	case abi.MVarClean, abi.MVarDirty:
		m := object.MVar()
		add(abi.Ref(m.Waiters))
		add(abi.Ref(m.Waiters))
		add(m.Value)
	case abi.APStack:
		fun, _, _ := object.Frozen()
		add(fun.Closure())
	case abi.TSOType, abi.StackType:
	default:
		object.EachSlot(func(slot abi.Addr) { add(slot.Closure()) }, func(abi.Closure) {})
	}
	return pointers
}

// frozenValue is getApStackVal#.
func frozenValue(c *sched.Cap) abi.Addr {
	frozen := c.Arg(0).Untag()
	if frozen.Info() != abi.Sym.FrozenStack {
		return returnMaybe(c, 0)
	}
	_, frames, _ := frozen.Frozen()
	return returnMaybe(c, (frames + c.R[1]*abi.Word).Closure())
}
