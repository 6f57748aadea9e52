package diagnose

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// WithinReach finds the threads that those given can reach without going through another thread or a
// static closure. From base's timer manager, these are the ones that a timer will wake or throw to.
func WithinReach(from []*abi.TSO) map[*abi.TSO]bool {
	threads, seen := map[*abi.TSO]bool{}, map[abi.Closure]bool{}
	var todo []abi.Closure
	for _, t := range from {
		todo = append(todo, t.Stack.Closure())
	}
	visit := func(slot abi.Addr) {
		if q := slot.Closure().Untag(); q.InHeap() && !seen[q] {
			seen[q], todo = true, append(todo, q)
		}
	}
	for len(todo) > 0 {
		q := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; q.Info() == abi.Sym.TSO {
			threads[q.TSO()] = true
		} else {
			q.EachSlot(visit, func(abi.Closure) {})
		}
	}
	return threads
}

// WaitInCircle reports whether two or more of the threads each wait for an MVar that the next one took last.
func WaitInCircle(threads []*abi.TSO) bool {
	waitsFor := map[uint64]uint64{}
	for _, t := range threads {
		if (t.State == abi.TakingMVar || t.State == abi.ReadingMVar) && t.WaitsOn.MVar().Taker != t.ID() {
			waitsFor[t.ID()] = t.WaitsOn.MVar().Taker
		}
	}
	walkOf := map[uint64]uint64{}
	for first := range waitsFor {
		at := first
		for ; waitsFor[at] != 0 && walkOf[at] == 0; at = waitsFor[at] {
			walkOf[at] = first
		}
		if walkOf[at] == first {
			return true
		}
	}
	return false
}
