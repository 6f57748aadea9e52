package sched

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

// These are the steps of a safe call that enter Go. See Note [Safe calls] in package world.

const wantedByOthers = abi.WantsStop | abi.WantsHandOver

// Suspend is the slow path of suspendThread. It reports whether the task keeps
// the capability, which C then publishes.
func (t *Task) Suspend() bool {
	set, c, site := t.Set, t.Cap, abi.At[gate.Site](t.Gate.Site)
	set.Policy.Calls(c)
	eager := site.Eager > 0 && set.Rules.EagerCalls
	if eager {
		site.Eager--
	} else if site.Blocked == 0 && site.Quick < gate.HotSite {
		site.Quick++
	}
	t.Drop()
	wanted := c.Asked().Has(wantedByOthers)
	if set.Rules.Strict {
		// A call that ran beside its successor would end at a moment of the kernel's choice.
		wanted = c.Asked().Has(abi.WantsStop)
	}
	if set.Threaded && (eager && set.World.HasWork(&c.Slot) || wanted) {
		set.World.GiveUp(t.Seat(), &c.Slot)
		return false
	}
	if c.Queue.Len() > 0 {
		set.World.HurryMonitor()
	}
	return true
}

// WillBlock hands on the capability of a task that is about to wait in C.
func (t *Task) WillBlock() {
	if t.Gate.Foreign != 0 && t.Set.Threaded {
		t.handOn(t.Reclaim())
	}
}

// handOn releases the capability that the task has reclaimed, unless that is nil.
func (t *Task) handOn(reclaimed *capability.Cap) {
	var slot *world.Slot
	if reclaimed != nil {
		slot = &t.Drop().Slot
	}
	t.Set.World.HandOn(t.Seat(), slot)
}

// Resume is the slow path of resumeThread. reclaimed says that C has swapped
// Caller back already. It returns the capability to go on with.
func (t *Task) Resume(reclaimed bool) *Cap {
	t.endPoll()
	var wasReal bool
	if reclaimed {
		t.Hold(capability.At(t.Gate.Kept))
	} else {
		wasReal = t.ComeBack()
	}
	c := t.Held()
	if c.TSO == nil {
		if t.scheduler.shutsOut(t.Caller()) {
			t.stayOut()
		}
		t.Reattach()
	}
	if !reclaimed {
		c.TSO.Flags |= abi.Urgent
		t.Set.Policy.Returns(c.Core(), wasReal)
	}
	// Compiled code returns through the top frame, with the result in a register.
	if c.Budget < 0 || c.Asked() != 0 || c.TSO.Deliverable() {
		c.TSO.Stack.Push(abi.Addr(abi.Sym.AfterCallFrame))
	}
	return c
}
