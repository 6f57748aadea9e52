package sched

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
)

// schedule runs threads on the task's capability. With a call-in it returns when
// that is complete, holding a capability. Without, it returns when the worker has
// passed its capability on.
//
// With -threaded, the thread of a call-in is bound: only its task runs it, and
// that task runs nothing else.
func (t *Task) schedule(complete func() bool) {
	rt := t.RT
	for complete == nil || !complete() {
		c := t.Cap
		next := c.chosen
		if c.chosen = nil; next == nil {
			if c.attention() != 0 && c.attend() {
				continue
			}
			next = t.choose()
		}

		var to *Task
		switch {
		case next == nil && c.attention()&^wantsHandOver != 0:
			continue
		case next == nil && !rt.Threaded:
			rt.io.idle(c)
			continue
		case next == nil:
		case !rt.Threaded, next.Task == abi.AddrOf(t), next.Task == 0 && complete == nil:
			t.run(next)
			continue
		case next.Task != 0:
			c.chosen, to = next, taskOf(next)
		case next.Done():
			continue
		default:
			c.chosen = next
			rt.mu.Lock()
			to = rt.worker(t)
			rt.mu.Unlock()
		}
		if t.passOn(to, complete == nil); complete == nil {
			return
		}
		t.await()
	}
}

// choose returns nil if the capability should be released: it has no work, or
// another task waits for it.
func (t *Task) choose() *abi.TSO {
	c := t.Cap
	if c.attention()&wantsHandOver != 0 {
		return nil
	}
	if s := t.RT.seeded; s != nil {
		return s.pick(c)
	}
	if next := c.pop(); next != nil || !t.RT.Threaded {
		return next
	}
	return c.search()
}

// attend does what the capability has been asked to do, and reports whether to
// look again. No thread is loaded.
func (c *Cap) attend() bool {
	asked := atomic.AndUint32(&c.Attention, wantsHandOver)
	if asked&wantsStop != 0 {
		// Whatever else was asked may no longer be needed afterwards.
		atomic.OrUint32(&c.Attention, asked&^(wantsStop|wantsHandOver))
		c.task.pause()
		return true
	}
	if asked&wantsPuts != 0 {
		c.doPuts()
		c.inspect()
	}
	if asked&WantsSignals != 0 {
		c.startSignalHandlers()
	}
	if asked&wantsIdleCollection != 0 {
		c.task.collectIdle()
	} else if asked&(wantsCollection|WantsMajor) != 0 {
		c.task.Collect(asked&WantsMajor != 0, false)
	}
	c.setLimit(0)
	return asked&^(wantsHandOver|WantsBackstop) != 0
}

// run runs a thread until it leaves the capability.
func (t *Task) run(next *abi.TSO) {
	rt, g, c := t.RT, t.gate, t.Cap
	c.Acquire(&next.Lock)
	done := next.Done()
	if !done {
		next.State = abi.Running
	}
	next.Lock.Release()
	if done {
		if next.Task != 0 {
			t.complete(next)
		}
		return
	}

	code := c.load(next)
	if deliverable(next) {
		next.Value = c.Arg(0)
		code = c.Deliver()
	}
	for code != 0 {
		g.Enter(&c.Machine, code)
		for g.Op >= gate.FirstCall {
			g.Resume(t.answer(), t.mode())
		}
		c = t.Cap // a safe call may have come back on another
		if s := rt.seeded; s != nil {
			s.restoreHp(c)
			s.trueHp = 0
		}
		c.request = int(g.Op)
		request := &rt.requests[g.Op]
		if !request.Primop {
			code = request.Handle(c) // it may be due to a poke, so the clock must not count it
		} else if c.Budget--; c.Budget < 0 || c.attention() != 0 {
			c.PushRepeat()
			code = c.Checkpoint()
		} else if c.Mode >= abi.ModeSeeded && request.Point && c.beforePrimop(request.Kind, (*Cap).PushRepeat) {
			code = 0
		} else {
			code = request.Handle(c)
		}
	}
}
