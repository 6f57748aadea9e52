package bench

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/internal/program"
)

// Compiler is a command that runs GHC.
type Compiler struct {
	Name    string
	Command []string
}

// MeasureCompilers has the compilers take turns at building each program from nothing, and
// prints the sums of their medians and the ratio of the last to the first.
func MeasureCompilers(ctx context.Context, w io.Writer, m *Meter, programs []*program.Program, compilers []Compiler, runs int) error {
	totals := make([]Sample, len(compilers))
	for _, p := range programs {
		samples, err := takeTurns(len(compilers), runs, func(i int) (Sample, error) { return m.compile(ctx, compilers[i], p) })
		if err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		for i, s := range samples {
			totals[i].Seconds += median(wallTime.values(s))
			totals[i].CPUSeconds += median(cpuTime.values(s))
			totals[i].PeakMB = max(totals[i].PeakMB, median(peakMemory.values(s)))
		}
	}
	markdownHeading(w, "GHC on", "Wall time, s", "CPU time, s", "Peak memory, MB")
	for i, s := range totals {
		fmt.Fprintf(w, "| %s | %.1f | %.1f | %.0f |\n", compilers[i].Name, s.Seconds, s.CPUSeconds, s.PeakMB)
	}
	first, last := totals[0], totals[len(totals)-1]
	_, err := fmt.Fprintf(w, "| Ratio | %.2f | %.2f | %.2f |\n", last.Seconds/first.Seconds, last.CPUSeconds/first.CPUSeconds, last.PeakMB/first.PeakMB)
	return err
}

func (m *Meter) compile(ctx context.Context, c Compiler, p *program.Program) (Sample, error) {
	out, err := os.MkdirTemp(m.dir, "objects")
	if err != nil {
		return Sample{}, err
	}
	defer os.RemoveAll(out)
	argv := slices.Concat(c.Command, []string{"-v0", "-j2", "-O", "-threaded", "-outputdir", out, "-o", filepath.Join(out, "program")}, p.GHCFlags, p.Sources())
	var stderr strings.Builder
	s, status, err := m.measure(ctx, command{argv: argv, dir: p.Dir, stderr: &stderr})
	if err == nil && status != 0 {
		err = withStderr(fmt.Errorf("GHC on %s exited with status %d", c.Name, status), stderr.String())
	}
	return s, err
}
