package flags

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/stats"
)

// reconcile settles the options that depend on one another. It runs once all
// are known, so their order on the command line does not matter.
func (ps *parser) reconcile() *Exit {
	o := ps.options
	if o.StackChunkBuffer > o.StackChunk/2 {
		return ps.fail("the stack chunk buffer (-kb) must be at most half of the stack chunk (-kc)")
	}

	if o.MaxHeap != 0 {
		o.MaxHeap = max(o.MaxHeap, o.SuggestedHeap)
		if o.Nursery > o.MaxHeap {
			ps.warn("maximum heap size (-M) is smaller than minimum alloc area size (-A)")
			o.Nursery = max(o.MaxHeap, minNursery)
		}
	}

	// A tick of zero stops everything that it drives; any other must be short
	// enough for all of them.
	for _, interval := range [...]*time.Duration{&o.TimeSlice, &o.IdleGCDelay, &o.HeapProfileInterval} {
		if o.Tick == 0 {
			*interval = 0
		} else if *interval > 0 {
			o.Tick = min(o.Tick, *interval)
		}
	}

	// Events about collections carry the same figures as -T.
	if o.EventClasses.GC || o.TraceGC || o.TraceScheduler {
		o.Stats = max(o.Stats, stats.Collect)
	}
	return nil
}
