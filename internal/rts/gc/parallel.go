package gc

import (
	"slices"
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// Every collection starts on one thread, without atomic instructions. Only when
// that thread has done recruitAfter bytes of work and still has some to spare
// does it turn parallel and ask for help, one more helper for each further
// recruitAfter bytes. A helper takes a batch from the pool, traces all that
// follows from it, and comes back for more.
//
// When several capabilities each keep much of what they allocate, a collection is
// spread instead: the roots of each are loaded into a worker of its own, which its
// thread picks up. The objects then stay in that processor's cache.

const (
	recruitAfter = 192 << 10
	maxBatch     = 256
)

// team is the workers of one kind of trace, and the work that they share.
type team struct {
	c       *Collector
	workers []*worker
	leader  *worker
	pool    pool
	// helpers is the most that may be recruited, one for each stride of bytes.
	helpers int
	stride  abi.Addr
	// fuel is what a step has left.
	fuel atomic.Int64
}

type pool struct {
	lock      abi.Lock
	selectors abi.Lock
	sharing   atomic.Bool
	available atomic.Int32 // all that is listed below, while sharing
	busy      atomic.Int32 // workers with a batch, the leader apart
	recruited int

	slots         []abi.Addr
	objects       []abi.Closure
	pieces        []piece
	spare, loaded []*worker
}

func (t *team) init(c *Collector, stride abi.Addr) {
	t.c, t.stride = c, stride
	t.enlist(0)
	t.leader = t.workers[0]
}

func (t *team) enlist(helpers int) {
	for len(t.workers) <= helpers {
		t.workers = append(t.workers, newWorker(t.c, t))
	}
}

func (t *team) close() {
	for _, w := range t.workers {
		w.stack.Close()
	}
}

// homeOf is the worker that starts with a capability's roots.
func (c *Collector) homeOf(capability int) *worker {
	if !c.plan.Spread || capability < 0 {
		return c.leader
	}
	return c.workers[capability%(c.plan.Helpers+1)]
}

// share turns the trace parallel.
func (t *team) share() {
	p := &t.pool
	p.lock.Acquire()
	p.spare = p.spare[:0]
	for _, w := range t.workers[:t.helpers+1] {
		switch {
		case w == t.leader:
		case w.hasWork():
			p.loaded = append(p.loaded, w)
		default:
			p.spare = append(p.spare, w)
		}
	}
	t.leader.parallel = true
	p.sharing.Store(true)
	p.count()
	p.lock.Release()
}

func (p *pool) len() int { return len(p.slots) + len(p.objects) + len(p.pieces) + len(p.loaded) }

func (p *pool) count() {
	if p.sharing.Load() {
		p.available.Store(int32(p.len()))
	} else {
		p.available.Store(0)
	}
}

// lead traces until no worker has anything left, or a step has no fuel.
func (t *team) lead(helpers int, spread bool) {
	w, p := t.leader, &t.pool
	if t.helpers = helpers; helpers > 0 {
		w.nextPoll, p.recruited = t.stride, 0
	}
	if spread {
		t.share()
		for range helpers {
			p.recruited++
			t.c.world.Recruit(p.recruited)
		}
	}
	// The last step's helpers may have left some.
	for w.trace(); !w.parallel && w.fuelled() && p.len() > 0; w.trace() {
		p.take(w)
	}
	for tries := 0; w.parallel; tries++ {
		fuelled := w.fuelled()
		if (p.available.Load() == 0 || !fuelled) && p.busy.Load() != 0 {
			abi.Backoff(tries / 16)
			continue
		}
		p.lock.Acquire()
		took, unclaimed := fuelled && p.take(w), len(p.loaded) > 0
		if !took && !unclaimed && p.busy.Load() == 0 {
			w.parallel = false
			p.sharing.Store(false)
			p.count()
		}
		p.lock.Release()
		if took {
			w.trace()
			tries = 0
		} else if unclaimed {
			t.help(-1)
		}
	}
	w.nextPoll = ^abi.Addr(0)
}

// Sharing reports whether a collection may still have work for Help.
func (c *Collector) Sharing() bool { return c.pool.sharing.Load() || c.cycle.pool.sharing.Load() }

// Help does one batch of the current collection, if there is one. Any thread
// may call it at any time, with the number of its capability or -1.
func (c *Collector) Help(capability int) bool {
	return c.help(capability) || c.cycle.fuel.Load() > 0 && c.cycle.help(capability)
}

func (t *team) help(capability int) bool {
	p := &t.pool
	if p.available.Load() == 0 {
		return false
	}
	p.lock.Acquire()
	var w *worker
	if last := len(p.spare) - 1; len(p.loaded) > 0 {
		i := max(slices.Index(p.loaded, t.c.homeOf(capability)), 0)
		w = p.loaded[i]
		p.loaded = slices.Delete(p.loaded, i, i+1)
	} else if last >= 0 && p.sharing.Load() && p.take(p.spare[last]) {
		w, p.spare = p.spare[last], p.spare[:last]
	} else {
		p.lock.Release()
		return false
	}
	p.busy.Add(1)
	p.count()
	p.lock.Release()

	w.parallel, w.nextPoll = true, 0
	w.trace()

	p.lock.Acquire()
	p.takeBack(w)
	p.spare = append(p.spare, w)
	p.busy.Add(-1)
	p.lock.Release()
	return true
}

// takeBack relieves a helper of what it had no fuel for.
func (p *pool) takeBack(w *worker) {
	p.slots = w.appendSlots(p.slots)
	p.objects, p.pieces = append(p.objects, w.objects...), append(p.pieces, w.pieces...)
	w.dropWork()
	p.count()
}

func (w *worker) appendSlots(to []abi.Addr) []abi.Addr {
	to = append(to, abi.Slice[abi.Addr](w.stack.Base, int((w.sp-w.stack.Base)/abi.Word))...)
	for i := w.loop.head; i != w.loop.tail; i++ {
		to = append(to, w.loop.window[i%windowSize])
	}
	return to
}

func (w *worker) dropWork() {
	w.sp, w.loop.tail, w.objects, w.pieces = w.stack.Base, w.loop.head, w.objects[:0], w.pieces[:0]
}

func (p *pool) take(w *worker) bool {
	slots, objects := len(p.slots), len(p.objects)+len(p.pieces)
	for _, entry := range p.slots[max(slots-maxBatch, 0):] {
		w.push(entry)
	}
	p.slots = p.slots[:max(slots-maxBatch, 0)]
	w.objects, p.objects = append(w.objects, p.objects...), p.objects[:0]
	w.pieces, p.pieces = append(w.pieces, p.pieces...), p.pieces[:0]
	p.count()
	return slots+objects > 0
}

// poll offers part of the worker's work if the pool is empty.
func (w *worker) poll() {
	t, p := w.team, &w.team.pool
	done := w.aged + w.promoted + w.marked
	w.nextPoll = done + pollInterval
	slots := min((w.sp-w.stack.Base)/abi.Word/2, maxBatch)
	objects := len(w.objects) / 2
	if slots < 2 && objects == 0 {
		return
	}
	if w == t.leader && p.recruited < t.helpers && done > abi.Addr(p.recruited+1)*t.stride {
		if p.recruited++; !w.parallel {
			t.share()
		}
		w.c.world.Recruit(p.recruited)
	}
	if !w.parallel || p.available.Load() != 0 {
		return
	}
	p.lock.Acquire()
	// The oldest entries lead to the most work. The newest take their place.
	p.slots = append(p.slots, abi.Slice[abi.Addr](w.stack.Base, int(slots))...)
	w.sp -= slots * abi.Word
	abi.Move(w.stack.Base, w.sp, slots*abi.Word)
	keep := len(w.objects) - min(objects, maxBatch)
	p.objects, w.objects = append(p.objects, w.objects[keep:]...), w.objects[:keep]
	p.count()
	p.lock.Release()
}
