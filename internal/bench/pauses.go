package bench

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/aclements/go-moremath/stats"

	"github.com/spindle-rts/spindle/internal/program"
)

const (
	cacheEntries = 2_000_000 // about 400 MB

	// PauseMicroseconds is the longest that a request may take without counting as a pause.
	PauseMicroseconds = 50

	// leastMajors is how many major collections the stock runtime must do in
	// the steady phase for its longest pause to mean anything.
	leastMajors = 2
)

// PauseContenders lists the rows of make bench-pauses. The first sets the
// target, and the last is held to it.
func PauseContenders() []Contender {
	return []Contender{
		{Name: "Stock", Runtime: program.Stock},
		{Name: "Stock, `-xn`", Runtime: program.Stock, RTSFlags: []string{"-xn"}},
		{Name: "Spindle", Runtime: program.Spindle},
	}
}

// LoadPauses loads the program of make bench-pauses, from the root of the checkout.
func LoadPauses() (*program.Program, error) { return loadProbed("pauses") }

// MeasurePauses runs the contenders in turn, and prints their table and the verdicts.
func MeasurePauses(ctx context.Context, w io.Writer, b *program.Builder, m *Meter, p *program.Program, runs int) error {
	contenders := PauseContenders()
	samples, err := runContenders(ctx, b, p, contenders, runs, func(exe string, c Contender) (Sample, error) {
		return m.probe(ctx, exe, cacheEntries, strconv.Itoa(PauseMicroseconds), slices.Concat([]string{"-T"}, c.RTSFlags))
	})
	if err != nil {
		return err
	}
	return printPauses(w, contenders, samples)
}

// percentile returns the least of xs that p percent of them do not exceed, or 0 if there are none.
func percentile(xs []float64, p int) float64 {
	if len(xs) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(xs))[(len(xs)*p+99)/100-1]
}

// collectionPauses keeps as many of the longest pauses as there were
// collections. Short pauses with other causes would otherwise pull down the
// percentile of a runtime that seldom collects. A collection too short to be
// seen counts as 0.
func collectionPauses(pauses []float64, collections int) []float64 {
	padded := slices.Concat(make([]float64, collections), pauses)
	slices.Sort(padded)
	return padded[len(pauses):]
}

func printPauses(w io.Writer, contenders []Contender, samples [][]Sample) error {
	const pauses = "pause_ms"
	figure := func(name string, decimals int, key string) metric {
		return metric{name: name, decimals: decimals, of: func(s Sample) float64 { return s.Figures.one(key) }}
	}
	var (
		longest = metric{name: "Longest, ms", decimals: 3, of: func(s Sample) float64 { return percentile(s.Figures[pauses], 100) }}
		p99     = metric{name: "99th percentile, ms", decimals: 3, of: func(s Sample) float64 { return percentile(s.Figures[pauses], 99) }}
		gcP99   = metric{name: "99th percentile of collections, ms", decimals: 3, of: func(s Sample) float64 {
			collections := s.Figures.one("collections")
			if !(collections >= 0) {
				return math.NaN()
			}
			return percentile(collectionPauses(s.Figures[pauses], int(collections)), 99)
		}}
		majors  = figure("Major collections", 0, "major_collections")
		columns = []metric{
			{name: "Pauses", of: func(s Sample) float64 { return float64(len(s.Figures[pauses])) }},
			longest, p99, gcP99,
			{name: "Paused, s", decimals: 2, of: func(s Sample) float64 { return stats.Sample{Xs: s.Figures[pauses]}.Sum() / 1e3 }},
			figure("Steady phase, s", 2, "steady_wall"),
			figure("Collections", 0, "collections"), majors,
			figure("Live, MB", 0, "live_mb"),
			{name: "Peak memory, MB", of: peakMemory.of},
		}
	)

	titles := []string{"Runtime"}
	for _, m := range columns {
		titles = append(titles, m.name)
	}
	markdownHeading(w, titles...)
	stock, ours := samples[0], samples[len(samples)-1]
	for i, c := range contenders {
		cells := []string{c.Name}
		for _, m := range columns {
			xs := m.values(samples[i])
			if slices.ContainsFunc(xs, math.IsNaN) {
				return fmt.Errorf("on %s: the output does not give %q", c.Name, m.name)
			}
			cells = append(cells, m.format(median(xs)))
		}
		for _, s := range samples[i] {
			if got, want := s.Figures.one("checksum"), stock[0].Figures.one("checksum"); got != want {
				return fmt.Errorf("on %s: checksum %.0f, want %.0f", c.Name, got, want)
			}
		}
		markdownRow(w, cells...)
	}
	if least := slices.Min(majors.values(stock)); least < leastMajors {
		return fmt.Errorf("the steady phase is too short: stock did %.0f major collections, want at least %d", least, leastMajors)
	}

	fmt.Fprintln(w)
	markdownHeading(w, "Pause", "Target", "Verdict")
	for _, m := range []metric{longest, p99, gcP99} {
		r := readings{stock: [2]reading{1: {value: median(m.values(stock))}}, spindle: [2]reading{1: {value: median(m.values(ours))}}}
		markdownRow(w, m.name, "stock / Spindle at least 1", beatsStock(1).verdict(r))
	}
	return nil
}
