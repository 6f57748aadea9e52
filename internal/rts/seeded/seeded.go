// Package seeded is the policy and the clock of a run that a seed or a saved schedule steers.
package seeded

import (
	"cmp"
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

	// main is the first thread that ran.
	main  uint64
	forks int

	parking
	clock
	faults
	stepping
	hangs hangWatch
}

// New acts on --seed and --replay. A schedule may change the number of capabilities in o.
func New(set *capability.Set, o *flags.Options, driver *collect.Driver, reporter *diagnose.Reporter, sampler *ticks.Sampler) *Run {
	r := &Run{set: set, driver: driver, reporter: reporter, sampler: sampler}
	r.inherited, r.inheritedChildren, r.realTime = host.FindInherited(), host.HasChildren(), o.RealTime
	chooser, header := r.files.open(o)
	r.chooser, r.firstSlice, r.enabled = chooser, header.Slice, header.Faults
	r.seedChance(header.Seed)
	set.Shared.Farewell = abi.AddrOf(&r.files.farewell[0])
	if !r.realTime {
		set.Shared.Virtual = 1
	}
	return r
}

// Begin starts making choices.
func (r *Run) Begin(c *capability.Cap) {
	r.active, r.main = true, 0
	c.Task().CallC(abi.Sym.TakeChances, 0, 0, 0)
	if r.files.story != nil {
		r.reporter.NoteOrigins(c)
	}
	c.NewSlice()
	c.SetLimit(0)
}

// Finish is called when the process exits in any orderly way.
func (r *Run) Finish() {
	if r.files.finish(); r.set.Options.CountForks {
		host.Warn("this run forked %d threads", r.forks)
	}
}

// AfterFork stops making choices until Begin, and leaves the files to the parent.
func (r *Run) AfterFork() {
	r.waits, r.active, r.stall = nil, false, stall{}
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
	r.endSteps()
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
	if r.files.story != nil && r.active {
		r.tellStep(r.reporter.Step(c, t, kind, sp, instead))
	}
}

func (r *Run) tellStep(step schedule.Step) {
	if story := r.files.story; story != nil && r.active {
		for _, made := range r.reporter.TakeOrigins() {
			story.put(made.AppendTo(story.line))
		}
		story.put(step.AppendTo(story.line))
	}
}

func (r *Run) AtPoint(c *capability.Cap, kind schedule.Kind) capability.Choice {
	t := c.TSO
	var next *abi.TSO
	if t.Has(abi.Repeating) {
		t.Flags &^= abi.Repeating
	} else {
		r.tick(c)
		p := nextPoint(t, kind, objectOf(c, kind))
		if p.Site = siteOf(t, c.Sp, kind); r.stalls(c, p) {
			t.Flags |= abi.Repeating
			return capability.Choice{Action: capability.Hold}
		}
		next = r.choose(c, p)
	}
	r.tell(c, t, kind, c.Sp, next)
	if next == nil {
		if r.offered = t.ID(); kind == schedule.Fork {
			r.forks++
		}
		return capability.Choice{Action: capability.Proceed}
	}
	t.Flags |= abi.Repeating
	r.offered = next.ID()
	return capability.Choice{Action: capability.Switch, Thread: next}
}

func (r *Run) Enters(c *capability.Cap, t *abi.TSO) {
	c.NextPoint = sim.Never
	if !r.active {
		return
	}
	if r.main = cmp.Or(r.main, t.ID()); t.ID() == r.main {
		r.hangs.mainRuns(r.Now())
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
	if c.No != 0 {
		return nil // a child that was seeded at its fork has its parent's others, disabled
	}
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
	var next *abi.TSO
	if p.Thread != 0 {
		next = r.choose(c, p)
	}
	if next == nil {
		next = c.Queue.Pop()
	}
	r.offered = next.ID()
	return next
}

func (r *Run) Returns(_ *capability.Cap, wasReal bool) {
	if r.active && wasReal {
		r.set.Taint("a foreign call blocked in real time")
	}
}

// Complained is told that base has printed an error, which for a thread other than main is the
// report of the exception that it dies of.
func (r *Run) Complained(t *capability.Task, message string) {
	r.asCaller(t, func(c *capability.Cap) {
		if dying := c.TSO; dying.ID() != r.main {
			r.tellStep(diagnose.Note(dying, schedule.Dies, message))
			if r.set.Options.ExitOnDeadlock {
				host.Warn("%s died of that uncaught exception", diagnose.Name(dying))
			}
		}
	})
}

// asCaller runs f for a C function that a Haskell thread has called, unless that has lost its capability.
func (r *Run) asCaller(t *capability.Task, f func(*capability.Cap)) {
	c := t.Cap
	if t.Gate.Foreign != 0 {
		if c = t.Reclaim(); c == nil {
			return
		}
		defer t.Keep()
	}
	if r.active && c.TSO != nil {
		f(c)
	}
}

func (r *Run) CallsIn() {
	if r.active {
		r.set.Taint("a foreign thread called Haskell")
	}
}

func (r *Run) Tainted(cause string) { host.Warn("this run may not repeat: %s", cause) }
