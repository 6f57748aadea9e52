package traceview

import (
	"fmt"

	"github.com/spindle-rts/spindle/internal/text"
	"github.com/spindle-rts/spindle/internal/traceview/event"
)

// Limits on the tables.
const (
	maxThreads  = 200_000 // labelled and alive, or blocked, at once
	maxLabel    = 100     // bytes
	maxText     = 400
	maxFailures = 20
	maxGroups   = 64
	// maxTime keeps sums and differences of a damaged log's times from overflowing.
	maxTime = 1 << 60
)

// Summary is what a log says about a run.
type Summary struct {
	// Warnings are about the log, not the run.
	Warnings []string

	timeline         Timeline
	binary, timed    bool
	program, runtime string
	events           uint64
	first, last      uint64
	// shown is the part that a timeline covers.
	shown period

	caps        []capability
	collections collections
	waits       waits
	labels      map[uint64]string
	labelsLost  bool

	created, runs, migrations, markers, messages uint64
	stops                                        [event.Reasons]uint64
	workers                                      workers
	peakHeap, peakLive                           uint64

	groups        uint64
	groupSizes    map[uint64]uint64
	failures      []failure
	otherFailures failure
}

type failure struct {
	text  string
	count uint64
	first uint64 // its time
}

type workers struct {
	started, alive, peak uint64
	// churnSince is when the count of those started last became excessive.
	churnSince uint64
}

func (w *workers) start(e *event.Event) {
	if !w.churn() {
		w.churnSince = e.Time
	}
	w.started++
	if w.alive++; e.N > 0 {
		w.alive = e.N
	}
	w.peak = max(w.peak, w.alive)
}

func (w *workers) churn() bool { return w.started >= minChurn && (w.started-minChurn)/2 >= w.peak }

func newSummary(timeline Timeline) *Summary {
	return &Summary{timeline: timeline, labels: map[uint64]string{}, groupSizes: map[uint64]uint64{}, waits: newWaits()}
}

func (s *Summary) add(e *event.Event) {
	e.Time = min(e.Time, maxTime)
	// Errors may come before the first message shows that the log has a clock.
	if s.events == 0 || !s.timed && !e.Untimed {
		s.first, s.last, s.timed = e.Time, e.Time, !e.Untimed
	}
	s.events++
	s.last = max(s.last, e.Time)
	if e.Cap >= len(s.caps) {
		s.haveCaps(uint64(e.Cap) + 1)
	}
	switch e.Kind {
	case event.Capabilities:
		s.haveCaps(e.N)
	case event.Created:
		s.created++
	case event.Runs:
		s.threadRuns(e)
	case event.Stops:
		s.threadStops(e)
	case event.Woken:
		s.waits.release(e.Thread)
	case event.Migrated:
		s.migrations++
	case event.Labelled:
		s.label(e.Thread, e.Text)
	case event.WaitsOnMVar:
		s.waits.block(e.Thread, object{kind: oneMVar, id: e.N, epoch: s.collections.epoch}, e.Time, "")
	case event.CollectionRequested, event.CollectionStarts, event.CollectionEnds, event.CollectionThreads, event.SyncStarts, event.SyncEnds,
		event.MarkingStarts, event.MarkingEnds:
		s.collect(e)
	case event.WorkerStarts:
		s.workers.start(e)
	case event.WorkerEnds:
		s.workers.alive -= min(s.workers.alive, 1)
	case event.Marker:
		s.markers++
		s.note(e)
	case event.Message:
		s.messages++
		s.note(e)
	case event.HeapSize:
		s.peakHeap = max(s.peakHeap, e.N)
		s.note(e)
	case event.HeapLive:
		s.peakLive = max(s.peakLive, e.N)
		s.note(e)
	case event.Groups:
		s.groups = e.N
	case event.GroupSize:
		if e.Thread < maxGroups {
			s.groupSizes[e.Thread] = e.N
		}
	case event.Failure:
		s.fail(text.Clip(e.Text, maxText), e.Time)
		s.note(e)
	case event.Program:
		s.program = text.Clip(e.Text, maxText)
	case event.Runtime:
		s.runtime = text.Clip(e.Text, maxText)
	}
}

func (s *Summary) note(e *event.Event) {
	if s.timeline != nil {
		s.timeline.Note(e)
	}
}

func (s *Summary) threadRuns(e *event.Event) {
	s.runs++
	s.waits.release(e.Thread)
	if e.Text != "" {
		s.label(e.Thread, e.Text)
	}
	if e.Cap != event.NoCap {
		s.enter(e.Cap, Haskell, e.Time, event.Unknown)
		s.caps[e.Cap].thread = e.Thread
		s.caps[e.Cap].runs++
	}
}

func (s *Summary) threadStops(e *event.Event) {
	s.stops[e.Reason]++
	thread := e.Thread
	if e.Cap != event.NoCap && s.caps[e.Cap].activity == Haskell {
		if thread == 0 {
			thread = s.caps[e.Cap].thread
		}
		s.enter(e.Cap, idle, e.Time, e.Reason)
	}
	switch e.Reason {
	case event.Finished:
		delete(s.labels, thread)
	case event.OnBlackHole:
		s.waits.block(thread, object{kind: blackHole, id: e.N}, e.Time, s.labels[e.N])
	case event.OnMVar, event.OnMVarRead:
		s.waits.block(thread, object{kind: someMVar}, e.Time, "")
	}
}

func (s *Summary) label(thread uint64, name string) {
	if _, known := s.labels[thread]; known || len(s.labels) < maxThreads {
		s.labels[thread] = text.Clip(name, maxLabel)
	} else {
		s.labelsLost = true
	}
}

func (s *Summary) fail(message string, time uint64) {
	for i := range s.failures {
		if s.failures[i].text == message {
			s.failures[i].count++
			return
		}
	}
	if len(s.failures) < maxFailures {
		s.failures = append(s.failures, failure{message, 1, time})
		return
	}
	if s.otherFailures.count == 0 {
		s.otherFailures.first = time
	}
	s.otherFailures.count++
}

func (s *Summary) finish() {
	for c := range s.caps {
		s.enter(c, idle, s.last, event.Unknown)
	}
	s.collections.count()
	s.shown = visible(s.first, s.last)
	if s.labelsLost {
		s.Warnings = append(s.Warnings, fmt.Sprintf("more than %d threads had labels at once; the rest are shown by number", maxThreads))
	}
	if s.waits.overflowed {
		s.Warnings = append(s.Warnings, fmt.Sprintf("more than %d threads were blocked at once; pile-ups are counted up to that", maxThreads))
	}
}
