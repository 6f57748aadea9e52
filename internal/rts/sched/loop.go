package sched

import (
	"unsafe"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/collect"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/iowait"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/world"
	"github.com/spindle-rts/spindle/schedule"
)

// role is what a task is in the loop for.
type role bool

const worker, callIn role = false, true

// schedule runs threads on the task's capability. For a call-in it returns when that is
// complete, holding a capability. For a worker it returns once the capability is passed on.
//
// With -threaded, the thread of a call-in is bound: only its task runs it, and
// that task runs nothing else.
func (t *Task) schedule(as role) {
	threaded := t.Set.Threaded
	for as == worker || !t.CallInDone() {
		c := t.Held()
		next := c.Chosen
		c.Chosen = nil
		if next == nil {
			if c.Asked() != 0 && c.attend() {
				continue
			}
			if !c.Asked().Has(abi.WantsHandOver) {
				next = t.Set.Policy.Pick(c.Core())
			}
		}

		var to *capability.Task
		switch {
		case next == nil && c.Asked()&^abi.WantsHandOver != 0:
			continue
		case next == nil && !threaded:
			c.idle()
			continue
		case next == nil:
		case !threaded, next.Task == abi.AddrOf(t), next.Task == 0 && as == worker:
			t.run(next)
			continue
		case next.Task == 0 && next.Done():
			continue
		default:
			to = t.Choose(next)
		}
		if as == worker {
			t.Set.World.Rest(t.Seat(), &t.Drop().Slot, to.Seat())
			return
		}
		t.Pass(to)
		t.Await()
	}
}

// attend does what the capability has been asked to do, and reports whether to
// look again. No thread is loaded.
func (c *Cap) attend() bool {
	asked, driver := c.Dismiss(^abi.WantsHandOver), c.Scheduler.Driver
	if asked.Has(abi.WantsStop) {
		// Whatever else was asked may no longer be needed afterwards.
		c.Ask(asked &^ (abi.WantsStop | abi.WantsHandOver))
		c.Task().Pause()
		return true
	}
	if asked.Has(abi.WantsErrands) {
		c.doPuts()
		c.inspect()
	}
	if asked.Has(abi.WantsSignals) {
		c.startSignalHandlers()
	}
	switch {
	case asked.Has(abi.WantsIdleCollection):
		driver.CollectIdle(c.Task())
	case asked.Has(abi.WantsMajor):
		driver.Collect(c.Task(), collect.Major)
	case asked.Has(abi.WantsCollection):
		driver.Collect(c.Task(), collect.AnyMinor)
	}
	if c.Queue.Len() > 1 {
		c.Scheduler.Monitor.Start(c.Task()) // a finalizer or a handler may have to wait for its turn
	}
	c.SetLimit(0)
	return asked&^(abi.WantsHandOver|abi.WantsBackstop) != 0
}

// idle waits until a thread can run, in a program without -threaded.
func (c *Cap) idle() {
	s, waits := c.Scheduler, &c.Set.Waits
	if waits.Len() == 0 && s.checkedAt != c.Switches() {
		s.checkedAt = c.Switches()
		s.Driver.Collect(c.Task(), collect.Major)
		return
	}
	c.PollWaits()
	if c.Queue.Len() > 0 || c.Asked() != 0 {
		return
	}
	timeout := world.Forever
	if deadline := waits.Deadline(); deadline != iowait.Never {
		timeout = max(deadline-c.Set.Clock.Now(), 0)
	}
	waits.Asleep.Store(true)
	files := waits.Files()
	c.Task().Gate.Call(abi.Sym.AwaitEvents, abi.AddrOf(unsafe.SliceData(files)), abi.Addr(len(files)), abi.Addr(timeout), gate.Released)
	waits.Asleep.Store(false)
	c.Set.World.RouseMonitor()
}

// run runs a thread until it leaves the capability.
func (t *Task) run(next *abi.TSO) {
	s, g, c := t.scheduler, t.Gate, t.Held()
	if s.shutsOut(next) || !c.Start(next) {
		return
	}
	code := c.Load(next)
	if next.Deliverable() {
		next.Value = c.Arg(0)
		code = c.Deliver()
	}
	for code != 0 {
		if c.Mode.Has(abi.ModePoints) {
			code = c.Set.Policy.Runs(c.Core(), code)
		}
		g.Enter(&c.Machine, code)
		for g.Op >= gate.FirstCall {
			g.Resume(s.Answer(&t.Task), t.Mode())
		}
		c = t.Held() // a safe call may have come back on another
		request := &s.requests[g.Op]
		c.Request = &request.Signature
		switch {
		case c.Mode.Has(abi.ModeObserved):
			code = c.answerObserved(request)
		case request.counts(c) && !c.charge():
			c.PushRepeat()
			code = c.Checkpoint()
		default:
			code = request.Handle(c)
		}
	}
}

// counts says whether the logical clock does. A request that is no primop may be due to a
// poke. Even with Cmm's help a free one can arrive, when it is made again after a stop.
func (r *Request) counts(c *Cap) bool { return r.Primop && (r.Free == nil || !r.Free(c)) }

// charge counts a primop on the logical clock, and reports whether it may go ahead.
func (c *Cap) charge() bool {
	c.Budget--
	return c.Budget >= 0 && c.Asked() == 0
}

func (c *Cap) answerObserved(request *Request) abi.Addr {
	points := c.Mode.Has(abi.ModePoints)
	if points {
		c.Set.Policy.Requests(c.Core())
	}
	point := points && request.Point
	switch {
	case !point && !request.counts(c):
	case !c.charge():
		c.PushRepeat()
		return c.Checkpoint()
	case point && c.obey(c.Set.Policy.AtPoint(c.Core(), request.Kind), (*Cap).PushRepeat):
		return 0
	}
	return request.Handle(c)
}

// BeforeFastPrimop is the point of a primop that Cmm carries out itself.
func (c *Cap) BeforeFastPrimop(kind schedule.Kind) abi.Addr {
	if !c.charge() {
		c.PushContinuation()
		return c.Checkpoint()
	}
	if c.obey(c.Set.Policy.AtPoint(c.Core(), kind), (*Cap).PushContinuation) {
		return 0
	}
	c.Passed = 1
	return c.Continuation
}

// obey carries out a policy's choice, and reports whether the thread has left the
// capability. save makes the thread resumable.
func (c *Cap) obey(choice capability.Choice, save func(*Cap)) bool {
	if choice.Action == capability.Proceed {
		return false
	}
	save(c)
	// Its thunks stay unclaimed, as on a real second processor.
	t := c.Unload(observe.HeapCheck)
	if t.State = abi.Runnable; choice.Action == capability.Switch {
		c.Queue.Push(t)
		c.Chosen = choice.Thread
	}
	return true
}
