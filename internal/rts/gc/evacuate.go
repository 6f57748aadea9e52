package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/compact"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// fate says what a collection has yet to do to keep an object.
type fate uint8

const (
	kept fate = iota
	toCopy
	toMark
	static
)

func (w *worker) fateOf(q abi.Closure) fate {
	switch zone := q >> heap.ZoneShift; {
	case (zone == heap.NurseryZone || zone == w.from) && !w.stepping:
		return toCopy
	case !q.InHeap():
		return static
	case q.IsYoung():
		return kept // or a step has met a slot that has gone out of use
	case !w.major:
		if heap.IsOld(q) {
			return kept
		}
	case heap.Marks.Has(q):
		return kept
	case q < abi.YoungBase && *heap.NoticeOf(q) == heap.Evacuate:
		return toCopy
	}
	return toMark
}

// keepHole is a flag for evacuate: p is the thunk of an update frame, which
// must stay a black hole even if another thread has given it a value.
const keepHole = 4

// evacuate keeps what p refers to and returns the pointer to use from now on.
// Only the low bits of flags count. The object's fields are left as work.
func (w *worker) evacuate(p abi.Closure, flags abi.Addr) abi.Closure {
	for {
		q := p.Untag()
		f := w.fateOf(q)
		if f == kept {
			return p
		}
		if f == static {
			if w.major && q.InCompact() {
				compact.Of(q).Mark()
				w.notice(q)
			} else if w.major && q != 0 {
				w.markStatic(q)
			}
			return p
		}
		if w.stepping {
			w.notice(q)
		}
		info := q.Info()
		if info&forwarded != 0 {
			return abi.Closure(info-forwarded) | p.Tag()
		}
		switch info.Type() {
		case abi.BlackHole:
			if result := w.resultOf(q); result != 0 && flags&keepHole == 0 && w.mayPointTo(result) {
				p = result
				continue
			}
		case abi.ThunkSelector:
			if to, selected := w.evacuateSelector(q, f, flags); !selected {
				return to
			}
			continue
		case abi.WhiteHole:
			w.c.watch.reached(q)
			continue
		case abi.Constr01:
			if small := abi.SmallValue(info, q); small != 0 && f == toCopy && w.forward(q, info, small) {
				return small | 1
			}
		}
		if to := w.keep(q, info, f, flags); to != 0 {
			return to | p.Tag()
		}
	}
}

// ages reports whether q is new, and goes to the survivor space unless its slot is eager.
func (w *worker) ages(q abi.Closure) bool { return abi.Addr(q)-w.ageFrom < w.ageSpan }

// keep copies or marks q. It returns zero if another worker copied it first.
func (w *worker) keep(q abi.Closure, info abi.Info, f fate, flags abi.Addr) abi.Closure {
	size := q.Size(info)
	if f == toMark {
		if w.markLive(q, size) {
			w.marked += size
			w.expand(q, info, true)
		}
		return q
	}

	old := !w.ages(q) || flags&eager != 0 || size > heap.MaxMovable
	to := w.alloc(size, old)
	if info.Type() == abi.StackType {
		from, s := q.Stack(), to.Stack()
		*s = *from
		s.Sp += abi.Addr(to - q)
		abi.Move(s.Sp, from.Sp, from.End()-from.Sp)
	} else {
		copyObject(abi.Addr(to), abi.Addr(q), size)
	}
	to.SetInfo(info)
	if !w.forward(q, info, to) {
		if !old {
			w.survivor.Free -= size // a cycle reads the survivor space from end to end
			w.aged, w.survivorBooked = w.aged+w.survivor.Free-w.survivorBooked, w.survivor.Free
		}
		return 0
	}
	if old && (w.major || to >= abi.LargeBase) {
		w.markLive(to, size)
	}
	if q.IsYoung() {
		w.copiedFrom[q>>heap.ZoneShift-heap.NurseryZone] += size
	} else {
		w.defragmented += size
	}
	w.expand(to, info, old)
	return to
}

func copyObject(to, from, size abi.Addr) {
	if size > 8*abi.Word {
		abi.Move(to, from, size)
		return
	}
	for i := abi.Addr(abi.Word); i < size; i += abi.Word {
		(to + i).Store((from + i).Load())
	}
}

func (w *worker) forward(q abi.Closure, info abi.Info, to abi.Closure) bool {
	if w.parallel {
		return abi.Addr(q).CAS(abi.Addr(info), abi.Addr(to)+forwarded)
	}
	q.SetInfo(abi.Info(to) + forwarded)
	return true
}

// markLive reports whether this worker was the first to mark q. What is pinned or large
// grows old by it.
func (w *worker) markLive(q abi.Closure, size abi.Addr) bool {
	if !w.major {
		return heap.Taken.Set(q, size, w.parallel)
	}
	first := heap.Marks.Set(q, size, w.parallel)
	if first && q >= abi.LargeBase {
		heap.Taken.Set(q, size, w.parallel)
	}
	return first
}

// mayPointTo is false of a young value in a step, which remembers none of the slots that it writes.
func (w *worker) mayPointTo(value abi.Closure) bool { return !w.stepping || !value.IsYoung() }

// Bytes copied are counted by the run rather than by the object, to keep that
// work out of the inner loop: alloc and settle book what the runs have lost.
func (w *worker) settle() {
	w.aged += w.survivor.Free - w.survivorBooked
	w.promoted += w.old.Free - w.oldBooked
	if last := len(w.filled) - 1; last >= 0 {
		w.filled[last].End = w.survivor.Free
	}
	w.survivorBooked, w.oldBooked = w.survivor.Free, w.old.Free
}

func (w *worker) alloc(size abi.Addr, old bool) abi.Closure {
	if to := w.survivor.Free; !old && to+size <= w.survivor.End {
		w.survivor.Free += size
		return abi.Closure(to)
	}
	w.settle()
	var to abi.Addr
	switch h := w.c.Heap; {
	case size > heap.MaxMovable:
		to = abi.Addr(h.Large.MustAlloc(size))
		w.promoted += size
	case old:
		to = w.old.Alloc(&h.Old, size)
		w.promoted += size
	default:
		w.survivor = h.SurvivorRun(survivorChunk)
		to = w.survivor.Free
		w.filled = append(w.filled, heap.Run{Free: to})
		w.survivor.Free += size
		w.aged += size
	}
	w.survivorBooked, w.oldBooked = w.survivor.Free, w.old.Free
	return abi.Closure(to)
}

// infoOf is the info pointer of q, whatever the collection has done to its header.
func (w *worker) infoOf(q abi.Closure) abi.Info {
	switch info := q.Info(); {
	case info&forwarded != 0:
		return abi.Closure(info - forwarded).Info()
	case info == abi.Sym.Watched:
		return w.c.watch.keys[q].info
	default:
		return info
	}
}

// resultOf is Closure.Result for use during a collection.
func (w *worker) resultOf(hole abi.Closure) abi.Closure {
	p := hole.Indirectee()
	if p.Tag() == 0 {
		if info := w.infoOf(p); info == abi.Sym.TSO || info == abi.Sym.BlockingQueue {
			return 0
		}
	}
	return p
}
