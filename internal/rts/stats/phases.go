package stats

// A mark is the boundary between two phases of the run.
type mark struct {
	reached bool
	// outsideGC is the time up to the mark that was not spent collecting.
	// Differences of it leave collections out of whichever phase they fell in.
	outsideGC Times
}

// phases divides the run so far; total is the sum of the other four.
type phases struct{ init, mutator, gc, exit, total Times }

func (r *Recorder) gcTime() Times {
	return r.gens[minor].time.plus(r.gens[major].time)
}

func (r *Recorder) markAt(now Times) mark {
	return mark{reached: true, outsideGC: now.minus(r.origin).minus(r.gcTime())}
}

func (r *Recorder) phasesAt(now Times) phases {
	end := r.markAt(now)
	initEnd, exitStart := r.initEnd, r.exitStart
	if !exitStart.reached {
		exitStart = end
	}
	if !initEnd.reached {
		initEnd = exitStart
	}
	p := phases{init: initEnd.outsideGC, gc: r.gcTime()}
	p.mutator = exitStart.outsideGC.minus(p.init)
	p.exit = end.outsideGC.minus(p.init.plus(p.mutator))
	p.total = p.init.plus(p.mutator).plus(p.gc).plus(p.exit)
	return p
}
