package traceview

import (
	"fmt"
	"strings"

	"github.com/spindle-rts/spindle/internal/text"
)

// Thresholds below which nothing is worth a reader's attention.
const (
	minUnnamedWaiters = 8
	minChurn          = 16 // workers beyond twice the peak
	longPause         = 100e6
	heavyGC           = 0.3 // of the run
)

// finding is a fact about the run, and what it suggests.
type finding struct {
	fact, advice string
	// when is its first or its worst case.
	when period
}

func (s *Summary) findings() []finding {
	var all []finding
	for _, f := range []func() []finding{s.failureFindings, s.pileUpFindings, s.collectionFindings, s.workerFindings} {
		all = append(all, f()...)
	}
	return all
}

func (s *Summary) failureFindings() (all []finding) {
	for _, f := range s.failures {
		call, _, _ := strings.Cut(f.text, ":")
		if strings.Contains(strings.ToLower(call), "affinity") {
			all = append(all, finding{text.Plural(f.count, "failed affinity call") + ": " + text.Label(f.text), "Those workers are not pinned as -qa asked.", moment(f.first)})
		} else {
			all = append(all, finding{fact: text.Plural(f.count, "runtime error") + ": " + text.Label(f.text), when: moment(f.first)})
		}
	}
	if f := s.otherFailures; f.count > 0 {
		all = append(all, finding{fact: text.Plural(f.count, "other runtime error"), when: moment(f.first)})
	}
	return all
}

func (s *Summary) pileUpFindings() (all []finding) {
	at := func(p pileUp) string {
		if !s.timed {
			return ""
		}
		return ", at " + duration(p.time)
	}
	for _, p := range s.waits.largest[blackHole] {
		what := "a black hole owned by " + threadName(p.id, p.label)
		if p.id == 0 {
			what = "black holes whose owners the log does not give"
		}
		all = append(all, finding{fmt.Sprintf("%d threads blocked on %s%s", p.threads, what, at(p)),
			"They need a thunk that one thread is evaluating. Force it before sharing it, or split the work.", moment(p.time)})
	}
	named := uint64(0)
	for _, p := range s.waits.largest[oneMVar] {
		named = p.threads
		all = append(all, finding{fmt.Sprintf("%d threads blocked on one MVar (%#x)%s", p.threads, p.id, at(p)),
			"If it is a lock, hold it for less time or split it.", moment(p.time)})
	}
	for _, p := range s.waits.largest[someMVar] {
		if p.threads >= max(minUnnamedWaiters, 2*named) {
			all = append(all, finding{fmt.Sprintf("%d threads blocked on MVars at once%s", p.threads, at(p)),
				"The log does not say which MVars. With -threaded, sleeping and waiting for I/O look the same.", moment(p.time)})
		}
	}
	return all
}

func (s *Summary) collectionFindings() (all []finding) {
	k := &s.collections
	// With no scheduler events, every capability would seem to have had no work.
	if k.oversized > 0 && s.runs > 0 {
		all = append(all, finding{
			fmt.Sprintf("%d of %s woke more capabilities than had work; the worst woke %d when %d had run a thread",
				k.oversized, text.Plural(k.total, "collection"), k.worst.woken(), k.worst.busy),
			"Each must be woken and waited for. Try a lower -N, or limit the collector with -qn.", k.worst.when})
	}
	if !s.timed {
		return all
	}
	if run := s.last - s.first; float64(k.pauses.sum) > heavyGC*float64(run) {
		all = append(all, finding{"collections stopped the program for " + percent(k.pauses.sum, run) + " of the run",
			"Try a larger -A, or find what stays live with spindle heap.", k.pauses.longest})
	}
	longest := k.pauses.longest
	if k.syncs.max > k.pauses.max {
		longest = k.syncs.longest
	}
	if longest.length() >= longPause {
		all = append(all, finding{"the longest pause took " + duration(longest.length()),
			"Pauses grow with the live data, and with threads that are slow to stop.", longest})
	}
	return all
}

func (s *Summary) workerFindings() []finding {
	if w := s.workers; w.churn() {
		return []finding{{fmt.Sprintf("worker churn: %d started, but at most %d were alive at once", w.started, w.peak),
			"Bursts of safe foreign calls start OS threads that then exit. Bound the calls in flight.", moment(w.churnSince)}}
	}
	return nil
}
