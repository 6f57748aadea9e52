package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spindle-rts/spindle/internal/program"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

// Cliff is a case whose cost can grow out of proportion. It is measured at
// sizes n and 10n on both runtimes, and gives a row for each of its checks.
type Cliff struct {
	Name string

	dir, program string // dir is cliffDir if empty
	mode         string
	n            int
	rts          string
	nonThreaded  bool
	baseline     func(setting) setting // what each run is compared with, if anything
	checks       []check
}

// setting is what varies between the runs of a cliff's executable.
type setting struct {
	size int
	rts  string
}

// check is a figure and the target for it.
type check struct {
	figure figure
	target target
}

// figure is a number that a run of some size gives; lower is better. It is NaN
// if the program did not print it, and infinite if the program gave up.
type figure struct {
	name  string
	of    func(s Sample, size int) float64
	worst bool // the worst run counts, not the median
}

// reading is a figure over all the runs of one setting on one runtime.
type reading struct {
	value    float64 // NaN if a run exceeded the limit
	baseline float64 // likewise, and 0 if the cliff has none
}

// readings holds one row of the table, at n and then at 10n.
type readings struct{ stock, spindle [2]reading }

// target bounds a score, which is NaN if a run that it needs exceeded the limit.
type target struct {
	text  string
	score func(readings) float64
	met   func(score float64) bool
	ratio bool // the score is not in the row already
}

func (t target) verdict(r readings) string {
	for _, ours := range r.spindle {
		if math.IsNaN(ours.value) || math.IsNaN(ours.baseline) {
			return "**missed**"
		}
	}
	score := t.score(r)
	if math.IsNaN(score) {
		return "unknown"
	}
	word := "**missed**"
	if t.met(score) {
		word = "met"
	}
	if t.ratio && !math.IsInf(score, 0) {
		word += ": " + significant(score) + "×"
	}
	return word
}

const cliffDir = "bench/cliffs"

// loadProbed loads a program that imports Probe. The builder watches only the
// main module and the flags, so a flag carries the digest of Probe.
func loadProbed(name string) (*program.Program, error) {
	probe, err := os.ReadFile(filepath.Join(cliffDir, "Probe.hs"))
	if err != nil {
		return nil, err
	}
	p, err := program.Load(cliffDir, name)
	if err != nil {
		return nil, err
	}
	p.GHCFlags = append(p.GHCFlags, "-DPROBE_"+toolchain.Digest(string(probe)))
	return p, nil
}

// Load loads the cliff's program, from the root of the checkout.
func (c Cliff) Load() (*program.Program, error) {
	if c.dir != "" {
		return program.Load(c.dir, c.program)
	}
	return loadProbed(c.program)
}

// Ways is how the cliff is linked: for stock, and then for Spindle.
func (c Cliff) Ways() []program.Way {
	return []program.Way{{Runtime: program.Stock, Threaded: !c.nonThreaded}, {Runtime: program.Spindle, Threaded: !c.nonThreaded}}
}

// trial is a setting on a runtime, given as an index into Ways.
type trial struct {
	way int
	setting
}

// trials holds the samples of each trial, and none for one that exceeded the limit.
type trials map[trial][]Sample

// measure runs the cliff's trials in turn. One that exceeds the limit is not repeated.
func (c Cliff) measure(runs int, run func(trial) (Sample, error)) (trials, error) {
	var order []trial
	for _, size := range []int{c.n, 10 * c.n} {
		settings := []setting{{size, c.rts}}
		if c.baseline != nil {
			settings = append(settings, c.baseline(settings[0]))
		}
		for _, s := range settings {
			if !slices.Contains(order, trial{0, s}) {
				order = append(order, trial{0, s}, trial{1, s})
			}
		}
	}
	over := make([]bool, len(order))
	samples, err := takeTurns(len(order), runs, func(i int) (Sample, error) {
		if over[i] {
			return Sample{}, nil
		}
		s, err := run(order[i])
		if over[i] = errors.Is(err, errKilled); err != nil && !over[i] {
			return s, fmt.Errorf("size %d on %s: %w", order[i].size, c.Ways()[order[i].way], err)
		}
		return s, nil
	})
	if err != nil {
		return nil, err
	}
	all := trials{}
	for i, t := range order {
		if !over[i] {
			all[t] = samples[i]
		}
	}
	return all, nil
}

// read works out one row.
func (c Cliff) read(all trials, f figure) (readings, error) {
	var err error
	fold := func(t trial) float64 {
		var xs []float64
		for _, s := range all[t] {
			xs = append(xs, f.of(s, t.size))
		}
		switch {
		case len(xs) == 0:
			return math.NaN()
		case slices.ContainsFunc(xs, math.IsNaN):
			err = fmt.Errorf("size %d on %s: the output does not give %q", t.size, c.Ways()[t.way], f.name)
			return math.NaN()
		case f.worst:
			return slices.Max(xs)
		}
		return median(xs)
	}
	var rows [2][2]reading
	for way := range rows {
		for i, size := range []int{c.n, 10 * c.n} {
			s := setting{size, c.rts}
			rows[way][i].value = fold(trial{way, s})
			if c.baseline != nil {
				rows[way][i].baseline = fold(trial{way, c.baseline(s)})
			}
		}
	}
	return readings{rows[0], rows[1]}, err
}

func (r reading) format(limit time.Duration) string {
	switch {
	case math.IsNaN(r.value):
		return fmt.Sprintf("> %g s", limit.Seconds())
	case math.IsInf(r.value, 1):
		return "gave up"
	case r.baseline > 0:
		return fmt.Sprintf("%s (%s×)", significant(r.value), significant(r.value/r.baseline))
	}
	return significant(r.value)
}

// PrintCliffHeading starts the table that Measure adds to.
func PrintCliffHeading(w io.Writer) {
	markdownHeading(w, "Case", "Figure", "n", "Stock, n", "Stock, 10n", "Spindle, n", "Spindle, 10n", "Target", "Verdict")
}

// Measure measures the cliff and prints its rows.
func (c Cliff) Measure(ctx context.Context, w io.Writer, b *program.Builder, m *Meter, runs int) error {
	p, err := c.Load()
	if err != nil {
		return err
	}
	var exes []string
	for _, way := range c.Ways() {
		exe, err := b.Build(ctx, p, way)
		if err != nil {
			return err
		}
		exes = append(exes, exe)
	}
	all, err := c.measure(runs, func(t trial) (Sample, error) {
		return m.probe(ctx, exes[t.way], t.size, c.mode, strings.Fields(t.rts))
	})
	if err != nil {
		return err
	}
	return c.print(w, all, m.limit)
}

func (c Cliff) print(w io.Writer, all trials, limit time.Duration) error {
	name := c.Name
	if c.rts != "" {
		name += ", `" + c.rts + "`"
	}
	if c.nonThreaded {
		name += ", no `-threaded`"
	}
	for _, check := range c.checks {
		r, err := c.read(all, check.figure)
		if err != nil {
			return err
		}
		markdownRow(w, name, check.figure.name, metric{}.format(float64(c.n)),
			r.stock[0].format(limit), r.stock[1].format(limit), r.spindle[0].format(limit), r.spindle[1].format(limit),
			check.target.text, check.target.verdict(r))
	}
	return nil
}
