package gc

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// Note [Cycles]
//
// A cycle marks and then sweeps the old spaces in steps, and moves nothing. Each step follows a
// minor collection, in the same pause. So it needs no barrier of its own: the minor collection
// has just been through every old object that was written, and tells the cycle of them.
//
// The invariant: if a marked object points to an unmarked old one, the cycle has work listed that
// will read that slot or mark that object. A marked object that is written is unmarked and listed
// again, which lists it once however often it is written. A large array only has its cards noted.
//
// Objects are promoted unmarked, so those that die during the cycle are freed by it. For the same
// reason what was written waits in `later` until all else is done.
//
// Steps pass over pointers to survivors. Once nothing else is left, a step marks all that any
// survivor points to. If it then runs out of work, all that the program can reach is marked. Only at
// such moments are threads found deadlocked, and weak pointers and stable names dead, a batch at a time.
//
// A lazy stream whose tail has once been promoted drags each later cell into the old space, until
// a collection finds the old cells dead and forgets their slots. If a cycle marked one of them, it
// would mark all that follow. So while it marks, minor collections trace from the roots first. The
// cell that the program holds then stays young, and the dead ones before it are all promoted.

// Phase is the state of the cycle.
type Phase uint8

const (
	Resting Phase = iota
	Marking
	Sweeping
)

type cycle struct {
	team
	phase  Phase
	marked abi.Addr

	// later is a queue of objects to mark, from head on. rewritten lists large arrays with written cards.
	later     objectList
	head      int
	rewritten []abi.Closure
	// inflow is about the work that the last minor collection added. closing says that the last step
	// was busy with such work, and stalls counts those in a row that did not catch up with it.
	inflow  Work
	stalls  int
	closing bool

	// How far the roots that a minor collection skips have been marked.
	stable              abi.Addr
	cafs                int
	rootsSeen, rootsDue bool

	verdicts
	// lastLargeSlots are aged slots of large objects, which may be dead and about to be swept.
	lastLargeSlots []abi.Addr
}

// batch is how many items of a list are dealt with at a time.
const batch = 256

func (y *cycle) close() {
	y.team.close()
	y.later.Close()
	y.verdicts.close()
}

func (c *Collector) beginCycle() {
	y := &c.cycle
	c.epoch += 4
	c.cafs.stale = true
	y.phase, y.marked, y.closing, y.stalls = Marking, 0, false, 0
	y.stable, y.cafs, y.rootsSeen, y.rootsDue = 0, 0, false, true
	for _, w := range y.workers {
		clear(w.loop.statics[:])
	}
}

// shadeLater has the cycle mark p before it ends.
func (y *cycle) shadeLater(p abi.Closure) {
	if q := p.Untag(); q != 0 && !y.leader.knows(q) {
		y.later.Add(q)
		y.inflow += valueWork
	}
}

// written tells the cycle that the old object c may point to anything.
func (y *cycle) written(c abi.Closure) {
	switch {
	case heap.Marks.Has(c):
		size := sizeOf(c)
		heap.Marks.Clear(c)
		if y.marked -= size; c.Info() == abi.Sym.Stack {
			size = c.Stack().End() - c.Stack().Sp
		}
		y.inflow += 2*objectWork + Work(size/abi.Word)
		y.later.Add(c)
	case c.Info() == abi.Sym.CAFBlackHole:
		y.later.Add(c) // its CAF has no barrier, and may have been marked before it was entered
	case c.Type() == abi.BlackHole:
		y.leader.notice(c) // its value may be reached without it
	}
}

// cardsWritten is written for a large array. The mark of its second word says that it is listed.
func (y *cycle) cardsWritten(array abi.Closure, cards int) {
	if y.inflow += Work(cards) * cardWork; heap.Marks.Set(array+abi.Word, abi.Word, false) {
		y.rewritten = append(y.rewritten, array)
	}
}

// promotedFrom tells the cycle of a slot that pointed to a survivor until this collection.
func (y *cycle) promotedFrom(slot abi.Addr) {
	// Only a slot in a block has a mark of its own.
	if owner := abi.Closure(slot); owner>>abi.SpaceShift != oldSpace || heap.Marks.Has(owner) {
		y.shadeLater(slot.Closure())
	}
}

// step does the part of a cycle that the plan asks for.
func (c *Collector) step() {
	y, o := &c.cycle, &c.outcome
	if y.phase == Resting || c.plan.Work == 0 {
		return
	}
	if o.Stepped = true; c.BeforeStep != nil {
		c.BeforeStep()
	}
	if y.phase == Sweeping {
		o.Work = c.sweep(c.plan.Work)
		return
	}
	work := c.plan.Work
	if y.closing {
		// A step must outrun the program. The estimate grows until one does.
		const patience = 256
		work += (y.inflow + Work(o.Survived)/(2*abi.Word)) * Work(patience+y.stalls) / patience
		y.stalls++
	} else {
		y.stalls = 0
	}
	y.inflow, y.closing = 0, false
	y.enlist(c.plan.Markers)
	for _, w := range y.workers {
		w.major, w.stepping, w.parallel, w.from, w.epoch = true, true, false, c.from, c.epoch
		w.marked, w.nextPoll, w.loop.stopAt = 0, ^abi.Addr(0), Work(w.loop.head)
	}
	y.fuel.Store(int64(work))
	o.Complete = c.mark()
	y.closing = y.closing || slices.ContainsFunc(y.leader.pieces, func(p piece) bool { return p.cardsOnly })
	for _, w := range y.workers {
		if y.marked += w.marked; w.marked > 0 {
			o.Markers++
		}
		o.Work = work - w.returnFuel()
	}
	y.fuel.Store(0)
}

// mark goes on while there is fuel, and reports whether it has finished. Each case runs only
// when those above it have nothing to do.
func (c *Collector) mark() (finished bool) {
	y, w, youngSeen := &c.cycle, c.cycle.leader, false
	for {
		y.lead(c.plan.Markers, false)
		switch {
		case !w.fuelled():
			return false
		case w.hasWork(), y.pool.len() > 0, c.markOldRoots(w), y.keepReached(), y.markWritten(w):
		case !youngSeen:
			youngSeen = true
			c.markFromYoung(w)
		case y.decide():
			y.stalls = 0
		default:
			return true
		}
	}
}

func (c *Collector) markOldRoots(w *worker) bool {
	y := &c.cycle
	switch {
	case y.rootsDue:
		n := c.world.OldRoots(w, batch, !y.rootsSeen)
		w.charge(Work(n) * valueWork)
		y.rootsSeen, y.rootsDue = true, n > 0
	case y.stable < c.Stable.length:
		w.charge(batch)
		for end := min(y.stable+batch, c.Stable.length); y.stable < end; y.stable++ {
			w.shade(c.Stable.Get(y.stable))
		}
	case y.cafs < len(c.KeptCAFs):
		w.keepCAF(c.KeptCAFs[y.cafs])
		y.cafs++
	default:
		return false
	}
	return true
}

func (y *cycle) markWritten(w *worker) bool {
	y.closing = true
	if waiting := y.later.Items[y.head:]; len(waiting) > 0 {
		n := min(len(waiting), batch)
		for _, q := range waiting[:n] {
			w.shade(q)
		}
		w.charge(Work(n))
		y.head += n
		return true
	}
	y.later.Clear()
	y.head = 0
	for _, array := range y.rewritten {
		heap.Marks.Clear(array + abi.Word)
		w.pieces = append(w.pieces, piece{array: array, cardsOnly: true})
	}
	some := len(y.rewritten) > 0
	y.rewritten = y.rewritten[:0]
	return some
}

// markFromYoung takes every survivor to be alive, with all that the minor collection has kept
// for the sake of one.
func (c *Collector) markFromYoung(w *worker) {
	shadeSlot := func(slot abi.Addr) { w.shade(slot.Closure()) }
	for _, copier := range c.workers {
		for _, run := range copier.filled {
			for q := abi.Closure(run.Free); q < abi.Closure(run.End); q += abi.Closure(sizeOf(q)) {
				q.EachSlot(shadeSlot, w.shade)
			}
		}
	}
	w.charge(Work(c.outcome.Aged) / (4 * abi.Word))
	for _, weak := range c.weaks.young.Items {
		w.shadeWeak(weak)
	}
	for _, n := range c.Names.young.names {
		w.shade(n.object)
		w.shade(n.closure)
	}
	for _, finalizer := range c.outcome.Finalizers {
		w.shade(finalizer)
	}
}

// beginSweep forgets the dead objects that the collector knows of, and has the rest swept.
func (c *Collector) beginSweep() {
	h, y := c.Heap, &c.cycle
	if !c.plan.Major {
		c.forgetUnmarked()
		c.endMarking()
	}
	for _, w := range c.workers {
		w.old.Reset()
	}
	for _, l := range h.Locals {
		l.DropOldRuns()
	}
	h.Old.BeginSweep()
	h.Pinned.BeginSweep()
	h.Large.BeginSweep()
	c.Regions.Sweep()
	h.Tenured.Store(uint64(y.marked + c.Regions.Bytes()))
	y.phase = Sweeping
}

func (c *Collector) forgetUnmarked() {
	y, unmarked := &c.cycle, func(q abi.Closure) bool { return !heap.Marks.Has(q) }
	c.arrays.listed.Items = slices.DeleteFunc(c.arrays.listed.Items, unmarked)
	for _, w := range c.workers {
		w.agedStacks = slices.DeleteFunc(w.agedStacks, unmarked)
		w.agedSlots = slices.DeleteFunc(w.agedSlots, func(slot abi.Addr) bool {
			if !abi.Closure(slot).InHeap() {
				return false
			}
			if slot >= abi.LargeBase {
				y.lastLargeSlots = append(y.lastLargeSlots, slot)
				return true
			}
			return unmarked(abi.Closure(slot))
		})
	}
}

func (c *Collector) endMarking() {
	y := &c.cycle
	y.later.Close()
	y.head, y.doomed = 0, false
	y.verdicts.close()
	c.threads.sieve.rewind(&c.threads.old)
	c.weaks.sieve.rewind(&c.weaks.old)
	c.Names.old.sieve.rewind(&c.Names.old.names)
}

// sweep does up to that much of the sweep, and returns how much it did.
func (c *Collector) sweep(work Work) Work {
	const largePerBlock = 4
	h, blocks := c.Heap, int(work/blockWork)+1
	left := h.Large.Sweep(blocks*largePerBlock, sizeOf) / largePerBlock
	left = h.Old.Sweep(h.Pinned.Sweep(left))
	if !h.Old.Sweeping() && !h.Pinned.Sweeping() && !h.Large.Sweeping() {
		c.cycle.phase = Resting
	}
	return Work(blocks-left) * blockWork
}

// abandonCycle leaves nothing marked, for a major collection.
func (c *Collector) abandonCycle() {
	h, y := c.Heap, &c.cycle
	y.lastLargeSlots = y.lastLargeSlots[:0]
	if y.phase == Sweeping {
		c.sweep(Unbounded)
	}
	if y.phase == Resting {
		return
	}
	for _, w := range y.workers {
		w.dropWork()
		w.reached = w.reached[:0]
	}
	y.pool.slots, y.pool.objects, y.pool.pieces = nil, nil, nil
	for _, array := range y.rewritten {
		heap.Marks.Clear(array + abi.Word)
	}
	y.rewritten = y.rewritten[:0]
	y.liftDoubts()
	c.endMarking()
	h.Old.Unmark()
	h.Pinned.Unmark()
	h.Large.Unmark()
	c.Regions.Unmark()
	y.phase = Resting
}
