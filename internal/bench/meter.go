// Package bench measures executables on Spindle and on the stock runtime.
//
// A Meter takes one Sample of one run. An Experiment repeats that for any
// executables, and is spindle bench; Compare repeats it for a program of the
// benchmark suite, and is make bench. A Cliff is a case of make bench-cliffs,
// and MeasurePauses is make bench-pauses.
package bench

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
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
	Seconds    float64 // of wall time
	CPUSeconds float64 // user and system, over all threads
	PeakMB     float64 // resident
	Stats      *Stats  // what the runtime reported, if it was asked
	Figures    Figures // what the program reported, if it is a cliff
}

// Meter runs programs one at a time and measures them.
type Meter struct {
	dir   string
	limit time.Duration
}

// NewMeter builds the launcher in dir with the C compiler cc. The meter gives
// up on a run that takes longer than limit, unless that is 0.
func NewMeter(ctx context.Context, cc, dir string, limit time.Duration) (*Meter, error) {
	cmd := exec.CommandContext(ctx, cc, "-O", "-xc", "-", "-o", filepath.Join(dir, "launcher"))
	cmd.Stdin = strings.NewReader(launcherSource)
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the launcher: %w\n%s", err, output)
	}
	return &Meter{dir, limit}, nil
}

// command is one way to run an executable. Its zero fields are as in exec.Cmd.
type command struct {
	argv           []string
	dir            string
	ghcrts         string
	stdin          io.Reader
	stdout, stderr io.Writer
}

// errKilled is the failure of a run that exceeds the meter's limit.
var errKilled = errors.New("killed")

// pipeGrace is how long a process that the program left behind may hold its
// output open.
const pipeGrace = time.Second

// measure runs c once, and returns its cost and its status as a shell gives it.
func (m *Meter) measure(ctx context.Context, c command) (Sample, int, error) {
	if m.limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, m.limit, fmt.Errorf("%w after %v", errKilled, m.limit))
		defer cancel()
	}
	reportPath := filepath.Join(m.dir, "report")
	cmd := exec.CommandContext(ctx, filepath.Join(m.dir, "launcher"), slices.Concat([]string{reportPath}, c.argv)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.dir, c.stdin, c.stdout, c.stderr
	cmd.Env, cmd.WaitDelay = append(os.Environ(), "GHCRTS="+c.ghcrts), pipeGrace
	if err := cmd.Run(); ctx.Err() != nil {
		return Sample{}, 0, context.Cause(ctx)
	} else if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return Sample{}, 0, fmt.Errorf("launcher: %w", err)
	}

	report, err := os.ReadFile(reportPath)
	if err != nil {
		return Sample{}, 0, err
	}
	var status, wall, cpu, kilobytes int64
	if _, err := fmt.Sscan(string(report), &status, &wall, &cpu, &kilobytes); err != nil {
		return Sample{}, 0, fmt.Errorf("launcher's report: %w", err)
	}
	s := Sample{Seconds: float64(wall) / 1e9, CPUSeconds: float64(cpu) / 1e9, PeakMB: float64(kilobytes) / 1024}
	return s, program.Status(syscall.WaitStatus(status)), nil
}

// Run runs exe, a build of p, once. A run with the wrong status or output is an
// error.
func (m *Meter) Run(ctx context.Context, p *program.Program, exe string, rtsFlags []string) (Sample, error) {
	var stdout, stderr strings.Builder
	argv := slices.Concat([]string{exe}, p.Runs[0], []string{"+RTS"}, rtsFlags)
	s, status, err := m.measure(ctx, command{argv: argv, dir: m.dir, stdout: &stdout, stderr: &stderr})
	if err == nil {
		err = p.CheckStatus(status)
	}
	if err != nil {
		return Sample{}, withStderr(err, stderr.String())
	}
	return s, p.CheckStdout(stdout.String())
}

// withStderr adds the start of what a failed run said.
func withStderr(err error, stderr string) error {
	if stderr = strings.TrimSpace(stderr); stderr == "" {
		return err
	}
	return fmt.Errorf("%w\n%.1000s", err, stderr)
}

// takeTurns returns runs samples of each of n subjects. They take turns, so
// that a change in the machine's load falls on all alike.
func takeTurns(n, runs int, run func(subject int) (Sample, error)) ([][]Sample, error) {
	samples := make([][]Sample, n)
	for range runs {
		for i := range n {
			s, err := run(i)
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], s)
		}
	}
	return samples, nil
}
