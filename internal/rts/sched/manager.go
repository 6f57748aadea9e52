package sched

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// base pins an I/O manager to each capability. It polls, yields, polls again and
// then sleeps in epoll_wait. Going to sleep and waking each cost a change of OS
// thread, and while every processor is busy the kernel may keep the woken one
// waiting. So the manager of a capability that has run dry does the searching
// itself before it sleeps, and a thief gives way to a manager that is due.
//
// A manager that has slept is urgent, so its yield lets no ready thread run and it is
// soon asleep again. That keeps rare events prompt. When events are frequent it would
// change the OS thread twice for each, so a short sleep ends its urgency.

const shortPoll = 200 * time.Microsecond

// calmManager reports whether the running thread should queue up instead of sleeping.
func (t *Task) calmManager(c *Cap) bool {
	manager := c.TSO
	if manager == nil || !manager.Has(abi.Urgent) || c.queued() == 0 || t.RT.seeded != nil || t.pollTook > shortPoll {
		return false
	}
	manager.Flags &^= abi.Urgent
	return true
}

func (c *Cap) readable(f host.File) bool {
	c.probe[0] = host.Readable(f)
	return host.Poll(c.probe[:], 0)
}

// surplus returns a capability that has threads to spare, or nil.
func (c *Cap) surplus() *Cap {
	rt := c.RT
	for i := 1; i < rt.enabled && rt.Options.Migrate && c.No < rt.enabled; i++ {
		if other := rt.caps[(c.No+i)%rt.enabled]; other.queued() > 1 {
			return other
		}
	}
	return nil
}

// lingerAsManager reports whether the running thread should look again instead of
// sleeping on epoll.
func (c *Cap) lingerAsManager(epoll host.File) bool {
	rt := c.RT
	if !c.Parallel() || c.TSO == nil || !c.TSO.Has(abi.Pinned) {
		return false
	}
	for end := host.Elapsed() + searchTime; c.queued() == 0 && c.attention() == 0 && host.Elapsed() < end; {
		if busy := int(rt.busy.Load()); busy < 2 || busy > rt.cpus {
			break
		}
		if victim := c.surplus(); c.readable(epoll) || victim != nil && c.steal(victim) {
			return true
		}
	}
	return false
}
