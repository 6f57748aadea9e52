// Package bench measures programs on Spindle against the stock runtime.
package bench

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spindle-rts/spindle/internal/program"
)

//go:embed launcher/launcher.c
var launcherSource string

// Sample is the cost of one run.
type Sample struct {
	Seconds float64 // of wall time
	PeakMB  float64 // resident
}

// Meter runs programs one at a time and measures them.
type Meter struct {
	dir   string
	limit time.Duration
}

// NewMeter builds the launcher in dir with the C compiler cc. The meter gives
// up on a run that takes longer than limit.
func NewMeter(ctx context.Context, cc, dir string, limit time.Duration) (*Meter, error) {
	cmd := exec.CommandContext(ctx, cc, "-O", "-xc", "-", "-o", filepath.Join(dir, "launcher"))
	cmd.Stdin = strings.NewReader(launcherSource)
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the launcher: %w\n%s", err, output)
	}
	return &Meter{dir, limit}, nil
}

// Run runs exe once. A run with the wrong status or output is an error.
func (m *Meter) Run(ctx context.Context, p *program.Program, exe string, rtsFlags []string) (Sample, error) {
	ctx, cancel := context.WithTimeout(ctx, m.limit)
	defer cancel()
	reportPath := filepath.Join(m.dir, "report")
	args := slices.Concat([]string{reportPath, exe}, p.Runs[0], []string{"+RTS"}, rtsFlags)

	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, filepath.Join(m.dir, "launcher"), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = m.dir, &stdout, &stderr
	cmd.Env = append(os.Environ(), "GHCRTS=")
	if err := cmd.Run(); ctx.Err() == context.DeadlineExceeded {
		return Sample{}, fmt.Errorf("killed after %v", m.limit)
	} else if err != nil {
		return Sample{}, fmt.Errorf("launcher: %w\n%s", err, &stderr)
	}

	report, err := os.ReadFile(reportPath)
	if err != nil {
		return Sample{}, err
	}
	var status, nanoseconds, kilobytes int64
	if _, err := fmt.Sscan(string(report), &status, &nanoseconds, &kilobytes); err != nil {
		return Sample{}, fmt.Errorf("launcher's report: %w", err)
	}
	if err := p.CheckStatus(program.Status(syscall.WaitStatus(status))); err != nil {
		return Sample{}, fmt.Errorf("%w\n%.1000s", err, stderr.String())
	}
	return Sample{float64(nanoseconds) / 1e9, float64(kilobytes) / 1024}, p.CheckStdout(stdout.String())
}
