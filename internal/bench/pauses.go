package bench

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spindle-rts/spindle/internal/program"
)

// Service is a mode of bench/cliffs/pauses.hs, with a size that keeps 200 to 400 MB live.
type Service struct {
	Name    string
	Entries int
}

// Services lists the workloads of make bench-pauses.
func Services() []Service {
	return []Service{{"cache", 2_000_000}, {"sessions", 1_000_000}, {"window", 300_000}, {"threads", 150_000}}
}

// PauseContenders lists the rows of each.
func PauseContenders() []Contender {
	return []Contender{
		{Name: "Stock, `-A4m`", Runtime: program.Stock, RTSFlags: []string{"-A4m"}},
		{Name: "Stock, `-xn`", Runtime: program.Stock, RTSFlags: []string{"-xn"}},
		{Name: "Spindle", Runtime: program.Spindle},
	}
}

// LoadPauses loads the program of make bench-pauses, from the root of the checkout.
func LoadPauses() (*program.Program, error) { return loadProbed("pauses") }

// tightLimit is the -M of the last row, in multiples of the live data.
const tightLimit = 1.4

// Measure runs the contenders in turn and then Spindle under a tight limit, and prints their rows.
func (s Service) Measure(ctx context.Context, w io.Writer, b *program.Builder, m *Meter, p *program.Program, rtsFlags []string, runs int) error {
	measure := func(contenders ...Contender) ([][]Sample, error) {
		return runContenders(ctx, b, p, contenders, runs, func(exe string, c Contender) (Sample, error) {
			return m.probe(ctx, exe, s.Entries, s.Name, slices.Concat([]string{"-T"}, rtsFlags, c.RTSFlags))
		})
	}
	contenders := PauseContenders()
	samples, err := measure(contenders...)
	if err != nil {
		return err
	}
	limit := fmt.Sprintf("-M%.0fm", tightLimit*samples[len(samples)-1][0].Figures.one("live_mb"))
	limited := Contender{Name: "Spindle, `" + limit + "`", Runtime: program.Spindle, RTSFlags: []string{limit}}
	more, err := measure(limited)
	if err != nil {
		return err
	}
	return printPauses(w, s.Name, append(contenders, limited), append(samples, more...))
}

// percentile returns the least of xs that p percent of them do not exceed, or 0 if there are none.
func percentile(xs []float64, p int) float64 {
	if len(xs) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(xs))[(len(xs)*p+99)/100-1]
}

func pauseColumns() []metric {
	figure := func(name string, decimals int, key string) metric {
		return metric{name: name, decimals: decimals, of: func(s Sample) float64 { return s.Figures.one(key) }}
	}
	pauses := func(name string, p int) metric {
		return metric{name: name, decimals: 1, of: func(s Sample) float64 { return percentile(s.Figures["pause_ms"], p) }}
	}
	return []metric{
		pauses("Longest pause, ms", 100), pauses("99th percentile, ms", 99), figure("Run, s", 1, "steady_wall"),
		figure("Major collections", 0, "major_collections"), figure("Live, MB", 0, "live_mb"), {name: "Peak, MB", of: peakMemory.of},
	}
}

// PrintPauseHeading starts the table.
func PrintPauseHeading(w io.Writer) {
	titles := []string{"Service", "Runtime"}
	for _, m := range pauseColumns() {
		titles = append(titles, m.name)
	}
	markdownHeading(w, titles...)
}

func printPauses(w io.Writer, service string, contenders []Contender, samples [][]Sample) error {
	for i, c := range contenders {
		cells := []string{service, c.Name}
		for _, m := range pauseColumns() {
			xs := m.values(samples[i])
			if slices.ContainsFunc(xs, math.IsNaN) {
				return fmt.Errorf("on %s: the output does not give %q", c.Name, m.name)
			}
			cells = append(cells, m.format(median(xs)))
		}
		for _, s := range samples[i] {
			if got, want := s.Figures.one("checksum"), samples[0][0].Figures.one("checksum"); got != want {
				return fmt.Errorf("on %s: checksum %.0f, want %.0f", c.Name, got, want)
			}
			if s.Figures.one("major_collections") < 1 {
				return fmt.Errorf("on %s: the run is too short to have a major collection", c.Name)
			}
		}
		markdownRow(w, cells...)
	}
	return nil
}
