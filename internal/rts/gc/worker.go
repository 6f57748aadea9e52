package gc

import (
	"math/bits"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// The low bits of a slot on a worker's stack say where the slot is.
const (
	// inOld: the slot must be remembered if it still points to a young object.
	inOld = 1
	// eager: promote what it points to.
	eager     = 2
	slotFlags = inOld | eager
)

const (
	// maxFastFields bounds what the inner loops push between two checks for room.
	maxFastFields = 32
	stackMargin   = 2 * maxFastFields * abi.Word
	survivorChunk = 2 * heap.MaxMovable
	pollInterval  = 32 << 10
)

// worker is the state of one thread of a collection.
type worker struct {
	sp, limit abi.Addr
	survivor  heap.Run
	old       heap.Cursor

	aged, promoted, defragmented, marked, rootWork abi.Addr
	nextPoll, survivorBooked, oldBooked, epoch     abi.Addr
	// copiedFrom counts bytes by the young zone that they were in.
	copiedFrom [4]abi.Addr

	from             abi.Closure
	ageFrom, ageSpan abi.Addr // see ages
	major, parallel  bool
	// stepping is set on the workers of a cycle, which are major ones that move nothing.
	stepping bool

	c     *Collector
	team  *team
	stack host.Buffer
	// objects are live, in their final place, and wait for scan.
	objects, arrays []abi.Closure
	// agedSlots are slots of old objects that point into the survivor space, and
	// agedStacks old stack chunks that do. Both last until the next collection.
	agedSlots  []abi.Addr
	agedStacks []abi.Closure
	// filled lists the runs of the survivor space, the current one as far as it was last settled.
	filled []heap.Run
	// pieces and reached belong to a cycle: arrays that are partly marked, and keys that were in doubt.
	pieces  []piece
	reached []abi.Closure
	loop    loopState
	_       [64]byte
}

func newWorker(c *Collector, t *team) *worker {
	w := &worker{c: c, team: t}
	w.loop.init()
	w.loop.learnVariables()
	if t == &c.cycle.team {
		w.loop.markVariables()
	}
	w.grow()
	return w
}

func (w *worker) begin() {
	plan := w.c.plan
	w.from, w.major, w.parallel = w.c.from, plan.Major, false
	w.ageFrom, w.ageSpan = heap.NurseryZone<<heap.ZoneShift, 1<<heap.ZoneShift
	if plan.Tenure {
		l := w.c.Heap.Locals[plan.Leader%len(w.c.Heap.Locals)]
		w.ageSpan = min(plan.Newest, l.NurseryUsed())
		w.ageFrom = l.Hp + abi.Word - w.ageSpan
	}
	clear(w.copiedFrom[:])
	w.survivor, w.filled = heap.Run{}, w.filled[:0]
	w.aged, w.promoted, w.defragmented, w.marked, w.rootWork = 0, 0, 0, 0, 0
	w.nextPoll = ^abi.Addr(0)
	if w.arrays = w.arrays[:0]; plan.Major {
		w.agedStacks, w.agedSlots = w.agedStacks[:0], w.agedSlots[:0]
		w.old.Reset()
		clear(w.loop.statics[:])
	}
	w.survivorBooked, w.oldBooked, w.epoch = 0, w.old.Free, w.c.epoch
}

func (w *worker) grow() {
	w.sp += w.stack.Grow()
	w.limit = w.stack.End() - stackMargin
}

func (w *worker) push(entry abi.Addr) {
	w.sp.Store(entry)
	if w.sp += abi.Word; w.sp > w.limit {
		w.grow()
	}
}

// maybeYoung is true of the young, pinned and large spaces, which are adjacent.
func maybeYoung(p abi.Closure) bool { return p-abi.YoungBase < abi.HeapEnd-abi.YoungBase }

// pushRun pushes n slots, last first, so that they are traced in order.
func (w *worker) pushRun(from, n, flags abi.Addr) {
	for w.sp+n*abi.Word > w.limit {
		w.grow()
	}
	least, span := abi.Closure(abi.YoungBase), abi.Closure(abi.HeapEnd-abi.YoungBase)
	if w.major {
		least, span = 1, ^abi.Closure(0)
	}
	// Each is stored, and kept or not without a branch.
	sp := w.sp
	for slot := from + n*abi.Word; slot > from; {
		slot -= abi.Word
		sp.Store(slot | flags)
		_, wanted := bits.Sub64(uint64(slot.Closure()-least), uint64(span), 0)
		sp += abi.Addr(wanted) * abi.Word
	}
	w.sp = sp
}

// Visit makes worker a Visitor.
func (w *worker) Visit(root *abi.Closure) {
	w.rootWork++
	if p := *root; maybeYoung(p) || w.major && p != 0 {
		*root = w.evacuate(p, 0)
	}
	if y := &w.c.cycle; y.phase == Marking && !w.stepping {
		y.shadeLater(*root)
	}
}

// trace finishes all of the worker's work, or in a step as much as there is fuel for.
func (w *worker) trace() {
	for w.drain(); w.fuelled(); w.drain() {
		last := len(w.objects) - 1
		if last < 0 && len(w.pieces) == 0 {
			return
		}
		if last < 0 {
			w.markPiece()
			continue
		}
		if last >= 2*lookAhead {
			abi.Prefetch(w.objects[last-2*lookAhead])
			if next := w.objects[last-lookAhead].Untag(); next.Info() == abi.Sym.Stack {
				abi.Prefetch(abi.Closure(next.Stack().Sp))
			}
		}
		object := w.objects[last]
		if w.objects = w.objects[:last]; object.Tag() == unshaded {
			w.charge(valueWork)
			w.evacuate(object.Untag(), keepHole)
		} else {
			w.scan(object)
		}
	}
}

func (w *worker) hasSlots() bool { return w.sp != w.stack.Base || w.loop.head != w.loop.tail }

func (w *worker) hasWork() bool { return w.hasSlots() || len(w.objects)+len(w.pieces) > 0 }

// traceSlot is the general case of the inner loops.
func (w *worker) traceSlot(entry abi.Addr) {
	slot := entry &^ slotFlags
	before := slot.Closure()
	p := w.evacuate(before, entry)
	if p != before {
		slot.SetClosure(p)
	}
	if entry&inOld != 0 && p.IsYoung() && !w.stepping {
		w.agedSlots = host.Append(w.agedSlots, slot)
	}
	if w.aged+w.promoted+w.marked > w.nextPoll {
		w.poll()
	}
}
