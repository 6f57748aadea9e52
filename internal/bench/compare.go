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

// Compare returns the median sample of each contender.
func Compare(ctx context.Context, b *program.Builder, m *Meter, p *program.Program, contenders []Contender, runs int) ([]Sample, error) {
	samples, err := runContenders(ctx, b, p, contenders, runs, func(exe string, c Contender) (Sample, error) {
		return m.Run(ctx, p, exe, slices.Concat(p.RTSFlags, c.RTSFlags))
	})
	if err != nil {
		return nil, err
	}

	medians := make([]Sample, len(contenders))
	for i, s := range samples {
		medians[i] = Sample{Seconds: median(wallTime.values(s)), CPUSeconds: median(cpuTime.values(s)), PeakMB: median(peakMemory.values(s))}
	}
	return medians, nil
}

// runContenders builds p for each contender, and then lets them take turns.
func runContenders(ctx context.Context, b *program.Builder, p *program.Program, contenders []Contender, runs int, run func(exe string, c Contender) (Sample, error)) ([][]Sample, error) {
	exes := make([]string, len(contenders))
	for i, c := range contenders {
		var err error
		if exes[i], err = b.Build(ctx, p, c.Way()); err != nil {
			return nil, err
		}
	}
	return takeTurns(len(contenders), runs, func(i int) (Sample, error) {
		s, err := run(exes[i], contenders[i])
		if err != nil {
			err = fmt.Errorf("on %s: %w", contenders[i].Name, err)
		}
		return s, err
	})
}
