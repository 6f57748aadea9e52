package collect

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/stats"
)

// Configure acts on the set's options.
func (d *Driver) Configure(recorder *stats.Recorder) {
	d.books.stats = recorder
	d.setPolicy(d.set.Options)
	d.policy.Suggest(0, abi.Addr(d.set.Options.Capabilities))
	if d.policy.MaxHeap != 0 {
		d.set.Collector.Heap.Headroom = d.policy.MaxHeap
	}
	if d.set.Options.Seeded() {
		d.set.Collector.WatchArrays(0) // it changes the order of the trace, and depends on the system
	}
	d.set.Collector.BeforeStep = d.books.beginStep
	d.set.Collector.Heap.FixedBudget.Store(int64(d.policy.Budget()))
}

func (d *Driver) setPolicy(o *flags.Options) {
	p := &d.policy
	p.FixedBudget, p.MaxHeap = abi.Addr(o.LargeAllocLimit), abi.Addr(o.MaxHeap)
	p.Suggested, p.SuggestGoal = abi.Addr(o.SuggestedHeap), o.AutoHeap
	p.AlwaysMajor, p.Verifying = o.Generations == 1, o.Verify
	p.Majors = [...]gc.Majors{flags.MajorsBySize: gc.BySize, flags.MajorsWhole: gc.AlwaysWhole, flags.MajorsStress: gc.AlwaysInCycle}[o.Majors]
	if o.OldFactorSet {
		p.OldFactor = max(o.OldFactor, 1)
	}
	if o.SoftLimitSet {
		p.SoftLimit = abi.Addr(o.SoftLimit)
	}
	if o.NurserySet {
		p.FixedNursery = abi.Addr(o.Nursery)
	}
	p.MinOld = max(abi.Addr(o.MinOld), p.Suggested/2)
	for _, limit := range [...]abi.Addr{p.MaxHeap, p.SoftLimit} {
		if limit != 0 {
			p.MinOld = min(p.MinOld, limit/2)
		}
	}
}

// findSoftLimit reads the limit of the container, once the heap is large enough for it to matter.
func (d *Driver) findSoftLimit(outcome *gc.Outcome) {
	// The rest of the limit is for the executable, for C, and for the kernel.
	const worthAsking, others = 4 << 20, 8 << 20
	if o := d.set.Options; d.limit.asked || outcome.Live < worthAsking || o.SoftLimitSet || o.MaxHeap != 0 || o.Seeded() {
		return
	}
	d.limit.asked = true
	if limit := abi.Addr(host.MemoryLimit(host.ReadFile)); limit != 0 {
		d.policy.SoftLimit = max(limit-limit/10, 2*others) - others
	}
}

// ReloadOptions acts on what the program has written to RtsFlags, as GHC does for -H and
// -Rghc-timing. The world is stopped.
func (d *Driver) ReloadOptions() {
	o := d.set.Options
	o.Load(abi.Sym.RtsFlags.Bytes(flags.RtsFlagsSize))
	d.setPolicy(o)
	d.books.stats.SetLevel(o.Stats)
}

// Nursery returns the size of a new one, and the most that it can grow to.
func (d *Driver) Nursery() (size, limit abi.Addr) {
	return d.policy.Nursery(), d.policy.MostNursery(abi.Addr(d.set.Options.Capabilities))
}

type heapLimit struct {
	// mainThread is a stable pointer to a weak pointer to the main thread.
	mainThread abi.Addr
	// graceEnd is how much may be allocated before HeapOverflow is thrown again.
	graceEnd uint64
	// asked says that the cgroup has been read.
	asked bool
}

// SetMainThread names the thread that gets HeapOverflow, by a weak pointer.
func (d *Driver) SetMainThread(weak abi.Closure) {
	d.set.Collector.FreeStablePointer(d.limit.mainThread)
	d.limit.mainThread = d.set.Collector.NewStablePointer(weak)
}

// checkHeapLimit throws HeapOverflow to the main thread if the heap cannot be kept within -M.
func (d *Driver) checkHeapLimit(c *conc.Cap) {
	o, b := d.set.Options, &d.books
	if !d.policy.Exhausted() || b.allocated < d.limit.graceEnd {
		return
	}
	d.limit.graceEnd = b.allocated + o.HeapGrace
	if d.OnOverflow != nil {
		d.OnOverflow(c.Task())
	}
	var main abi.Closure
	if d.limit.mainThread != 0 {
		main = d.set.Collector.Stable.Get(d.limit.mainThread).Weak().Key
	}
	if main == 0 {
		host.Warn("Heap exhausted; the limit is %d bytes. Use `+RTS -M<size>' to increase it.", o.MaxHeap)
		c.Task().CallC(abi.Sym.Exit, host.ExitHeapOverflow, 0, 0)
	}
	c.DeferException(main.TSO(), abi.Sym.HeapOverflow)
}
