package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// The two inner loops. Each handles constructors, functions, thunks and
// evaluated thunks without a call, and leaves all else to traceSlot, which
// could do everything that they do.

// payloadOffset is where the pointers of a plain object start, and zero for
// every other type.
var payloadOffset = func() (table [256]uint8) {
	for t := range abi.NumTypes {
		switch {
		case t.IsConstr(), t.IsFun() && t != abi.FunStatic:
			table[t] = abi.HeaderSize
		case t.IsPlainThunk():
			table[t] = abi.ThunkHeaderSize
		}
	}
	return table
}()

// A copied object's header is its new address plus one.
const forwarded = 1

func (w *worker) drainMinor() {
	for w.sp != w.stack.Base {
		if entry := w.copyPlain(); entry != 0 {
			w.traceSlot(entry)
		}
	}
}

// copyPlain empties the stack, or returns the first entry that it cannot handle.
// It makes no calls, so that its variables stay in registers.
func (w *worker) copyPlain() (entry abi.Addr) {
	sp := w.sp
	for sp != w.stack.Base {
		sp -= abi.Word
		entry = sp.Load()
		p := (entry &^ slotFlags).Closure()
	again:
		run, flags := &w.old.Run, abi.Addr(slotFlags)
		if p>>heap.ZoneShift == heap.NurseryZone {
			if (entry|w.always)&eager == 0 {
				run, flags = &w.survivor, 0
			}
		} else if p>>heap.ZoneShift != w.from {
			goto other
		}
		{
			from := abi.Addr(p.Untag())
			info := abi.Info(from.Load())
			if info&forwarded != 0 {
				p = abi.Closure(info-forwarded) | p.Tag()
				if entry&inOld != 0 && p.IsYoung() {
					goto other
				}
				(entry &^ slotFlags).SetClosure(p)
				continue
			}
			offset := abi.Addr(payloadOffset[uint8(info.Type())])
			if offset == 0 {
				if info != abi.Sym.BlackHole {
					goto other
				}
				if p = abi.Closure(from).Indirectee(); p.Tag() == 0 {
					goto other
				}
				(entry &^ slotFlags).SetClosure(p)
				if maybeYoung(p) {
					goto again
				}
				continue
			}
			pointersEnd := offset + info.Ptrs()*abi.Word
			size := pointersEnd + info.NonPtrs()*abi.Word
			to := run.Free
			if to+size > run.End || size > maxFastFields*abi.Word || sp > w.limit || entry&inOld > flags {
				goto other
			}
			if pointersEnd == abi.HeaderSize {
				if small := smallValue(info, abi.Closure(from)); small != 0 {
					if w.parallel {
						goto other
					}
					from.Store(abi.Addr(small) + forwarded)
					(entry &^ slotFlags).SetClosure(small | 1)
					continue
				}
			}
			run.Free = to + size
			to.Store(abi.Addr(info))
			if w.parallel {
				// Others may read the copy as soon as they see the new header.
				for i := abi.Addr(abi.Word); i < size; i += abi.Word {
					(to + i).Store((from + i).Load())
				}
				if !from.CAS(abi.Addr(info), to+forwarded) {
					run.Free = to
					goto again
				}
			} else {
				from.Store(to + forwarded)
			}
			(entry &^ slotFlags).SetClosure(abi.Closure(to) | p.Tag())
			for size > pointersEnd {
				size -= abi.Word
				(to + size).Store((from + size).Load())
			}
			for size > offset {
				size -= abi.Word
				field := (from + size).Closure()
				(to + size).SetClosure(field)
				sp.Store(to + size + flags)
				var step abi.Addr
				if maybeYoung(field) {
					step = abi.Word
				}
				sp += step
			}
		}
	}
	entry = 0
other:
	w.sp = sp
	return entry
}

// smallValue returns the static closure that can stand in for c, or zero.
func smallValue(info abi.Info, c abi.Closure) abi.Closure {
	const size = abi.HeaderSize + abi.Word
	value := abi.Closure(c.Field(0).Load())
	if info == abi.Sym.CharCon && value <= abi.MaxSmallChar {
		return abi.Sym.SmallChars + value*size
	}
	if value += -abi.MinSmallInt; info == abi.Sym.IntCon && value <= abi.MaxSmallInt-abi.MinSmallInt {
		return abi.Sym.SmallInts + value*size
	}
	return 0
}

func (w *worker) drainMajor() {
	for w.sp != w.stack.Base {
		if entry := w.markPlain(); entry != 0 {
			w.traceSlot(entry)
		}
	}
}

// markPlain is copyPlain for old objects that stay where they are.
func (w *worker) markPlain() (entry abi.Addr) {
	sp := w.sp
	for sp != w.stack.Base {
		sp -= abi.Word
		entry = sp.Load()
		p := (entry &^ slotFlags).Closure().Untag()
		if p>>abi.SpaceShift != abi.OldBase>>abi.SpaceShift {
			if p.InHeap() || !w.staticDone(p) {
				goto other
			}
			continue
		}
		word, bit := heap.MarkBit(p)
		if *word&bit != 0 {
			continue
		}
		info := p.Info()
		if heap.Evacuating(p) || sp > w.limit || w.marked > w.nextPoll {
			goto other
		}
		t := info.Type()
		offset := abi.Addr(payloadOffset[uint8(t)])
		size := offset + (info.Ptrs()+info.NonPtrs())*abi.Word
		if offset == 0 || size > maxFastFields*abi.Word || t >= abi.Fun && info.HasSRT() && !w.staticDone(info.SRT()) {
			goto other
		}
		if !w.mark(word, bit) {
			continue
		}
		heap.Occupy(p, size)
		w.marked += size
		for slot := abi.Addr(p) + offset + info.Ptrs()*abi.Word; slot > abi.Addr(p)+offset; sp += abi.Word {
			slot -= abi.Word
			sp.Store(slot | slotFlags)
		}
	}
	entry = 0
other:
	w.sp = sp
	return entry
}
