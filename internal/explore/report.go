package explore

import (
	"fmt"
	"strings"
	"syscall"

	"github.com/spindle-rts/spindle/internal/story"
)

// Report is the result of a search. docs/explore.md describes its JSON.
type Report struct {
	Program   string   `json:"program"`
	Args      []string `json:"args"`
	Shard     string   `json:"shard"`
	Planned   uint64   `json:"planned"`
	Runs      uint64   `json:"runs"`
	Seconds   float64  `json:"seconds"`
	OutOfTime bool     `json:"out_of_time"`
	// Influenced counts the runs that may not repeat, and Outside says why.
	Influenced uint64   `json:"influenced"`
	Outside    []string `json:"outside"`
	// Failure is the first of Failures, or nil.
	Failure  *Failure   `json:"failure"`
	Failures []*Failure `json:"failures"`

	Faults  string `json:"faults"`
	MinRuns uint64 `json:"min_runs"`
	// Uncaught counts the runs in which a thread died of an exception, and Exceptions has examples.
	Uncaught   uint64   `json:"uncaught"`
	Exceptions []string `json:"exceptions,omitempty"`
	// Tests is set if each was searched alone.
	Tests []Test `json:"tests,omitempty"`
}

func (r *Report) add(f *Failure) {
	r.Failures = append(r.Failures, f)
	r.Failure = r.Failures[0]
}

// CutShort reports whether the search found nothing, but made too few runs to say so.
func (r *Report) CutShort() bool { return r.Failure == nil && r.Runs < r.MinRuns }

// Test is the search of one test of a suite.
type Test struct {
	Name string `json:"name"`
	// Forks says that its first run made a thread of its own.
	Forks   bool    `json:"forks"`
	Planned uint64  `json:"planned"`
	Runs    uint64  `json:"runs"`
	Failed  uint64  `json:"failed"`
	Seconds float64 `json:"seconds"`
}

// Kind is a way to fail.
type Kind string

// The ways to fail.
const (
	Exit     Kind = "exit"
	Signal   Kind = "signal"
	Deadlock Kind = "deadlock"
	Hang     Kind = "hang"
	Output   Kind = "output"
	Uncaught Kind = "uncaught"
)

// Symptom is how a run failed. It is zero for one that passed.
type Symptom struct {
	Kind Kind `json:"kind"`
	// Status is as a shell gives it.
	Status int `json:"status"`
}

func (s Symptom) String() string {
	switch s.Kind {
	case Signal:
		return fmt.Sprintf("signal %d (%v)", s.Status-128, syscall.Signal(s.Status-128))
	case Deadlock:
		return "a deadlock"
	case Hang:
		return "no end within the hang limit"
	case Output:
		return "different output"
	case Uncaught:
		return "an uncaught exception"
	}
	return fmt.Sprint("exit status ", s.Status)
}

func (s Symptom) stuck() bool { return s.Kind == Deadlock || s.Kind == Hang }

// describe puts the program's own words last.
func describe(s Symptom, message string) string {
	switch {
	case message == "":
		return s.String()
	case s.stuck():
		return s.String() + ", after " + message
	}
	return s.String() + ": " + message
}

// Failure is a run that failed, and what became of it.
type Failure struct {
	Seed uint64 `json:"seed"`
	Symptom
	Test string `json:"test,omitempty"`
	// Message is what the program said of the failure.
	Message string `json:"message,omitempty"`
	// Count is how many runs failed alike, Of all those of the test or program.
	Count uint64 `json:"count"`
	Of    uint64 `json:"of"`
	// Confirmed says that Command was run and failed alike. If not, Doubt says why.
	Confirmed bool   `json:"confirmed"`
	Doubt     string `json:"doubt,omitempty"`
	Outside   string `json:"outside,omitempty"`
	Command   string `json:"command"`

	Schedule         string `json:"schedule,omitempty"`
	PreemptionsFound int    `json:"preemptions_found"`
	Preemptions      int    `json:"preemptions"`
	Switches         int    `json:"switches"`
	ShortSlices      bool   `json:"short_slices"`
	ShrinkCut        bool   `json:"shrink_cut"`

	// Needs lists what the schedule makes happen. Timing says that it includes a late timer or a stall.
	Needs  []string `json:"needs,omitempty"`
	Timing bool     `json:"timing"`

	Story      []story.Event    `json:"story,omitempty"`
	Variables  []story.Variable `json:"variables,omitempty"`
	Difference *Difference      `json:"difference,omitempty"`
	Stdout     string           `json:"stdout"`
	Stderr     string           `json:"stderr"`
}

// Difference is the first line at which output departs from that of Seed.
type Difference struct {
	Seed     uint64 `json:"seed"`
	Line     int    `json:"line"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
}

// firstDifference returns nil if the heads that a capture keeps are the same.
func firstDifference(expected, actual string, seed uint64) *Difference {
	lines := func(s string) []string { return append(strings.SplitAfter(s[:min(len(s), keptHead)], "\n"), "") }
	a, b := lines(expected), lines(actual)
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return &Difference{seed, i + 1, a[i], b[i]}
		}
	}
	return nil
}
