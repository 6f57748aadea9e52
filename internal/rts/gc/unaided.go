package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// nextEntry stands in for the inner loops. It takes slots in the same order as they do, and
// leaves every object to traceSlot. The order decides which objects are promoted early, so
// with it both ways copy the same bytes. It returns zero if there are no more.
func (w *worker) nextEntry() abi.Addr {
	s, width := &w.loop, abi.Addr(copyWindow)
	if w.major {
		width = windowSize
	}
	for {
		for w.sp != w.stack.Base && s.tail-s.head < width {
			w.sp -= abi.Word
			w.admit(w.sp.Load())
		}
		if s.head == s.tail || Work(s.head) >= s.stopAt {
			return 0
		}
		entry := s.window[s.head%windowSize]
		if w.major && s.tail-s.head <= starved {
			p := (entry &^ slotFlags).Closure()
			if p-s.last+nearby >= 2*nearby {
				s.stopAt -= missWork
			}
			s.last = p
		}
		s.head++
		if slot := entry &^ slotFlags; !w.major && entry&slotFlags == inOld && w.ages(slot.Closure()) {
			w.agedSlots, entry = host.Append(w.agedSlots, slot), slot
		}
		value := w.shortCircuit(entry)
		if value == 0 {
			return entry
		}
		(entry &^ slotFlags).SetClosure(value)
		if w.major || maybeYoung(value) {
			w.admit(entry)
		}
	}
}

// admit puts an entry in the window, unless it leads to a static closure that is done.
func (w *worker) admit(entry abi.Addr) {
	s, q := &w.loop, (entry &^ slotFlags).Closure().Untag()
	if !w.major || s.statics[q/abi.Word%knownStatics] != q {
		s.window[s.tail%windowSize] = entry
		s.tail++
	}
}

// shortCircuit returns the value of an evaluated thunk that the inner loops would send
// through the window again, or zero.
func (w *worker) shortCircuit(entry abi.Addr) abi.Closure {
	q := (entry &^ slotFlags).Closure().Untag()
	var handled bool
	switch zone := q >> heap.ZoneShift; {
	case w.major:
		handled = q>>abi.SpaceShift == oldSpace && w.fateOf(q) == toMark && *heap.NoticeOf(q) == 0
	default:
		handled = zone == heap.NurseryZone || zone == w.from
	}
	if handled && q.Info() == abi.Sym.BlackHole && q.Indirectee().Tag() != 0 && (!w.major || !q.Indirectee().IsYoung()) {
		return q.Indirectee()
	}
	return 0
}
