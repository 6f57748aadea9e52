package seeded

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/collect"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/iowait"
)

// In a seeded run libc's clocks read Shared.Now, which advances with the logical
// clock and jumps when every thread waits. libc's waiting functions try without
// waiting and then call Await. The scheduler looks at their descriptors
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
	// Epoch is the second in which every seeded run starts: 2024-01-01 00:00:00 UTC.
	Epoch = 1704067200
)

type clock struct {
	// realTime leaves clocks and waits alone.
	realTime bool
	points   uint64
	counted  abi.Addr // bytes allocated that the clock has counted

	idleCollectedAt uint64 // the capability's switch count then
	idleNotBefore   time.Duration

	waiting
}

func (r *Run) Real() bool { return r.realTime }

func (r *Run) Now() time.Duration {
	if r.realTime {
		return host.Elapsed()
	}
	return time.Duration(r.set.Shared.Now)
}

func (r *Run) Busy() time.Duration {
	if r.realTime {
		return host.ProcessCPU()
	}
	return time.Duration(r.set.Shared.Now - r.set.Shared.Slept)
}

func (r *Run) Wall() time.Time {
	if r.realTime {
		return time.Now()
	}
	return time.Unix(Epoch, r.set.Shared.Fraction+r.set.Shared.Now)
}

func (r *Run) NeedsOwner() bool                           { return r.active && !r.realTime }
func (r *Run) Collected(c *capability.Cap)                { r.advance(c) }
func (r *Run) Stalled(_ *capability.Cap, d time.Duration) { r.jump(r.Now() + d) }

func (r *Run) Sample(c *capability.Cap) {
	if !r.realTime {
		r.sampler.CatchUp(c, r.Busy()+r.uncounted(c))
	}
}

func (r *Run) uncounted(c *capability.Cap) time.Duration {
	return time.Duration((c.Allocated() - r.counted) / bytesPerNanosecond)
}

// advance brings the virtual clock up to the logical one. Call it only at points
// that are the same in every run.
func (r *Run) advance(c *capability.Cap) {
	r.set.Shared.Now += int64(r.uncounted(c) + pointTime)
	r.counted = c.Allocated()
}

func (r *Run) jump(to time.Duration) {
	if shared := r.set.Shared; int64(to) > shared.Now {
		shared.Now, shared.Slept = int64(to), shared.Slept+int64(to)-shared.Now
	}
}

// tick is called at each point that is not a write.
func (r *Run) tick(c *capability.Cap) {
	r.advance(c)
	r.points++
	if r.stall.thread != 0 && r.points >= r.stall.until {
		r.advanceStall(c)
	}
	if r.timersDue() || r.points%latePoll == 0 || r.points < earlyPoints && r.points%earlyPoll == 0 {
		r.pollFiles(c)
	}
}

// idle makes time pass when no thread can run. It reports false if the capability
// should be released instead.
func (r *Run) idle(c *capability.Cap) bool {
	r.pollFiles(c)
	if c.Queue.Len() > 0 {
		return true
	}
	if r.stall.thread != 0 {
		r.advanceStall(c)
		return true
	}
	if !r.NeedsOwner() {
		return false
	}
	o, deadline, collectAt := r.set.Options, r.deadline(), iowait.Never
	if r.idleCollectedAt != c.Switches() && (deadline == iowait.Never || r.set.Threaded && o.IdleGC && o.IdleGCDelay > 0) {
		collectAt = max(r.Now()+o.IdleGCDelay, r.idleNotBefore)
	}
	switch outside := r.foreign || r.set.World.CallsOut(); {
	case outside && r.waitReally(c, min(deadline, collectAt)):
	case collectAt < deadline:
		r.jump(collectAt)
		r.idleCollectedAt = c.Switches()
		r.driver.Collect(c.Task(), collect.Major)
		// As in real time, a big heap is not collected at every pause. A byte takes about a nanosecond.
		if r.idleNotBefore = r.Now() + o.IdleGCWait; r.driver.Thrifty() {
			r.idleNotBefore += time.Duration(r.driver.Live()) * collect.IdleShare
		}
	case deadline != iowait.Never:
		r.jump(r.firesAt(deadline))
		r.watchForHang(c)
	default:
		r.reporter.Hang()
		r.hung(c)
		r.waitReally(c, iowait.Never) // for a signal
	}
	return true
}

// waitReally lets real and virtual time pass together. It reports whether
// something happened before the deadline.
func (r *Run) waitReally(c *capability.Cap, deadline time.Duration) bool {
	for r.Now() < deadline {
		r.gathered = append(r.gather(), r.set.Waits.Files()...)
		start := host.Elapsed()
		ready := host.Poll(r.gathered, min(realStep, deadline-r.Now()))
		r.jump(min(r.Now()+host.Elapsed()-start, deadline))
		if ready || c.Asked() != 0 {
			r.set.Taint("a signal or another process woke the program")
			return true
		}
	}
	return false
}
