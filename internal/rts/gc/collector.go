// Package gc is the collector: generational, copying for the young and
// mark-region for the old.
//
// An object that survives one collection moves to a survivor space, and one
// that survives two moves to the old space. That step is what lets a lazy stream
// run in the nursery: were its current tail promoted at once, every cell made
// after it would be reachable from the old space. What an immutable old object
// points to is promoted directly, since it will live as long.
//
// The trace is depth-first over a stack of slots, which lays a structure out in
// the order that it is read and works in the holes of the old space, where a
// Cheney scan would not.
package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/compact"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// World is what the collector needs from the scheduler. The world is stopped,
// and every thread that ran has claimed its thunks.
type World interface {
	// Roots passes every root to the visitor for its capability, or for -1. It may
	// leave out, in a minor collection, those that have been through two collections.
	Roots(visitor func(capability int) Visitor, major bool)
	// Traced is called when all live objects are known, to update weak references.
	Traced(c *Collector)
	// Recruit asks for up to n threads to call Help while Sharing is true.
	Recruit(n int)
}

// Visitor receives roots, and may change them.
type Visitor interface{ Visit(root *abi.Closure) }

// VisitThread visits a root that is a thread or nil.
func VisitThread(v Visitor, t **abi.TSO) { v.Visit(abi.At[abi.Closure](abi.AddrOf(t))) }

// Plan describes one collection.
type Plan struct {
	Major bool
	// Tenure promotes every survivor at once.
	Tenure bool
	// Helpers is the most threads worth recruiting.
	Helpers int
	// Spread has each capability's thread start on its own roots. Leader is the
	// capability that collects.
	Spread bool
	Leader int
}

// Outcome reports one collection. Its slices last until the next one.
type Outcome struct {
	Copied, MostCopiedByOne abi.Addr
	// Survived counts what left the nursery and survivor space alive, Aged the
	// part that is still young, and Marked what was traced in place.
	Survived, Aged, Marked abi.Addr
	// FixedWork counts the arrays and roots that were examined. It would have been
	// the same with any nursery.
	FixedWork abi.Addr
	Threads   int
	Live      abi.Addr

	// Deadlocked threads are blocked on something that nothing else can reach.
	Deadlocked  []*abi.TSO
	Finalizers  []abi.Closure
	CFinalizers []CCall
}

// CCall is a C finalizer with its arguments.
type CCall struct{ Function, First, Second abi.Addr }

// Collector holds what must last from one collection to the next.
type Collector struct {
	Heap   *heap.Heap
	Stable StablePointers
	Names  StableNames
	// Regions count as old data.
	Regions *compact.Space

	// Unaided keeps the inner loops out of assembly.
	Unaided bool
	// WeakLock guards the fields of every weak pointer against other capabilities.
	WeakLock abi.Lock

	// KeptCAFs are roots, for programs that load code later.
	KeptCAFs []abi.Closure
	// SomeCAFUnkept is set once a CAF that is not among them has been entered. Until then
	// static closures lead to nothing else, and need no tracing.
	SomeCAFUnkept bool

	threads, weaks generations
	// arrays lists the old boxed arrays that are not frozen and clean.
	arrays []abi.Closure

	world   World
	plan    Plan
	from    abi.Closure // the survivor zone being emptied
	epoch   abi.Addr    // marks the static closures of this major collection
	workers []*worker
	leader  *worker
	// visitor is homeOf, as World.Roots takes it.
	visitor func(capability int) Visitor
	pool    pool
	watch   keyWatch
	// undecided indexes the weak pointers whose keys are not known to live.
	undecided []int32
	outcome   Outcome
}

// generations lists objects without keeping them alive.
type generations struct{ young, old []abi.Closure }

// take returns the objects that a collection must look at, for refiling.
func (g *generations) take(major bool) []abi.Closure {
	if major {
		g.old = host.Extend(g.old, g.young)
		g.young, g.old = g.old, g.young[:0]
	}
	list := g.young
	g.young = g.young[:0]
	return list
}

// file may be called while the result of take is being read, once for each
// element read.
func (g *generations) file(c abi.Closure, young bool) {
	if young {
		g.young = host.Append(g.young, c)
	} else {
		g.old = host.Append(g.old, c)
	}
}

// New returns a collector for h.
func New(h *heap.Heap) *Collector {
	c := &Collector{Heap: h, Regions: compact.NewSpace(), epoch: 1}
	c.Stable.init()
	c.leader = newWorker(c)
	c.workers = []*worker{c.leader}
	c.visitor = func(capability int) Visitor { return c.homeOf(capability) }
	return c
}

// Close releases the collector's memory outside the heap.
func (c *Collector) Close() {
	c.Stable.table.Close()
	c.Regions.Close()
	for _, w := range c.workers {
		w.stack.Close()
	}
}

// Collect runs one collection. The caller then resets the nurseries.
func (c *Collector) Collect(world World, plan Plan) *Outcome {
	c.Stable.Lock.Lock()
	c.begin(world, plan)
	w := c.leader
	if !plan.Major {
		c.traceFromOld(w)
	}
	world.Roots(c.visitor, plan.Major)
	c.Stable.roots(w, plan.Major)
	if plan.Major {
		for _, caf := range c.KeptCAFs {
			if c.keepsEveryCAF() {
				w.scanStatic(caf, caf.Info())
			} else {
				w.markStatic(caf)
			}
		}
	}
	c.lead(w)
	c.traceWeakly(w)
	c.Names.update(c)
	c.Regions.Traced(c, plan.Major)
	world.Traced(c)
	c.finish()
	c.Stable.Lock.Unlock()
	return &c.outcome
}

func (c *Collector) begin(world World, plan Plan) {
	h, o := c.Heap, &c.outcome
	c.world, c.plan, c.from = world, plan, h.FlipSurvivors()
	*o = Outcome{Deadlocked: o.Deadlocked[:0], Finalizers: o.Finalizers[:0], CFinalizers: o.CFinalizers[:0]}
	for _, l := range h.Locals {
		c.adopt(l)
		c.arrays, l.Thawed = host.Extend(c.arrays, l.Thawed), l.Thawed[:0]
		l.DropFixedRuns(plan.Major)
		if plan.Major {
			l.TakeRemembered()
		}
	}
	if plan.Major {
		c.epoch += 4
		c.arrays = c.arrays[:0]
		h.Old.BeginMarking(true)
		h.Pinned.BeginMarking(false)
		h.Large.BeginMarking()
	}
	for len(c.workers) <= plan.Helpers {
		c.workers = append(c.workers, newWorker(c))
	}
	for _, w := range c.workers {
		w.begin()
	}
	c.leader = c.workers[plan.Leader%(plan.Helpers+1)]
}

func (c *Collector) adopt(l *heap.Local) {
	c.threads.young, l.NewThreads = host.Extend(c.threads.young, l.NewThreads), l.NewThreads[:0]
	c.weaks.young, l.NewWeaks = host.Extend(c.weaks.young, l.NewWeaks), l.NewWeaks[:0]
}

// traceFromOld starts a minor collection from the old objects that may point to
// young ones. See Note [The write barrier] in package heap.
func (c *Collector) traceFromOld(w *worker) {
	for i, last := range c.workers {
		home := c.homeOf(i)
		for _, slot := range last.agedSlots {
			// A slot that holds anything else has been written, and the barrier saw it.
			if slot.Closure()>>heap.ZoneShift == c.from {
				home.push(slot | inOld)
			}
		}
		home.objects = host.Extend(home.objects, last.agedStacks)
		last.agedSlots, last.agedStacks = last.agedSlots[:0], last.agedStacks[:0]
	}

	for i, l := range c.Heap.Locals {
		home := c.homeOf(i)
		remembered := l.TakeRemembered()
		for i, object := range remembered {
			if ahead := i + windowSize; ahead < len(remembered) {
				prefetch(remembered[ahead])
			}
			if heap.IsOld(object) {
				home.rescan(object)
			}
		}
	}

	kept := c.arrays[:0]
	arrayClean, smallClean := abi.Sym.ArrayClean, abi.Sym.SmallArrayClean
	for _, array := range c.arrays {
		if info := array.Info(); info == arrayClean || info == smallClean || w.rescanArray(array) {
			kept = append(kept, array)
		}
	}
	c.outcome.FixedWork += abi.Addr(len(c.arrays))
	c.arrays = kept
}

func (c *Collector) finish() {
	h, o := c.Heap, &c.outcome
	var tenured abi.Addr
	for _, w := range c.workers {
		c.arrays = host.Extend(c.arrays, w.arrays)
		w.settle()
		copied := w.aged + w.promoted
		if copied+w.marked > 0 || w == c.leader {
			o.Threads++
		}
		o.Copied += copied
		o.MostCopiedByOne = max(o.MostCopiedByOne, copied)
		o.Survived += copied - w.defragmented
		o.Aged += w.aged
		o.Marked += w.marked
		o.FixedWork += w.rootWork
		tenured += w.promoted + w.marked
		if c.plan.Major {
			w.old.Reset()
		}
	}
	h.Large.Sweep(func(object abi.Closure) abi.Addr { return object.Size(object.Info()) })
	if c.plan.Major {
		h.Old.Sweep()
		h.Pinned.Sweep()
		c.Regions.Sweep()
		h.Tenured.Store(uint64(c.Regions.Bytes()))
	} else {
		h.Pinned.SweepYoung()
	}
	o.Live = abi.Addr(h.Tenured.Add(uint64(tenured))) + o.Aged
}

// EachThread calls f for every thread that the collector knows to be unfinished.
// The caller holds a capability, and f must not create threads.
func (c *Collector) EachThread(f func(*abi.TSO)) {
	each := func(list []abi.Closure) {
		for _, t := range list {
			if !t.TSO().Done() {
				f(t.TSO())
			}
		}
	}
	each(c.threads.old)
	each(c.threads.young)
	for _, l := range c.Heap.Locals {
		l.NewThreadsLock.Acquire()
		each(l.NewThreads)
		l.NewThreadsLock.Release()
	}
}
