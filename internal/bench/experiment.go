package bench

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Experiment is a measurement of executables that may be on either runtime.
type Experiment struct {
	Programs []string // one, or one and the baseline to compare it with
	Args     []string
	Input    string // the file that each run reads as stdin, if any
	Runs     int
	Warmup   int  // runs that come first and do not count
	Counters bool // ask the runtime for its statistics, which needs -rtsopts
}

// Results holds the samples of an experiment, by program and then by run.
type Results struct {
	Experiment
	Samples [][]Sample
}

// ErrNoRTSOpts is the failure of a program that will not write statistics to a file.
var ErrNoRTSOpts = errors.New("it was linked without -rtsopts, so its counters cannot be read")

// Run does the experiment. It stops at the first run that fails.
func (e Experiment) Run(ctx context.Context, m *Meter) (*Results, error) {
	paths := make([]string, len(e.Programs))
	for i, name := range e.Programs {
		var err error
		if paths[i], err = findExecutable(name); err != nil {
			return nil, err
		}
	}
	samples, err := takeTurns(len(paths), e.Warmup+e.Runs, func(i int) (Sample, error) {
		s, err := e.runOnce(ctx, m, paths[i])
		if err != nil {
			err = fmt.Errorf("%s: %w", e.Programs[i], err)
		}
		return s, err
	})
	if err != nil {
		return nil, err
	}
	for i := range samples {
		samples[i] = samples[i][e.Warmup:]
	}
	return &Results{e, samples}, nil
}

// ScratchDir makes a folder for the meter of an experiment. Its name goes into
// GHCRTS, which has no quoting, and the stock runtime takes it as a format.
func ScratchDir() (string, error) {
	parent := os.TempDir()
	if !filepath.IsAbs(parent) || strings.ContainsAny(parent, "% \t\n\v\f\r") {
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, "spindle-bench-")
}

// findExecutable looks on PATH as a shell does, and then in the current folder.
func findExecutable(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil && !strings.Contains(name, "/") {
		if local, err := exec.LookPath("./" + name); err == nil {
			return local, nil
		}
	}
	if err != nil {
		return "", fmt.Errorf("cannot run %s: %w", name, errors.Unwrap(err))
	}
	return path, nil
}

// runOnce asks for statistics through GHCRTS, so that the program's arguments
// stay exactly as given, whatever +RTS or -- they hold.
func (e Experiment) runOnce(ctx context.Context, m *Meter, path string) (Sample, error) {
	var stderr head
	c := command{argv: slices.Concat([]string{path}, e.Args), ghcrts: os.Getenv("GHCRTS"), stderr: &stderr}
	if e.Input != "" {
		input, err := os.Open(e.Input)
		if err != nil {
			return Sample{}, err
		}
		defer input.Close()
		c.stdin = input
	}
	statsPath := filepath.Join(m.dir, "stats")
	if e.Counters {
		if err := os.RemoveAll(statsPath); err != nil {
			return Sample{}, err
		}
		c.ghcrts += " -S" + statsPath
	}

	s, status, err := m.measure(ctx, c)
	if err != nil {
		return Sample{}, err
	}
	text, err := os.ReadFile(statsPath)
	unwritten := e.Counters && errors.Is(err, fs.ErrNotExist)
	switch {
	case unwritten && strings.Contains(string(stderr), "-rtsopts"):
		return Sample{}, ErrNoRTSOpts
	case status != 0:
		return Sample{}, withStderr(fmt.Errorf("exit status %d", status), string(stderr))
	case !e.Counters:
		return s, nil
	case unwritten:
		return Sample{}, fmt.Errorf("either it is not a Haskell program, or %w", ErrNoRTSOpts)
	case err != nil:
		return Sample{}, err
	}
	s.Stats, err = parseStats(string(text))
	return s, err
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	const keep = 4096
	*h = append(*h, p[:min(len(p), keep-len(*h))]...)
	return len(p), nil
}
