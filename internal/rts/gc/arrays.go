package gc

import (
	"bytes"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// An old boxed array is in the arraySet unless its header says frozen and
// clean. Freezing makes a header frozen and dirty, and thawing a clean one
// tells the runtime.

const cardSlots = 1 << abi.CardBits

// cleanArray cleans the header of an old array. It returns the flags for its slots.
func cleanArray(c abi.Closure, t abi.Type) (flags abi.Addr, mutable bool) {
	switch t {
	case abi.ArrayClean, abi.ArrayDirty:
		c.SetInfo(abi.Sym.ArrayClean)
	case abi.SmallArrayClean, abi.SmallArrayDirty:
		c.SetInfo(abi.Sym.SmallArrayClean)
	case abi.FrozenArrayClean, abi.FrozenArrayDirty:
		c.SetInfo(abi.Sym.FrozenArrayClean)
		return inOld | eager, false
	default:
		c.SetInfo(abi.Sym.FrozenSmallArrayClean)
		return inOld | eager, false
	}
	// An element of a large array is seldom overwritten soon.
	if c >= abi.LargeBase {
		return inOld | eager, true
	}
	return inOld, true
}

// scanArray traces all of an array that this collection has found.
func (w *worker) scanArray(c abi.Closure, t abi.Type) {
	var flags abi.Addr
	if heap.IsOld(c) {
		var mutable bool
		if flags, mutable = cleanArray(c, t); mutable {
			w.arrays = host.Append(w.arrays, c)
		}
		if !w.major && heap.HasTrueCards(c) {
			w.pushCards(c, flags, heap.CardClean)
			return
		}
		if t.IsArray() {
			clear(c.Cards())
		}
	}
	// A piece at a time keeps the stack of slots short.
	const piece = 8 * cardSlots
	from := c.FirstElement()
	for done, n := abi.Addr(0), c.Length(); done < n; done += piece {
		w.pushRun(from+done*abi.Word, min(piece, n-done), flags)
		w.drain()
	}
}

// rescanArray pushes what may have changed in a listed array, and reports
// whether it must stay listed.
func (w *worker) rescanArray(c abi.Closure) bool {
	t, y := c.Type(), &w.c.cycle
	flags, mutable := cleanArray(c, t)
	marked := y.phase == Marking && heap.Marks.Has(c)
	switch {
	case t.IsSmallArray():
		w.pushYoung(c.FirstElement(), c.Length(), flags)
	case marked && c >= abi.LargeBase:
		y.cardsWritten(c, w.pushCards(c, flags, heap.CardWritten))
		return mutable
	default:
		w.pushCards(c, flags, heap.CardClean)
	}
	if marked {
		y.written(c)
	}
	return mutable
}

// pushCards pushes what is young under each dirty card, and gives the card a new state. It
// returns how many there were.
func (w *worker) pushCards(c abi.Closure, flags abi.Addr, state byte) (dirty int) {
	table, from, n := c.Cards(), c.FirstElement(), c.Length()
	for card := nextCard(table, 0, heap.CardDirty); card < len(table); dirty++ {
		table[card] = state
		first := abi.Addr(card) * cardSlots
		// The next card's memory arrives while this one is read.
		if card = nextCard(table, card+1, heap.CardDirty); card < len(table) {
			prefetchCard(from + abi.Addr(card)*cardSlots*abi.Word)
		}
		w.pushYoung(from+first*abi.Word, min(cardSlots, n-first), flags)
	}
	return dirty
}

// nextCard returns the first card in that state from a given one on, or the number of cards.
func nextCard(table []byte, from int, state byte) int {
	if skip := bytes.IndexByte(table[from:], state); skip >= 0 {
		return from + skip
	}
	return len(table)
}

// pushYoung is pushRun for a minor collection and a run with few young pointers.
func (w *worker) pushYoung(from, n, flags abi.Addr) {
	w.rootWork += n / 16
	// Old pointers lack both bits, so eight at a time can be passed over.
	const notOld = (abi.YoungBase | abi.PinnedBase) &^ abi.OldBase
	for ; n >= 8; from, n = from+8*abi.Word, n-8 {
		if s := abi.At[[8]abi.Addr](from); (s[0]|s[1]|s[2]|s[3]|s[4]|s[5]|s[6]|s[7])&notOld != 0 {
			w.pushRun(from, 8, flags)
		}
	}
	w.pushRun(from, n, flags)
}
