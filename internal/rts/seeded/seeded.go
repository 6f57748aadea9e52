// Package seeded is the policy and the clock of a run that a seed or a saved schedule steers.
package seeded

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/collect"
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/diagnose"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/runq"
	"github.com/spindle-rts/spindle/internal/rts/sim"
	"github.com/spindle-rts/spindle/internal/rts/ticks"
	"github.com/spindle-rts/spindle/schedule"
)

// Note [Seeded runs]
//
// A seeded run has one real capability, whatever -N says, and the same scheduler
// as any other. What differs is that at each point (a synchronising primop, a
// write to an IORef, or a thread leaving the capability) a sim.Chooser may pick
// the next thread, and that time is virtual: see clock.go.
//
// A replay sees the same points as the run that it follows, so nothing may depend
// on which writes a chooser asked to see.

// Run is the capability.Policy and the capability.Clock of a seeded run.
type Run struct {
	set      *capability.Set
	driver   *collect.Driver
	reporter *diagnose.Reporter
	sampler  *ticks.Sampler

	files   files
	chooser sim.Chooser
	// active is set once the runtime has started; the plain order holds until then.
	active     bool
	firstSlice uint64
	slices     int
	// left is where the last thread left the capability, until the next is picked.
	left sim.Point

	parking
	clock
}

// New acts on --seed and --replay. A schedule may change the number of capabilities in o.
func New(set *capability.Set, o *flags.Options, driver *collect.Driver, reporter *diagnose.Reporter, sampler *ticks.Sampler) *Run {
	r := &Run{set: set, driver: driver, reporter: reporter, sampler: sampler}
	r.inherited, r.inheritedChildren, r.realTime = host.FindInherited(), host.HasChildren(), o.RealTime
	r.chooser, r.firstSlice = r.files.open(o)
	set.Shared.Farewell = abi.AddrOf(&r.files.farewell[0])
	if !r.realTime {
		set.Shared.Virtual = 1
	}
	return r
}

// Begin starts making choices.
func (r *Run) Begin(c *capability.Cap) {
	r.active = true
	c.NewSlice()
	c.SetLimit(0)
}

// Finish is called when the process exits in any orderly way.
func (r *Run) Finish() { r.files.finish() }

// AfterFork stops making choices until Begin, and leaves the files to the parent.
func (r *Run) AfterFork() {
	r.waits, r.active = nil, false
	r.files.disown()
}

// Rules is part of capability.Policy, as is the rest of this file.
func (r *Run) Rules() capability.Rules {
	// It would rather wait than lose its repeatability to a slow reader of its output or to
	// a long computation in C.
	rules := capability.Rules{
		Mode: abi.ModePoints | abi.ModeObserved, KeepsAfterCallIn: true, Strict: true,
		CallLimit: 2 * time.Second, CallPatience: 20 * time.Millisecond,
	}
	if abi.Profiled {
		rules.CheckStep = ticks.Step
	}
	return rules
}

func (r *Run) Capabilities(int) int { return 1 }

// Slice starts short if the seed says so, and doubles now and then.
func (r *Run) Slice(abi.Addr) abi.Addr {
	if !r.active {
		return schedule.PlainSlice
	}
	r.slices++
	return abi.Addr(min(r.firstSlice<<min(r.slices/256, 16), schedule.PlainSlice))
}

// Place gives a new thread one of the simulated capabilities.
func (r *Run) Place(_ *capability.Cap, t *abi.TSO) uint32 {
	if !r.active {
		return 0
	}
	return uint32(t.ID() % uint64(r.set.Visible()))
}

// ready is a queue as a sim.Runnable.
type ready runq.Queue

func (q *ready) Len() int        { return (*runq.Queue)(q).ReadyLen() }
func (q *ready) ID(i int) uint64 { return (*runq.Queue)(q).Ready(i).ID() }

// choose returns the thread to run instead of what the plain policy says, taken
// out of the queue, or nil.
func (r *Run) choose(c *capability.Cap, p sim.Point) *abi.TSO {
	if !r.active {
		return nil
	}
	choice := r.chooser.Choose(p, (*ready)(&c.Queue))
	if choice == sim.Plain || choice == sim.Run(0) && !p.Kind.Preempts() {
		return nil
	}
	next := c.Queue.Take(choice.Position)
	r.files.switched(schedule.Switch{Thread: p.Thread, Point: p.Index, At: p.Kind, To: next.ID()})
	return next
}

func nextPoint(t *abi.TSO, kind schedule.Kind, object uint64) sim.Point {
	t.Points++
	return sim.Point{Thread: t.ID(), Index: t.Points, Kind: kind, Object: object}
}

// tell adds a step to the story.
func (r *Run) tell(c *capability.Cap, t *abi.TSO, kind schedule.Kind, sp abi.Addr, instead *abi.TSO) {
	if story := r.files.story; story != nil && r.active {
		story.put(r.reporter.Step(c, t, kind, sp, instead).AppendTo(story.line))
	}
}

func (r *Run) AtPoint(c *capability.Cap, kind schedule.Kind) capability.Choice {
	t := c.TSO
	var next *abi.TSO
	if t.Has(abi.Repeating) {
		t.Flags &^= abi.Repeating
	} else {
		r.tick(c)
		next = r.choose(c, nextPoint(t, kind, objectOf(c, kind)))
	}
	r.tell(c, t, kind, c.Sp, next)
	if next == nil {
		return capability.Choice{Action: capability.Proceed}
	}
	t.Flags |= abi.Repeating
	return capability.Choice{Action: capability.Switch, Thread: next}
}

func objectOf(c *capability.Cap, kind schedule.Kind) uint64 {
	if kind <= schedule.TryPutMVar {
		return uint64(c.Arg(0).MVar().ID)
	}
	return 0
}

func (r *Run) Enters(c *capability.Cap, t *abi.TSO) {
	c.NextPoint = sim.Never
	if !r.active {
		return
	}
	r.asked = r.chooser.Next(t.ID(), t.Points)
	c.NextPoint = r.asked
	if r.files.story != nil {
		c.NextPoint = 0
	}
}

func (r *Run) Leaves(c *capability.Cap, t *abi.TSO, why observe.Stop) {
	kind := schedule.Blocks
	switch {
	case why == observe.HeapCheck:
		return // it goes on as soon as the capability has done what it was asked
	case why == observe.Yielded && c.SliceOver():
		kind = schedule.SliceEnds
	case why == observe.Yielded:
		kind = schedule.Yields
	case why >= observe.StopFor(abi.Finished):
		kind = schedule.Finishes
	case why >= observe.StopFor(abi.InForeignCall):
		kind = schedule.Waits
	}
	r.left = nextPoint(t, kind, 0)
	r.tell(c, t, kind, t.Stack.Sp, nil)
}

func (r *Run) Pick(c *capability.Cap) *abi.TSO {
	if c.Queue.HasInterrupted() {
		return c.Queue.Pop()
	}
	r.tick(c)
	if r.left.Kind == schedule.SliceEnds {
		r.pollFiles(c)
	}
	for c.Queue.Len() == 0 && c.Asked() == 0 {
		if spark := conc.Of(c).SparkThread(); spark != nil {
			return spark
		}
		if !r.idle(c) {
			break
		}
	}
	if c.Queue.Len() == 0 {
		return nil
	}
	p := r.left
	r.left = sim.Point{}
	if p.Thread != 0 {
		if next := r.choose(c, p); next != nil {
			return next
		}
	}
	return c.Queue.Pop()
}

func (r *Run) Returns(_ *capability.Cap, wasReal bool) {
	if r.active && wasReal {
		r.set.Taint("a foreign call blocked in real time")
	}
}

func (r *Run) CallsIn() {
	if r.active {
		r.set.Taint("a foreign thread called Haskell")
	}
}

func (r *Run) Tainted(cause string) { host.Warn("this run may not repeat: %s", cause) }
