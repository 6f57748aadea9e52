package sched

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/sim"
	"github.com/spindle-rts/spindle/schedule"
)

// Note [Seeded runs]
//
// A seeded run has one real capability, whatever -N says, and the same scheduler
// as any other. What differs is that at each point (a synchronising primop, a
// write to an IORef, or a thread leaving the capability) a sim.Chooser may pick
// the next thread, and that time is virtual: see virtual.go.
//
// A replay sees the same points as the run that it follows, so nothing may depend
// on which writes a chooser asked to see.

// Seeding is what a seeded run needs from outside the scheduler.
type Seeding struct {
	Chooser sim.Chooser
	Slice   uint64
	// RealTime leaves clocks and waits alone.
	RealTime bool
	// Record and Story, if set, receive each switch and each step.
	Record func(schedule.Switch)
	Story  func(schedule.Step)
	// Tainted is told, once, what first made the run unrepeatable.
	Tainted func(cause string)
}

type seeded struct {
	Seeding
	// active is set once the runtime has started; the plain policy holds until then.
	active       bool
	capabilities int
	slices       int
	// left is where the last thread left the capability, until the next is picked.
	left   sim.Point
	points uint64
	// asked is the running thread's first write that the chooser wants to see.
	asked uint64
	// handOver is a preemption that waits for the running thread's next heap check.
	handOver uint64

	parking
	virtual
}

// Seed makes the run a seeded one. It must come before Configure.
func (rt *Runtime) Seed(s Seeding) { rt.seeded = &seeded{Seeding: s} }

// Begin starts making choices. The task holds the capability.
func (t *Task) Begin() {
	if s := t.RT.seeded; s != nil {
		s.active = true
		t.Cap.newSlice()
		t.Cap.setLimit(0)
	}
}

// sliceLength starts short if the seed says so, and doubles now and then.
func (s *seeded) sliceLength() abi.Addr {
	if !s.active {
		return schedule.PlainSlice
	}
	s.slices++
	return abi.Addr(min(s.Slice<<min(s.slices/256, 16), schedule.PlainSlice))
}

// Len and ID make ring a sim.Runnable.
func (r *ring) Len() int        { return r.len() }
func (r *ring) ID(i int) uint64 { return (*r.at(r.head + i)).ID() }

// take removes the ith thread.
func (r *ring) take(i int) *abi.TSO {
	t := *r.at(r.head + i)
	for ; i > 0; i-- {
		*r.at(r.head + i) = *r.at(r.head + i - 1)
	}
	r.head++
	return t
}

// choose returns the thread to run instead of what the plain policy says, taken
// out of the queue, or nil.
func (s *seeded) choose(c *Cap, p sim.Point) *abi.TSO {
	ready := &c.queue.ready
	if !s.active {
		return nil
	}
	i := s.Chooser.Choose(p, ready)
	if i == sim.Plain || i == 0 && !p.Kind.Preempts() {
		return nil
	}
	if s.Record != nil {
		s.Record(schedule.Switch{Thread: p.Thread, Point: p.Index, At: p.Kind, To: ready.ID(i)})
	}
	// The threads that moved up a place may be young.
	ready.fresh[0] = ready.len()
	c.Queued--
	return ready.take(i)
}

func nextPoint(t *abi.TSO, kind schedule.Kind, object uint64) sim.Point {
	t.Points++
	return sim.Point{Thread: t.ID(), Index: t.Points, Kind: kind, Object: object}
}

// beforePrimop is a point. It reports whether the thread was preempted.
func (c *Cap) beforePrimop(kind schedule.Kind, pushRepeat func(*Cap)) bool {
	t, s := c.TSO, c.RT.seeded
	if s == nil {
		return false
	}
	var next *abi.TSO
	if t.Has(abi.Repeating) {
		t.Flags &^= abi.Repeating
	} else {
		s.tick(c)
		next = s.choose(c, nextPoint(t, kind, c.objectOf(kind)))
	}
	if s.Story != nil {
		s.tell(c, t, kind, c.Sp, next)
	}
	if next == nil {
		return false
	}
	pushRepeat(c)
	t.Flags |= abi.Repeating
	c.preemptFor(next)
	return true
}

// preemptFor leaves the thread's thunks unclaimed, as on a real second processor.
func (c *Cap) preemptFor(next *abi.TSO) {
	t := c.unload(observe.HeapCheck)
	t.State = abi.Runnable
	c.push(t, false)
	c.chosen = next
}

// BeforeFastPrimop is the point of a primop that Cmm carries out itself.
func (c *Cap) BeforeFastPrimop(kind schedule.Kind) abi.Addr {
	if c.Budget--; c.Budget < 0 || c.attention() != 0 {
		c.PushContinuation()
		return c.Checkpoint()
	}
	if c.beforePrimop(kind, (*Cap).PushContinuation) {
		return 0
	}
	c.Passed = 1
	return c.Continuation
}

func (c *Cap) objectOf(kind schedule.Kind) uint64 {
	if kind <= schedule.TryPutMVar {
		return uint64(c.Arg(0).MVar().ID)
	}
	return 0
}

// leaves notes the point at which t gives up the capability.
func (s *seeded) leaves(c *Cap, t *abi.TSO, why observe.Stop) {
	kind := schedule.Blocks
	switch {
	case why == observe.HeapCheck:
		return // it goes on as soon as the capability has done what it was asked
	case why == observe.Yielded && c.sliceOver():
		kind = schedule.SliceEnds
	case why == observe.Yielded:
		kind = schedule.Yields
	case why >= stopFor(abi.Finished):
		kind = schedule.Finishes
	case why >= stopFor(abi.InForeignCall):
		kind = schedule.Waits
	}
	s.left = nextPoint(t, kind, 0)
	if s.Story != nil {
		s.tell(c, t, kind, t.Stack.Sp, nil)
	}
}

// pick returns the next thread, or nil if the capability should be released.
func (s *seeded) pick(c *Cap) *abi.TSO {
	if len(c.queue.interrupted) > 0 {
		return c.pop()
	}
	if s.tick(c); s.left.Kind == schedule.SliceEnds {
		s.pollFiles(c)
	}
	for c.Queued == 0 && c.attention() == 0 {
		if spark := c.sparkThread(); spark != nil {
			return spark
		}
		if !s.idle(c) {
			break
		}
	}
	if c.Queued == 0 {
		return nil
	}
	p := s.left
	if s.left = (sim.Point{}); p.Thread != 0 {
		if next := s.choose(c, p); next != nil {
			return next
		}
	}
	return c.pop()
}

// enters prepares for t to run.
func (s *seeded) enters(c *Cap, t *abi.TSO) {
	if c.NextPoint = sim.Never; s.active {
		s.asked = s.Chooser.Next(t.ID(), t.Points)
		if c.NextPoint = s.asked; s.Story != nil {
			c.NextPoint = 0
		}
	}
}

// placeNew gives a new thread one of the simulated capabilities.
func (s *seeded) placeNew(t *abi.TSO) { t.Cap = uint32(t.ID() % uint64(s.capabilities)) }

// taint records that something outside the program has had a say in the schedule.
func (rt *Runtime) taint(cause string) {
	if !rt.outside.Swap(true) && rt.seeded != nil && rt.seeded.Tainted != nil {
		rt.seeded.Tainted(cause)
	}
}

// afterWrite makes a preemption that waited for a heap check.
func (s *seeded) afterWrite(c *Cap) bool {
	ready, id := &c.queue.ready, s.handOver
	s.handOver = 0
	for i := range min(ready.len(), sim.Window+1) {
		if ready.ID(i) == id {
			c.Queued--
			ready.fresh[0] = ready.len()
			c.preemptFor(ready.take(i))
			return true
		}
	}
	return false
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
