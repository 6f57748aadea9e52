package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/compact"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// A cycle goes through the old weak pointers and threads a batch at a time, while the program runs
// in between and may bring any of them back within reach.
//
// A weak pointer whose key is unmarked is put in doubt, and kept after all if the key is marked
// later. When no work is left and no thread is suspected, all that are still in doubt are doomed at
// once. Their headers tell deRefWeak# to ask, so they can then be emptied at leisure.

type verdicts struct {
	// keys leads from each key in doubt to a chain in doubts, by its place plus one.
	keys   map[abi.Closure]int32
	doubts host.List[doubt]
	doomed bool
	killed int
	// suspects are threads that were unmarked when their turn came.
	suspects objectList
}

type doubt struct {
	weak abi.Closure // zero once it is kept
	next int32
}

const (
	listedWork  Work = 6  // looking at a member of a list
	verdictWork Work = 24 // doubting it, or acting on its death
	// Up to so many threads that wait for each other get their exceptions at the same moment.
	deadlockBatch = 1024
)

func (v *verdicts) close() {
	v.doubts.Close()
	v.suspects.Close()
	v.keys, v.killed = nil, 0
}

// Doomed reports whether a weak pointer that has the header of one in doubt is as good as dead.
func (c *Collector) Doomed() bool { return c.cycle.doomed }

// standIn is the object that is marked when the key q is.
func standIn(q abi.Closure) abi.Closure {
	if q.InCompact() {
		return compact.Of(q).Handle().Closure()
	}
	return q
}

// notice is told of each unmarked object that a step reaches outside the inner loop.
func (w *worker) notice(q abi.Closure) {
	keys := w.c.cycle.keys
	if len(keys) > 0 && (q >= abi.LargeBase || *heap.NoticeOf(q) == heap.HoldsKey) && keys[standIn(q)] != 0 {
		w.reached = append(w.reached, standIn(q))
	}
}

func (w *worker) shadeWeak(p abi.Closure) {
	weak := p.Weak()
	for _, field := range [...]abi.Closure{p, weak.Key, weak.Value, weak.Finalizer} {
		w.shade(field)
	}
}

// keepReached ends the doubts about the keys that have been reached, and reports whether there were any.
func (y *cycle) keepReached() (some bool) {
	for _, w := range y.workers {
		for _, key := range w.reached {
			for link := y.keys[key]; link != 0; link = y.doubts.Items[link-1].next {
				d := &y.doubts.Items[link-1]
				d.weak.SetInfo(abi.Sym.Weak)
				y.leader.shadeWeak(d.weak)
				y.leader.charge(verdictWork)
				d.weak = 0
			}
			delete(y.keys, key)
			some = true
		}
		w.reached = w.reached[:0]
	}
	return some
}

// decide takes the next few decisions, and reports whether any were left. All that the program
// can reach is marked.
func (y *cycle) decide() bool {
	c, w := y.c, y.leader
	listed := c.weaks.sieve.advance(&c.weaks.old, batch, y.siftWeak)
	if listed == 0 {
		listed = c.threads.sieve.advance(&c.threads.old, batch, y.siftThread)
	}
	switch {
	case listed > 0:
	case len(y.suspects.Items) > 0:
		y.findDeadlocks()
	case y.killed < len(y.doubts.Items):
		y.doomed, y.keys = true, nil
		y.killWeaks()
	default:
		listed = c.Names.sift(batch)
		w.charge(Work(listed) * listedWork)
		return listed > 0
	}
	w.charge(Work(listed) * listedWork)
	return true
}

func (y *cycle) siftWeak(listed *abi.Closure, ahead abi.Closure) bool {
	abi.Prefetch(ahead)
	p, key := *listed, listed.Weak().Key
	if key == 0 {
		return false
	}
	for !found(key.Untag()) && key.Tag() == 0 && key.Type() == abi.BlackHole && key.Result() != 0 {
		key = key.Result()
	}
	if key = key.Untag(); found(key) || y.doomed {
		y.leader.shadeWeak(p)
		return true
	}
	if y.keys == nil {
		y.keys = map[abi.Closure]int32{}
	}
	if key = standIn(key); key < abi.LargeBase {
		*heap.NoticeOf(key) = heap.HoldsKey
	}
	y.doubts.Add(doubt{p, y.keys[key]})
	y.keys[key] = int32(len(y.doubts.Items))
	p.SetInfo(abi.Sym.DoubtedWeak)
	y.leader.charge(verdictWork)
	return true
}

func (y *cycle) siftThread(listed *abi.Closure, ahead abi.Closure) bool {
	if abi.Prefetch(ahead + abi.Closure(abi.TSOStateOffset)); listed.TSO().Done() {
		return false
	}
	if !heap.Marks.Has(*listed) {
		y.suspects.Add(*listed)
	}
	return true
}

func (y *cycle) findDeadlocks() {
	o, suspects := &y.c.outcome, y.suspects.Items
	rest := max(len(suspects)-deadlockBatch, 0)
	for _, t := range suspects[rest:] {
		if !heap.Marks.Has(t) && !t.TSO().Done() {
			o.Deadlocked = host.Append(o.Deadlocked, t.TSO())
			y.leader.charge(verdictWork)
		}
		y.leader.shade(t)
	}
	y.leader.charge(Work(len(suspects) - rest))
	y.suspects.Items = suspects[:rest]
	o.sortDeadlocked()
}

// killWeaks empties a batch of the doomed. They stay listed, and so marked, until the next cycle.
func (y *cycle) killWeaks() {
	o, w := &y.c.outcome, y.leader
	for end := min(y.killed+batch, len(y.doubts.Items)); y.killed < end; y.killed++ {
		p := y.doubts.Items[y.killed].weak
		if p == 0 {
			continue
		}
		w.charge(verdictWork)
		w.shade(p)
		w.shade(p.Weak().Finalizer)
		o.addFinalizers(p.Weak())
		p.SetInfo(abi.Sym.Weak)
	}
}

// liftDoubts is for a cycle that is given up. Those that were doomed must not come back to life.
func (y *cycle) liftDoubts() {
	o := &y.c.outcome
	for _, d := range y.doubts.Items[y.killed:] {
		if d.weak == 0 {
			continue
		}
		if d.weak.SetInfo(abi.Sym.Weak); y.doomed {
			o.addFinalizers(d.weak.Weak())
		}
	}
}
