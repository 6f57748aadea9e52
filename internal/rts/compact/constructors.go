package compact

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// copyConstructors does what Advance would with the top frame, which copies the fields of a constructor
// without sharing, for as long as it meets only constructors. It returns how many fields it has copied.
func (r *Region) copyConstructors(l *heap.Local, most int) (copied int) {
	top, b := abi.At[abi.CompactFrame](l.Sp), &r.blocks[r.filling]
	source, target, next := top.Source, abi.Closure(top.Target), top.Next
	for fields := source.Info().Ptrs(); copied < most && l.Sp-frameSize >= l.SpLim; {
		p := source.Field(next).Closure().Follow()
		q := p.Untag()
		if p == q || q.InCompact() {
			break
		}
		info := q.Info()
		size := abi.HeaderSize + (info.Ptrs()+info.NonPtrs())*abi.Word
		if !info.Type().IsConstr() || b.room() < size {
			break
		}
		to := staticTwin(q, info)
		if to == 0 {
			to = abi.Closure(b.free)
			b.free += size
			copyConstructor(to, q, info, size)
		}
		target.Field(next).SetClosure(to | p.Tag())
		next, copied = next+1, copied+1
		if info.Ptrs() == 0 && next == fields {
			l.Sp += frameSize
			return copied
		}
		if info.Ptrs() == 0 {
			continue
		}
		if next < fields {
			top.Source, top.Target, top.Next = source, abi.Addr(target), next
			top = pushFrame(l, top.Region, 0, copiesFields)
		}
		source, target, next, fields = q, to, 0, info.Ptrs()
	}
	top.Source, top.Target, top.Next = source, abi.Addr(target), next
	return copied
}

// staticTwin returns what a region may point to in place of a copy of the constructor q, or zero.
func staticTwin(q abi.Closure, info abi.Info) abi.Closure {
	switch {
	case info.Ptrs() > 0:
		return 0
	case !q.InHeap() && !q.InCompact():
		return q
	}
	return abi.SmallValue(info, q)
}

// copyConstructor leaves units in place of the pointers.
func copyConstructor(to, from abi.Closure, info abi.Info, size abi.Addr) {
	pointersEnd := abi.HeaderSize + info.Ptrs()*abi.Word
	for offset := abi.Addr(0); offset < size; offset += abi.Word {
		word := (abi.Addr(from) + offset).Closure()
		if offset >= abi.HeaderSize && offset < pointersEnd {
			word = abi.Sym.Unit
		}
		(abi.Addr(to) + offset).SetClosure(word)
	}
}
