package stats

import "strconv"

// printMachineReadable prints the report of -t --machine-readable: a Haskell
// list of pairs of strings. The keys and their order are stock's, oddities
// included, since readers may match either.
func (r *report) printMachineReadable() {
	r.printf(" [(\"bytes allocated\", \"%d\")\n", r.final.Allocated)
	r.count("num_GCs", r.collections())
	r.count("average_bytes_used", r.averageLive())
	r.count("max_bytes_used", r.maxLive)
	r.count("num_byte_usage_samples", r.gens[major].collections)
	r.count("peak_megabytes_allocated", r.final.InUse/mebibyte)

	r.seconds("init", r.time.init)
	r.seconds("mut", r.time.mutator)
	r.seconds("GC", r.time.gc)
	r.seconds("exit", r.time.exit)
	r.seconds("total", r.time.total)

	r.count("major_gcs", r.gens[major].collections)
	r.count("allocated_bytes", r.final.Allocated)
	r.count("max_live_bytes", r.maxLive)
	r.count("max_large_objects_bytes", r.maxLarge)
	r.count("max_compact_bytes", r.maxCompact)
	r.count("max_slop_bytes", r.maxSlop)
	r.count("max_mem_in_use_bytes", r.final.InUse)
	r.count("cumulative_live_bytes", r.cumulativeLive)
	r.count("copied_bytes", r.copied)
	r.count("par_copied_bytes", r.parCopied)
	r.count("cumulative_par_max_copied_bytes", r.parMaxCopied)
	r.count("cumulative_par_balanced_copied_bytes", r.parBalanced)
	if !r.final.Threaded {
		r.percent("gc", r.time.gc)
	}
	r.count("fragmentation_bytes", r.final.Fragmentation)
	r.count("alloc_rate", r.allocationRate())
	r.percent("productivity", r.time.mutator)
	if r.final.Threaded {
		r.threadedPairs()
	}
	for i := range r.gens {
		r.generationPairs("gen_"+strconv.Itoa(i), &r.gens[i])
	}
	r.printf(" ]\n")
}

func (r *report) threadedPairs() {
	t, s := r.final.Tasks, r.final.Sparks
	r.count("bound_task_count", uint64(t.Bound))
	r.count("sparks_count", s.Created+s.Dud+s.Overflowed)
	r.count("sparks_converted", s.Converted)
	r.count("sparks_overflowed", s.Overflowed)
	r.count("sparks_dud ", s.Dud) // stock's key has the space
	r.count("sparks_gcd", s.Collected)
	r.count("sparks_fizzled", s.Fizzled)
	r.real("work_balance", r.workBalance())
	r.count("n_capabilities", uint64(r.final.Capabilities))
	r.count("task_count", uint64(r.tasks()))
	r.count("peak_worker_count", uint64(t.PeakWorkers))
	r.count("worker_count", uint64(t.Workers))

	// These count turns of loops in the stock runtime that Spindle lacks.
	for _, key := range [...]string{
		"gc_alloc_block_sync_spin", "gc_alloc_block_sync_yield", "gc_alloc_block_sync_spin",
		"gc_spin_spin", "gc_spin_yield", "mut_spin_spin", "mut_spin_yield",
		"waitForGcThreads_spin", "waitForGcThreads_yield",
		"whitehole_gc_spin", "whitehole_lockClosure_spin", "whitehole_lockClosure_yield",
		"whitehole_executeMessage_spin", "whitehole_threadPaused_spin",
		"any_work", "no_work", "scav_find_work",
	} {
		r.count(key, 0)
	}
}

func (r *report) generationPairs(name string, g *generation) {
	r.count(name+"_collections", g.collections)
	r.count(name+"_par_collections", g.parallel)
	r.seconds(name, g.time)
	r.real(name+"_max_pause_seconds", g.maxPause.Seconds())
	r.real(name+"_avg_pause_seconds", g.averagePause().Seconds())
	if r.final.Threaded {
		r.count(name+"_sync_spin", 0)
		r.count(name+"_sync_yield", 0)
	}
}

func (r *report) count(key string, n uint64) { r.printf(" ,(%q, \"%d\")\n", key, n) }
func (r *report) real(key string, x float64) { r.printf(" ,(%q, \"%f\")\n", key, x) }

func (r *report) seconds(name string, t Times) {
	r.real(name+"_cpu_seconds", t.CPU.Seconds())
	r.real(name+"_wall_seconds", t.Elapsed.Seconds())
}

// percent prints fractions of one, as stock does despite the keys' names.
func (r *report) percent(name string, phase Times) {
	cpu, elapsed := r.share(phase)
	r.real(name+"_cpu_percent", cpu)
	r.real(name+"_wall_percent", elapsed)
}
