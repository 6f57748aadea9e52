package seeded

import (
	"slices"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/iowait"
)

// waiting is the safe calls that wait in virtual time.
type waiting struct {
	waits, spare []*wait
	earliest     time.Duration
	gathered     []host.PollFile
	inherited    host.Inherited
	// inheritedChildren is set if the process had some before it ran this program.
	inheritedChildren bool
	// foreign is set once the program has dealt with another process.
	foreign bool
}

type wait struct {
	task        *capability.Task
	files       []host.PollFile
	deadline    time.Duration
	interrupted bool
}

// Outcomes of Await.
const (
	WaitOver = iota
	WaitInterrupted
	// WaitForReal: the caller is not a Haskell thread in a safe call.
	WaitForReal
)

// Await lets other threads run until one of files may be ready or the virtual clock has
// reached deadline.
func (r *Run) Await(t *capability.Task, files []host.PollFile, deadline time.Duration) int {
	var c *capability.Cap
	if t.Gate.Foreign != 0 && r.set.Threaded {
		c = t.Reclaim()
	}
	if c != nil && c.TSO == nil && t.Caller() == nil {
		t.Keep()
		c = nil
	}
	if c == nil {
		return r.awaitAlone(files, deadline)
	}
	for _, f := range files {
		r.Awaits(int(f.File))
	}
	c.Detach(t)
	w := r.newWait()
	*w = wait{task: t, files: files, deadline: deadline}
	r.waits, r.earliest = append(r.waits, w), min(r.earliest, deadline)
	if t.Interrupted() {
		r.Interrupt(t)
	}
	t.Release()
	t.Await()
	outcome := WaitOver
	if w.interrupted {
		outcome = WaitInterrupted
	}
	c.Chosen, r.spare = nil, append(r.spare, w)
	t.Keep()
	return outcome
}

// awaitAlone is for a wait during which no other thread can run, so that only the outside
// could end it early.
func (r *Run) awaitAlone(files []host.PollFile, deadline time.Duration) int {
	if len(files) > 0 || deadline == iowait.Never {
		r.set.Taint("C code waited for a descriptor or a signal")
		return WaitForReal
	}
	r.jump(deadline)
	return WaitOver
}

func (r *Run) newWait() *wait {
	last := len(r.spare) - 1
	if last < 0 {
		return new(wait)
	}
	w := r.spare[last]
	r.spare = r.spare[:last]
	return w
}

// Interrupt ends a virtual wait. A call that is between two of them sees the flag at the next.
func (r *Run) Interrupt(t *capability.Task) bool {
	for _, w := range r.waits {
		if w.task == t {
			w.interrupted, r.earliest = true, 0
			return true
		}
	}
	return !t.InRealCall()
}

func (r *Run) Awaited() bool {
	return len(r.waits) > 0 && (r.earliest != iowait.Never || host.Poll(r.gather(), 0))
}

func (r *Run) Awaits(fd int) {
	if r.inherited.Has(fd) {
		r.MeetsOutside("the program waited for a descriptor that it shares with the outside")
	}
}

// MeetsOutside notes that the program has started a process or reached a socket
// that is not its own.
func (r *Run) MeetsOutside(cause string) {
	r.foreign = true
	r.set.Taint(cause)
}

// deadline is the earliest of any wait or timer.
func (r *Run) deadline() time.Duration {
	if len(r.waits) == 0 {
		return r.set.Waits.Deadline()
	}
	return min(r.earliest, r.set.Waits.Deadline())
}

func (r *Run) gather() []host.PollFile {
	r.gathered = r.gathered[:0]
	for _, w := range r.waits {
		r.gathered = append(r.gathered, w.files...)
	}
	return r.gathered
}

// pollFiles makes runnable the threads whose wait is over.
func (r *Run) pollFiles(c *capability.Cap) {
	// There are many ways to start a child, and this notices them all.
	if !r.foreign && !r.inheritedChildren && host.HasChildren() {
		r.MeetsOutside("the program started another process")
	}
	now := r.Now()
	if !r.timersDue() {
		now = min(now, r.deadline()-1) // some may be late
	}
	if r.set.Waits.Len() > 0 {
		conc.Of(c).PollWaitsAt(now)
	}
	if r.set.Shared.Signalled != 0 {
		r.set.Taint("a signal arrived")
	}
	if len(r.waits) == 0 {
		return
	}
	files := r.gather()
	host.Poll(files, 0)
	r.earliest = iowait.Never
	r.waits = slices.DeleteFunc(r.waits, func(w *wait) bool {
		over := w.interrupted || w.deadline <= now || slices.ContainsFunc(files[:len(w.files)], host.PollFile.Ready)
		files = files[len(w.files):]
		if over {
			c.Queue.Push(w.task.Caller())
		} else {
			r.earliest = min(r.earliest, w.deadline)
		}
		return over
	})
}
