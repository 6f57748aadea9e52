package compact

import (
	"unsafe"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// Adding a value is a depth-first copy that stops whenever it meets a thunk, for
// Haskell to evaluate. What remains to be done is therefore kept in frames on the
// thread's own stack, where collections update it and exceptions discard it. The
// last field of an object needs no frame, so a list takes constant space.

// The kinds of abi.CompactFrame.
const (
	// awaitsRoot receives the value to add. Cmm pushes it, as a frame of zeros.
	awaitsRoot = iota
	// awaitsField receives a value whose copy belongs in the slot Target.
	awaitsField
	// copiesFields copies the fields of Source, from Next on, into the object Target.
	copiesFields
	// returnsRoot ends the primop, with the result Target.
	returnsRoot
)

const frameSize = abi.Addr(unsafe.Sizeof(abi.CompactFrame{}))

// fuel is how many fields are copied before the scheduler gets a word.
const fuel = 4096

// Step says how a thread goes on after Advance.
type Step uint8

const (
	// Return returns R1 to the top frame.
	Return Step = iota
	// Evaluate evaluates R1.
	Evaluate
	// Raise raises R1.
	Raise
)

// Advance works on the compact frames at the top of the running thread's stack.
// R1 holds the value that the first may be waiting for.
func Advance(l *heap.Local) Step {
	for left := fuel; left > 0; left-- {
		top := abi.At[abi.CompactFrame](l.Sp)
		if top.Info != abi.Sym.CompactFrame || l.Sp-frameSize < l.SpLim {
			break
		}
		handle, kind, target, sharing := top.Region, top.Kind, top.Target, top.Sharing
		if kind == copiesFields && sharing == 0 && top.Source.Type().IsConstr() {
			if copied := Of(handle).copyConstructors(l, left); copied > 0 {
				left -= copied - 1
				continue
			}
		}
		push := func(kind abi.Addr, source abi.Closure, target abi.Addr) {
			f := pushFrame(l, handle, sharing, kind)
			f.Source, f.Target, f.Next = source, target, 0
		}
		r, value := Of(handle), l.Arg(0)
		l.Sp += frameSize
		switch kind {
		case awaitsRoot:
			r.copies = nil // an exception may have left some unfinished
		case returnsRoot:
			r.copies, l.R[0] = nil, target
			return Return
		case copiesFields:
			fields := pointers(top.Source)
			field := &fields[top.Next]
			kind, value, target = awaitsField, *field, target+abi.AddrOf(field)-abi.Addr(top.Source)
			if top.Next++; int(top.Next) < len(fields) {
				l.Sp -= frameSize
			}
		}

		if value = value.Follow(); !evaluated(value) {
			push(kind, 0, target)
			l.R[0] = abi.Addr(value)
			return Evaluate
		}
		placed, unfinished, exception := r.place(l, value, sharing != 0)
		if exception != 0 {
			r.copies, l.R[0] = nil, abi.Addr(exception)
			return Raise
		}
		if kind == awaitsRoot {
			push(returnsRoot, 0, abi.Addr(placed))
		} else {
			target.SetClosure(placed)
		}
		if unfinished {
			push(copiesFields, value.Untag(), abi.Addr(placed.Untag()))
		}
	}
	return Return
}

// pushFrame leaves the rest of the frame to its caller. Copying a whole one would stall on the stores that made it.
func pushFrame(l *heap.Local, handle abi.Closure, sharing, kind abi.Addr) *abi.CompactFrame {
	l.Sp -= frameSize
	f := abi.At[abi.CompactFrame](l.Sp)
	f.Info, f.Region, f.Sharing, f.Kind = abi.Sym.CompactFrame, handle, sharing, kind
	return f
}

// evaluated also accepts unlifted objects. Another capability may have updated p
// since it was followed.
func evaluated(p abi.Closure) bool {
	if p.Tag() != 0 {
		return true
	}
	t := p.Type()
	return !t.IsThunk() && t != abi.BlackHole && t != abi.WhiteHole && t != abi.IndStatic
}

// place returns what stands for the evaluated p in the region. If that is unfinished,
// its pointer fields have yet to be filled in.
func (r *Region) place(l *heap.Local, p abi.Closure, sharing bool) (_ abi.Closure, unfinished bool, exception abi.Closure) {
	q, tag := p.Untag(), p.Tag()
	info := q.Info()
	t := info.Type()
	if t.IsConstr() && tag == 0 {
		tag = abi.Closure(min(info.ConTag()+1, 7))
	}
	if Of(q) == r {
		return q | tag, false, 0
	}
	header := info
	switch {
	case t.IsConstr():
		if twin := staticTwin(q, info); twin != 0 {
			return twin | tag, false, 0
		}
	case t == abi.ByteArray:
		// Addresses of a pinned array's bytes would go on pointing to the original.
		if q.InHeap() && q >= abi.PinnedBase && info != abi.Sym.UnpinnedByteArray {
			return 0, false, abi.Sym.CannotCompactPinned
		}
	case info == abi.Sym.FrozenArrayClean, info == abi.Sym.FrozenArrayDirty:
		header = abi.Sym.FrozenArrayClean
	case info == abi.Sym.FrozenSmallArrayClean, info == abi.Sym.FrozenSmallArrayDirty:
		header = abi.Sym.FrozenSmallArrayClean
	case t.IsFun(), t == abi.PAP:
		return 0, false, abi.Sym.CannotCompactFunction
	default:
		return 0, false, abi.Sym.CannotCompactMutable
	}

	if sharing {
		if known := r.copyOf(q); known != 0 {
			return known | tag, false, 0
		}
	}
	size := q.Size(info)
	to := r.alloc(l, size)
	if to == 0 {
		return 0, false, abi.Sym.HeapOverflow
	}
	if sharing {
		r.copies.add(q, to)
	}
	// The region must be whole even if an exception leaves this object unfinished.
	if t.IsConstr() {
		copyConstructor(to, q, info, size)
		return to | tag, info.Ptrs() > 0, 0
	}
	abi.Move(abi.Addr(to), abi.Addr(q), size)
	to.SetInfo(header)
	fields := pointers(to)
	for i := range fields {
		fields[i] = abi.Sym.Unit
	}
	return to | tag, len(fields) > 0, 0
}
