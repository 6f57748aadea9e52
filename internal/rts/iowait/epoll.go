package iowait

import (
	"maps"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/spindle-rts/spindle/internal/rts/host"
)

// mostPolled is how many descriptors are left to poll, which keeps no state and needs no
// descriptor of its own, but costs them all each time.
const mostPolled = 32

type epoll struct {
	inUse  bool
	file   host.File
	events [64]syscall.EpollEvent
}

// startEpoll leaves things as they are if the process has no descriptor to spare.
func (w *Waits) startEpoll(threads Threads) {
	file, err := host.NewEpoll()
	if err != nil {
		return
	}
	awaited := w.polled
	w.epoll.inUse, w.epoll.file, w.polled = true, file, []host.PollFile{host.Readable(file)}
	atomic.StoreUint32(&w.Changes.Wanted, 1)
	for _, f := range awaited {
		w.watch(threads, f.File)
	}
}

// backToPoll forgets the instance, without closing it.
func (w *Waits) backToPoll() {
	w.epoll.inUse, w.polled = false, nil
	atomic.StoreUint32(&w.Changes.Wanted, 0)
	for _, fd := range slices.Sorted(maps.Keys(w.files)) {
		w.list(fd)
	}
}

// AfterFork lets go of the epoll instance, which the child shares with its parent.
func (w *Waits) AfterFork() {
	if w.epoll.inUse {
		_ = w.epoll.file.Close()
		w.backToPoll()
	}
}

// lost reports that the program has closed the epoll instance, as a daemon does.
func (e *epoll) lost() bool {
	err := syscall.EpollCtl(int(e.file), syscall.EPOLL_CTL_DEL, int(e.file), nil)
	target, _ := host.DescribeFile(e.file)
	return err == syscall.EBADF || target != "" && target != "anon_inode:[eventpoll]"
}

// arm asks for one event on fd. One-shot events need no undoing when the program
// closes the descriptor.
func (w *Waits) arm(threads Threads, fd int32) {
	those := w.files[fd]
	if those == nil || those.events() == 0 {
		return
	}
	those.armed++
	event := syscall.EpollEvent{Events: syscall.EPOLLONESHOT | uint32(those.events()), Fd: fd, Pad: those.armed}
	err := syscall.EpollCtl(int(w.epoll.file), syscall.EPOLL_CTL_MOD, int(fd), &event)
	if err == syscall.ENOENT {
		err = syscall.EpollCtl(int(w.epoll.file), syscall.EPOLL_CTL_ADD, int(fd), &event)
	}
	switch {
	case err == nil:
	case err == syscall.EPERM: // a regular file, which is always ready
		w.answer(threads, fd, readable|writable)
	case w.epoll.lost():
		w.backToPoll()
	default:
		w.answer(threads, fd, notOpen)
	}
}

// rearmChanged arms again what the program has closed or replaced.
func (w *Waits) rearmChanged(threads Threads) {
	count := int(atomic.SwapUint32(&w.Changes.Count, 0))
	missed := count > len(w.Changes.Files)
	for i := range min(count, len(w.Changes.Files)) {
		switch fd := atomic.SwapInt32(&w.Changes.Files[i], 0) - 1; {
		case fd < 0:
			missed = true
		case w.files[fd] != nil:
			w.watch(threads, fd)
		}
	}
	if missed {
		for _, fd := range slices.Sorted(maps.Keys(w.files)) {
			w.watch(threads, fd)
		}
	}
}

func (w *Waits) pollEpoll(threads Threads) {
	w.rearmChanged(threads)
	if !w.epoll.inUse {
		return
	}
	n, err := syscall.EpollWait(int(w.epoll.file), w.epoll.events[:], 0)
	if err != nil && w.epoll.lost() {
		w.backToPoll()
	}
	for _, event := range w.epoll.events[:max(n, 0)] {
		if those := w.files[event.Fd]; those != nil && those.armed == event.Pad {
			w.answer(threads, event.Fd, event.Events)
		}
	}
}
