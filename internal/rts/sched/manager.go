package sched

import (
	"bytes"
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

// base's managers are known by the labels that it gives them.
func isIOManager(t *abi.TSO) bool { return t.Has(abi.Pinned) && hasLabel(t, "IOManager on cap ") }
func isManager(t *abi.TSO) bool   { return isIOManager(t) || hasLabel(t, "TimerManager") }

func hasLabel(t *abi.TSO, prefix string) bool {
	return t.Label != 0 && bytes.HasPrefix(t.Label.Bytes(), []byte(prefix))
}

// poll is a task's last wait on an epoll instance.
type poll struct {
	on          *Cap // whose polled it has set, while it lasts
	start, took time.Duration
}

// WillPoll is WillBlock for a wait on an epoll instance. It reports false, and keeps
// the capability, if that has something to do after all.
func (t *Task) WillPoll(epoll host.File) bool {
	reclaimed := t.Reclaim()
	if c := Of(reclaimed); c != nil {
		if c.TSO == nil || !isIOManager(c.TSO) {
			t.handOn(reclaimed)
			return true
		}
		if t.calmManager(c) || c.lingerAsManager(epoll) {
			t.Keep()
			return false
		}
		t.poll.on, t.poll.start = c, host.Elapsed()
		c.polled.Store(int32(epoll))
	}
	t.handOn(reclaimed)
	return true
}

func (t *Task) endPoll() {
	if p := &t.poll; p.on != nil {
		p.on.polled.Store(0)
		p.on, p.took = nil, host.Elapsed()-p.start
	}
}

// calmManager reports whether the running thread should queue up instead of sleeping.
func (t *Task) calmManager(c *Cap) bool {
	manager := c.TSO
	if !manager.Has(abi.Urgent) || c.Queue.Len() == 0 || !t.Set.Rules.Urgency || t.poll.took > shortPoll {
		return false
	}
	manager.Flags &^= abi.Urgent
	return true
}

func (c *Cap) readable(f host.File) bool {
	c.probe[0] = host.Readable(f)
	return host.Poll(c.probe[:], 0)
}

// lingerAsManager reports whether the running thread should look again instead of
// sleeping on epoll.
func (c *Cap) lingerAsManager(epoll host.File) bool {
	w := c.Set.World
	if !c.Parallel() {
		return false
	}
	for end := host.Elapsed() + searchTime; c.hasNothingToDo() && host.Elapsed() < end; {
		if busy := w.Busy(); busy < 2 || busy > w.Processors() {
			break
		}
		if victim := c.surplus(); c.readable(epoll) || victim != nil && c.steal(victim) {
			return true
		}
	}
	return false
}
