package gc

import (
	"cmp"
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// A weak pointer is an ephemeron: its value and finalizer live if its key does,
// whether or not anything points to the weak pointer itself.

// plainRounds is how often the undecided weak pointers are gone through before
// their keys are watched. Most programs need two; a chain needs one per link.
const plainRounds = 3

// traceWeakly decides the fate of weak pointers and blocked threads. A thread
// that only its own deadlock would wake is brought back before any weak pointer
// is given up, since it is about to run its handlers.
func (c *Collector) traceWeakly(w *worker) {
	weaks := c.weaks.take(c.plan.Major)
	c.undecided = c.undecided[:0]
	for i := range weaks {
		c.undecided = host.Append(c.undecided, int32(i))
	}
	c.keepWeaks(w, weaks)
	if c.reviveThreads(w) {
		c.keepWeaks(w, weaks)
	}
	c.killWeaks(w, weaks)
	w.trace()
	for _, p := range weaks {
		if weak := p.Weak(); weak != nil {
			c.weaks.file(p, p.IsYoung() || weak.Key.IsYoung() || weak.Value.IsYoung() || weak.Finalizer.IsYoung())
		}
	}
}

// current is the weak pointer p, wherever it is by now.
func (w *worker) current(p abi.Closure) *abi.Weak {
	p, _ = w.locate(p)
	return p.Weak()
}

// keepWeaks traces from every undecided weak pointer whose key proves alive.
func (c *Collector) keepWeaks(w *worker, weaks []abi.Closure) {
	for round := 1; len(c.undecided) > 0; round++ {
		before := len(c.undecided)
		c.undecided = slices.DeleteFunc(c.undecided, func(i int32) bool {
			prefetchAhead(weaks, int(i))
			return c.keepWeak(w, &weaks[i])
		})
		w.trace()
		if len(c.undecided) == before {
			return
		}
		if round == plainRounds {
			c.watch.follow(c, w, weaks)
		}
	}
}

// keepWeak reports whether the weak pointer's fate is now decided.
func (c *Collector) keepWeak(w *worker, listed *abi.Closure) bool {
	if *listed == 0 {
		return true
	}
	at, kept := w.locate(*listed)
	if at.Weak().Key == 0 {
		*listed = 0 // finalized by hand
		return true
	}
	key := c.Survivor(at.Weak().Key)
	if key == 0 {
		return false
	}
	if !kept {
		at = w.evacuate(at, 0)
	}
	weak := at.Weak()
	*listed, weak.Key = at, key
	// Survivor takes any static key to be alive; tracing it makes that so.
	if !key.InHeap() {
		w.evacuate(key, 0)
	}
	w.pushRun(abi.AddrOf(&weak.Value), 2, 0) // and its finalizer
	return true
}

// killWeaks leaves the finalizers as work.
func (c *Collector) killWeaks(w *worker, weaks []abi.Closure) {
	o := &c.outcome
	for _, i := range c.undecided {
		prefetchAhead(weaks, int(i))
		o.addFinalizers(w.current(weaks[i]))
		weaks[i] = 0
	}
	if len(o.Finalizers) > 0 {
		w.pushRun(abi.AddrOf(&o.Finalizers[0]), abi.Addr(len(o.Finalizers)), 0)
	}
}

// addFinalizers empties a weak pointer whose key is dead.
func (o *Outcome) addFinalizers(weak *abi.Weak) {
	o.CFinalizers = appendCFinalizers(o.CFinalizers, weak)
	if weak.Finalizer != 0 {
		o.Finalizers = host.Append(o.Finalizers, weak.Finalizer)
	}
	weak.Key, weak.Value, weak.Finalizer, weak.CFinalizers = 0, 0, 0, nil
}

// appendCFinalizers reads no header, so it works on objects that have been copied.
func appendCFinalizers(calls []CCall, weak *abi.Weak) []CCall {
	for f := weak.CFinalizers; f != nil; f = f.Next {
		calls = host.Append(calls, CCall{f.Function, f.First, f.Second})
	}
	return calls
}

// DropFinalizers takes the Haskell finalizer from every weak pointer that there is.
func (c *Collector) DropFinalizers() {
	for _, l := range c.Heap.Locals {
		c.adopt(l)
	}
	for _, p := range slices.Concat(c.weaks.young.Items, c.weaks.old.Items) {
		if p != 0 {
			p.Weak().Finalizer = 0
		}
	}
}

// HasCFinalizers reports whether any live weak pointer has one.
func (c *Collector) HasCFinalizers() bool {
	has := func(p abi.Closure) bool { return p != 0 && p.Weak().CFinalizers != nil }
	hasNew := func(l *heap.Local) bool { return slices.ContainsFunc(l.NewWeaks, has) }
	return slices.ContainsFunc(c.Heap.Locals, hasNew) || slices.ContainsFunc(c.weaks.young.Items, has) || slices.ContainsFunc(c.weaks.old.Items, has)
}

// TakeCFinalizers returns the C finalizers of all live weak pointers, for a program that is
// ending. As on stock, the young ones come first, in the order of their making. Stock's order
// for the rest turns round at each collection; here the newest is first.
func (c *Collector) TakeCFinalizers() (calls []CCall) {
	if !c.HasCFinalizers() {
		return nil
	}
	for _, l := range c.Heap.Locals {
		c.adopt(l)
	}
	all := slices.Concat(c.weaks.young.Items, c.weaks.old.Items)
	slices.Reverse(all[len(c.weaks.young.Items):])
	for _, p := range slices.DeleteFunc(all, func(p abi.Closure) bool { return p == 0 }) {
		calls = appendCFinalizers(calls, p.Weak())
		p.Weak().CFinalizers = nil
	}
	return calls
}

// reviveThreads keeps the blocked threads that nothing can wake, and reports
// whether there were any.
func (c *Collector) reviveThreads(w *worker) bool {
	o := &c.outcome
	threads := c.threads.take(c.plan.Major)
	for i, t := range threads {
		if prefetchAhead(threads, i); c.Survivor(t) == 0 && !t.TSO().Done() {
			o.Deadlocked = host.Append(o.Deadlocked, t.TSO())
		}
	}
	for i := range o.Deadlocked {
		VisitThread(w, &o.Deadlocked[i])
	}
	w.trace()
	for _, t := range threads {
		if t = c.Survivor(t); t != 0 && !t.TSO().Done() {
			c.threads.file(t, t.IsYoung())
		}
	}
	o.sortDeadlocked()
	return len(o.Deadlocked) > 0
}

// sortDeadlocked puts the newest first, whatever the generations have done to the order.
func (o *Outcome) sortDeadlocked() {
	slices.SortFunc(o.Deadlocked, func(a, b *abi.TSO) int { return cmp.Compare(b.ID(), a.ID()) })
}

// keyWatch makes a chain of weak pointers cost linear time. It swaps the header
// of each undecided key for one that sends the trace to reached, so the inner
// loops need no test of their own.
type keyWatch struct {
	keys  map[abi.Closure]watchedKey
	links []watchLink
	ready []int32 // heads of lists in links, plus one
}

type watchedKey struct {
	info abi.Info
	head int32
}

type watchLink struct{ weak, next int32 }

func (k *keyWatch) reached(key abi.Closure) {
	watched := k.keys[key]
	key.SetInfo(watched.info)
	k.ready = append(k.ready, watched.head)
	delete(k.keys, key)
}

func (k *keyWatch) follow(c *Collector, w *worker, weaks []abi.Closure) {
	if k.keys == nil {
		k.keys = map[abi.Closure]watchedKey{}
	}
	k.links = k.links[:0]
	for _, i := range c.undecided {
		key, alive := w.locate(w.current(weaks[i]).Key)
		if key = key.Untag(); key.InCompact() && !alive {
			continue // the trace reads no header in a region, so the plain rounds must decide
		}
		watched, known := k.keys[key]
		k.links = host.Append(k.links, watchLink{i, watched.head})
		watched.head = int32(len(k.links))
		if alive {
			k.ready = append(k.ready, watched.head)
			continue
		}
		if !known {
			watched.info = key.Info()
			key.SetInfo(abi.Sym.Watched)
		}
		k.keys[key] = watched
	}
	for len(k.ready) > 0 {
		link := k.ready[len(k.ready)-1]
		k.ready = k.ready[:len(k.ready)-1]
		for ; link != 0; link = k.links[link-1].next {
			c.keepWeak(w, &weaks[k.links[link-1].weak])
		}
		w.trace()
	}
	// The next plain round finds those that were kept here; keeping is idempotent.
	for key, watched := range k.keys {
		key.SetInfo(watched.info)
	}
	clear(k.keys)
}
