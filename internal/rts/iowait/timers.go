package iowait

import (
	"time"
)

// timerHeap orders tickets by deadline, and equal deadlines by arrival. It is not
// a container/heap because that would allocate for every push.
type timerHeap struct {
	timers   []timer
	position []int32 // by ticket
	arrivals uint64
}

type timer struct {
	deadline time.Duration
	arrival  uint64
	ticket   uint32
}

func (a timer) before(b timer) bool {
	return a.deadline < b.deadline || a.deadline == b.deadline && a.arrival < b.arrival
}

func (h *timerHeap) len() int            { return len(h.timers) }
func (h *timerHeap) next() time.Duration { return h.timers[0].deadline }

func (h *timerHeap) add(ticket uint32, deadline time.Duration) {
	for len(h.position) <= int(ticket) {
		h.position = append(h.position, 0)
	}
	h.arrivals++
	h.timers = append(h.timers, timer{})
	h.settle(len(h.timers)-1, timer{deadline, h.arrivals, ticket})
}

func (h *timerHeap) pop() uint32 {
	ticket := h.timers[0].ticket
	h.remove(ticket)
	return ticket
}

func (h *timerHeap) remove(ticket uint32) {
	hole, end := int(h.position[ticket]), len(h.timers)-1
	last := h.timers[end]
	if h.timers = h.timers[:end]; hole < end {
		h.settle(hole, last)
	}
}

// settle moves the hole at i up or down to where t belongs, and fills it.
func (h *timerHeap) settle(i int, t timer) {
	for ; i > 0 && t.before(h.timers[(i-1)/2]); i = (i - 1) / 2 {
		h.set(i, h.timers[(i-1)/2])
	}
	for child := 2*i + 1; child < len(h.timers); i, child = child, 2*child+1 {
		if child+1 < len(h.timers) && h.timers[child+1].before(h.timers[child]) {
			child++
		}
		if !h.timers[child].before(t) {
			break
		}
		h.set(i, h.timers[child])
	}
	h.set(i, t)
}

func (h *timerHeap) set(i int, t timer) { h.timers[i], h.position[t.ticket] = t, int32(i) }
