package sched

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/stats"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// collection is the scheduler's side of collecting.
type collection struct {
	policy    gc.Policy
	census    gc.Walker
	event     observe.Collection
	verifier  gc.Verifier
	count     uint64
	allocated uint64 // at the last one
	// graceEnd is how much may be allocated before HeapOverflow is thrown again.
	graceEnd uint64
	goLimit  uint64
	details  [stats.GCDetailsSize]byte
	report   stats.Collection
}

// defaultMinOld keeps a program with little live data from major collections
// that would each trace all its static closures for nothing.
const defaultMinOld = 4 << 20

const defaultLeeway = 64 << 20

func (k *collection) configure(o *flags.Options) {
	p := &k.policy
	p.FixedBudget, p.MaxHeap, p.OldFactor = abi.Addr(o.LargeAllocLimit), abi.Addr(o.MaxHeap), o.OldFactor
	p.AlwaysMajor, p.Verifying = o.Generations == 1, o.Verify
	if p.Leeway = defaultLeeway; o.OldFactorSet {
		p.Leeway = 0
	}
	if o.NurserySet {
		p.FixedNursery = abi.Addr(o.Nursery)
	}
	if p.MinOld = defaultMinOld; o.MinOldSet {
		p.MinOld = abi.Addr(o.MinOld)
	}
	if p.MinOld = max(p.MinOld, abi.Addr(o.SuggestedHeap)/2); p.MaxHeap != 0 {
		p.MinOld = min(p.MinOld, p.MaxHeap/2)
	}
}

// ReloadOptions acts on what the program has written to RtsFlags, as GHC does for -H and
// -Rghc-timing. The world is stopped.
func (rt *Runtime) ReloadOptions() {
	rt.Options.Load(abi.Sym.RtsFlags.Bytes(flags.RtsFlagsSize))
	rt.collection.configure(rt.Options)
	rt.stats.SetLevel(rt.Options.Stats)
}

// Collect collects the heap. If another task does so first, that is enough
// unless insist is set. The task holds a capability with no thread loaded.
func (t *Task) Collect(major, insist bool) {
	rt, c := t.RT, t.Cap
	asked := host.Elapsed()
	c.emit(observe.CollectionRequested, nil, 0, 0)
	if insist || major {
		t.StopWorld()
	} else if !t.stopWorld() {
		return
	}
	rt.collection.report.Sync = host.Elapsed() - asked
	rt.collecting.Store(abi.Profiled)
	outcome := t.collectStopped(major)
	rt.collecting.Store(false)
	if k := &rt.collection.report; k.Major && k.Live > cheapMajor {
		rt.monitor.putOffIdleCollection((host.Elapsed() - asked) * idleShare)
	}
	if rt.seeded != nil {
		rt.seeded.advance(c)
	}
	if len(outcome.Deadlocked) > 0 && rt.explaining() {
		rt.explain("nothing can wake these threads, so each gets an exception", outcome.Deadlocked)
	}
	for _, stuck := range outcome.Deadlocked {
		c.resolveDeadlock(stuck)
	}
	c.startFinalizers(outcome.Finalizers)
	c.checkHeapLimit()
	t.StartWorld()
	t.RunCFinalizers(outcome.CFinalizers)
}

// RunCFinalizers calls each in turn.
func (t *Task) RunCFinalizers(calls []gc.CCall) {
	for _, f := range calls {
		t.CallC(f.Function, f.First, f.Second, 0)
	}
}

func (t *Task) collectStopped(major bool) *gc.Outcome {
	rt, c, k := t.RT, t.Cap, &t.RT.collection
	rt.ReloadOptions()
	timed := rt.Options.Stats != stats.None || rt.GCDoneHook != 0
	if timed {
		k.report.Start = Now()
	}
	c.emit(observe.CollectionStarts, nil, 0, 0)
	c.claimAll()
	plan := k.policy.Next(rt.Heap, major)
	plan.Helpers, plan.Leader = rt.helpers(plan.Major), c.No
	plan.Spread = plan.Spread && plan.Helpers > 0
	outcome := rt.Collector.Collect(rt, plan)
	if rt.Options.Verify {
		if err := k.verifier.Verify(rt.Collector, rt); err != nil {
			host.Bug("after collection %d the heap is broken: %v", k.count+1, err)
		}
	}

	allocating := 0
	for _, other := range rt.caps {
		if other.NurseryUsed() > other.NurserySize/8 {
			allocating++
		}
	}
	inUse := rt.Heap.Resident() + rt.Collector.Regions.Bytes()
	k.policy.Learn(rt.Heap, plan, outcome, max(allocating, 1))
	rt.Heap.FixedBudget.Store(int64(k.policy.Budget()) * int64(max(allocating, 1)))
	for _, other := range rt.caps {
		other.ResetNursery(k.policy.Nursery())
		other.queue.urgent.age()
		other.queue.ready.age()
		atomic.AndUint32(&other.Attention, ^uint32(wantsCollection))
		other.setLimit(0)
	}
	k.count++
	if abi.Profiled && has.Eras && plan.Major && rt.Options.AdvanceEras && abi.Sym.UserEra.Load() > 0 {
		abi.Sym.UserEra.Store(abi.Sym.UserEra.Load() + 1)
	}
	t.collectGo(plan.Major)
	t.fitPager()

	allocated := rt.Allocated()
	large := rt.Heap.Large.Occupied() + rt.Heap.Pinned.Occupied()
	regions := rt.Collector.Regions.Bytes()
	k.report = stats.Collection{
		Major: plan.Major, Threads: outcome.Threads, Allocated: allocated - k.allocated,
		Copied: uint64(outcome.Copied), MaxCopiedByOne: uint64(outcome.MostCopiedByOne), Live: uint64(outcome.Live),
		Large: uint64(large), Compact: uint64(regions), Slop: uint64(max(large+regions+rt.Heap.Old.Occupied()+outcome.Aged, outcome.Live) - outcome.Live),
		InUse: uint64(max(inUse, rt.Heap.Resident()+regions)), Sync: k.report.Sync, Start: k.report.Start,
	}
	k.allocated = allocated
	if timed {
		k.report.End = Now()
	}
	rt.statsMu.Lock()
	rt.stats.Collected(&k.report)
	rt.stats.StoreGCDetails(k.details[:])
	rt.statsMu.Unlock()
	if rt.GCDoneHook != 0 {
		t.CallC(rt.GCDoneHook, abi.AddrOf(&k.details), 0, 0)
	}
	if rt.Events != nil {
		c.emitCollection()
	}
	return outcome
}

func (c *Cap) emitCollection() {
	rt, k := c.RT, &c.RT.collection
	k.event.Collection, k.event.Capabilities = k.report, k.event.Capabilities[:0]
	for _, other := range rt.caps {
		pool, own := &other.Sparks, &other.sparks
		k.event.Capabilities = append(k.event.Capabilities, observe.Counts{Allocated: uint64(other.Allocated()), Sparks: [...]uint64{
			uint64(pool.Created), uint64(pool.Dud), uint64(pool.Overflowed), own.converted, own.collected, own.fizzled, uint64(other.SparkCount()),
		}})
	}
	if k.event.Walk == nil {
		k.event.Walk = func(visit func(abi.Closure)) {
			k.census.Object = visit
			k.census.Walk(rt.Collector, rt)
		}
	}
	rt.Events.Event(observe.Event{Kind: observe.CollectionEnds, Cap: c.No, Collection: &k.event})
}

// claimAll claims for every thread that has run since the last collection.
func (c *Cap) claimAll() {
	for _, other := range c.RT.caps {
		for i, t := range other.ran {
			gc.PrefetchThreads(other.ran[i:])
			if t.Flags &^= abi.Unclaimed; !t.Done() {
				c.Context.Claim(t, thread.ClaimOptions{Squeeze: true, Restart: t.State == abi.Runnable})
			}
		}
		other.ran = other.ran[:0]
	}
}

// helpers is the most threads that may join a collection.
func (rt *Runtime) helpers(major bool) int {
	o := rt.Options
	if !o.ParallelGC || !major && o.ParallelGCGeneration > 0 {
		return 0
	}
	threads := min(rt.enabled, rt.cpus)
	if o.GCThreads > 0 {
		threads = min(threads, o.GCThreads)
	}
	return threads - 1
}

// Roots is part of gc.World.
func (rt *Runtime) Roots(visitor func(int) gc.Visitor, major bool) {
	v := visitor(-1)
	for _, c := range rt.caps {
		c.queue.roots(visitor(c.No), major)
		gc.VisitThread(v, &c.chosen)
	}
	if p := &rt.privileged; !p.inForce(p.holder.Load()) {
		p.holder.Store(nil) // a thread that has blocked must be able to become unreachable
	}
	gc.VisitThread(v, abi.At[*abi.TSO](abi.AddrOf(&rt.privileged.holder)))
	// Nobody else adds a task with roots while the world is stopped.
	rt.mu.Lock()
	rt.callers = rt.callers[:0]
	for _, t := range rt.tasks {
		if len(t.calls)+len(t.callIns) > 0 {
			rt.callers = append(rt.callers, t)
		}
	}
	rt.mu.Unlock()
	for _, t := range rt.callers {
		for i := range t.calls {
			gc.VisitThread(v, &t.calls[i].thread)
		}
		for i := range t.callIns {
			gc.VisitThread(v, &t.callIns[i].finished)
		}
	}
}

// Traced is part of gc.World.
func (rt *Runtime) Traced(collector *gc.Collector) {
	for _, c := range rt.caps {
		c.pruneSparks(collector)
	}
}

func (c *Cap) startFinalizers(finalizers []abi.Closure) {
	if n := abi.Addr(len(finalizers)); n > 0 {
		array := c.NewArray(abi.Sym.FrozenArrayDirty, n)
		copy(array.Elements(), finalizers)
		c.spawn(c.Apply(abi.Sym.RunFinalizers, c.Box(abi.Sym.IntCon, n), array), false)
	}
}

// checkHeapLimit throws HeapOverflow to the main thread if live data exceeds -M.
func (c *Cap) checkHeapLimit() {
	rt, k := c.RT, &c.RT.collection
	if limit := rt.Options.MaxHeap; limit == 0 || !k.report.Major || k.report.Live <= limit || k.allocated < k.graceEnd {
		return
	}
	k.graceEnd = k.allocated + rt.Options.HeapGrace
	var main abi.Closure
	if rt.MainThread != 0 {
		main = rt.Collector.Stable.Get(rt.MainThread).Weak().Key
	}
	if main == 0 {
		host.Warn("Heap exhausted; the limit is %d bytes. Use `+RTS -M<size>' to increase it.", rt.Options.MaxHeap)
		c.task.CallC(abi.Sym.Exit, host.ExitHeapOverflow, 0, 0)
	}
	c.deferException(main.TSO(), abi.Sym.HeapOverflow)
}

// End stops Haskell for good and reports. The task holds a capability.
func (t *Task) End() {
	rt := t.RT
	rt.WithStats(func(r *stats.Recorder) { r.ExitStarted(Now()) })
	t.RunIO(abi.Sym.FlushHandles)
	t.StopWorld()
	rt.mu.Lock() // the monitor must send no more SIGPIPE
	rt.ended.Store(true)
	rt.mu.Unlock()
	if rt.ReloadOptions(); rt.Options.Stats > stats.Collect || rt.Events != nil {
		t.RunCFinalizers(t.collectStopped(true).CFinalizers)
	}
	t.RunCFinalizers(rt.Collector.TakeCFinalizers())

	final := stats.Final{Allocated: rt.Allocated(), Threaded: rt.Threaded, Capabilities: rt.Capabilities(), InUse: uint64(rt.Heap.Resident() + rt.Collector.Regions.Bytes())}
	final.Tasks = rt.taskCounts
	final.Tasks.Bound = int(rt.taskCount.Load()) - rt.workers - rt.monitor.count()
	if rt.ticker.running {
		final.Tasks.Bound--
	}
	for _, c := range rt.caps {
		s := &final.Sparks
		s.Created, s.Dud, s.Overflowed = s.Created+uint64(c.Sparks.Created), s.Dud+uint64(c.Sparks.Dud), s.Overflowed+uint64(c.Sparks.Overflowed)
		s.Converted, s.Collected, s.Fizzled = s.Converted+c.sparks.converted, s.Collected+c.sparks.collected, s.Fizzled+c.sparks.fizzled
	}
	if rt.outside.Load() {
		final.Notes = append(final.Notes, "Real time or the outside world changed the order of threads, so these counts may differ between runs.")
	}
	final.Now = Now()
	rt.WithStats(func(r *stats.Recorder) { r.Report(final) })
	t.drop()
}
