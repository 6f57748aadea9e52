package runq

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

type ring struct {
	slots      []*abi.TSO // a power of two long
	head, tail int
	// fresh counts the pushes since the last collection, and since the one before.
	fresh [2]int
	// marked is how far a cycle has gone through the threads.
	marked int
}

func (r *ring) len() int           { return r.tail - r.head }
func (r *ring) at(i int) **abi.TSO { return &r.slots[i&(len(r.slots)-1)] }

func (r *ring) push(t *abi.TSO) {
	if r.len() == len(r.slots) {
		r.grow()
	}
	*r.at(r.tail) = t
	r.tail++
	r.fresh[0]++
}

func (r *ring) grow() {
	old := *r
	r.slots = make([]*abi.TSO, max(2*len(old.slots), 16))
	for i := r.head; i < r.tail; i++ {
		*r.at(i) = *old.at(i)
	}
	host.Discard(old.slots)
}

func (r *ring) pop() *abi.TSO {
	r.head++
	return *r.at(r.head - 1)
}

// roots skips, in a minor collection, the threads that must be old by now.
func (r *ring) roots(v gc.Visitor, all bool) {
	from := r.head
	if !all {
		from = max(from, r.tail-r.fresh[0]-r.fresh[1])
	}
	for i := from; i < r.tail; i++ {
		gc.VisitThread(v, r.at(i))
	}
}

// oldRoots visits up to n more threads for a cycle, and returns how many.
func (r *ring) oldRoots(v gc.Visitor, n int, restart bool) int {
	if restart || r.marked < r.head {
		r.marked = r.head
	}
	n = max(min(n, r.tail-r.marked), 0)
	for range n {
		gc.VisitThread(v, r.at(r.marked))
		r.marked++
	}
	return n
}

func (r *ring) age() { r.fresh = [2]int{0, r.fresh[0]} }

// take removes the ith thread.
func (r *ring) take(i int) *abi.TSO {
	t := *r.at(r.head + i)
	for ; i > 0; i-- {
		*r.at(r.head + i) = *r.at(r.head + i - 1)
	}
	r.head++
	r.fresh[0] = r.len() // the threads that moved up a place may be young
	return t
}

// stealWindow is how far from the tail a thief looks.
const stealWindow = 64

// steal moves up to half of the threads to loot: the oldest within the window that are not pinned.
func (r *ring) steal(loot []*abi.TSO) []*abi.TSO {
	want := len(loot) + (r.len()+1)/2
	kept := max(r.head, r.tail-stealWindow)
	r.marked = min(r.marked, kept)
	for i := kept; i < r.tail; i++ {
		if t := *r.at(i); len(loot) < want && !t.Has(abi.Pinned) {
			loot = append(loot, t)
		} else {
			*r.at(kept) = t
			kept++
		}
	}
	r.tail = kept
	return loot
}
