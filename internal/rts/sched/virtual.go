package sched

import (
	"slices"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// In a seeded run libc's clocks read Shared.Now, which advances with the logical
// clock and jumps when every thread waits. libc's waiting functions try without
// waiting and then call AwaitVirtually. The scheduler looks at their descriptors
// at fixed points of the run, so what threads send each other arrives at the same
// point each time.
//
// While something outside the program is awaited, time does not jump but passes
// for real, or every timeout around it would fire.

const (
	bytesPerNanosecond = 4
	pointTime          = 50 * time.Nanosecond
	// Descriptors are polled often at first and then seldom, as it takes a system call.
	earlyPoints, earlyPoll, latePoll = 1 << 14, 1 << 4, 1 << 12
	realStep                         = time.Millisecond
	// Forever is the deadline of a wait that has none.
	Forever = time.Duration(1<<63 - 1)
)

type virtual struct {
	waits    []*wait
	earliest time.Duration
	files    []host.PollFile
	counted  abi.Addr // bytes allocated that the clock has counted
	// foreign is set once the program has dealt with another process.
	foreign bool

	idleCollectedAt uint64 // the capability's switch count then
	idleNotBefore   time.Duration
}

type wait struct {
	task        *Task
	files       []host.PollFile
	deadline    time.Duration
	interrupted bool
}

// now is the clock that timers follow.
func (rt *Runtime) now() time.Duration {
	if rt.shared.Virtual != 0 {
		return time.Duration(rt.shared.Now)
	}
	return host.Elapsed()
}

// advance brings the virtual clock up to the logical one. Call it only at points
// that are the same in every run.
func (s *seeded) advance(c *Cap) {
	allocated := c.Allocated()
	passed := int64((allocated-s.counted)/bytesPerNanosecond) + int64(pointTime)
	s.counted = allocated
	c.RT.shared.Now += passed
}

// tick is called at each point that is not a write.
func (s *seeded) tick(c *Cap) {
	s.advance(c)
	s.points++
	now, timers := c.RT.now, &c.RT.io.timers
	if len(s.waits) > 0 && now() >= s.earliest || timers.len() > 0 && now() >= timers.next() ||
		s.points%latePoll == 0 || s.points < earlyPoints && s.points%earlyPoll == 0 {
		s.pollFiles(c)
	}
}

// pollFiles makes runnable the threads whose wait is over.
func (s *seeded) pollFiles(c *Cap) {
	if c.RT.io.waiting > 0 {
		c.RT.io.poll(c)
	}
	if c.RT.shared.Signalled != 0 {
		c.RT.taint("a signal arrived")
	}
	if len(s.waits) == 0 {
		return
	}
	host.Poll(s.gather(), 0)
	now, files := c.RT.now(), s.files
	s.earliest = Forever
	s.waits = slices.DeleteFunc(s.waits, func(w *wait) bool {
		over := w.interrupted || w.deadline <= now || slices.ContainsFunc(files[:len(w.files)], host.PollFile.Ready)
		if files = files[len(w.files):]; over {
			c.push(w.task.calls[len(w.task.calls)-1].thread, false)
		} else {
			s.earliest = min(s.earliest, w.deadline)
		}
		return over
	})
}

func (s *seeded) gather() []host.PollFile {
	s.files = s.files[:0]
	for _, w := range s.waits {
		s.files = append(s.files, w.files...)
	}
	return s.files
}

// Outcomes of AwaitVirtually.
const (
	WaitOver = iota
	WaitInterrupted
	// WaitForReal: the caller is not a Haskell thread in a safe call.
	WaitForReal
)

// AwaitVirtually lets other threads run until one of files may be ready or the
// virtual clock has reached deadline.
func (t *Task) AwaitVirtually(files []host.PollFile, deadline time.Duration) int {
	rt, s := t.RT, t.RT.seeded
	var c *Cap
	if t.gate.Foreign != 0 && rt.Threaded {
		c = t.reclaim()
	}
	if c != nil && c.TSO == nil && len(t.calls) == 0 {
		t.keep()
		c = nil
	}
	if c == nil {
		// No other thread can run meanwhile, so only the outside can end the wait early.
		if len(files) > 0 || deadline == Forever {
			rt.taint("C code waited for a descriptor or a signal")
			return WaitForReal
		}
		rt.shared.Now, rt.shared.Slept = int64(deadline), rt.shared.Slept+int64(deadline)-rt.shared.Now
		return WaitOver
	}
	for _, f := range files {
		t.Awaits(int(f.File))
	}
	c.detach(t)
	w := &t.wait
	*w = wait{t, files, deadline, false}
	s.waits, s.earliest = append(s.waits, w), min(s.earliest, deadline)
	if t.interrupt.Load() {
		s.interrupt(t)
	}
	t.passOn(nil, false)
	t.await()
	c.chosen = nil
	t.keep()
	if w.interrupted {
		return WaitInterrupted
	}
	return WaitOver
}

// interrupt reports whether t was in a virtual wait, and ends it.
func (s *seeded) interrupt(t *Task) bool {
	if !slices.Contains(s.waits, &t.wait) {
		return false
	}
	t.wait.interrupted, s.earliest = true, 0
	return true
}

// Awaits notes that the program waits for the descriptor fd.
func (t *Task) Awaits(fd int) {
	if rt := t.RT; rt.seeded != nil && rt.Inherited.Has(fd) {
		rt.seeded.foreign = true
		rt.taint("the program waited for a descriptor that it shares with the outside")
	}
}

// MeetsOutside notes that the program has started a process or reached a socket
// that is not its own.
func (t *Task) MeetsOutside(cause string) {
	if s := t.RT.seeded; s != nil {
		s.foreign = true
		t.RT.taint(cause)
	}
}

// callsOut reports foreign calls that are under way in real time.
func (rt *Runtime) callsOut() bool {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	for _, t := range rt.tasks {
		if t.inRealCall {
			return true
		}
	}
	return false
}

// idle makes time pass when no thread can run. It reports false if the capability
// should be released instead.
func (s *seeded) idle(c *Cap) bool {
	rt := c.RT
	if s.pollFiles(c); c.Queued > 0 {
		return true
	}
	if s.RealTime || !s.active {
		return false
	}
	now, deadline := rt.now(), Forever
	if len(s.waits) > 0 {
		deadline = s.earliest
	}
	if rt.io.timers.len() > 0 {
		deadline = min(deadline, rt.io.timers.next())
	}
	collectAt := Forever
	if o := rt.Options; s.idleCollectedAt != c.switches && (deadline == Forever || rt.Threaded && o.IdleGC && o.IdleGCDelay > 0) {
		collectAt = max(now+o.IdleGCDelay, s.idleNotBefore)
	}

	switch outside := s.foreign || rt.callsOut(); {
	case outside && s.waitReally(c, min(deadline, collectAt)):
	case collectAt < deadline:
		s.jump(c, collectAt)
		s.idleCollectedAt = c.switches
		c.task.Collect(true, true)
		// As in real time, a big heap is not collected at every pause.
		s.idleNotBefore = rt.now() + time.Duration(rt.collection.report.Live)*idleShare
	case deadline != Forever:
		s.jump(c, deadline)
	default:
		c.reportHang()
		s.waitReally(c, Forever) // for a signal
	}
	return true
}

func (s *seeded) jump(c *Cap, to time.Duration) {
	if shared := c.RT.shared; int64(to) > shared.Now {
		shared.Now, shared.Slept = int64(to), shared.Slept+int64(to)-shared.Now
	}
}

// waitReally lets real and virtual time pass together. It reports whether
// something happened before the deadline.
func (s *seeded) waitReally(c *Cap, deadline time.Duration) bool {
	rt := c.RT
	for rt.now() < deadline {
		files, start := s.gather(), host.Elapsed()
		if rt.io.waiting > rt.io.timers.len() {
			files = append(files, host.Readable(rt.io.epoll))
		}
		ready := host.Poll(files, min(realStep, deadline-rt.now()))
		s.jump(c, min(rt.now()+host.Elapsed()-start, deadline))
		if ready || c.attention() != 0 {
			rt.taint("a signal or another process woke the program")
			return true
		}
	}
	return false
}

// StartBound is forkOS in a seeded run: the new OS thread starts here, not
// whenever the kernel gets to it. The task holds the capability.
func (t *Task) StartBound(action abi.Addr) {
	rt, c := t.RT, t.Cap
	bound := c.NewThread()
	bound.Mask = abi.MaskedInterruptible
	thread.PushAction(bound, rt.Collector.Stable.Get(action))
	id := bound.ID()
	rt.mu.Lock()
	child := t.start(func(child *Task) {
		child.await()
		child.schedule(func() bool { return child.callIns[0].finished != nil })
		child.callIns = nil
		child.Release()
	})
	child.callIns = []callIn{{id: id}}
	rt.mu.Unlock()
	bound.Task = abi.AddrOf(child)
	c.enqueue(bound, false)
}

// keep leaves the capability with the task while it is in C.
func (t *Task) keep() {
	t.gate.Kept, t.gate.Keeps = abi.AddrOf(&t.drop().Machine), 1
}

// Clocks returns the clocks for what is recorded: virtual ones in a seeded run.
func (rt *Runtime) Clocks() (elapsed, busy func() time.Duration, wall func() time.Time) {
	if s := rt.seeded; s == nil || s.RealTime {
		return host.Elapsed, host.ProcessCPU, time.Now
	}
	elapsed = func() time.Duration { return time.Duration(rt.shared.Now) }
	busy = func() time.Duration { return time.Duration(rt.shared.Now - rt.shared.Slept) }
	return elapsed, busy, func() time.Time { return time.Unix(Epoch, rt.shared.Now) }
}

// Epoch is when every seeded run starts: 2024-01-01 00:00:00 UTC.
const Epoch = 1704067200
