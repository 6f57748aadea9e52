package traceview

import (
	"fmt"

	"github.com/spindle-rts/spindle/internal/traceview/event"
)

// Activity is what a capability is doing.
type Activity uint8

// The activities. A Timeline is not told of idleness.
const (
	idle Activity = iota
	Haskell
	GC
	// Waiting is having nothing to do while others collect.
	Waiting
	activities
)

// Span is a stretch of one activity. Those of one capability come in order and do
// not overlap.
type Span struct {
	Cap        int
	Activity   Activity
	Start, End uint64
	Thread     uint64
	Label      string
	Reason     event.Reason
}

// period is a stretch of a run, or a moment if its ends are equal.
type period struct{ start, end uint64 }

func moment(time uint64) period { return period{time, time} }

func (p period) length() uint64 { return elapsed(p.start, p.end) }

// visible is never empty, so that it can be drawn to scale.
func visible(start, end uint64) period {
	if end <= start {
		end = start + 1000
	}
	return period{start, end}
}

// Timeline turns a run into a file, as the log is read.
type Timeline interface {
	Span(Span)
	// Note takes a marker, a message, a failure or a size of the heap.
	Note(*event.Event)
	// Finish writes what remains, and returns the first error in writing.
	Finish(*Summary) error
}

// Window restricts a Timeline to the nanoseconds from From to To.
type Window struct {
	Timeline
	From, To uint64
}

// Span passes on the part of s that is in the window.
func (w Window) Span(s Span) {
	if s.End >= w.From && s.Start <= w.To {
		s.Start, s.End = max(s.Start, w.From), min(s.End, w.To)
		w.Timeline.Span(s)
	}
}

// Note passes e on if it is in the window.
func (w Window) Note(e *event.Event) {
	if w.From <= e.Time && e.Time <= w.To {
		w.Timeline.Note(e)
	}
}

// Finish shows only the window. The findings are still those of the whole log.
func (w Window) Finish(s *Summary) error {
	if w.From > s.last {
		return fmt.Errorf("the log ends at %s, before --from", duration(s.last))
	}
	part := *s
	part.shown = visible(max(s.first, w.From), min(s.last, w.To))
	return w.Timeline.Finish(&part)
}
