package stats

import "time"

const mebibyte = 1 << 20

// A report holds the figures that the three final formats share.
type report struct {
	*Recorder
	final Final
	time  phases
}

// Report prints the final statistics that the level calls for, if any.
func (r *Recorder) Report(f Final) {
	f.Allocated = max(f.Allocated, r.allocated)
	f.InUse = max(f.InUse, r.maxInUse)
	rep := report{Recorder: r, final: f, time: r.phasesAt(f.Now)}
	switch {
	case r.level == Verbose:
		r.printLogEnd(f.Allocated - r.allocated)
		rep.printSummary()
	case r.level == Summary:
		rep.printSummary()
	case r.level == OneLine && r.machineReadable:
		rep.printMachineReadable()
	case r.level == OneLine:
		rep.printOneLine()
	}
}

func (r *report) printOneLine() {
	t := r.time
	r.printf("<<ghc: %d bytes, %d GCs, %d/%d avg/max bytes residency (%d samples), %dM in use, "+
		"%.3f INIT (%.3f elapsed), %.3f MUT (%.3f elapsed), %.3f GC (%.3f elapsed) :ghc>>\n",
		r.final.Allocated, r.collections(), r.averageLive(), r.maxLive, r.gens[major].collections,
		r.final.InUse/mebibyte,
		t.init.CPU.Seconds(), t.init.Elapsed.Seconds(),
		t.mutator.CPU.Seconds(), t.mutator.Elapsed.Seconds(),
		t.gc.CPU.Seconds(), t.gc.Elapsed.Seconds())
}

func (r *report) averageLive() uint64 {
	return r.cumulativeLive / max(r.gens[major].collections, 1)
}

// allocationRate is in bytes per second of mutator CPU time.
func (r *report) allocationRate() uint64 {
	return uint64(ratio(float64(r.final.Allocated), r.time.mutator.CPU.Seconds()))
}

func (r *report) workBalance() float64 { return ratio(r.parBalanced, r.parCopied) }

func (r *report) tasks() int { return r.final.Tasks.Bound + r.final.Tasks.Workers }

// share gives a phase as a fraction of the whole run, on each clock.
func (r *report) share(phase Times) (cpu, elapsed float64) {
	return ratio(phase.CPU, r.time.total.CPU), ratio(phase.Elapsed, r.time.total.Elapsed)
}

func (g *generation) averagePause() time.Duration {
	return g.time.Elapsed / time.Duration(max(g.collections, 1))
}

// ratio makes x/0 zero: a run too short to measure must still print numbers.
func ratio[T uint64 | float64 | time.Duration](x, y T) float64 {
	if y == 0 {
		return 0
	}
	return float64(x) / float64(y)
}
