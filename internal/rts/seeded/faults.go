package seeded

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/diagnose"
	"github.com/spindle-rts/spindle/internal/rts/iowait"
	"github.com/spindle-rts/spindle/internal/rts/sim"
	"github.com/spindle-rts/spindle/schedule"
)

// faults is the state of the choices other than that of a thread. See also steps.go.
type faults struct {
	enabled schedule.Faults
	// timers counts the deadlines that have come. The last was lateFor, and its timers fire that late.
	timers        uint64
	lateFor, late time.Duration
	stall         stall
	timed         bool
}

// stall is a thread that stands still. The others run until they wait, the next deadline passes,
// and they run again.
type stall struct {
	thread abi.Addr // a stable pointer, or zero
	slept  int64
	// until is the point at which the others have had enough time.
	until   uint64
	expired bool
}

// stallPoints is how long other threads that never wait may keep a stall from its next stage.
const stallPoints = 10_000

// seedChance lets the seed decide the kernel's random numbers, and where in a second the clocks start.
func (r *Run) seedChance(seed uint64) {
	const stream = 0x6368616e6365
	random, shared := rand.New(rand.NewPCG(seed, stream)), r.set.Shared
	shared.Chance, shared.Fraction = random.Uint64(), random.Int64N(int64(time.Second/2))
	if r.enabled&schedule.IO != 0 {
		shared.FaultsIO = 1
	}
	if r.realTime {
		r.enabled &^= schedule.Timers | schedule.Stalls
	}
}

// fault asks about a chance of one, and records it if it is taken.
func (r *Run) fault(p sim.Point, kind schedule.Faults) (fault sim.Fault, chosen bool) {
	if !r.active || r.enabled&kind == 0 {
		return fault, false
	}
	r.endSteps()
	if fault, chosen = r.chooser.Fault(p); chosen {
		r.files.switched(schedule.Switch{Thread: p.Thread, Point: p.Index, At: fault.Kind, To: fault.Amount})
	}
	return fault, chosen
}

// firesAt is when the timers of a deadline that has come really fire. Those of later ones that
// have passed by then fire with them.
func (r *Run) firesAt(deadline time.Duration) time.Duration {
	if deadline == 0 { // an interrupted wait
		return 0
	}
	if deadline != r.lateFor {
		r.timers++
		fault, late := r.fault(sim.Point{Index: r.timers, Kind: schedule.Late}, schedule.Timers)
		if r.lateFor, r.late = deadline, time.Duration(fault.Amount); late {
			r.tellStep(schedule.Step{At: schedule.Late, Objects: []string{r.late.String()}})
		}
	}
	return deadline + r.late
}

// timersDue reports whether any fires now.
func (r *Run) timersDue() bool {
	deadline := r.deadline()
	return deadline != iowait.Never && r.Now() >= deadline && r.Now() >= r.firesAt(deadline)
}

// stalls reports whether the running thread stands still before the point p.
func (r *Run) stalls(c *capability.Cap, p sim.Point) bool {
	if r.enabled&schedule.Stalls == 0 || r.stall.thread != 0 {
		return false
	}
	// In a program without deadlines a stall would be a mere preemption. Once there has been one,
	// another may be on its way to the timer manager.
	if r.timed = r.timed || r.timers > 0 || r.deadline() != iowait.Never; !r.timed {
		return false
	}
	p.Kind = schedule.Stall
	if _, chosen := r.fault(p, schedule.Stalls); !chosen {
		return false
	}
	r.tell(c, c.TSO, schedule.Stall, c.Sp, nil)
	r.stall = stall{thread: r.set.Collector.NewStablePointer(c.TSO.Closure()), slept: r.set.Shared.Slept, until: r.points + stallPoints}
	return true
}

// advanceStall takes it to its next stage.
func (r *Run) advanceStall(c *capability.Cap) {
	s := &r.stall
	if deadline := r.deadline(); !s.expired && deadline != iowait.Never {
		r.jump(r.firesAt(deadline))
		s.expired, s.until = true, r.points+stallPoints
		return
	}
	t := r.set.Collector.Stable.Get(s.thread).TSO()
	r.set.Collector.FreeStablePointer(s.thread)
	r.tellStep(diagnose.Note(t, schedule.Resumes, time.Duration(r.set.Shared.Slept-s.slept).String()))
	c.Queue.Push(t)
	*s = stall{}
}

// Transfer decides how many of size bytes a read or write on a stream socket may move. Zero
// interrupts it, which needs a call that can block. caller is the code that made it.
func (r *Run) Transfer(t *capability.Task, size uint64, blocks bool, caller abi.Addr) uint64 {
	r.asCaller(t, func(c *capability.Cap) {
		p := nextPoint(c.TSO, schedule.Short, size)
		if p.Site = codeID(caller); blocks {
			p.Kind = schedule.Interrupted
		}
		if fault, chosen := r.fault(p, schedule.IO); chosen {
			step := diagnose.Note(c.TSO, fault.Kind, fmt.Sprintf("%d of %d bytes", min(fault.Amount, size), size))
			if step.Code = []uint64{uint64(caller)}; fault.Kind == schedule.Interrupted {
				size, step.Objects = 0, nil
			} else {
				size = min(max(fault.Amount, 1), size)
			}
			r.tellStep(step)
		}
	})
	return size
}
