// Package runq has a capability's run queue. It keeps its own count, and knows which of its
// threads a minor collection must visit.
package runq

import (
	"unsafe"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
)

// Queue holds runnable threads. They run in this order:
//
//  1. urgent: those that an outside event woke, so that a timer is not late by
//     one slice for every busy thread;
//  2. interrupted: those that lost the capability in the middle of a slice;
//  3. ready: all others, first come first served.
//
// A thread that was killed stays queued, and is dropped when its turn comes.
type Queue struct {
	lock abi.Lock
	// Shared must be set before another capability may use the queue.
	Shared bool
	// Level makes urgent threads merely ready.
	Level bool

	count         abi.Addr
	streak        int // of urgent threads
	urgent, ready ring
	interrupted   []*abi.TSO
}

// maxStreak is how many urgent threads may run before another one does.
const maxStreak = 64

func (q *Queue) acquire() {
	if q.Shared {
		q.lock.Acquire()
	}
}

// Len may be called by anyone.
func (q *Queue) Len() int { return int(abi.AddrOf(&q.count).LoadAcquire()) }

// Turns changes whenever a ready thread gets one. Anyone may call it.
func (q *Queue) Turns() int64 { return int64(abi.AddrOf(&q.ready.head).LoadAcquire()) }

// HasUrgent and HasInterrupted are for the owner. Another capability may add an urgent thread at any time.
func (q *Queue) HasUrgent() bool      { return q.urgent.len() > 0 }
func (q *Queue) HasInterrupted() bool { return len(q.interrupted) > 0 }

// Push adds a ready thread.
func (q *Queue) Push(t *abi.TSO) { q.pushTo(&q.ready, t) }

// PushAs adds a thread that is urgent or ready.
func (q *Queue) PushAs(t *abi.TSO, urgency Urgency) {
	if urgency == Urgent && !q.Level {
		q.pushTo(&q.urgent, t)
	} else {
		q.pushTo(&q.ready, t)
	}
}

// Urgency says whether a thread goes ahead of the ready ones.
type Urgency bool

const Ready, Urgent Urgency = false, true

// UrgencyOf is the one that t passes on to the threads that it wakes. t may be nil.
func UrgencyOf(t *abi.TSO) Urgency { return Urgency(t != nil && t.Has(abi.Urgent)) }

func (q *Queue) pushTo(r *ring, t *abi.TSO) {
	q.acquire()
	r.push(t)
	q.count++
	q.lock.Release()
}

// PushInterrupted adds a thread that is to go on as soon as it can.
func (q *Queue) PushInterrupted(t *abi.TSO) {
	q.acquire()
	q.interrupted = append(q.interrupted, t)
	q.count++
	q.lock.Release()
}

// Pop returns the next thread, or nil.
func (q *Queue) Pop() (t *abi.TSO) {
	if q.Len() == 0 {
		return nil
	}
	q.acquire()
	switch last, urgent := len(q.interrupted)-1, q.urgent.len(); {
	case urgent > 0 && (q.streak < maxStreak || urgent == int(q.count)):
		t = q.urgent.pop()
		q.streak++
	case last >= 0:
		t, q.interrupted, q.streak = q.interrupted[last], q.interrupted[:last], 0
	case q.ready.len() > 0:
		t, q.streak = q.ready.pop(), 0
	}
	if t != nil {
		q.count--
	}
	q.lock.Release()
	return t
}

// EndStreak gives another thread the next turn, if the last went to an urgent one.
func (q *Queue) EndStreak() {
	if q.streak > 0 {
		q.streak = maxStreak
	}
}

// ReadyLen, Ready and Take let a policy choose among the ready threads of a queue that is
// not shared. The one that has waited longest is first.
func (q *Queue) ReadyLen() int        { return q.ready.len() }
func (q *Queue) Ready(i int) *abi.TSO { return *q.ready.at(q.ready.head + i) }

// Take removes the ith ready thread.
func (q *Queue) Take(i int) *abi.TSO {
	q.count--
	return q.ready.take(i)
}

// Steal moves up to half of the urgent threads to loot, and then of the ready ones. It
// returns how many were urgent.
func (q *Queue) Steal(loot []*abi.TSO) (_ []*abi.TSO, urgent int) {
	q.acquire()
	loot = q.urgent.steal(loot[:0])
	urgent = len(loot)
	loot = q.ready.steal(loot)
	q.count -= abi.Addr(len(loot))
	q.lock.Release()
	return loot, urgent
}

// Roots visits the threads. In a minor collection it skips those that must be old by now.
func (q *Queue) Roots(v gc.Visitor, major bool) {
	q.urgent.roots(v, major)
	q.ready.roots(v, major)
	for i := range q.interrupted {
		gc.VisitThread(v, &q.interrupted[i])
	}
}

// OldRoots is gc.World's, for the threads that Roots skips.
func (q *Queue) OldRoots(v gc.Visitor, n int, restart bool) int {
	visited := q.urgent.oldRoots(v, n, restart)
	return visited + q.ready.oldRoots(v, n-visited, restart)
}

// Age must be called after each collection.
func (q *Queue) Age() {
	q.urgent.age()
	q.ready.age()
}

// Layout is what native/stg/shortcut.c needs to know of a queue that lies at base.
func Layout(base uintptr) map[string]uintptr {
	var q Queue
	return map[string]uintptr{
		"CAP_QUEUED": base + unsafe.Offsetof(q.count), "CAP_URGENT_STREAK": base + unsafe.Offsetof(q.streak),
		"CAP_QUEUE_LOCK": base + unsafe.Offsetof(q.lock), "CAP_READY": base + unsafe.Offsetof(q.ready),
		"RING_HEAD": unsafe.Offsetof(q.ready.head), "RING_TAIL": unsafe.Offsetof(q.ready.tail), "RING_FRESH": unsafe.Offsetof(q.ready.fresh),
	}
}
