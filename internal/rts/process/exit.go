package process

import (
	"fmt"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/collect"
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/stats"
)

// End is hs_exit: it stops Haskell for good, and writes every report. If thorough, it also
// prepares for C to take the runtime apart.
func (rt *Runtime) End(t *sched.Task, thorough bool) {
	t.Lock()
	rt.Driver.WithStats(func(r *stats.Recorder) { r.ExitStarted(collect.Now()) })
	t.RunIO(abi.Sym.FlushHandles)
	if thorough && rt.Set.Threaded {
		t.EndManagers()
	}
	t.StopWorld()
	rt.World.End()
	rt.Inspector.Finish(&t.Task)
	rt.Driver.Finish(&t.Task)
	final := rt.totals()
	rt.Driver.WithStats(func(r *stats.Recorder) { r.Report(final) })
	if rt.Set.Options.ShowOrder {
		for _, c := range rt.Set.All() {
			host.Warn("order of threads on capability %d: %016x", c.No, c.Order())
		}
	}
	t.MarkCallsOut()
	rt.Set.Observe(func() observe.Sink { return nil })
	rt.Recorder.Close()
	rt.Writer.stop(&t.Task)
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
	for _, ownTask := range []bool{rt.Sampler.Running(), rt.Inspector.Running()} {
		if ownTask {
			final.Tasks.Bound--
		}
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
	if n := set.Overruns(); n > 0 {
		final.Notes = append(final.Notes, fmt.Sprintf("Turns that the clock ended, of threads that computed long and allocated little: %d.", n))
	}
	final.Now = collect.Now()
	return final
}
