package traceview

import "github.com/spindle-rts/spindle/internal/traceview/event"

// collections groups the capabilities' separate GC events into collections.
//
// One opens with a request or the first start, and closes when its leader ends: the
// capability that asked, or else the first to start. Waiting for all to end would
// join collections up, because a helper often reports its end after the next request.
// It closes too when all that started have ended, since in some of Spindle's logs a
// capability that lost the race to lead has a request as well.
type collections struct {
	open   bool
	leader int
	start  uint64
	inside int // capabilities that have started and not ended
	// epoch counts the collections that have closed, and busy the capabilities that
	// have run a thread since the last.
	epoch, busy uint64
	// latest is counted only when the next opens, as its size may follow its end.
	latest turnout

	total, parallel         uint64
	pauses, syncs, markings spans

	oversized uint64
	worst     turnout
}

// spans has the lengths of something that begins and ends.
type spans struct {
	histogram
	open    bool
	start   uint64
	longest period
}

func (s *spans) record(p period) {
	if p.length() >= s.max {
		s.longest = p
	}
	s.add(p.length())
}

func (s *spans) begin(time uint64) { s.open, s.start = true, time }

func (s *spans) end(time uint64) {
	if s.open {
		s.record(period{s.start, max(s.start, time)})
	}
	s.open = false
}

// turnout compares the capabilities in a collection with those that had work.
type turnout struct {
	started, reported, busy uint64
	when                    period
}

func (t turnout) woken() uint64 {
	if t.reported > 0 {
		return t.reported
	}
	return t.started
}

func (t turnout) excess() uint64 { return elapsed(max(t.busy, 1), t.woken()) }

func (s *Summary) collect(e *event.Event) {
	k := &s.collections
	switch {
	case e.Kind == event.CollectionThreads:
		k.latest.reported = e.N
	case e.Kind == event.SyncStarts:
		k.syncs.begin(e.Time)
	case e.Kind == event.SyncEnds:
		k.syncs.end(e.Time)
	case e.Kind == event.MarkingStarts:
		k.markings.begin(e.Time)
	case e.Kind == event.MarkingEnds:
		k.markings.end(e.Time)
	case e.Cap == event.NoCap:
	case e.Kind == event.CollectionRequested:
		if !k.open || k.latest.started == 0 {
			s.beginCollection(e)
		}
		k.leader = e.Cap
	case e.Kind == event.CollectionStarts:
		if !k.open {
			s.beginCollection(e)
		}
		if s.caps[e.Cap].activity != GC {
			k.inside++
		}
		s.enter(e.Cap, GC, e.Time, event.Unknown)
		k.latest.started++
		k.latest.busy = k.busy
	default:
		if s.caps[e.Cap].activity != GC {
			return
		}
		s.enter(e.Cap, idle, e.Time, event.Unknown)
		k.inside--
		if k.open && (e.Cap == k.leader || k.inside == 0 && k.latest.started > 0) {
			k.latest.when = period{k.start, max(k.start, e.Time)}
			k.pauses.record(k.latest.when)
			k.open, k.epoch, k.busy = false, k.epoch+1, 0
			s.turn(Waiting, idle, e.Time)
		}
	}
}

func (s *Summary) beginCollection(e *event.Event) {
	k := &s.collections
	k.count()
	k.open, k.leader, k.start = true, e.Cap, e.Time
	k.latest.when = moment(e.Time)
	// Any that wait already do so for a request that came to nothing.
	for i := range s.caps {
		if c := &s.caps[i]; c.activity == Waiting {
			c.activity = idle
		}
	}
	s.turn(idle, Waiting, e.Time)
}

func (k *collections) count() {
	t := k.latest
	if k.latest = (turnout{}); t.started == 0 {
		return
	}
	k.total++
	if t.woken() > 1 {
		k.parallel++
	}
	if t.excess() > 0 {
		k.oversized++
	}
	if t.excess() > k.worst.excess() {
		k.worst = t
	}
}
