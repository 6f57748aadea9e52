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
//
// The old space is collected whole, in one pause, or by a cycle of short steps that
// follow minor collections. See Note [Cycles] in cycle.go.
package gc

import (
	"cmp"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/compact"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// World is what the collector needs from the scheduler. The world is stopped,
// and every thread that ran has claimed its thunks.
type World interface {
	// Roots passes every root to the visitor for its capability, or for -1. It may
	// leave out, in a minor collection, those that have been through two collections.
	Roots(visitor func(capability int) Visitor, major bool)
	// OldRoots passes v up to n of those that Roots leaves out, and returns how many. Each call
	// goes on from the last, unless restart is set.
	OldRoots(v Visitor, n int, restart bool) int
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
	// Major collects the whole heap in this pause, and gives up any cycle.
	Major bool
	// SkipStatics lets it keep every CAF that the last one kept, in place of tracing static closures.
	SkipStatics bool
	// Thorough says that the program has asked for it, is idle or is short of memory.
	Thorough bool
	// Squeeze has it move old objects into every hole that it can.
	Squeeze bool
	// Room is the most new memory for old objects that move. Zero is no limit.
	Room abi.Addr
	// Begin starts a cycle, if none is under way. Work is how much of one to do, and Markers
	// how many threads may help with that.
	Begin   bool
	Work    Work
	Markers int
	// Tenure promotes every survivor at once, but for those in the Newest bytes of the leader's nursery.
	Tenure bool
	Newest abi.Addr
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
	// SurvivedTwice is the part of Survived that the last collection aged.
	SurvivedTwice abi.Addr
	// FixedWork counts the arrays and roots that were examined. It would have been
	// the same with any nursery.
	FixedWork abi.Addr
	Threads   int
	Live      abi.Addr
	// Outside is the memory of compact regions and of the collector's own lists.
	Outside abi.Addr

	// Before and After are the phases of the cycle around this collection.
	Before, After Phase
	// Complete says that all live data has been found: by a major collection, or by the last
	// step of a cycle's marking.
	Complete bool
	// Stepped says that a step of a cycle followed, and Work what it did.
	Stepped bool
	Markers int // the threads that took part in it
	Work    Work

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
	cafs     enteredCAFs

	// BeforeStep, if set, is called between a minor collection and the step that follows it.
	BeforeStep func()

	threads, weaks generations
	arrays         arraySet

	world World
	plan  Plan
	from  abi.Closure // the survivor zone being emptied
	epoch abi.Addr    // marks the static closures of this major collection
	team              // which copies, and marks in a major collection
	cycle cycle
	// visitor is homeOf, as World.Roots takes it.
	visitor func(capability int) Visitor
	watch   keyWatch
	// undecided indexes the weak pointers whose keys are not known to live.
	undecided []int32
	// postponed are the slots of old objects that this collection traces after the roots.
	postponed []abi.Addr
	outcome   Outcome
}

// New returns a collector for h.
func New(h *heap.Heap) *Collector {
	c := &Collector{Heap: h, Regions: compact.NewSpace(), epoch: 1}
	c.Stable.init()
	c.WatchArrays(manyArrays)
	c.init(c, recruitAfter)
	c.cycle.init(c, pollInterval)
	c.visitor = func(capability int) Visitor { return c.homeOf(capability) }
	return c
}

// Close releases the collector's memory outside the heap.
func (c *Collector) Close() {
	c.Stable.table.Close()
	c.Regions.Close()
	c.threads.close()
	c.weaks.close()
	c.arrays.close()
	c.Names.old.names.Close()
	c.cycle.close()
	c.close()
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
		c.traceCAFs(w)
		// Those of a cycle that was given up.
		for i := range c.outcome.Finalizers {
			w.Visit(&c.outcome.Finalizers[i])
		}
	}
	c.lead(plan.Helpers, plan.Spread)
	c.tracePostponed(w)
	c.traceWeakly(w)
	c.Names.update(c)
	c.settle()
	c.step()
	c.Regions.Traced(c, c.outcome.Complete)
	world.Traced(c)
	c.finish()
	c.Stable.Lock.Unlock()
	return &c.outcome
}

func (c *Collector) begin(world World, plan Plan) {
	h, o := c.Heap, &c.outcome
	c.world, c.plan, c.from = world, plan, h.FlipSurvivors()
	*o = Outcome{
		Before: c.cycle.phase, Complete: plan.Major,
		Deadlocked: o.Deadlocked[:0], Finalizers: o.Finalizers[:0], CFinalizers: o.CFinalizers[:0],
	}
	for _, l := range h.Locals {
		c.adopt(l)
		c.arrays.listed.Extend(l.Thawed)
		l.Thawed = l.Thawed[:0]
		l.DropYoungRuns()
	}
	if plan.Major {
		c.beginMajor()
	} else if plan.Begin && c.cycle.phase == Resting {
		c.beginCycle()
	}
	c.enlist(plan.Helpers)
	for _, w := range c.workers {
		w.begin()
	}
	c.leader = c.workers[plan.Leader%(plan.Helpers+1)]
}

func (c *Collector) beginMajor() {
	h := c.Heap
	c.abandonCycle()
	c.plan.SkipStatics = c.plan.SkipStatics && !c.cafs.stale
	c.epoch += 4
	c.arrays.clear()
	for _, l := range h.Locals {
		l.DropOldRuns()
		l.TakeRemembered()
	}
	if room := cmp.Or(c.plan.Room, abi.SpaceSize); c.plan.Squeeze {
		h.Old.EvacuateIntoHoles(room)
	} else {
		h.Old.EvacuateSparse(room)
	}
}

func (c *Collector) adopt(l *heap.Local) {
	c.threads.young.Extend(l.NewThreads)
	c.weaks.young.Extend(l.NewWeaks)
	l.NewThreads, l.NewWeaks = l.NewThreads[:0], l.NewWeaks[:0]
}

func sizeOf(object abi.Closure) abi.Addr { return object.Size(object.Info()) }

// settle books what the trace has done, and frees the young objects that do not move.
func (c *Collector) settle() {
	h, o := c.Heap, &c.outcome
	var tenured abi.Addr
	for _, w := range c.workers {
		c.arrays.listed.Extend(w.arrays)
		w.settle()
		copied := w.aged + w.promoted
		if copied+w.marked > 0 || w == c.leader {
			o.Threads++
		}
		o.Copied += copied
		o.MostCopiedByOne = max(o.MostCopiedByOne, copied)
		o.Survived += copied - w.defragmented
		o.Aged += w.aged
		o.SurvivedTwice += w.copiedFrom[c.from-heap.NurseryZone]
		o.Marked += w.marked
		o.FixedWork += w.rootWork
		tenured += w.promoted + w.marked
	}
	h.Large.SweepYoung(sizeOf)
	if c.plan.Major {
		c.cycle.marked = tenured
	} else {
		h.Pinned.SweepYoung()
		h.Tenured.Add(uint64(tenured))
	}
}

func (c *Collector) finish() {
	h, o := c.Heap, &c.outcome
	if o.Complete {
		c.beginSweep()
	}
	if c.plan.Major {
		c.sweep(Unbounded)
		c.forgetDeadCAFs()
	}
	c.arrays.settle(&h.Old)
	o.After, o.Live = c.cycle.phase, abi.Addr(h.Tenured.Load())+o.Aged
	listed := len(c.threads.old.Items) + len(c.weaks.old.Items) + len(c.arrays.listed.Items) + wordsPerName*len(c.Names.old.names.Items)
	o.Outside = c.Regions.Bytes() + (abi.Addr(listed)+c.Stable.length)*abi.Word
}

// EachThread calls f for every thread that the collector knows to be unfinished.
// The caller holds a capability, and f must not create threads.
func (c *Collector) EachThread(f func(*abi.TSO)) {
	each := func(list []abi.Closure) {
		for _, t := range list {
			if t != 0 && !t.TSO().Done() {
				f(t.TSO())
			}
		}
	}
	each(c.threads.old.Items)
	each(c.threads.young.Items)
	for _, l := range c.Heap.Locals {
		l.NewThreadsLock.Acquire()
		each(l.NewThreads)
		l.NewThreadsLock.Release()
	}
}
