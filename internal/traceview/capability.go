package traceview

import "github.com/spindle-rts/spindle/internal/traceview/event"

// capability accounts for one capability's time, from the log's first event to its last.
type capability struct {
	activity Activity
	since    uint64
	thread   uint64
	runs     uint64
	// ranIn is one more than the epoch in which it last ran a thread.
	ranIn uint64

	spent tally
}

func (s *Summary) haveCaps(n uint64) {
	for uint64(len(s.caps)) < min(n, event.MaxCaps) {
		s.caps = append(s.caps, capability{since: s.first})
		if k := &s.collections; k.open {
			s.enter(len(s.caps)-1, Waiting, k.start, event.Unknown)
		}
	}
}

// enter ends what capability i was doing.
func (s *Summary) enter(i int, next Activity, time uint64, why event.Reason) {
	c := &s.caps[i]
	// GHC backdates the start and end of a collection a little.
	time = max(time, c.since)
	if next == idle && s.collections.open {
		next = Waiting
	}
	c.spent[c.activity] += time - c.since
	if s.timeline != nil && c.activity != idle && (c.activity != Waiting || time > c.since) {
		span := Span{Cap: i, Activity: c.activity, Start: c.since, End: time}
		if c.activity == Haskell {
			span.Thread, span.Label, span.Reason = c.thread, s.labels[c.thread], why
		}
		s.timeline.Span(span)
	}
	if k := &s.collections; (next == Haskell || c.activity == Haskell) && c.ranIn != k.epoch+1 {
		c.ranIn = k.epoch + 1
		k.busy++
	}
	c.activity, c.since = next, time
}

// turn moves every capability that is doing one thing to another.
func (s *Summary) turn(from, to Activity, time uint64) {
	for i := range s.caps {
		if s.caps[i].activity == from {
			s.enter(i, to, time, event.Unknown)
		}
	}
}

func elapsed(from, to uint64) uint64 { return to - min(from, to) }
