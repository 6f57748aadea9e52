package gc

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// Every collection starts on one thread, without atomic instructions. Only when
// that thread has done recruitAfter bytes of work and still has some to spare
// does it turn parallel and ask for help, one more helper for each further
// recruitAfter bytes. A helper takes a batch from the pool, traces all that
// follows from it, and comes back for more.

const (
	recruitAfter = 192 << 10
	maxBatch     = 256
)

type pool struct {
	lock      abi.Lock
	selectors abi.Lock
	sharing   atomic.Bool
	available atomic.Int32 // len(slots) + len(objects)
	busy      atomic.Int32 // workers with a batch, the leader apart
	recruited int

	slots   []abi.Addr
	objects []abi.Closure
	spare   []*worker
}

// lead traces until no worker has anything left.
func (c *Collector) lead(w *worker) {
	p := &c.pool
	if c.plan.Helpers > 0 {
		w.nextPoll, p.recruited = recruitAfter, 0
	}
	w.trace()
	for tries := 0; w.parallel; tries++ {
		if p.available.Load() == 0 && p.busy.Load() != 0 {
			abi.Backoff(tries / 16)
			continue
		}
		p.lock.Acquire()
		took := p.take(w)
		if !took && p.busy.Load() == 0 {
			w.parallel = false
			p.sharing.Store(false)
		}
		p.lock.Release()
		if took {
			w.trace()
			tries = 0
		}
	}
	w.nextPoll = ^abi.Addr(0)
}

// Sharing reports whether a collection may still have work for Help.
func (c *Collector) Sharing() bool { return c.pool.sharing.Load() }

// Help does one batch of the current collection, if there is one. Any thread
// may call it at any time.
func (c *Collector) Help() bool {
	p := &c.pool
	if p.available.Load() == 0 {
		return false
	}
	p.lock.Acquire()
	last := len(p.spare) - 1
	if last < 0 || !p.take(p.spare[last]) {
		p.lock.Release()
		return false
	}
	w := p.spare[last]
	p.spare = p.spare[:last]
	p.busy.Add(1)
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
	p.available.Store(int32(len(p.slots)))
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
	if w == c.workers[0] && p.recruited < c.plan.Helpers && done > abi.Addr(p.recruited+1)*recruitAfter {
		if p.recruited++; !w.parallel {
			w.parallel = true
			p.spare = append(p.spare[:0], c.workers[1:c.plan.Helpers+1]...)
			p.sharing.Store(true)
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
	p.available.Store(int32(len(p.slots) + len(p.objects)))
	p.lock.Release()
}
