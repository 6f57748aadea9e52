package sched

import (
	"maps"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// poller serves delay#, waitRead# and waitWrite# in a program without -threaded.
// It holds each waiting thread by a stable pointer, its ticket, so that a minor
// collection does not look at those that have waited for long.
type poller struct {
	waiting int
	timers  timerHeap
	epoll   host.File // zero until first needed
	files   map[int32]*waiters
	fileOf  map[uint32]int32
	closed  []uint32 // tickets that wait for a descriptor that has been closed
	events  [64]syscall.EpollEvent
	asleep  atomic.Bool
	// checkedAt is the capability's switch count at the last search for deadlock.
	checkedAt uint64
}

type waiters struct{ readers, writers []uint32 }

func (c *Cap) waitInPoller(state abi.State) (t *abi.TSO, code abi.Addr) {
	if c.RT.Threaded {
		host.Fail("delay#, waitRead# and waitWrite# need a program linked without -threaded")
	}
	if t = c.block(state, 0); t == nil {
		return nil, c.refused()
	}
	t.Ticket = uint32(c.RT.NewStablePointer(t.Closure()))
	if c.RT.io.waiting++; c.RT.io.waiting == 1 {
		c.setLimit(0)
	}
	return t, 0
}

// Delay is delay#.
func (c *Cap) Delay(microseconds int64) abi.Addr {
	const longest = 1 << 62 / 1000
	t, code := c.waitInPoller(abi.Sleeping)
	if t != nil {
		c.RT.io.timers.add(t.Ticket, c.RT.now()+time.Duration(min(max(microseconds, 0), longest))*time.Microsecond)
	}
	return code
}

// AwaitFile is waitRead# or waitWrite#.
func (c *Cap) AwaitFile(fd int32, state abi.State) abi.Addr {
	t, code := c.waitInPoller(state)
	if t == nil {
		return code
	}
	p := &c.RT.io
	c.task.Awaits(int(fd))
	if p.epoll == 0 {
		p.open()
	}
	w := p.files[fd]
	if w == nil {
		w = &waiters{}
		p.files[fd] = w
	}
	if p.fileOf[t.Ticket] = fd; state == abi.AwaitingRead {
		w.readers = append(w.readers, t.Ticket)
	} else {
		w.writers = append(w.writers, t.Ticket)
	}
	c.RT.shared.AwaitsFiles = 1
	p.arm(c, fd, w)
	return 0
}

func (p *poller) open() {
	var err error
	if p.epoll, err = host.NewEpoll(); err != nil {
		host.Fail("cannot wait for a file descriptor: epoll: %v", err)
	}
	if p.files == nil {
		p.files, p.fileOf = map[int32]*waiters{}, map[uint32]int32{}
	}
}

// disown lets go of the epoll instance, which the child of a fork shares with its parent.
func (p *poller) disown() {
	if p.epoll != 0 {
		_ = p.epoll.Close()
		p.epoll = 0
	}
}

// lost reports that the program has closed the epoll instance, as a daemon does.
func (p *poller) lost() bool {
	err := syscall.EpollCtl(int(p.epoll), syscall.EPOLL_CTL_DEL, int(p.epoll), nil)
	target, _ := host.DescribeFile(p.epoll)
	return err == syscall.EBADF || target != "" && target != "anon_inode:[eventpoll]"
}

// arm asks for one event on fd. One-shot events need no undoing when the program
// closes the descriptor.
func (p *poller) arm(c *Cap, fd int32, w *waiters) {
	event := syscall.EpollEvent{Events: syscall.EPOLLONESHOT, Fd: fd}
	if len(w.readers) > 0 {
		event.Events |= syscall.EPOLLIN
	}
	if len(w.writers) > 0 {
		event.Events |= syscall.EPOLLOUT
	}
	if event.Events == syscall.EPOLLONESHOT {
		return
	}
	err := syscall.EpollCtl(int(p.epoll), syscall.EPOLL_CTL_MOD, int(fd), &event)
	if err == syscall.ENOENT {
		err = syscall.EpollCtl(int(p.epoll), syscall.EPOLL_CTL_ADD, int(fd), &event)
	}
	switch err {
	case nil:
	case syscall.EPERM: // a regular file, which is always ready
		p.ready(c, &w.readers)
		p.ready(c, &w.writers)
	default:
		if !p.lost() {
			p.fail(c, w)
			return
		}
		p.open()
		for _, other := range slices.Sorted(maps.Keys(p.files)) {
			p.arm(c, other, p.files[other])
		}
	}
}

// fail throws at the threads that wait for a descriptor that is not open.
func (p *poller) fail(c *Cap, w *waiters) {
	for _, ticket := range slices.Concat(w.readers, w.writers) {
		c.tryThrow(p.thread(c, ticket), abi.Sym.BadDescriptor, true)
	}
}

// FileClosed tells the poller that the program has closed fd.
func (t *Task) FileClosed(fd int32) {
	if p := &t.RT.io; p.files[fd] != nil {
		p.closed = append(p.closed, slices.Concat(p.files[fd].readers, p.files[fd].writers)...)
	}
}

func (p *poller) thread(c *Cap, ticket uint32) *abi.TSO {
	return c.RT.Collector.Stable.Get(abi.Addr(ticket)).TSO()
}

func (p *poller) forget(c *Cap, ticket uint32) *abi.TSO {
	t := p.thread(c, ticket)
	c.RT.FreeStablePointer(abi.Addr(ticket))
	delete(p.fileOf, ticket)
	p.closed = slices.DeleteFunc(p.closed, func(other uint32) bool { return other == ticket })
	if len(p.fileOf) == 0 {
		c.RT.shared.AwaitsFiles = 0
	}
	p.waiting--
	return t
}

func (p *poller) ready(c *Cap, tickets *[]uint32) {
	for _, ticket := range *tickets {
		c.enqueue(p.forget(c, ticket), true)
	}
	*tickets = (*tickets)[:0]
}

// cancel ends the wait of a thread that receives an exception.
func (p *poller) cancel(c *Cap, t *abi.TSO) {
	if t.State == abi.Sleeping {
		p.timers.remove(t.Ticket)
	} else {
		w := p.files[p.fileOf[t.Ticket]]
		mine := func(ticket uint32) bool { return ticket == t.Ticket }
		w.readers, w.writers = slices.DeleteFunc(w.readers, mine), slices.DeleteFunc(w.writers, mine)
	}
	p.forget(c, t.Ticket)
}

// poll wakes the threads whose wait is over.
func (p *poller) poll(c *Cap) {
	busy := c.TSO != nil || c.Queued > 0
	before := p.waiting
	for len(p.closed) > 0 {
		c.tryThrow(p.thread(c, p.closed[0]), abi.Sym.BadDescriptor, true)
	}
	for now := c.RT.now(); p.timers.len() > 0 && p.timers.next() <= now; {
		c.enqueue(p.forget(c, p.timers.pop()), true)
	}
	if p.waiting > p.timers.len() {
		n, _ := syscall.EpollWait(int(p.epoll), p.events[:], 0)
		for _, event := range p.events[:max(n, 0)] {
			w := p.files[event.Fd]
			if event.Events&^syscall.EPOLLOUT != 0 {
				p.ready(c, &w.readers)
			}
			if event.Events&^syscall.EPOLLIN != 0 {
				p.ready(c, &w.writers)
			}
			p.arm(c, event.Fd, w)
		}
	}
	if busy && p.waiting != before && c.RT.shared.Virtual == 0 {
		c.RT.taint("a timer or a descriptor woke a thread in real time")
	}
}

// idle waits until there is a thread to run or a signal to handle.
func (p *poller) idle(c *Cap) {
	if p.waiting == 0 && p.checkedAt != c.switches {
		p.checkedAt = c.switches
		c.task.Collect(true, true)
		return
	}
	if p.poll(c); c.Queued > 0 || c.attention() != 0 {
		return
	}
	timeout, fd := time.Duration(-1), -1
	if p.timers.len() > 0 {
		timeout = max(p.timers.next()-c.RT.now(), 0)
	}
	if p.waiting > p.timers.len() {
		fd = int(p.epoll)
	}
	p.asleep.Store(true)
	c.task.gate.Call(abi.Sym.AwaitEvents, abi.Addr(fd), abi.Addr(timeout), 0, gate.Released)
	p.asleep.Store(false)
	c.RT.mu.Lock()
	c.RT.monitor.rouse()
	c.RT.mu.Unlock()
}

// startSignalHandlers starts a thread for each signal that has been caught.
func (c *Cap) startSignalHandlers() {
	for {
		info := c.task.CallC(abi.Sym.NextSignal, 0, 0, 0)
		if info == 0 {
			return
		}
		if c.RT.shared.Signalled != 0 {
			c.RT.taint("a signal arrived")
		}
		number := abi.Addr(*info.Uint32()) // si_signo
		c.spawn(c.Apply(abi.Sym.RunSignalHandlers, c.Box(abi.Sym.PtrCon, info), c.Box(abi.Sym.Int32Con, number)), true)
	}
}
