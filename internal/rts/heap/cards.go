package heap

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// The states of a card of a boxed array.
const (
	CardClean = iota
	// CardDirty is what compiled code writes.
	CardDirty
	// CardWritten holds nothing young, but has changed since a cycle marked it.
	CardWritten
)

// HugeArray is the number of elements from which reading them all would show in a pause. The
// cards of such an array say where its young elements are from the start.
const HugeArray = 1 << 16

func firstPage(c abi.Closure) *page { return pageAt(uint32((c - abi.LargeBase) >> pageShift)) }

// HasTrueCards reports whether the cards of the young array c mean what those of an old one do.
func HasTrueCards(c abi.Closure) bool { return c >= abi.LargeBase && firstPage(c).trueCards }

// TrustCards cleans the cards of a new array, for a caller that will dirty those that need it.
func TrustCards(array abi.Closure) {
	clear(array.Cards())
	firstPage(array).trueCards = true
}

// IsYoung reports whether a minor collection must see a pointer.
func IsYoung(p abi.Closure) bool { return p.InHeap() && !IsOld(p.Untag()) }

// CopyElements copies to an array with cards from offset on, and sets those cards.
func CopyElements(to abi.Closure, offset abi.Addr, elements []abi.Closure) {
	n := abi.Addr(len(elements))
	target := abi.Slice[abi.Closure](to.FirstElement()+offset*abi.Word, len(elements))
	first, last := offset>>abi.CardBits, (offset+n-1)>>abi.CardBits
	cards := (to.FirstElement() + to.Length()*abi.Word + first).Bytes(last - first + 1)
	if n < HugeArray {
		copy(target, elements)
		for i := range cards {
			cards[i] = CardDirty
		}
		return
	}
	// The cards are set first, so that another thread's write is either seen below or dirties one again.
	inner := cards[1 : len(cards)-1]
	for i := range inner {
		inner[i] = CardWritten
	}
	abi.Fence()
	copy(target, elements)
	cards[0], cards[len(cards)-1] = CardDirty, CardDirty
	for i := range inner {
		if slices.ContainsFunc(target[(first+1+abi.Addr(i))<<abi.CardBits-offset:][:1<<abi.CardBits], IsYoung) {
			inner[i] = CardDirty
		}
	}
}
