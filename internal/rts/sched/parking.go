package sched

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/observe"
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
	parked []*Task
	// trueHp is set while the running thread's own heap pointer is stale.
	trueHp abi.Addr
	// settling is set while that thread runs only so that a collection can start.
	settling bool
}

// Wrote is the point before and the point after a write to the IORef variable.
// The thread's heap and stack pointers have been saved.
func (t *Task) Wrote(variable, old abi.Closure) {
	c, s := t.Cap, t.RT.seeded
	s.restoreHp(c)
	thread := c.TSO
	asked := thread.Points >= s.asked
	thread.Points -= 2 // dirty_MUT_VAR has counted both
	value := variable.Field(0).Closure()
	for _, kind := range [...]schedule.Kind{schedule.Write, schedule.Wrote} {
		p := nextPoint(thread, kind, 0)
		var next *abi.TSO
		if asked && len(s.parked) < maxParked && !s.settling && s.handOver == 0 && c.attention()&wantsHandOver == 0 {
			next = s.choose(c, p)
		}
		if s.Story != nil && (kind == schedule.Write || next != nil) {
			s.tell(c, thread, kind, c.Sp, next)
		}
		switch {
		case next == nil:
		case !t.RT.Threaded:
			c.push(next, false)
			s.handOver = next.ID()
			c.poke(wantsLook)
		case kind == schedule.Write:
			variable.Field(0).SetClosure(old)
			t.park(next)
			variable.Field(0).SetClosure(value)
			if s.Story != nil {
				s.tell(c, thread, kind, c.Sp, nil)
			}
		default:
			t.park(next)
		}
	}
	if asked {
		s.enters(c, thread)
	}
}

func (t *Task) park(next *abi.TSO) {
	c, s := t.Cap, t.RT.seeded
	thread, sp := c.TSO, c.Sp
	bound := thread.Task
	c.unload(observe.HeapCheck)
	thread.Task = abi.AddrOf(t)
	s.parked = append(s.parked, t)
	c.push(thread, false)
	t.handTo(next)
	t.await()

	s.parked, c.chosen = without(s.parked, t), nil
	thread.Task, thread.Stack.Sp = bound, sp
	c.load(thread)
	s.trueHp = c.Hp
	c.poke(wantsLook)
}

// handTo passes the capability to a task that can run next.
func (t *Task) handTo(next *abi.TSO) {
	rt, to := t.RT, taskOf(next)
	if t.Cap.chosen = next; to == nil {
		rt.mu.Lock()
		to = rt.worker(t)
		rt.mu.Unlock()
	}
	t.passOn(to, false)
}

// restoreHp is called whenever the running thread's heap pointer has been saved.
func (s *seeded) restoreHp(c *Cap) {
	if s.trueHp != 0 {
		c.Hp = s.trueHp + c.HpAlloc
	}
}

// restoreDescriptor is restoreHp for a thread that has begun a safe call, after
// which it loads the pointer afresh.
func (s *seeded) restoreDescriptor(c *Cap) {
	if s.trueHp != 0 {
		free := s.trueHp + abi.Word
		*c.TSO.AllocCounter() -= int64(free - c.Descriptor.Free)
		c.Descriptor.Free, s.trueHp = free, 0
	}
}

// settleParked lets every parked thread run to a place where its stack is whole.
func (t *Task) settleParked() {
	c, s := t.Cap, t.RT.seeded
	for len(s.parked) > 0 {
		ready, task := &c.queue.ready, s.parked[0]
		i := 0
		for (*ready.at(ready.head + i)).Task != abi.AddrOf(task) || (*ready.at(ready.head + i)).State != abi.Running {
			i++
		}
		ready.fresh[0] = ready.len()
		c.Queued--
		t.RT.mu.Lock()
		c.returners = append(c.returners, t)
		t.RT.mu.Unlock()
		atomic.OrUint32(&c.Attention, wantsHandOver)
		s.settling = true
		t.handTo(ready.take(i))
		t.await()
		s.settling = false
	}
}
