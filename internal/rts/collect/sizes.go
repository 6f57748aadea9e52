package collect

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/stats"
)

// defaultMinOld keeps a program with little live data from major collections
// that would each trace all its static closures for nothing.
const defaultMinOld = 4 << 20

const defaultLeeway = 64 << 20

// Configure acts on the set's options.
func (d *Driver) Configure(recorder *stats.Recorder) {
	d.books.stats = recorder
	d.setPolicy(d.set.Options)
	d.set.Collector.Heap.FixedBudget.Store(int64(d.policy.Budget()))
}

func (d *Driver) setPolicy(o *flags.Options) {
	p := &d.policy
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
func (d *Driver) ReloadOptions() {
	o := d.set.Options
	o.Load(abi.Sym.RtsFlags.Bytes(flags.RtsFlagsSize))
	d.setPolicy(o)
	d.books.stats.SetLevel(o.Stats)
}

// Nursery returns the size of a new one, and the most that it can grow to.
func (d *Driver) Nursery() (size, limit abi.Addr) {
	return d.policy.Nursery(), max(d.policy.FixedNursery, gc.MaxNursery)
}

type heapLimit struct {
	// mainThread is a stable pointer to a weak pointer to the main thread.
	mainThread abi.Addr
	// graceEnd is how much may be allocated before HeapOverflow is thrown again.
	graceEnd uint64
}

// SetMainThread names the thread that gets HeapOverflow, by a weak pointer.
func (d *Driver) SetMainThread(weak abi.Closure) {
	d.set.Collector.FreeStablePointer(d.limit.mainThread)
	d.limit.mainThread = d.set.Collector.NewStablePointer(weak)
}

// checkHeapLimit throws HeapOverflow to the main thread if live data exceeds -M.
func (d *Driver) checkHeapLimit(c *conc.Cap) {
	o, b := d.set.Options, &d.books
	if o.MaxHeap == 0 || !b.report.Major || b.report.Live <= o.MaxHeap || b.allocated < d.limit.graceEnd {
		return
	}
	d.limit.graceEnd = b.allocated + o.HeapGrace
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
