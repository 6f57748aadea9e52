package gc

import (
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

	from            abi.Closure
	always          abi.Addr // slot flags that apply to every slot
	major, parallel bool

	c     *Collector
	stack host.Buffer
	// objects are live, in their final place, and wait for scan.
	objects, arrays []abi.Closure
	// agedSlots are slots of old objects that point into the survivor space, and
	// agedStacks old stack chunks that do. Both last until the next collection.
	agedSlots  []abi.Addr
	agedStacks []abi.Closure
	loop       loopState
	_          [64]byte
}

func newWorker(c *Collector) *worker {
	w := &worker{c: c}
	w.loop.init()
	w.grow()
	return w
}

func (w *worker) begin() {
	plan := w.c.plan
	w.from, w.major, w.parallel, w.always = w.c.from, plan.Major, false, 0
	if plan.Tenure {
		w.always = eager
	}
	w.survivor = heap.Run{}
	w.aged, w.promoted, w.defragmented, w.marked, w.rootWork = 0, 0, 0, 0, 0
	w.nextPoll = ^abi.Addr(0)
	if w.arrays = w.arrays[:0]; plan.Major {
		w.agedStacks, w.agedSlots = w.agedStacks[:0], w.agedSlots[:0]
		w.old = heap.Cursor{Marking: true}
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
	for slot := from + n*abi.Word; slot > from; {
		slot -= abi.Word
		if p := slot.Closure(); maybeYoung(p) || w.major && p != 0 {
			w.push(slot | flags)
		}
	}
}

// Visit makes worker a Visitor.
func (w *worker) Visit(root *abi.Closure) {
	w.rootWork++
	if p := *root; maybeYoung(p) || w.major && p != 0 {
		*root = w.evacuate(p, 0)
	}
}

// trace finishes all of the worker's work.
func (w *worker) trace() {
	for {
		w.drain()
		last := len(w.objects) - 1
		if last < 0 {
			return
		}
		if last >= 2*lookAhead {
			prefetch(w.objects[last-2*lookAhead])
			if next := w.objects[last-lookAhead]; next.Info() == abi.Sym.Stack {
				prefetch(abi.Closure(next.Stack().Sp))
			}
		}
		object := w.objects[last]
		w.objects = w.objects[:last]
		w.scan(object)
	}
}

// traceSlot is the general case of the inner loops.
func (w *worker) traceSlot(entry abi.Addr) {
	slot := entry &^ slotFlags
	before := slot.Closure()
	p := w.evacuate(before, entry)
	if p != before {
		slot.SetClosure(p)
	}
	if entry&inOld != 0 && p.IsYoung() {
		w.agedSlots = host.Append(w.agedSlots, slot)
	}
	if w.aged+w.promoted+w.marked > w.nextPoll {
		w.poll()
	}
}
