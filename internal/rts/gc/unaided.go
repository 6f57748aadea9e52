package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// nextEntry stands in for the inner loops. It takes slots in the same order as they do, and
// leaves every object to traceSlot. The order decides which objects are promoted early, so
// with it both ways copy the same bytes. It returns zero if there are no more.
func (w *worker) nextEntry() abi.Addr {
	if !w.major {
		return w.pop()
	}
	for {
		entry := w.nextToMark()
		if entry == 0 {
			return 0
		}
		slot := entry &^ slotFlags
		if p := slot.Closure(); p>>abi.SpaceShift == oldSpace {
			w.loop.last = p
		}
		value := w.shortCircuit(slot.Closure().Untag())
		if value == 0 {
			return entry
		}
		slot.SetClosure(value)
		w.push(entry)
	}
}

func (w *worker) pop() abi.Addr {
	w.sp -= abi.Word
	return w.sp.Load()
}

// nextToMark fills the window from the stack, until it meets an entry that need not wait.
func (w *worker) nextToMark() abi.Addr {
	s := &w.loop
	if Work(s.head) >= s.stopAt {
		return 0
	}
	for w.sp != w.stack.Base && s.tail-s.head < windowSize {
		entry := w.pop()
		switch p := (entry &^ slotFlags).Closure(); {
		case p.IsYoung():
			return entry
		case p>>abi.SpaceShift == oldSpace && p+behind-s.last < nearby:
			w.charge(1)
			return entry
		case s.statics[p/abi.Word%knownStatics] != p.Untag():
			s.window[s.tail%windowSize] = entry
			s.tail++
		}
	}
	if s.head == s.tail {
		return 0
	}
	if s.tail-s.head <= starved {
		w.charge(missWork)
	}
	entry := s.window[s.head%windowSize]
	s.head++
	return entry
}

// shortCircuit returns the value of an evaluated thunk that markPlain would look at afresh, or zero.
func (w *worker) shortCircuit(q abi.Closure) abi.Closure {
	fate := w.fateOf(q)
	marks := q>>abi.SpaceShift == oldSpace && fate == toMark && *heap.NoticeOf(q) == 0
	copies := q.IsYoung() && fate == toCopy
	if (marks || copies) && q.Info() == abi.Sym.BlackHole && q.Indirectee().Tag() != 0 && (copies || !q.Indirectee().IsYoung()) {
		return q.Indirectee()
	}
	return 0
}
