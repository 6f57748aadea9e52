// Package iowait waits for timers and descriptors, for a program without -threaded. With it,
// base's own managers do.
package iowait

import (
	"maps"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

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
	// Watching is gate.Shared.AwaitsFiles.
	Watching *uint32
	// Asleep is set while the program has nothing to do but wait.
	Asleep atomic.Bool

	count  int
	timers timerHeap
	epoll  host.File // zero until first needed
	files  map[int32]*waiters
	fileOf map[uint32]int32
	closed []uint32 // tickets that wait for a descriptor that has been closed
	events [64]syscall.EpollEvent
}

type waiters struct{ readers, writers []uint32 }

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

// File is readable once an awaited descriptor is ready. It is negative if none is awaited.
func (w *Waits) File() host.File {
	if w.count == w.timers.len() {
		return -1
	}
	return w.epoll
}

// Sleep waits for a deadline.
func (w *Waits) Sleep(ticket uint32, deadline time.Duration) {
	w.count++
	w.timers.add(ticket, deadline)
}

// Await waits for a descriptor. The wait may be over at once.
func (w *Waits) Await(threads Threads, ticket uint32, fd int32, direction Direction) {
	if w.epoll == 0 {
		w.open()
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
	w.fileOf[ticket], *w.Watching = fd, 1
	w.arm(threads, fd)
}

func (w *Waits) open() {
	var err error
	if w.epoll, err = host.NewEpoll(); err != nil {
		host.Fail("cannot wait for a file descriptor: epoll: %v", err)
	}
	if w.files == nil {
		w.files, w.fileOf = map[int32]*waiters{}, map[uint32]int32{}
	}
}

// AfterFork lets go of the epoll instance, which the child shares with its parent.
func (w *Waits) AfterFork() {
	if w.epoll != 0 {
		_ = w.epoll.Close()
		w.epoll = 0
	}
}

// lost reports that the program has closed the epoll instance, as a daemon does.
func (w *Waits) lost() bool {
	err := syscall.EpollCtl(int(w.epoll), syscall.EPOLL_CTL_DEL, int(w.epoll), nil)
	target, _ := host.DescribeFile(w.epoll)
	return err == syscall.EBADF || target != "" && target != "anon_inode:[eventpoll]"
}

// arm asks for one event on fd. One-shot events need no undoing when the program
// closes the descriptor.
func (w *Waits) arm(threads Threads, fd int32) {
	those, event := w.files[fd], syscall.EpollEvent{Events: syscall.EPOLLONESHOT, Fd: fd}
	if len(those.readers) > 0 {
		event.Events |= syscall.EPOLLIN
	}
	if len(those.writers) > 0 {
		event.Events |= syscall.EPOLLOUT
	}
	if event.Events == syscall.EPOLLONESHOT {
		return
	}
	err := syscall.EpollCtl(int(w.epoll), syscall.EPOLL_CTL_MOD, int(fd), &event)
	if err == syscall.ENOENT {
		err = syscall.EpollCtl(int(w.epoll), syscall.EPOLL_CTL_ADD, int(fd), &event)
	}
	switch {
	case err == nil:
	case err == syscall.EPERM: // a regular file, which is always ready
		w.ready(threads, &those.readers)
		w.ready(threads, &those.writers)
	case w.lost():
		w.open()
		for _, other := range slices.Sorted(maps.Keys(w.files)) {
			w.arm(threads, other)
		}
	default:
		for _, ticket := range slices.Concat(those.readers, those.writers) {
			threads.Fail(ticket)
		}
	}
}

// Closed notes that the program has closed fd. Its waits fail at the next Poll.
func (w *Waits) Closed(fd int32) {
	if those := w.files[fd]; those != nil {
		w.closed = append(w.closed, slices.Concat(those.readers, those.writers)...)
	}
}

func (w *Waits) forget(ticket uint32) {
	w.count--
	delete(w.fileOf, ticket)
	w.closed = slices.DeleteFunc(w.closed, func(other uint32) bool { return other == ticket })
	if len(w.fileOf) == 0 {
		*w.Watching = 0
	}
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
	if fd, found := w.fileOf[ticket]; found {
		those, mine := w.files[fd], func(other uint32) bool { return other == ticket }
		those.readers, those.writers = slices.DeleteFunc(those.readers, mine), slices.DeleteFunc(those.writers, mine)
	} else {
		w.timers.remove(ticket)
	}
	w.forget(ticket)
}

// Poll ends the waits that are over. It does not block.
func (w *Waits) Poll(threads Threads, now time.Duration) {
	for len(w.closed) > 0 {
		threads.Fail(w.closed[0])
	}
	for w.Deadline() <= now {
		ticket := w.timers.pop()
		w.forget(ticket)
		threads.Ready(ticket)
	}
	if w.File() < 0 {
		return
	}
	n, _ := syscall.EpollWait(int(w.epoll), w.events[:], 0)
	for _, event := range w.events[:max(n, 0)] {
		those := w.files[event.Fd]
		if event.Events&^syscall.EPOLLOUT != 0 {
			w.ready(threads, &those.readers)
		}
		if event.Events&^syscall.EPOLLIN != 0 {
			w.ready(threads, &those.writers)
		}
		w.arm(threads, event.Fd)
	}
}
