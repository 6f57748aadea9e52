package bench

import (
	"context"
	"fmt"
	"slices"

	"github.com/spindle-rts/spindle/internal/program"
)

// Contender is a runtime with some flags: one column of the results.
type Contender struct {
	Name     string
	Runtime  program.Runtime
	RTSFlags []string // go after the program's own, and so win
}

// Way is how the contender's executables are linked.
func (c Contender) Way() program.Way {
	return program.Way{Runtime: c.Runtime, Threaded: true}
}

// Compare returns the median sample of each contender. They take turns, so
// that a change in the machine's load falls on all alike.
func Compare(ctx context.Context, b *program.Builder, m *Meter, p *program.Program, contenders []Contender, runs int) ([]Sample, error) {
	exes := make([]string, len(contenders))
	for i, c := range contenders {
		var err error
		if exes[i], err = b.Build(ctx, p, c.Way()); err != nil {
			return nil, err
		}
	}

	seconds, peaks := make([][]float64, len(contenders)), make([][]float64, len(contenders))
	for range runs {
		for i, c := range contenders {
			s, err := m.Run(ctx, p, exes[i], slices.Concat(p.RTSFlags, c.RTSFlags))
			if err != nil {
				return nil, fmt.Errorf("on %s: %w", c.Name, err)
			}
			seconds[i], peaks[i] = append(seconds[i], s.Seconds), append(peaks[i], s.PeakMB)
		}
	}

	medians := make([]Sample, len(contenders))
	for i := range medians {
		medians[i] = Sample{median(seconds[i]), median(peaks[i])}
	}
	return medians, nil
}

func median(xs []float64) float64 {
	xs = slices.Sorted(slices.Values(xs))
	return (xs[(len(xs)-1)/2] + xs[len(xs)/2]) / 2
}
