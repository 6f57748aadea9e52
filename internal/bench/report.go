package bench

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchfmt"
)

func (r *Results) metrics() []metric {
	if r.Counters {
		return slices.Concat(costs, phases, counters)
	}
	return costs
}

// Report describes each program's runs, and then compares the programs.
func (r *Results) Report() string {
	var b strings.Builder
	for i, samples := range r.Samples {
		if i > 0 {
			fmt.Fprintln(&b)
		}
		fmt.Fprintf(&b, "%s, runs: %d\n", r.Programs[i], len(samples))
		r.printSpread(&b, samples)
		if r.Counters && len(samples) > 1 {
			printVariation(&b, samples)
		}
	}
	if len(r.Samples) == 2 {
		r.printRatios(&b)
	}
	return b.String()
}

// printGrid prints rows with their first cells to the left and the rest to the right.
func printGrid(w io.Writer, rows [][]string) {
	var width int
	for _, row := range rows {
		width = max(width, len(row[0]))
	}
	grid := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, row := range rows {
		fmt.Fprintf(grid, "%-*s\t%s\t\n", width, row[0], strings.Join(row[1:], "\t"))
	}
	grid.Flush()
}

func (r *Results) printSpread(w io.Writer, samples []Sample) {
	rows := [][]string{{"", "median", "min", "max", "std dev"}}
	for _, m := range r.metrics() {
		xs, spread := m.values(samples), "-"
		if varies(xs) {
			spread = fmt.Sprintf("%.1f%%", 100*stats.StdDev(xs)/stats.Mean(xs))
			if spread == "0.0%" {
				spread = "<0.1%"
			}
		} else if len(xs) > 1 {
			spread = "0"
		}
		rows = append(rows, []string{m.name, m.format(median(xs)), m.format(slices.Min(xs)), m.format(slices.Max(xs)), spread})
	}
	printGrid(w, rows)
}

func printVariation(w io.Writer, samples []Sample) {
	var varying []string
	for _, m := range counters {
		if varies(m.values(samples)) {
			varying = append(varying, m.name)
		}
	}
	if len(varying) == 0 {
		fmt.Fprintln(w, "The counters are the same in every run.")
	} else {
		fmt.Fprintf(w, "Counters that vary: %s.\n", strings.Join(varying, ", "))
	}
	if run, at, found := earliestDivergence(samples); found {
		fmt.Fprintf(w, "Runs 1 and %d first diverge at collection %d:\n", run+1, at+1)
		printGrid(w, [][]string{collectionHeading, collectionRow("run 1", samples[0], at), collectionRow(fmt.Sprint("run ", run+1), samples[run], at)})
	}
}

var collectionHeading = []string{"", "allocated", "copied", "live", "generation"}

func collectionRow(name string, s Sample, at int) []string {
	if at >= len(s.Stats.Collections) {
		return []string{name + " (ended)", "-", "-", "-", "-"}
	}
	c, whole := s.Stats.Collections[at], metric{}.format
	return []string{name, whole(c.Allocated), whole(c.Copied), whole(c.Live), fmt.Sprint(c.Generation)}
}

func (r *Results) printRatios(w io.Writer) {
	fmt.Fprintf(w, "\n%s / %s\n", r.Programs[0], r.Programs[1])
	rows := [][]string{{"", "ratio", fmt.Sprintf("%.0f%% interval", 100*confidence), "verdict"}}
	for _, m := range r.metrics() {
		rows = append(rows, append([]string{m.name}, ratioCells(m.values(r.Samples[0]), m.values(r.Samples[1]))...))
	}
	printGrid(w, rows)
	if !r.Counters {
		return
	}
	a, b := r.Samples[0][0], r.Samples[1][0]
	if at, found := divergence(a.Stats.Collections, b.Stats.Collections); found {
		fmt.Fprintf(w, "Their first runs diverge at collection %d:\n", at+1)
		printGrid(w, [][]string{collectionHeading, collectionRow(r.Programs[0], a, at), collectionRow(r.Programs[1], b, at)})
	}
}

func ratioCells(xs, ys []float64) []string {
	ratio, low, high := pairedRatio(xs, ys)
	if math.IsNaN(ratio) {
		return []string{"-", "-", "-"}
	}
	interval, verdict := fmt.Sprintf("%.3f to %.3f", low, high), "unclear"
	switch {
	case math.IsNaN(low):
		interval = "-"
	case slices.Equal(xs, ys):
		verdict = "same"
	case high < 1:
		verdict = "lower"
	case low > 1:
		verdict = "higher"
	}
	return []string{fmt.Sprintf("%.3f", ratio), interval, verdict}
}

// WriteBenchstat writes every run in Go's benchmark format. All are named after
// the first program, so that benchstat pairs them, and the key "exe" tells the
// programs apart. The baseline comes first, as benchstat expects.
func (r *Results) WriteBenchstat(w io.Writer) error {
	name := []rune(strings.Join(strings.Fields(filepath.Base(r.Programs[0])), "_"))
	title := strings.ToUpper(string(name[:min(1, len(name))])) + string(name[min(1, len(name)):])
	out := benchfmt.NewWriter(w)
	for i, samples := range slices.Backward(r.Samples) {
		for _, s := range samples {
			result := benchfmt.Result{Name: benchfmt.Name(title), Iters: 1}
			if len(r.Programs) > 1 {
				result.Config = []benchfmt.Config{{Key: "exe", Value: []byte(r.Programs[i]), File: true}}
			}
			for _, m := range r.metrics() {
				result.Values = append(result.Values, benchfmt.Value{Value: math.Round(m.of(s) * m.scale), Unit: m.unit})
			}
			if err := out.Write(&result); err != nil {
				return err
			}
		}
	}
	return nil
}
