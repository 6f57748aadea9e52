// Package iowait waits for timers and descriptors, for a program without -threaded. With it,
// base's own managers do. As on stock, a wait is for a number, whatever file has that by now.
package iowait

import (
	"cmp"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Threads is told of the waits that are over.
type Threads interface {
	// Ready follows a wait that has been forgotten.
	Ready(ticket uint32)
	// Fail is for a wait on a descriptor that is not open. It must lead to Cancel.
	Fail(ticket uint32)
}

// Waits knows each waiting thread by a number, its ticket.
type Waits struct {
	Changes *gate.Changes
	// Asleep is set while the program has nothing to do but wait.
	Asleep atomic.Bool

	count  int
	timers timerHeap
	files  map[int32]*waiters
	fileOf map[uint32]int32
	// polled is what to ask poll: the awaited descriptors in order, or else the epoll instance.
	polled, answers []host.PollFile
	epoll           epoll
}

type waiters struct {
	readers, writers []uint32
	// armed tells epoll's events for these waits from those for earlier ones.
	armed int32
}

// poll and epoll number these alike.
const readable, writable, notOpen = syscall.EPOLLIN, syscall.EPOLLOUT, 0x20

func (those *waiters) events() (events int16) {
	if len(those.readers) > 0 {
		events |= readable
	}
	if len(those.writers) > 0 {
		events |= writable
	}
	return events
}

// Direction is what a descriptor is awaited for.
type Direction uint8

const (
	Reading Direction = iota
	Writing
)

// Never is the deadline when there is no timer.
const Never = time.Duration(1<<63 - 1)

// Len is the number of waits.
func (w *Waits) Len() int { return w.count }

// Deadline is the earliest, or Never.
func (w *Waits) Deadline() time.Duration {
	if w.timers.len() == 0 {
		return Never
	}
	return w.timers.next()
}

// Files has one that is ready once an awaited descriptor is.
func (w *Waits) Files() []host.PollFile { return w.polled }

// Sleep waits for a deadline.
func (w *Waits) Sleep(ticket uint32, deadline time.Duration) {
	w.count++
	w.timers.add(ticket, deadline)
}

// Await waits for a descriptor. The wait may be over at once.
func (w *Waits) Await(threads Threads, ticket uint32, fd int32, direction Direction) {
	if w.files == nil {
		w.files, w.fileOf = map[int32]*waiters{}, map[uint32]int32{}
	}
	those := w.files[fd]
	if those == nil {
		those = &waiters{}
		w.files[fd] = those
	}
	if direction == Reading {
		those.readers = append(those.readers, ticket)
	} else {
		those.writers = append(those.writers, ticket)
	}
	w.count++
	w.fileOf[ticket] = fd
	if fd < 0 {
		threads.Fail(ticket)
		return
	}
	w.watch(threads, fd)
	if len(w.polled) > mostPolled {
		w.startEpoll(threads)
	}
}

// watch follows a change in the waits for fd.
func (w *Waits) watch(threads Threads, fd int32) {
	if w.epoll.inUse {
		w.arm(threads, fd)
	} else {
		w.list(fd)
	}
}

func (w *Waits) list(fd int32) {
	i, listed := slices.BinarySearchFunc(w.polled, fd, func(f host.PollFile, fd int32) int { return cmp.Compare(f.File, fd) })
	switch events := w.files[fd].events(); {
	case listed && events == 0:
		w.polled = slices.Delete(w.polled, i, i+1)
	case listed:
		w.polled[i].Events = events
	case events != 0:
		w.polled = slices.Insert(w.polled, i, host.PollFile{File: fd, Events: events})
	}
}

func (w *Waits) forget(ticket uint32) {
	w.count--
	delete(w.fileOf, ticket)
}

// answer ends the waits for fd that the events are for.
func (w *Waits) answer(threads Threads, fd int32, events uint32) {
	those := w.files[fd]
	if events&notOpen != 0 {
		for _, ticket := range slices.Concat(those.readers, those.writers) {
			threads.Fail(ticket)
		}
		return
	}
	if events&^writable != 0 {
		w.ready(threads, &those.readers)
	}
	if events&^readable != 0 {
		w.ready(threads, &those.writers)
	}
	w.watch(threads, fd)
}

func (w *Waits) ready(threads Threads, tickets *[]uint32) {
	for _, ticket := range *tickets {
		w.forget(ticket)
		threads.Ready(ticket)
	}
	*tickets = (*tickets)[:0]
}

// Cancel ends a wait and tells nobody.
func (w *Waits) Cancel(ticket uint32) {
	fd, forFile := w.fileOf[ticket]
	w.forget(ticket)
	if !forFile {
		w.timers.remove(ticket)
		return
	}
	those, mine := w.files[fd], func(other uint32) bool { return other == ticket }
	those.readers, those.writers = slices.DeleteFunc(those.readers, mine), slices.DeleteFunc(those.writers, mine)
	if !w.epoll.inUse {
		w.list(fd)
	}
}

// Poll ends the waits that are over. It does not block.
func (w *Waits) Poll(threads Threads, now time.Duration) {
	for w.Deadline() <= now {
		ticket := w.timers.pop()
		w.forget(ticket)
		threads.Ready(ticket)
	}
	if w.epoll.inUse {
		w.pollEpoll(threads)
	} else if w.answers = append(w.answers[:0], w.polled...); len(w.answers) > 0 && host.Poll(w.answers, 0) {
		for _, f := range w.answers {
			if f.Ready() {
				w.answer(threads, f.File, uint32(f.Result))
			}
		}
	}
}
