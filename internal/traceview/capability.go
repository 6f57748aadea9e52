package traceview

import "github.com/spindle-rts/spindle/internal/traceview/event"

// capability accounts for one capability's time, from the log's first event to its last.
type capability struct {
	activity Activity
	since    uint64
	// pausedAt is the world's time in pauses when activity began.
	pausedAt uint64
	thread   uint64
	runs     uint64
	// ranIn is one more than the epoch in which it last ran a thread.
	ranIn uint64

	spent [activities]uint64
	// waited is the idle time during collections that others carried out.
	waited uint64
}

func (s *Summary) haveCaps(n uint64) {
	for uint64(len(s.caps)) < min(n, event.MaxCaps) {
		s.caps = append(s.caps, capability{since: s.first})
	}
}

// enter ends what capability i was doing.
func (s *Summary) enter(i int, next Activity, time uint64, why event.Reason) {
	c := &s.caps[i]
	// GHC backdates the start and end of a collection a little.
	time = max(time, c.since)
	paused := s.collections.pausedUntil(time)
	c.spent[c.activity] += time - c.since
	if c.activity == idle {
		c.waited += min(elapsed(c.pausedAt, paused), time-c.since)
	} else if s.timeline != nil {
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
	c.activity, c.since, c.pausedAt = next, time, paused
}

func elapsed(from, to uint64) uint64 { return to - min(from, to) }
