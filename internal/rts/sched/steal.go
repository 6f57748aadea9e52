package sched

import (
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
)

// Idle capabilities steal. Two threads that wake each other and block should
// stay together, so a lone queued thread is left alone for a moment: its waker
// lights a fuse instead of waking a thief, and a thief takes it only from a
// capability that is not switching threads.

const (
	fuseLength  = 16 << 10
	stealDelay  = 5 * time.Microsecond
	searchTime  = 60 * time.Microsecond
	stealWindow = 64
)

// offer is called after a thread that may migrate has been queued here.
func (c *Cap) offer() {
	if atomic.LoadUint32(&c.RT.shared.Hungry) == 0 {
		return
	}
	if c.Queued > 1 && c.TSO != nil && c.fuseLit == c.switches+1 {
		c.RT.WakeThief(c.task)
		return
	}
	c.fuseLit = c.switches + 1
	if limit := c.Hp + fuseLength; limit < c.HpLim {
		c.publishLimit(limit)
	}
}

// burnFuse is called at a failed heap check.
func (c *Cap) burnFuse() {
	if c.fuseLit == c.switches+1 && c.Queued > 0 {
		c.RT.WakeThief(c.task)
	}
	c.fuseLit = 0
}

// WakeThief starts an idle capability, if a processor is free for it and none is
// searching already.
func (rt *Runtime) WakeThief(from *Task) {
	if atomic.LoadUint32(&rt.shared.Hungry) == 0 || rt.searching.Load() != 0 {
		return
	}
	rt.mu.Lock()
	if c := rt.idleCap(); c != nil && int(rt.busy.Load()) < rt.cpus {
		rt.activate(from, c)
	}
	rt.mu.Unlock()
}

func (rt *Runtime) idleCap() *Cap {
	for _, c := range rt.caps[:rt.enabled] {
		if c.owner.Load() == nil {
			return c
		}
	}
	return nil
}

// search looks for work for a capability whose queue is empty.
func (c *Cap) search() *abi.TSO {
	rt := c.RT
	if !c.Parallel() || c.No >= rt.enabled {
		return c.sparkThread()
	}
	c.owed = false
	rt.searching.Add(1)
	t := c.searchAWhile()
	rt.searching.Add(-1)
	if t != nil && (c.Queued > 0 || rt.hasSparks()) {
		rt.WakeThief(c.task)
	}
	return t
}

func (c *Cap) searchAWhile() *abi.TSO {
	rt := c.RT
	for start := host.Elapsed(); c.attention() == 0; {
		if t := c.pop(); t != nil {
			return t
		}
		if epoll := host.File(c.polled.Load()); epoll != 0 && c.readable(epoll) {
			break
		}
		for i := 1; i < rt.enabled && rt.Options.Migrate; i++ {
			if victim := rt.caps[(c.No+i)%rt.enabled]; victim.queued() > 0 && c.steal(victim) {
				return c.pop()
			}
		}
		if t := c.sparkThread(); t != nil {
			return t
		}
		if int(rt.busy.Load()) > rt.cpus || host.Elapsed()-start > searchTime {
			break
		}
		c.linger(stealDelay)
	}
	return nil
}

// linger waits a moment, or until the capability has something to do.
func (c *Cap) linger(d time.Duration) {
	for end := host.Elapsed() + d; c.queued() == 0 && c.attention() == 0 && host.Elapsed() < end; {
	}
}

// steal moves up to half of the victim's newest ready threads here.
func (c *Cap) steal(victim *Cap) bool {
	if before := atomic.LoadUint64(&victim.switches); victim.queued() == 1 {
		if c.linger(stealDelay); c.queued() != 0 || atomic.LoadUint64(&victim.switches) != before {
			return false
		}
	}
	q := &victim.queue
	q.lock.Acquire()
	loot, urgent := c.woken[:0], 0
	for _, r := range [...]*ring{&q.urgent, &q.ready} {
		urgent = len(loot)
		want := len(loot) + (r.len()+1)/2
		kept := max(r.head, r.tail-stealWindow)
		for i := kept; i < r.tail; i++ {
			if t := *r.at(i); len(loot) < want && !t.Has(abi.Pinned) {
				loot = append(loot, t)
			} else {
				*r.at(kept) = t
				kept++
			}
		}
		r.tail = kept
	}
	victim.Queued -= abi.Addr(len(loot))
	q.lock.Release()
	for i, t := range loot {
		c.emit(observe.ThreadMigrated, t, uint64(c.No), 0)
		c.push(t, i < urgent)
	}
	c.woken = loot
	return len(loot) > 0
}
