package traceview

import (
	"cmp"
	"slices"
)

type objectKind uint8

const (
	// blackHole is known by its owner, which is all that a log says of it.
	blackHole objectKind = iota
	// oneMVar is known by its address, which holds only until the next collection.
	oneMVar
	// someMVar stands for all those that the log does not tell apart.
	someMVar
	objectKinds
)

// object is something that threads wait for.
type object struct {
	kind      objectKind
	id, epoch uint64
}

// pileUp is the most threads that waited for an object at once.
type pileUp struct {
	object
	threads, time uint64
	label         string
}

const (
	minPileUp  = 3
	maxPileUps = 3 // of each kind
)

// waits follows which threads wait for what.
type waits struct {
	waiting    map[uint64]object
	counts     map[object]uint64
	onMVars    uint64
	largest    [objectKinds][]pileUp
	overflowed bool
}

func newWaits() waits { return waits{waiting: map[uint64]object{}, counts: map[object]uint64{}} }

func (w *waits) block(thread uint64, on object, time uint64, label string) {
	w.release(thread)
	if len(w.waiting) >= maxThreads {
		w.overflowed = true
		return
	}
	w.waiting[thread] = on
	if on.kind != blackHole {
		w.onMVars++
		w.record(pileUp{object{kind: someMVar}, w.onMVars, time, ""})
	}
	if on.kind != someMVar {
		w.counts[on]++
		w.record(pileUp{on, w.counts[on], time, label})
	}
}

func (w *waits) release(thread uint64) {
	on, ok := w.waiting[thread]
	if !ok {
		return
	}
	delete(w.waiting, thread)
	if on.kind != blackHole {
		w.onMVars--
	}
	if on.kind != someMVar {
		if w.counts[on]--; w.counts[on] == 0 {
			delete(w.counts, on)
		}
	}
}

func (w *waits) record(p pileUp) {
	if p.threads < minPileUp {
		return
	}
	list := w.largest[p.kind]
	// An MVar that has moved looks like another, so only the worst is worth keeping.
	i := slices.IndexFunc(list, func(q pileUp) bool { return q.id == p.id || p.kind == oneMVar })
	if i < 0 && len(list) < maxPileUps {
		list = append(list, pileUp{})
	}
	if i < 0 {
		i = len(list) - 1
	}
	if p.threads > list[i].threads {
		list[i] = p
		slices.SortStableFunc(list, func(a, b pileUp) int { return cmp.Compare(b.threads, a.threads) })
		w.largest[p.kind] = list
	}
}
