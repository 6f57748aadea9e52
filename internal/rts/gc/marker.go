package gc

import (
	"math"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/compact"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Work measures a step of a cycle, by counting and never by a clock. One unit is one pointer
// followed while the cache misses of others overlap with it: about 10 ns.
type Work int64

const Unbounded Work = math.MaxInt64 / 2

// What other things cost.
const (
	valueWork    Work = 2  // a pointer that does not go through the window
	objectWork   Work = 4  // an object that the inner loop cannot handle
	cardWork     Work = 32 // a card, if what it leads to is marked
	blockWork    Work = 96 // sweeping a block
	slotsPerUnit      = 4  // that are only pushed
	// A worker takes fuel from its team a lump at a time.
	lump Work = 1024
)

// unshaded is the tag of an entry of worker.objects that has yet to be marked.
const unshaded = 1

// piece is the rest of an array that a cycle is marking.
type piece struct {
	array abi.Closure
	next  abi.Addr // the first element of it
	// cardsOnly limits it to the cards that have been written.
	cardsOnly bool
}

const pieceSlots = 8 * cardSlots

// charge counts work that the window does not.
func (w *worker) charge(work Work) { w.loop.stopAt -= work }

// fuelled reports whether the worker may go on. Outside a step it always may.
func (w *worker) fuelled() bool { return Work(w.loop.head) < w.loop.stopAt || w.refuel() }

func (w *worker) refuel() bool {
	taken := min(w.returnFuel(), lump)
	if taken <= 0 {
		return false
	}
	w.team.fuel.Add(-int64(taken))
	w.loop.stopAt += taken
	return true
}

// returnFuel settles what the worker has over or owes, and returns what the team has left.
func (w *worker) returnFuel() Work {
	balance := w.loop.stopAt - Work(w.loop.head)
	w.loop.stopAt -= balance
	return Work(w.team.fuel.Add(int64(balance)))
}

// found reports whether a cycle has kept q. It has all that is young.
func found(q abi.Closure) bool {
	if q.InHeap() {
		return q.IsYoung() || heap.Marks.Has(q)
	}
	return !q.InCompact() || compact.Of(q).Marked()
}

// shade has p marked as it is, for a holder that cannot be told of a shorter way to its value.
func (w *worker) shade(p abi.Closure) {
	if q := p.Untag(); q != 0 && !w.knows(q) {
		w.objects = host.Append(w.objects, q|unshaded)
	}
}

// knows is a quick test that q needs no more work in this cycle.
func (w *worker) knows(q abi.Closure) bool {
	if q.InHeap() {
		return q.IsYoung() || heap.Marks.Has(q)
	}
	return w.loop.statics[q/abi.Word%knownStatics] == q
}

// expandInStep is expand where a step differs, and reports whether that was all.
//
// A slot may wait on the stack while the program runs. That is safe only if it stays a pointer
// that minor collections keep valid, or becomes harmless. Those of frames and logs do not, so
// they are read at once.
func (w *worker) expandInStep(c abi.Closure, t abi.Type) (done bool) {
	if w.loop.offsets[t] != 0 {
		return false
	}
	w.charge(objectWork)
	switch {
	case t == abi.LogType:
		w.shadeLog(c.Log())
		return true
	case t == abi.TSOType:
		// A log has no barrier of its own.
		if log := c.TSO().Log; log != nil && !log.Closure().IsYoung() && heap.Marks.Has(log.Closure()) {
			w.shadeLog(log)
		}
	case t.IsArray(), t.IsSmallArray():
		if n := c.Length(); n <= cardSlots {
			w.charge(Work(n / slotsPerUnit))
			w.pushRun(c.FirstElement(), n, 0)
		} else {
			w.pieces = append(w.pieces, piece{array: c})
		}
		return true
	}
	return false
}

func (w *worker) shadeLog(log *abi.Log) {
	w.charge(Work(log.Count))
	log.Closure().EachSlot(func(slot abi.Addr) { w.shade(slot.Closure()) }, nil)
}

func (w *worker) markFrames(from, end abi.Addr) {
	w.charge(objectWork + Work(end-from)/abi.Word)
	w.scanFrames(from, end, 0)
}

// markPiece pushes a little more of the last array in pieces.
func (w *worker) markPiece() {
	last := len(w.pieces) - 1
	p := &w.pieces[last]
	from, n := p.array.FirstElement(), p.array.Length()
	if !p.cardsOnly && p.next < n {
		count := min(pieceSlots, n-p.next)
		w.charge(Work(count / slotsPerUnit))
		w.pushRun(from+p.next*abi.Word, count, 0)
		p.next += count
	}
	for end := w.sp + pieceSlots*abi.Word/8; p.cardsOnly && p.next < n && w.sp < end && w.fuelled(); {
		table, first := p.array.Cards(), int(p.next/cardSlots)
		card := nextCard(table, first, heap.CardWritten)
		w.charge(cardWork + Work(card-first)/256)
		if p.next = abi.Addr(card) * cardSlots; card < len(table) {
			table[card] = heap.CardClean
			w.pushUnknown(from+p.next*abi.Word, min(cardSlots, n-p.next))
			p.next += cardSlots
		}
	}
	if p.next >= n {
		w.pieces = w.pieces[:last]
	}
}

// pushUnknown is pushRun for slots of which nearly all lead to marked objects.
func (w *worker) pushUnknown(from, n abi.Addr) {
	for i, p := range abi.Slice[abi.Closure](from, int(n)) {
		if !w.knows(p.Untag()) {
			w.push(from + abi.Addr(i)*abi.Word)
		}
	}
}
