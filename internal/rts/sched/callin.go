package sched

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/runq"
	"github.com/spindle-rts/spindle/internal/rts/thread"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

// Status is a SchedulerStatus of RtsAPI.h.
type Status int

const (
	NoStatus Status = iota
	Success
	Killed
)

// Lock is rts_lock.
func (t *Task) Lock() *Cap {
	set := t.Set
	if t.Gate.Foreign == 0 {
		host.Fail("Haskell was entered from an unsafe foreign call or a C finalizer; import the function as safe")
	}
	if c := t.Reclaim(); c != nil {
		c.Detach(&t.Task)
		if t.Preferred < 0 || t.Preferred%len(set.Enabled()) == c.No {
			return t.Held()
		}
		t.Release()
	}
	if set.World.Ended() {
		host.Fail("Haskell was entered after hs_exit")
	}
	set.Policy.CallsIn()
	t.Acquire(max(t.Preferred, 0), world.Preference(t.Preferred >= 0))
	return t.Held()
}

// Unlock is rts_unlock. Inside a safe call the task keeps the capability, for the
// next callback or the return.
func (t *Task) Unlock() {
	if !t.mayKeep(t.Cap) {
		t.Release()
		return
	}
	if t.Cap.Queue.Len() > 0 {
		t.Set.World.HurryMonitor()
	}
	t.Keep()
}

func (t *Task) mayKeep(c *capability.Cap) bool {
	switch {
	case c.Asked().Has(wantedByOthers):
		return false
	case t.Caller() == nil:
		return !t.Set.Threaded || t.Set.Rules.KeepsAfterCallIn
	}
	return t.MayReturnOn(c)
}

// Run runs a new thread, bound to the task, to its end. frames pushes its work.
func (t *Task) Run(frames func(*abi.TSO)) (abi.Closure, Status) {
	bound := t.Cap.NewThread()
	t.BeginCallIn(bound)
	if t.Preferred >= 0 {
		bound.Flags |= abi.Pinned
	}
	frames(bound)
	// What the outer safe call has stored is overwritten by those that this one makes.
	site, interruptible := t.Gate.Site, t.Gate.Interruptible
	// A callback goes on with the time slice of the thread that called out.
	t.Cap.Chosen = bound
	t.schedule(callIn)
	t.Gate.Site, t.Gate.Interruptible = site, interruptible
	finished := t.EndCallIn()
	if finished.State == abi.Killed {
		return 0, Killed
	}
	return finished.Value, Success
}

// RunIO is Run for an IO action whose result is of no interest.
func (t *Task) RunIO(action abi.Closure) {
	t.Run(func(bound *abi.TSO) { thread.PushAction(bound, action) })
}

// StartBound is a forkOS whose thread joins the queue now, not whenever the kernel gets to
// it. The task holds a capability.
func (t *Task) StartBound(action abi.Closure) {
	bound := t.Cap.NewThread()
	bound.Mask = abi.MaskedInterruptible
	thread.PushAction(bound, action)
	t.Start(func(child *capability.Task) {
		child.AcceptSignals()
		child.Await()
		TaskOf(child).schedule(callIn)
		child.EndCallIn()
		child.Release()
	}).BeginCallIn(bound)
	t.Cap.MakeRunnable(bound, runq.Ready)
}

// AwaitQuiet lets all other threads run until they block. The task holds no capability.
func (t *Task) AwaitQuiet() {
	t.WillBlock()
	t.Set.World.AwaitQuiet(t.Seat())
}
