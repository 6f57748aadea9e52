package sched

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
)

// Idle capabilities steal. Two threads that wake each other and block should stay together,
// so a thief takes a lone queued thread only from a capability that is not switching threads.

const (
	stealDelay = 5 * time.Microsecond
	searchTime = 60 * time.Microsecond
)

// search looks for work for a capability whose queue is empty.
func (c *Cap) search() *abi.TSO {
	if !c.Parallel() || !c.Enabled() {
		return c.SparkThread()
	}
	c.Slot.Ran()
	c.Set.World.CountSearching(1)
	t := c.searchAWhile()
	c.Set.World.CountSearching(-1)
	if t != nil && (c.Queue.Len() > 0 || c.AnySparks()) {
		c.WakeThief()
	}
	return t
}

func (c *Cap) searchAWhile() *abi.TSO {
	w := c.Set.World
	for start := host.Elapsed(); c.Asked() == 0; {
		if t := c.Queue.Pop(); t != nil {
			return t
		}
		if epoll := host.File(c.polled.Load()); epoll != 0 && c.readable(epoll) {
			break
		}
		for victim := range c.victims {
			if victim.Queue.Len() > 0 && c.steal(victim) {
				return c.Queue.Pop()
			}
		}
		if t := c.SparkThread(); t != nil {
			return t
		}
		if w.Busy() > w.Processors() || host.Elapsed()-start > searchTime {
			break
		}
		c.linger(stealDelay)
	}
	return nil
}

// victims yields the capabilities that this one may steal from, the next one first.
func (c *Cap) victims(yield func(*capability.Cap) bool) {
	if !c.Set.Options.Migrate || !c.Enabled() {
		return
	}
	enabled := c.Set.Enabled()
	for i := 1; i < len(enabled); i++ {
		if !yield(enabled[(c.No+i)%len(enabled)]) {
			return
		}
	}
}

// surplus returns a capability that has threads to spare, or nil.
func (c *Cap) surplus() *capability.Cap {
	for other := range c.victims {
		if other.Queue.Len() > 1 {
			return other
		}
	}
	return nil
}

func (c *Cap) hasNothingToDo() bool { return c.Queue.Len() == 0 && c.Asked() == 0 }

// linger waits a moment, or until the capability has something to do.
func (c *Cap) linger(d time.Duration) {
	for end := host.Elapsed() + d; c.hasNothingToDo() && host.Elapsed() < end; {
	}
}

// steal moves some of the victim's threads here.
func (c *Cap) steal(victim *capability.Cap) bool {
	if before := victim.Switches(); victim.Queue.Len() == 1 {
		c.linger(stealDelay)
		if c.Queue.Len() != 0 || victim.Switches() != before {
			return false
		}
	}
	var urgent int
	c.loot, urgent = victim.Queue.Steal(c.loot)
	for i, t := range c.loot {
		c.Emit(observe.ThreadMigrated, t, uint64(c.No), 0)
		c.Queue.PushAs(t, i < urgent)
	}
	return len(c.loot) > 0
}
