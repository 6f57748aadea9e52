package prim

import (
	"math/bits"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

// tooLarge reports a request for n units that no collection could make room for.
// It raises HeapOverflow in the thread that asked, rather than end the program.
func tooLarge(c *sched.Cap, n, unit abi.Addr) bool {
	limit := abi.Addr(c.Set.Options.MaxHeap)
	return n >= abi.SpaceSize/unit || limit != 0 && n*unit >= limit
}

// withRoom has a primop wait for a collection if its array would take the heap past -M. The
// argument with that number is the length.
func withRoom(length int, unit abi.Addr, handle handler) handler {
	const negligible = 1 << 20
	return func(c *sched.Cap) abi.Addr {
		switch n, h := c.R[length], c.Heap; {
		case n < negligible/unit, tooLarge(c, n, unit), n*unit <= h.Headroom:
			return handle(c)
		case h.Refused.Swap(false):
			return c.Raise(abi.Sym.HeapOverflow)
		default:
			h.Wanted.Store(uint64(n * unit))
			return afterCollection(c)
		}
	}
}

// afterCollection repeats the primop once there has been one.
func afterCollection(c *sched.Cap) abi.Addr {
	c.RequestCollection()
	c.PushRepeat()
	return c.Checkpoint()
}

func byteArraySize(n abi.Addr) abi.Addr { return abi.ByteArrayHeaderSize + n.RoundUp(abi.Word) }

// allocBytes returns zero if there is no memory. An alignment of zero allows the
// array to move, unless it is so large that programs expect it not to.
func allocBytes(c *sched.Cap, n, align abi.Addr) (array abi.Closure) {
	size := byteArraySize(n)
	switch {
	case tooLarge(c, n, 1) || align >= abi.SpaceSize:
		return 0
	case align == 0 && size < abi.LargeByteArray:
		array = c.New(abi.Sym.ByteArray, size)
	default:
		if array = c.AllocPinned(size, 1<<bits.Len(uint(max(align, heap.PinnedAlignment)-1))); array == 0 {
			return 0
		}
		if array.SetInfo(abi.Sym.ByteArray); align == 0 {
			array.SetInfo(abi.Sym.UnpinnedByteArray)
		}
	}
	array.Field(0).Store(n)
	return array
}

func returnAllocated(c *sched.Cap, array abi.Closure) abi.Addr {
	if array == 0 {
		return c.Raise(abi.Sym.HeapOverflow)
	}
	return c.ReturnValue(array)
}

func newByteArray(c *sched.Cap) abi.Addr { return returnAllocated(c, allocBytes(c, c.R[0], 0)) }

func newPinnedByteArray(c *sched.Cap) abi.Addr {
	if array := nextPinned(c); array != 0 {
		c.TakePinned(array, byteArraySize(c.R[0]))
		array.SetInfo(abi.Sym.ByteArray)
		array.Field(0).Store(c.R[0])
		return c.ReturnValue(array)
	}
	return returnAllocated(c, allocBytes(c, c.R[0], max(c.R[1], heap.PinnedAlignment)))
}

func resizeByteArray(c *sched.Cap) abi.Addr {
	array := allocBytes(c, c.R[1], 0)
	if array != 0 {
		copy(array.Bytes(), c.Arg(0).Bytes())
	}
	return returnAllocated(c, array)
}

func allocArray(c *sched.Cap, info abi.Info, n abi.Addr) abi.Closure {
	if tooLarge(c, n, abi.Word) {
		return 0
	}
	size := heap.ArraySize(info, n)
	if size <= heap.MaxMovable {
		return c.NewArray(info, n)
	}
	array := c.TryLarge(size, abi.Word, 0)
	if array != 0 {
		array.SetInfo(info)
		heap.InitArray(array, n, size)
	}
	return array
}

func fill(array, element abi.Closure) {
	elements := array.Elements()
	for i := range elements {
		elements[i] = element
	}
}

func newArray(info *abi.Info) handler {
	return func(c *sched.Cap) abi.Addr {
		// Otherwise one pause would have to rewrite every element.
		huge := c.R[0] >= heap.HugeArray && info.Type().IsArray()
		if huge && heap.IsYoung(c.Arg(1)) && !tooLarge(c, c.R[0], abi.Word) {
			return afterCollection(c)
		}
		array := allocArray(c, *info, c.R[0])
		if array == 0 {
			return returnAllocated(c, 0)
		}
		if fill(array, c.Arg(1)); huge {
			heap.TrustCards(array)
		}
		return returnAllocated(c, array)
	}
}

func newArrayArray(c *sched.Cap) abi.Addr {
	array := allocArray(c, abi.Sym.ArrayDirty, c.R[0])
	if array != 0 {
		fill(array, array)
	}
	return returnAllocated(c, array)
}

// cloneArray takes the source, an offset, a length and the new array's header.
func cloneArray(c *sched.Cap) abi.Addr {
	array := allocArray(c, abi.Info(c.R[3]), c.R[2])
	if array == 0 {
		return returnAllocated(c, 0)
	}
	if source := elementsAt(c.Arg(0), c.R[1], c.R[2]); len(source) >= heap.HugeArray && array.Type().IsArray() {
		heap.TrustCards(array)
		heap.CopyElements(array, 0, source)
	} else {
		copy(array.Elements(), source)
	}
	return returnAllocated(c, array)
}

// elementsAt checks no bounds, like the primops that it serves.
func elementsAt(array abi.Closure, offset, n abi.Addr) []abi.Closure {
	return abi.Slice[abi.Closure](array.FirstElement()+offset*abi.Word, int(n))
}

func copyArray(c *sched.Cap) abi.Addr {
	if to, offset, n := c.Arg(2), c.R[3], c.R[4]; int(n) > 0 {
		heap.CopyElements(to, offset, elementsAt(c.Arg(0), c.R[1], n))
		to.SetInfo(abi.Sym.ArrayDirty)
	}
	return c.Return()
}

// thawArray thaws an array that the collector may have stopped watching.
func thawArray(c *sched.Cap) abi.Addr {
	array := c.Arg(0)
	frozen, thawed := abi.Sym.FrozenArrayClean, abi.Sym.ArrayDirty
	if array.Type().IsSmallArray() {
		frozen, thawed = abi.Sym.FrozenSmallArrayClean, abi.Sym.SmallArrayDirty
	}
	if abi.Addr(array).CAS(abi.Addr(frozen), abi.Addr(thawed)) && array.InHeap() && heap.IsOld(array) {
		c.Thawed = append(c.Thawed, array)
	}
	return c.Return()
}
