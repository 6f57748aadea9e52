// Package collect is all that surrounds a run of package gc: it stops the world, supplies the
// roots, acts on the outcome and keeps the statistics.
package collect

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/diagnose"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/monitor"
	"github.com/spindle-rts/spindle/internal/rts/runq"
	"github.com/spindle-rts/spindle/internal/rts/stats"
	"github.com/spindle-rts/spindle/internal/rts/ticks"
)

// Driver runs the collections of a process.
type Driver struct {
	// DoneHook is a C function to tell of each collection, or zero.
	DoneHook abi.Addr
	// OnOverflow, if set, runs before HeapOverflow is thrown. The world is stopped.
	OnOverflow Errand
	Pauses     Pauses

	set      *capability.Set
	threads  *conc.Shared
	reporter *diagnose.Reporter
	sampler  *ticks.Sampler
	monitor  *monitor.Monitor

	policy   gc.Policy
	verifier gc.Verifier
	count    uint64
	pager    *host.Pager // once its thread has been started
	limit    heapLimit
	idle     idleState
	books    books
	errand   atomic.Pointer[Errand]
}

// New returns a driver that has yet to be configured.
func New(set *capability.Set, threads *conc.Shared, reporter *diagnose.Reporter, sampler *ticks.Sampler, m *monitor.Monitor) *Driver {
	return &Driver{set: set, threads: threads, reporter: reporter, sampler: sampler, monitor: m}
}

// AfterFork forgets the pager's thread, the watch on pages and the parent's statistics.
func (d *Driver) AfterFork() {
	d.pager, d.set.Collector.Heap.Old.Pager = nil, nil
	d.Pauses, d.set.Shared.Lookers = Pauses{}, 0
	d.errand.Store(nil)
	d.set.Collector.AfterFork()
	d.WithStats(func(r *stats.Recorder) { r.Reset(Now()) })
}

// Kind is the collection that is asked for.
type Kind uint8

const (
	// AnyMinor is content with one that another task starts meanwhile.
	AnyMinor Kind = iota
	Minor
	// Major collects the whole heap before it returns.
	Major
	// idleStart starts a major collection or cycle in a program that is waiting, and idleStep goes on with it.
	idleStart
	idleStep
)

// Collect collects the heap. The task holds a capability with no thread loaded.
func (d *Driver) Collect(t *capability.Task, kind Kind) {
	for d.pause(t, kind) {
		kind = AnyMinor
	}
}

// pause runs one collection, and reports whether a limit needs another at once.
func (d *Driver) pause(t *capability.Task, kind Kind) (again bool) {
	c, asked := conc.Of(t.Cap), host.Elapsed()
	if kind != AnyMinor {
		t.StopWorld()
	} else if !t.TryStopWorld() {
		return false
	}
	d.books.report.Sync = host.Elapsed() - asked
	d.sampler.SetCollecting(true)
	outcome := d.collectStopped(t, kind)
	d.sampler.SetCollecting(false)
	ended := host.Elapsed()
	d.paceIdleness(kind, outcome, ended-asked)
	d.Pauses.add(asked, ended, outcome)
	d.set.Clock.Collected(t.Cap)
	d.reporter.Deadlocked(outcome.Deadlocked)
	for _, stuck := range outcome.Deadlocked {
		c.ResolveDeadlock(stuck)
	}
	startFinalizers(t.Cap, outcome.Finalizers)
	d.runErrand(t)
	d.checkHeapLimit(c)
	again = d.policy.Pressed()
	t.StartWorld()
	runCFinalizers(t, outcome.CFinalizers)
	return again
}

// Finish runs all C finalizers, those of dead objects first. The last collection is a major
// one only if someone looks at it. The world has stopped for good.
func (d *Driver) Finish(t *capability.Task) {
	d.ReloadOptions()
	if d.set.Options.Stats > stats.Collect || d.set.Events != nil {
		runCFinalizers(t, d.collectStopped(t, Major).CFinalizers)
	} else if d.set.Collector.HasCFinalizers() {
		runCFinalizers(t, d.collectStopped(t, Minor).CFinalizers)
	}
	runCFinalizers(t, d.set.Collector.TakeCFinalizers())
}

func (d *Driver) collectStopped(t *capability.Task, kind Kind) *gc.Outcome {
	c, o, collector := t.Cap, d.set.Options, d.set.Collector
	d.ShutOutLookers()
	d.ReloadOptions()
	d.openBooks(c)
	c.ClaimRan()
	plan := d.policy.Next(collector.Heap, d.reasonFor(kind))
	plan.Helpers, plan.Leader = d.helpers(plan.Major), c.No
	// With one busy capability a cycle takes the same steps in every run, as it does with no other.
	plan.Markers = min(d.helpers(true), d.allocating()-1)
	plan.Spread = plan.Spread && plan.Helpers > 0
	outcome := collector.Collect(d.roots(), plan)
	d.count++
	if o.Verify {
		if err := d.verifier.Verify(collector, d.roots()); err != nil {
			host.Bug("after collection %d the heap is broken: %v", d.count, err)
		}
	}
	inUse := d.InUse()
	d.renewNurseries(plan, outcome)
	if abi.Profiled && has.Eras && outcome.Complete && o.AdvanceEras && abi.Sym.UserEra.Load() > 0 {
		abi.Sym.UserEra.Store(abi.Sym.UserEra.Load() + 1)
	}
	d.tendGo(t, plan)
	d.fitPager(t)
	d.closeBooks(t, kind, outcome, inUse)
	d.LetInLookers()
	return outcome
}

func (d *Driver) reasonFor(kind Kind) gc.Reason {
	switch {
	case kind == Major:
		return gc.ForMajor
	case kind == idleStart, kind == idleStep && d.idle.phase != gc.Resting:
		return gc.ForIdleness
	case kind == idleStep:
		return gc.ForTrimming
	}
	return gc.ForRoom
}

// allocating counts the capabilities that have done much since the last collection. It is at least one.
func (d *Driver) allocating() (n int) {
	for _, c := range d.set.All() {
		if c.NurseryUsed() > c.NurserySize/8 {
			n++
		}
	}
	return max(n, 1)
}

func (d *Driver) renewNurseries(plan gc.Plan, outcome *gc.Outcome) {
	h, allocating := d.set.Collector.Heap, d.allocating()
	d.findSoftLimit(outcome)
	d.policy.Learn(h, plan, outcome, allocating)
	h.FixedBudget.Store(int64(d.policy.Budget()) * int64(allocating))
	for _, c := range d.set.All() {
		c.ResetNursery(min(d.policy.Nursery(), c.MostNursery))
		c.Queue.Age()
		c.Dismiss(abi.WantsCollection)
		c.SetLimit(0)
	}
}

// helpers is the most threads that may join a collection.
func (d *Driver) helpers(major bool) int {
	o := d.set.Options
	if !o.ParallelGC || !major && o.ParallelGCGeneration > 0 {
		return 0
	}
	threads := min(len(d.set.Enabled()), d.set.World.Processors())
	if o.GCThreads > 0 {
		threads = min(threads, o.GCThreads)
	}
	return threads - 1
}

// tendGo uses the stop for what stops Go's world too.
func (d *Driver) tendGo(t *capability.Task, plan gc.Plan) {
	if d.count%128 == 0 || plan.Major && d.count%16 == 0 {
		t.LetGoStop()
		// That takes milliseconds, so a short pause leaves it as long as it can.
		var slack uint64
		if !plan.Major && d.set.Collector.Heap.ShortPauses {
			slack = d.Live() / 8
		}
		d.set.World.Go.Collect(slack)
	}
}

// fitPager lets the old space use a pager while there is a processor that no capability needs.
// With placement it does not, since a page belongs to the node that first touches it.
func (d *Driver) fitPager(t *capability.Task) {
	old := &d.set.Collector.Heap.Old
	old.Pager = nil
	if !old.WantsPager() || d.policy.Cramped() || d.set.Placement != nil || len(d.set.Enabled()) >= host.Processors() {
		return
	}
	if d.pager == nil {
		d.pager = new(host.Pager)
		t.Gate.Call(abi.Sym.StartPager, abi.AddrOf(d.pager), 0, 0, gate.Hot)
	}
	old.Pager = d.pager
}

func startFinalizers(c *capability.Cap, finalizers []abi.Closure) {
	if n := abi.Addr(len(finalizers)); n > 0 {
		array := c.NewArray(abi.Sym.FrozenArrayDirty, n)
		copy(array.Elements(), finalizers)
		c.Spawn(c.Apply(abi.Sym.RunFinalizers, c.Box(abi.Sym.IntCon, n), array), runq.Ready)
	}
}

func runCFinalizers(t *capability.Task, calls []gc.CCall) {
	for _, f := range calls {
		t.CallC(f.Function, f.First, f.Second, 0)
	}
}
