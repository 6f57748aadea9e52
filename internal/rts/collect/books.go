package collect

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/stats"
)

// books is what is told of each collection.
type books struct {
	report    stats.Collection
	allocated uint64 // at the last one
	details   [stats.GCDetailsSize]byte
	event     observe.Collection
	census    gc.Walker
	timed     bool

	mu    host.Mutex
	stats *stats.Recorder
}

var phases = [...]stats.Phase{gc.Resting: stats.Resting, gc.Marking: stats.Marking, gc.Sweeping: stats.Sweeping}

// Now is the time for statistics.
func Now() stats.Times { return stats.Times{CPU: host.ProcessCPU(), Elapsed: host.Elapsed()} }

// WithStats runs f while no collection reports.
func (d *Driver) WithStats(f func(*stats.Recorder)) {
	d.books.mu.Lock()
	defer d.books.mu.Unlock()
	f(d.books.stats)
}

// InUse is the heap's memory, in bytes.
func (d *Driver) InUse() abi.Addr {
	return d.set.Collector.Heap.Resident() + d.set.Collector.Regions.Bytes()
}

// Live is the bytes that the last collection kept.
func (d *Driver) Live() uint64 { return d.books.report.Live }

func (b *books) beginStep() {
	if b.timed {
		b.report.StepStart = Now()
	}
}

func (d *Driver) openBooks(c *capability.Cap) {
	if d.books.timed = d.set.Options.Stats != stats.None || d.DoneHook != 0; d.books.timed {
		d.books.report.Start = Now()
	}
	// The request says who leads, which is known only once the world has stopped.
	c.Emit(observe.CollectionRequested, nil, 0, 0)
	c.Emit(observe.CollectionStarts, nil, 0, 0)
}

// closeBooks takes the memory that was in use before the nurseries were renewed.
func (d *Driver) closeBooks(t *capability.Task, kind Kind, outcome *gc.Outcome, inUse abi.Addr) {
	b, h, allocated := &d.books, d.set.Collector.Heap, d.set.Allocated()
	large, regions := h.Large.Occupied()+h.Pinned.Occupied(), d.set.Collector.Regions.Bytes()
	occupied := large + regions + h.Old.Occupied() + outcome.Aged
	b.report = stats.Collection{
		Major: outcome.Complete, Asked: kind == Minor || kind == Major, Threads: outcome.Threads, Allocated: allocated - b.allocated,
		Copied: uint64(outcome.Copied), MaxCopiedByOne: uint64(outcome.MostCopiedByOne), Live: uint64(outcome.Live),
		Large: uint64(large), Compact: uint64(regions), Slop: uint64(max(occupied, outcome.Live) - outcome.Live),
		InUse: uint64(max(inUse, d.InUse())), Sync: b.report.Sync, Start: b.report.Start,
		Step: outcome.Stepped, StepStart: b.report.StepStart, Before: phases[outcome.Before], After: phases[outcome.After],
	}
	b.allocated = allocated
	if b.timed {
		// The process's clock also counts threads that have no part in the pause, such as the pager.
		r := &b.report
		r.End = Now()
		r.End.CPU = min(r.End.CPU, r.Start.CPU+(r.End.Elapsed-r.Start.Elapsed)*time.Duration(max(outcome.Threads, outcome.Markers)))
		r.StepStart.CPU = min(r.StepStart.CPU, r.Start.CPU+(r.StepStart.Elapsed-r.Start.Elapsed)*time.Duration(outcome.Threads))
	}
	d.WithStats(func(r *stats.Recorder) {
		r.Collected(&b.report)
		r.StoreGCDetails(b.details[:])
	})
	if d.DoneHook != 0 {
		t.CallC(d.DoneHook, abi.AddrOf(&b.details), 0, 0)
	}
	if d.set.Events != nil {
		d.emit(t.Cap)
	}
}

func (d *Driver) emit(leader *capability.Cap) {
	event := &d.books.event
	event.Collection, event.Capabilities = d.books.report, event.Capabilities[:0]
	for _, c := range d.set.All() {
		event.Capabilities = append(event.Capabilities, observe.Counts{Allocated: uint64(c.Allocated()), Sparks: conc.Of(c).SparkCounts()})
	}
	if event.Walk == nil {
		event.Walk = func(visit func(abi.Closure)) {
			d.books.census.Object = visit
			d.books.census.Walk(d.set.Collector, d.roots())
		}
	}
	d.set.Events.Event(observe.Event{Kind: observe.CollectionEnds, Cap: leader.No, Collection: event})
}
