package gc

import (
	"math/bits"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// expand turns the fields of the live object c into work. An old object comes
// out of it clean. It evacuates nothing itself.
func (w *worker) expand(c abi.Closure, info abi.Info, old bool) {
	var immutable, mutable abi.Addr
	if old {
		immutable, mutable = inOld|eager, inOld
	}
	t := info.Type()
	if offset := abi.Addr(payloadOffset[uint8(t)]); offset != 0 {
		if w.major && t >= abi.Fun && info.HasSRT() {
			w.markStatic(info.SRT())
		}
		w.pushRun(abi.Addr(c)+offset, info.Ptrs(), immutable)
		return
	}
	if t == abi.ByteArray || w.stepping && w.expandInStep(c, t) {
		return
	}
	var clean abi.Info
	switch t {
	case abi.BlackHole, abi.Prim, abi.WeakType, abi.BCOType:
		w.pushRun(c.Field(0), info.Ptrs(), immutable)
		return
	case abi.ThunkSelector:
		w.pushRun(abi.Addr(c)+abi.ThunkHeaderSize, 1, immutable)
		return
	case abi.PAP:
		w.pushApplication(c, abi.PAPHeaderSize, immutable)
		return
	case abi.AP:
		w.pushApplication(c, abi.APHeaderSize, immutable)
		return
	case abi.MutVarClean, abi.MutVarDirty:
		clean = abi.Sym.MutVarClean
	case abi.MVarClean, abi.MVarDirty:
		clean = abi.Sym.MVarClean
	case abi.TVarType:
		clean = abi.Sym.TVarClean
	case abi.TSOType:
		c.TSO().Dirty = !old
		// A log is written only while its thread runs, so it has no barrier.
		if log := c.TSO().Log; !w.major && log != nil && heap.IsOld(log.Closure()) {
			w.expand(log.Closure(), abi.Sym.Log, true)
		}
	case abi.LogType:
		from, n := c.Log().EntrySlots()
		w.pushRun(from, n, mutable)
	case abi.MutPrim, abi.BlockingQueue:
	default:
		w.objects = host.Append(w.objects, c)
		return
	}
	if old && clean != 0 {
		c.SetInfo(clean)
	}
	w.pushRun(c.Field(0), info.Ptrs(), mutable)
}

func (w *worker) pushApplication(c abi.Closure, header, flags abi.Addr) {
	fun, args, words := c.Application(header)
	function := fun.Closure().Untag()
	bitmap := function.ArgBitmap(w.infoOf(function))
	for i := range words {
		if bitmap.IsPointer(i) {
			w.pushRun(args+i*abi.Word, 1, flags)
		}
	}
	w.pushRun(fun, 1, flags)
}

// rescan is expand for a member of a remembered set.
func (w *worker) rescan(c abi.Closure) {
	info := c.Info()
	if s := c.Stack(); info.Type() == abi.StackType {
		// An aged stack is on its own list, and must be scanned only once.
		if w.rootWork += (s.End() - s.Sp) / (16 * abi.Word); s.Aged {
			return
		}
	}
	w.expand(c, info, true)
}

// scan traces the objects that expand leaves for later: those that may be large.
func (w *worker) scan(c abi.Closure) {
	info := c.Info()
	switch t := info.Type(); {
	case !c.InHeap():
		w.scanStatic(c, info)
	case t == abi.StackType && w.stepping:
		w.markFrames(c.Stack().Sp, c.Stack().End())
	case t == abi.StackType:
		w.scanStack(c.Stack())
	case t == abi.APStack && w.stepping:
		fun, frames, end := c.Frozen()
		w.pushRun(fun, 1, 0)
		w.markFrames(frames, end)
	case t == abi.APStack:
		var flags abi.Addr
		if heap.IsOld(c) {
			flags = inOld | eager
		}
		fun, frames, end := c.Frozen()
		w.pushRun(fun, 1, flags)
		w.scanFrames(frames, end, flags)
	case t == abi.BlackHole && w.stepping:
		// It was a frozen stack when it was marked, and the barrier has seen it since.
	case t.IsArray(), t.IsSmallArray():
		w.scanArray(c, t)
	default:
		host.Bug("the collector met closure type %d at %#x", t, c)
	}
}

func (w *worker) scanStatic(c abi.Closure, info abi.Info) {
	w.charge(objectWork)
	t := info.Type()
	if (t == abi.FunStatic || t == abi.ThunkStatic) && info.HasSRT() {
		w.markStatic(info.SRT())
	}
	switch t {
	case abi.ThunkStatic:
	case abi.IndStatic:
		w.push(c.Field(0) | inOld | eager)
	default:
		w.pushRun(c.Field(0), info.Ptrs(), inOld|eager)
	}
}

func (w *worker) scanStack(s *abi.Stack) {
	young := w.scanFrames(s.Sp, s.End(), 0)
	if heap.IsOld(s.Closure()) {
		// Its slots come and go, so the chunk is remembered whole.
		s.Dirty, s.Aged = false, young
		if young {
			w.agedStacks = host.Append(w.agedStacks, s.Closure())
		}
	}
}

// scanFrames evacuates what the frames point to, and reports whether any of it
// is still young.
func (w *worker) scanFrames(from, end, flags abi.Addr) (young bool) {
	visit := func(slot, flags abi.Addr) {
		p := w.evacuate(slot.Closure(), flags)
		slot.SetClosure(p)
		if p.IsYoung() {
			young = true
			if flags&inOld != 0 {
				w.agedSlots = host.Append(w.agedSlots, slot)
			}
		}
	}
	major := w.major
	for from < end {
		frame := abi.Frame(from)
		info := frame.Info()
		if major && info.HasSRT() {
			w.markStatic(info.SRT())
		}
		from += abi.Word
		if info.Type() == abi.RetSmall {
			layout := info.Layout()
			words := layout & (1<<abi.BitmapShift - 1)
			all := ^(layout >> abi.BitmapShift) & (1<<words - 1)
			// As in Frame.SkipPlain, a run of like frames is decoded once.
			for ; ; from += abi.Word {
				for pointers := all; pointers != 0; pointers &= pointers - 1 {
					if slot := from + abi.Addr(bits.TrailingZeros64(uint64(pointers)))*abi.Word; major || maybeYoung(slot.Closure()) {
						visit(slot, flags)
					}
				}
				if from += words * abi.Word; from >= end || abi.Frame(from).Info() != info {
					break
				}
			}
			continue
		}
		var bitmap abi.Bitmap
		switch info.Type() {
		case abi.UpdateFrame:
			if major || maybeYoung(frame.Updatee()) {
				visit(abi.Addr(frame)+abi.HeaderSize, flags|keepHole)
			}
			from = abi.Addr(frame) + abi.UpdateFrameSize
			continue
		case abi.RetFun:
			fun := frame.Slot(abi.FunFrameFun)
			visit(fun, flags)
			bitmap, from = w.infoOf(fun.Closure().Untag()).ArgBitmap(), frame.Slot(abi.FunFrameArgs)
		case abi.RetBCO:
			bco := frame.Slot(abi.BytecodeFrameBCO)
			visit(bco, flags)
			bitmap, from = bco.Closure().BCO().Bitmap(), frame.Slot(abi.BytecodeFrameArgs)
		case abi.RetBig:
			bitmap = info.LargeBitmap()
		default:
			bitmap = info.SmallBitmap()
		}
		for i := range bitmap.Words {
			if bitmap.IsPointer(i) && (major || maybeYoung(from.Closure())) {
				visit(from, flags)
			}
			from += abi.Word
		}
	}
	return young
}
