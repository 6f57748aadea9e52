package seeded

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/sim"
	"github.com/spindle-rts/spindle/schedule"
)

// Note [Parking at a write]
//
// Reads of an IORef are invisible, and the window between a read and the write
// that depends on it may hold no heap check. But compiled code calls
// dirty_MUT_VAR right after each write, with the old value. Nobody has seen the
// write yet, so a seeded run can undo it, let others run, and make it again.
//
// The thread is then parked in the middle of a basic block, with pointers in
// machine registers. So it keeps its OS thread, it stays Running to throwTo, and
// no collection may happen: before one, each parked thread runs on to its next
// heap check. Its heap pointer is stale by then. It cannot allocate without that
// check, and the true pointer is put back when it next enters Go.
//
// Without -threaded there is no other OS thread, and no real schedule like that
// either. The thread is stopped at its next heap check instead.

// maxParked bounds the OS threads that parking takes.
const maxParked = 32

type parking struct {
	parked []*capability.Task
	// asked is the running thread's first write that the chooser wants to see.
	asked uint64
	// handOver is a preemption that waits for the running thread's next heap check.
	handOver uint64
	// trueHp is set while the running thread's own heap pointer is stale.
	trueHp abi.Addr
	// settling is set while that thread runs only so that a collection can start.
	settling bool
}

// Wrote is the point before and the point after a write to the IORef variable.
// The thread's heap and stack pointers have been saved.
func (r *Run) Wrote(t *capability.Task, variable, old abi.Closure) {
	c, writer := t.Cap, t.Cap.TSO
	r.restoreHp(c)
	asked := writer.Points >= r.asked
	writer.Points -= 2 // dirty_MUT_VAR has counted both
	value := variable.Field(0).Closure()
	for _, kind := range [...]schedule.Kind{schedule.Write, schedule.Wrote} {
		p := nextPoint(writer, kind, uint64(variable))
		p.Site = codeID(c.Continuation) ^ uint64(kind)<<16
		var next *abi.TSO
		if asked && len(r.parked) < maxParked && !r.settling && !r.midBlock && r.handOver == 0 && !c.Asked().Has(abi.WantsHandOver) {
			next = r.choose(c, p)
		}
		if kind == schedule.Write || next != nil {
			r.tell(c, writer, kind, c.Sp, next)
		}
		switch {
		case next == nil:
		case !r.set.Threaded:
			c.Queue.Push(next)
			r.handOver = next.ID()
			c.Poke(abi.WantsLook)
		case kind == schedule.Write:
			// No collection happens meanwhile, so the barrier of the first write covers these.
			variable.Field(0).SetClosure(old)
			r.park(t, next)
			variable.Field(0).SetClosure(value)
			r.tell(c, writer, kind, c.Sp, nil)
		default:
			r.park(t, next)
		}
	}
	if asked {
		r.Enters(c, writer)
	}
}

func (r *Run) park(t *capability.Task, next *abi.TSO) {
	c := t.Cap
	writer, sp, bound := c.TSO, c.Sp, c.TSO.Task
	c.Unload(observe.HeapCheck)
	writer.Task = abi.AddrOf(t)
	r.parked = append(r.parked, t)
	c.Queue.Push(writer)
	r.offered = next.ID()
	t.Pass(t.Choose(next))
	t.Await()

	r.parked = slices.DeleteFunc(r.parked, func(other *capability.Task) bool { return other == t })
	c.Chosen, writer.Task, writer.Stack.Sp = nil, bound, sp
	c.Load(writer)
	r.trueHp = c.Hp
	c.Poke(abi.WantsLook)
}

// AtCheck makes a preemption that waited for a heap check.
func (r *Run) AtCheck(c *capability.Cap) capability.Choice {
	id := r.handOver
	r.handOver = 0
	for i := 0; id != 0 && i < min(c.Queue.ReadyLen(), sim.Window+1); i++ {
		if c.Queue.Ready(i).ID() == id {
			return capability.Choice{Action: capability.Switch, Thread: c.Queue.Take(i)}
		}
	}
	return capability.Choice{Action: capability.Proceed}
}

// Requeue does not let a thread that was only settling go on.
func (r *Run) Requeue(c *capability.Cap, t *abi.TSO) {
	if r.settling {
		c.Queue.Push(t)
	} else {
		c.Queue.PushInterrupted(t)
	}
}

func (r *Run) restoreHp(c *capability.Cap) {
	if r.trueHp != 0 {
		c.Hp = r.trueHp + c.HpAlloc
	}
}

// Requests puts back the true heap pointer.
func (r *Run) Requests(c *capability.Cap) {
	r.restoreHp(c)
	r.trueHp, r.offered, r.midBlock = 0, 0, false
}

// Calls does so for a safe call, after which the thread loads the pointer afresh.
func (r *Run) Calls(c *capability.Cap) {
	r.midBlock = false
	if r.trueHp != 0 {
		free := r.trueHp + abi.Word
		*c.TSO.AllocCounter() -= int64(free - c.Descriptor.Free)
		c.Descriptor.Free, r.trueHp = free, 0
	}
}

// BeforeStop lets every parked thread run to a place where its stack is whole.
func (r *Run) BeforeStop(t *capability.Task) {
	for c := t.Cap; len(r.parked) > 0; {
		i := 0
		for capability.BoundTo(c.Queue.Ready(i)) != r.parked[0] || c.Queue.Ready(i).State != abi.Running {
			i++
		}
		r.set.World.AskBack(t.Seat(), &c.Slot)
		r.settling, r.offered = true, 0
		t.Pass(t.Choose(c.Queue.Take(i)))
		t.Await()
		r.settling = false
	}
}
