package heap

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// nurserySlack lies between the last heap limit and the end of a nursery. It
// lets the runtime finish a request without allocating in the old space.
const nurserySlack = 2 * MaxMovable

// Local is one capability's share of the heap.
type Local struct {
	abi.Machine
	Heap *Heap

	nursery     host.Arena
	NurserySize abi.Addr
	MostNursery abi.Addr
	touched     abi.Addr
	oversized   abi.Addr // bytes allocated since touched was last about right
	retired     abi.Addr // bytes allocated in earlier fillings of the nursery

	remembered  host.Buffer
	old, pinned Cursor

	// What the next collection must learn of.
	NewThreads, NewWeaks, Thawed []abi.Closure
	// NewThreadsLock lets other tasks read NewThreads.
	NewThreadsLock abi.Lock
	// SpareChunks are stack chunks that can be reused until a collection frees them.
	SpareChunks []*abi.Stack
}

// Attach gives l a nursery of size bytes that can later grow to limit.
func (h *Heap) Attach(l *Local, size, limit abi.Addr) {
	// The extra room is for one heap check that asks for more than the limit.
	span := (limit + 2*host.HugePageSize).RoundUp(host.HugePageSize)
	if h.nurseries+span > zoneSize {
		host.Fail("the nurseries of all capabilities need more than %d GB; lower -A or -N", zoneSize>>30)
	}
	l.Heap, l.MostNursery = h, limit
	l.nursery = host.Arena{Base: abi.YoungBase + h.nurseries, Limit: span}
	h.nurseries += span
	h.Locals = append(h.Locals, l)
	l.Slice = &l.Descriptor
	l.BookTo(abi.SystemCosts)
	l.NextID = abi.Addr(len(h.Locals)-1) << 24
	l.Hp = l.nursery.Base - abi.Word
	l.ResetNursery(size)
	l.GrowRemembered()
}

// Nursery is the range of addresses that the nursery may grow into.
func (l *Local) Nursery() *host.Arena { return &l.nursery }

// NurseryLimit is the address at which the nursery counts as full.
func (l *Local) NurseryLimit() abi.Addr { return l.nursery.Base + l.NurserySize }

// NurseryUsed is the number of bytes in the nursery.
func (l *Local) NurseryUsed() abi.Addr { return l.Hp + abi.Word - l.nursery.Base }

// Allocated is the number of bytes that the capability has ever allocated.
func (l *Local) Allocated() abi.Addr { return l.retired + l.NurseryUsed() + l.Outside }

// ResetNursery empties the nursery and gives it a new size.
func (l *Local) ResetNursery(size abi.Addr) {
	l.retired += l.NurseryUsed()
	l.touched = max(l.touched, l.NurseryUsed())
	l.oversized += l.NurseryUsed()
	l.Hp = l.nursery.Base - abi.Word
	l.ResizeNursery(size)
	// A size tends to come back, so a modest excess stays until its faults would be a small cost.
	const modest, patience = 32 << 20, 32
	switch limited := l.Heap.Headroom != ^abi.Addr(0); {
	case l.touched <= 2*size+host.HugePageSize:
		l.oversized = 0
	case limited, l.touched > modest, l.oversized > patience*l.touched:
		l.nursery.Trim(size)
		l.touched = size
	}
}

// ResizeNursery moves the end of the nursery.
func (l *Local) ResizeNursery(size abi.Addr) {
	l.NurserySize = size
	l.NurseryEnd = l.NurseryLimit() + nurserySlack
	l.nursery.Grow(size + nurserySlack)
}

// DropYoungRuns gives up the free memory that any collection sweeps.
func (l *Local) DropYoungRuns() {
	l.pinned.Reset()
	l.Pinned, l.PinnedEnd = 0, 0
	l.SpareChunks = slices.DeleteFunc(l.SpareChunks, func(s *abi.Stack) bool { return !IsOld(s.Closure()) })
}

// DropOldRuns gives up the rest, which a major one sweeps.
func (l *Local) DropOldRuns() {
	l.old.Reset()
	l.SpareChunks = l.SpareChunks[:0]
}

// RequestCollection makes the running thread stop at its next heap check or request.
func (l *Local) RequestCollection() { l.Poke(abi.WantsCollection) }

// New returns an object of which only the header is filled in.
func (l *Local) New(info abi.Info, size abi.Addr) abi.Closure {
	c := l.alloc(info, size)
	l.Stamp(c, size)
	return c
}

// NewOwn is New for an object that a profile books to the runtime.
func (l *Local) NewOwn(info abi.Info, size abi.Addr) abi.Closure {
	c := l.alloc(info, size)
	Disown(c, size)
	return c
}

func (l *Local) alloc(info abi.Info, size abi.Addr) abi.Closure {
	c := abi.Closure(l.Hp + abi.Word)
	if size > MaxMovable || l.Hp+size >= l.NurseryLimit() {
		c = l.allocSlowly(size)
	} else {
		l.Hp += size
	}
	c.SetInfo(info)
	return c
}

// Make returns a zeroed object of the runtime's own.
func Make[T any](l *Local, info abi.Info) *T {
	c := l.NewOwn(info, abi.SizeOf[T]())
	clear(c.Field(0).Bytes(abi.SizeOf[T]() - abi.HeaderSize))
	return abi.At[T](abi.Addr(c))
}

func (l *Local) allocSlowly(size abi.Addr) abi.Closure {
	if size > MaxMovable {
		l.charge(size)
		l.spendFixed(size)
		return l.Heap.Large.MustAlloc(size)
	}
	l.RequestCollection()
	if l.Hp+size >= l.NurseryEnd {
		return l.allocOld(size)
	}
	l.Hp += size
	return abi.Closure(l.Hp + abi.Word - size)
}

// NewChunk is New for a stack chunk.
func (l *Local) NewChunk(size abi.Addr) abi.Closure {
	if size > MaxMovable && !l.Heap.ShortPauses {
		l.Heap.FixedBudget.Add(int64(size - size/8))
	}
	return l.NewOwn(abi.Sym.Stack, size)
}

// AllocOld allocates in the old space. The object is remembered already.
func (l *Local) AllocOld(size abi.Addr) abi.Closure {
	c := l.allocOld(size)
	l.Stamp(c, size)
	return c
}

func (l *Local) allocOld(size abi.Addr) abi.Closure {
	c := abi.Closure(l.old.Alloc(&l.Heap.Old, size))
	l.Heap.Tenured.Add(uint64(size))
	l.charge(size)
	l.remember(c)
	return c
}

// NewOutsideNursery is New for a caller that may have the heap pointer in a register.
func (l *Local) NewOutsideNursery(info abi.Info, size abi.Addr) (c abi.Closure) {
	if size <= MaxMovable {
		c = l.AllocOld(size)
	} else if c = l.TryLarge(size, abi.Word, 0); c == 0 {
		host.OutOfMemory()
	}
	c.SetInfo(info)
	return c
}

// TryLarge is Extents.Alloc, counted against the running thread.
func (l *Local) TryLarge(size, align, offset abi.Addr) abi.Closure {
	c := l.Heap.Large.Alloc(size, align, offset)
	if c != 0 {
		l.charge(size)
		l.spendFixed(size)
		l.Stamp(c, size)
	}
	return c
}

// PinnedAlignment is what C expects of malloc.
const PinnedAlignment = 16

// NextPinned returns where a pinned byte array of that size would go in the current free
// run, or zero if it does not fit.
func (l *Local) NextPinned(size abi.Addr) abi.Closure {
	at := (l.Pinned + abi.ByteArrayHeaderSize).RoundUp(PinnedAlignment) - abi.ByteArrayHeaderSize
	if at+size > l.PinnedEnd {
		return 0
	}
	return abi.Closure(at)
}

// TakePinned allocates what NextPinned has offered.
func (l *Local) TakePinned(array abi.Closure, size abi.Addr) {
	l.Pinned = abi.Addr(array) + size
	l.charge(size)
	l.Stamp(array, size)
}

// AllocPinned returns a byte array's memory with the payload aligned, or zero.
func (l *Local) AllocPinned(size, align abi.Addr) abi.Closure {
	align = max(align, PinnedAlignment)
	padded := size.RoundUp(PinnedAlignment) + align - PinnedAlignment
	if padded > MaxMovable/2 {
		return l.TryLarge(size, align, abi.ByteArrayHeaderSize)
	}
	c := &l.pinned
	c.Free = max(c.Free, l.Pinned.RoundUp(PinnedAlignment))
	before := c.Run
	start := c.Alloc(&l.Heap.Pinned, padded)
	if c.Free != start+padded {
		l.spendFixed(padded) // it went to a scrap, or to the overflow block
	}
	if c.End != before.End {
		l.spendFixed(c.End - c.Free + padded)
	}
	l.Pinned, l.PinnedEnd = c.Free, c.End
	l.charge(size)
	array := abi.Closure((start + abi.ByteArrayHeaderSize).RoundUp(align) - abi.ByteArrayHeaderSize)
	l.Stamp(array, size)
	return array
}

func (l *Local) charge(size abi.Addr) {
	l.Outside += size
	if l.TSO != nil {
		*l.TSO.AllocCounter() -= int64(size)
	}
}

func (l *Local) spendFixed(size abi.Addr) {
	if l.Heap.FixedBudget.Add(-int64(size)) < 0 {
		l.RequestCollection()
	}
}

// Acquire takes a lock unless this is the only capability.
func (l *Local) Acquire(lock *abi.Lock) {
	if l.Parallel() {
		lock.Acquire()
	}
}

// NewArray returns a boxed array, small or not as info says, whose elements the
// caller must fill in.
func (l *Local) NewArray(info abi.Info, n abi.Addr) abi.Closure {
	size := ArraySize(info, n)
	array := l.New(info, size)
	InitArray(array, n, size)
	return array
}

// ArraySize is the size of a boxed array of n elements.
func ArraySize(info abi.Info, n abi.Addr) abi.Addr {
	if info.Type().IsSmallArray() {
		return abi.SmallArrayHeaderSize + n*abi.Word
	}
	return abi.ArrayHeaderSize + n*abi.Word + abi.CardCount(n).RoundUp(abi.Word)
}

// InitArray fills in the lengths. The cards of a young array do not matter.
func InitArray(array abi.Closure, n, size abi.Addr) {
	array.Field(0).Store(n)
	if array.Type().IsArray() {
		array.Field(1).Store((size - abi.ArrayHeaderSize) / abi.Word)
	}
}
