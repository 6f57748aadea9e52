package bench

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Stats is the report of +RTS -S, which both runtimes write alike.
type Stats struct {
	Allocated, Copied, MaxResidency float64 // bytes
	MutatorSeconds, GCSeconds       float64 // of CPU time
	Collections                     []Collection
}

// Collection is a line of -S without its times and page faults, which never repeat.
type Collection struct {
	Allocated, Copied, Live float64 // bytes
	Generation              int
}

var (
	collectionLine = regexp.MustCompile(`^\s*(\d+)\s+(\d+)\s+(\d+)\s.*\(Gen:\s*(\d+)\)`)
	summaryLine    = regexp.MustCompile(`^\s*([\d,]+) bytes (allocated|copied|maximum residency)`)
	phaseLine      = regexp.MustCompile(`^\s*(MUT|GC)\s+time\s+(-?[\d.]+)s`)
)

var errNoSummary = errors.New("its statistics have no summary: it must exit through the runtime, and have no -s, -S or -t of its own")

func parseStats(text string) (*Stats, error) {
	var s Stats
	var bad error
	number := func(digits string) float64 {
		x, err := strconv.ParseFloat(strings.ReplaceAll(digits, ",", ""), 64)
		if err != nil {
			bad = fmt.Errorf("reading its statistics: %w", err)
		}
		return x
	}
	totals := map[string]float64{}
	for line := range strings.Lines(text) {
		if m := collectionLine.FindStringSubmatch(line); m != nil {
			s.Collections = append(s.Collections, Collection{number(m[1]), number(m[2]), number(m[3]), int(number(m[4]))})
		} else if m := summaryLine.FindStringSubmatch(line); m != nil {
			totals[m[2]] = number(m[1])
		} else if m := phaseLine.FindStringSubmatch(line); m != nil {
			totals[m[1]] = max(0, number(m[2]))
		}
	}
	if _, ok := totals["allocated"]; !ok {
		return nil, errNoSummary
	}
	s.Allocated, s.Copied, s.MaxResidency = totals["allocated"], totals["copied"], totals["maximum residency"]
	s.MutatorSeconds, s.GCSeconds = totals["MUT"], totals["GC"]
	return &s, bad
}

// divergence returns the index of the first collection that differs between
// two runs, or that only one of them has.
func divergence(a, b []Collection) (at int, found bool) {
	for at < len(a) && at < len(b) && a[at] == b[at] {
		at++
	}
	return at, at < max(len(a), len(b))
}

// earliestDivergence finds the run that parts soonest from the first. No two
// runs can part sooner, since up to there all agree with the first.
func earliestDivergence(samples []Sample) (run, at int, found bool) {
	for i, s := range samples {
		if n, ok := divergence(samples[0].Stats.Collections, s.Stats.Collections); ok && (!found || n < at) {
			run, at, found = i, n, true
		}
	}
	return run, at, found
}
