package stats

import "strconv"

// printSummary prints the report of -s.
func (r *report) printSummary() {
	r.printMemory()
	r.printGenerations()
	r.printCycles()
	if r.final.Threaded {
		r.printParallelism()
	}
	r.printTimes()
	for _, note := range r.final.Notes {
		r.printf("  %s\n", note)
	}
	if len(r.final.Notes) > 0 {
		r.printf("\n")
	}
}

func (r *report) printMemory() {
	r.printf("%16s bytes allocated in the heap\n", commas(r.final.Allocated))
	r.printf("%16s bytes copied during GC\n", commas(r.copied))
	if samples := r.gens[major].collections; samples > 0 {
		r.printf("%16s bytes maximum residency (%d sample(s))\n", commas(r.maxLive), samples)
	}
	r.printf("%16s bytes maximum slop\n", commas(r.maxSlop))
	r.printf("%16d MiB total memory in use (%d MB lost due to fragmentation)\n\n",
		r.final.InUse/mebibyte, r.final.Fragmentation/mebibyte)
}

func (r *report) printGenerations() {
	r.printf("%37sTot time (elapsed)  Avg pause  Max pause\n", "")
	for i, g := range r.gens {
		r.printf("  Gen %2d     %5d colls, %5d par   %6.3fs  %6.3fs     %.4fs    %.4fs\n",
			i, g.collections, g.parallel, g.time.CPU.Seconds(), g.time.Elapsed.Seconds(),
			g.averagePause().Seconds(), g.maxPause.Seconds())
	}
	r.printf("\n")
}

func (r *report) printParallelism() {
	if r.parCopied > 0 {
		r.printf("  Parallel GC work balance: %.2f%% (serial 0%%, perfect 100%%)\n\n", 100*r.workBalance())
	}
	t, s := r.final.Tasks, r.final.Sparks
	r.printf("  TASKS: %d (%d bound, %d peak workers (%d total), using -N%d)\n\n",
		r.tasks(), t.Bound, t.PeakWorkers, t.Workers, r.final.Capabilities)
	r.printf("  SPARKS: %d (%d converted, %d overflowed, %d dud, %d GC'd, %d fizzled)\n\n",
		s.Created+s.Dud+s.Overflowed, s.Converted, s.Overflowed, s.Dud, s.Collected, s.Fizzled)
}

func (r *report) printTimes() {
	phase := func(name string, t Times) {
		r.printf("  %-7s time  %7.3fs  (%7.3fs elapsed)\n", name, t.CPU.Seconds(), t.Elapsed.Seconds())
	}
	phase("INIT", r.time.init)
	phase("MUT", r.time.mutator)
	phase("GC", r.time.gc)
	phase("EXIT", r.time.exit)
	phase("Total", r.time.total)
	r.printf("\n")

	if !r.final.Threaded {
		cpu, elapsed := r.share(r.time.gc)
		r.printf("  %%GC     time     %5.1f%%  (%.1f%% elapsed)\n\n", 100*cpu, 100*elapsed)
	}
	r.printf("  Alloc rate    %s bytes per MUT second\n\n", commas(r.allocationRate()))
	cpu, elapsed := r.share(r.time.mutator)
	r.printf("  Productivity %5.1f%% of total user, %.1f%% of total elapsed\n\n", 100*cpu, 100*elapsed)
}

// commas writes n with its digits in groups of three.
func commas(n uint64) string {
	s := strconv.FormatUint(n, 10)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}
