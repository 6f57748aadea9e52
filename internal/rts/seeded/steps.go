package seeded

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/sim"
	"github.com/spindle-rts/spindle/schedule"
)

// Note [Preempting between instructions]
//
// Some windows hold no point: two reads of IORefs, or a load and a store of unboxed memory. So when a
// thread goes on from a point, it may do so with the processor's trap flag set. native/amd64/steps.c counts
// its instructions, and parks it as at a write: see Note [Parking at a write]. A search stops it
// before some access to memory that may be shared, and the schedule has the count.
//
// Stepping ends without a trace at the next point or C call, so a replay steps only where the
// run that it follows parked.

type stepping struct {
	// offered is the thread that has just passed a point or been given its turn, or zero.
	offered uint64
	// stepped is set from the start of stepping until the chooser has been told how it ended.
	stepped   bool
	steppedAt place
	// midBlock is set while the running thread goes on from where it was parked. Its next write
	// may have been seen by others already, and cannot be undone.
	midBlock bool
}

type place struct{ switches, points uint64 }

// Runs is part of capability.Policy.
func (r *Run) Runs(c *capability.Cap, code abi.Addr) abi.Addr {
	t, offered, step := c.TSO, r.offered, &r.set.Shared.Step
	if r.offered = 0; r.stepped && step.AtGate != 0 && r.steppedAt == (place{c.Switches(), t.Points}) && r.canPark(c) {
		return r.stepInto(c, code) // the request was no point
	}
	if step.AtGate = 0; offered != t.ID() || r.enabled&schedule.Steps == 0 || !r.active || t.Has(abi.Repeating) || !r.canPark(c) {
		return code
	}
	r.endSteps()
	fault, chosen := r.chooser.Fault(sim.Point{Thread: t.ID(), Index: t.Points, Kind: schedule.Stepped, Site: siteOf(t, c.Sp, schedule.Stepped)})
	if !chosen {
		return code
	}
	if step.Amount, step.Access, step.Count, step.Stores = fault.Amount, fault.Access, 0, 0; fault.Stores {
		step.Stores = 1
	}
	r.stepped, r.steppedAt = true, place{c.Switches(), t.Points}
	c.Task().CallC(abi.Sym.PrepareSteps, 0, 0, 0)
	return r.stepInto(c, code)
}

func (r *Run) canPark(c *capability.Cap) bool {
	return r.set.Threaded && c.Queue.ReadyLen() > 0 && len(r.parked) < maxParked && c.Asked() == 0
}

func (r *Run) stepInto(c *capability.Cap, code abi.Addr) abi.Addr {
	step := &r.set.Shared.Step
	for tries := 0; !atomic.CompareAndSwapUint32(&step.Shield, 0, 1); tries++ {
		abi.Backoff(tries)
	}
	c.PublishLimit(c.Descriptor.Start - 1) // in case the monitor has poked
	step.Code, step.AtGate = code, 0
	return abi.Sym.StepInto
}

// endSteps tells the chooser of stepping that did not stop its thread, before it is asked anything else.
func (r *Run) endSteps() {
	if r.stepped {
		r.stepped = false
		r.chooser.Stepped(r.set.Shared.Step.Count, false)
	}
}

// Stepped parks the running thread between two instructions. Its heap and stack pointers have been saved.
func (r *Run) Stepped(t *capability.Task) {
	c, stopped, count := t.Cap, t.Cap.TSO, r.set.Shared.Step.Count
	r.stepped = false
	r.chooser.Stepped(count, true)
	r.files.switched(schedule.Switch{Thread: stopped.ID(), Point: stopped.Points, At: schedule.Stepped, To: count})
	next := r.choose(c, sim.Point{Thread: stopped.ID(), Index: stopped.Points, Kind: schedule.Between, Site: codeID(c.Continuation)})
	if next == nil {
		next = c.Queue.Take(0)
	}
	r.tell(c, stopped, schedule.Stepped, c.Sp, next)
	r.park(t, next)
	r.midBlock = true
}
