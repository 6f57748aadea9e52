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

type pool struct {
	lock      abi.Lock
	selectors abi.Lock
	sharing   atomic.Bool
	available atomic.Int32 // len(slots) + len(objects) + len(loaded)
	busy      atomic.Int32 // workers with a batch, the leader apart
	recruited int

	slots         []abi.Addr
	objects       []abi.Closure
	spare, loaded []*worker
}

// homeOf is the worker that starts with a capability's roots.
func (c *Collector) homeOf(capability int) *worker {
	if !c.plan.Spread || capability < 0 {
		return c.leader
	}
	return c.workers[capability%(c.plan.Helpers+1)]
}

// share turns the collection parallel.
func (c *Collector) share() {
	p := &c.pool
	p.lock.Acquire()
	p.spare = p.spare[:0]
	for _, w := range c.workers[:c.plan.Helpers+1] {
		switch {
		case w == c.leader:
		case w.sp != w.stack.Base || len(w.objects) > 0:
			p.loaded = append(p.loaded, w)
		default:
			p.spare = append(p.spare, w)
		}
	}
	c.leader.parallel = true
	p.sharing.Store(true)
	p.count()
	p.lock.Release()
}

func (p *pool) count() { p.available.Store(int32(len(p.slots) + len(p.objects) + len(p.loaded))) }

// lead traces until no worker has anything left.
func (c *Collector) lead(w *worker) {
	p := &c.pool
	if c.plan.Helpers > 0 {
		w.nextPoll, p.recruited = recruitAfter, 0
	}
	if c.plan.Spread {
		c.share()
		for range c.plan.Helpers {
			p.recruited++
			c.world.Recruit(p.recruited)
		}
	}
	w.trace()
	for tries := 0; w.parallel; tries++ {
		if p.available.Load() == 0 && p.busy.Load() != 0 {
			abi.Backoff(tries / 16)
			continue
		}
		p.lock.Acquire()
		took, unclaimed := p.take(w), len(p.loaded) > 0
		if !took && !unclaimed && p.busy.Load() == 0 {
			w.parallel = false
			p.sharing.Store(false)
		}
		p.lock.Release()
		if took {
			w.trace()
			tries = 0
		} else if unclaimed {
			c.Help(-1)
		}
	}
	w.nextPoll = ^abi.Addr(0)
}

// Sharing reports whether a collection may still have work for Help.
func (c *Collector) Sharing() bool { return c.pool.sharing.Load() }

// Help does one batch of the current collection, if there is one. Any thread
// may call it at any time, with the number of its capability or -1.
func (c *Collector) Help(capability int) bool {
	p := &c.pool
	if p.available.Load() == 0 {
		return false
	}
	p.lock.Acquire()
	var w *worker
	if last := len(p.spare) - 1; len(p.loaded) > 0 {
		i := max(slices.Index(p.loaded, c.homeOf(capability)), 0)
		w = p.loaded[i]
		p.loaded = slices.Delete(p.loaded, i, i+1)
	} else if last >= 0 && p.take(p.spare[last]) {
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
	p.spare = append(p.spare, w)
	p.busy.Add(-1)
	p.lock.Release()
	return true
}

func (p *pool) take(w *worker) bool {
	slots, objects := len(p.slots), len(p.objects)
	for _, entry := range p.slots[max(slots-maxBatch, 0):] {
		w.push(entry)
	}
	p.slots = p.slots[:max(slots-maxBatch, 0)]
	w.objects, p.objects = append(w.objects, p.objects...), p.objects[:0]
	p.count()
	return slots+objects > 0
}

// poll offers part of the worker's work if the pool is empty.
func (w *worker) poll() {
	c, p := w.c, &w.c.pool
	done := w.aged + w.promoted + w.marked
	w.nextPoll = done + pollInterval
	slots := min((w.sp-w.stack.Base)/abi.Word/2, maxBatch)
	objects := len(w.objects) / 2
	if slots < 2 && objects == 0 {
		return
	}
	if w == c.leader && p.recruited < c.plan.Helpers && done > abi.Addr(p.recruited+1)*recruitAfter {
		if p.recruited++; !w.parallel {
			c.share()
		}
		c.world.Recruit(p.recruited)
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
