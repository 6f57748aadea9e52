package process

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/collect"
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/stats"
)

// End is hs_exit: it stops Haskell for good, and writes every report.
func (rt *Runtime) End(t *sched.Task) {
	t.Lock()
	rt.Driver.WithStats(func(r *stats.Recorder) { r.ExitStarted(collect.Now()) })
	t.RunIO(abi.Sym.FlushHandles)
	t.StopWorld()
	rt.World.End()
	rt.Driver.Finish(&t.Task)
	final := rt.totals()
	rt.Driver.WithStats(func(r *stats.Recorder) { r.Report(final) })
	if rt.Set.Options.ShowOrder {
		for _, c := range rt.Set.All() {
			host.Warn("order of threads on capability %d: %016x", c.No, c.Order())
		}
	}
	t.Drop()
	for _, closeOutput := range rt.outputs {
		closeOutput()
	}
}

func (rt *Runtime) totals() stats.Final {
	set, workers := rt.Set, rt.World.Workers()
	final := stats.Final{Allocated: set.Allocated(), Threaded: set.Threaded, Capabilities: set.Visible(), InUse: uint64(rt.Driver.InUse())}
	final.Tasks.Bound, final.Tasks.PeakWorkers, final.Tasks.Workers = rt.World.Tasks()-workers.Live, workers.Peak, workers.Started
	if rt.World.HasMonitor() {
		final.Tasks.Bound--
	}
	if rt.Sampler.Running() {
		final.Tasks.Bound--
	}
	s := &final.Sparks
	for _, c := range set.All() {
		counts := conc.Of(c).SparkCounts()
		for i, total := range [...]*uint64{&s.Created, &s.Dud, &s.Overflowed, &s.Converted, &s.Collected, &s.Fizzled} {
			*total += counts[i]
		}
	}
	if set.Tainted() {
		final.Notes = append(final.Notes, "Real time or the outside world changed the order of threads, so these counts may differ between runs.")
	}
	final.Now = collect.Now()
	return final
}
