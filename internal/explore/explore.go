// Package explore searches the schedules of a program for one that makes it fail.
//
// It knows the runtime only as a user does: by its options, its messages and the
// files of package schedule. The search tries seeds and records nothing. The
// lowest seed of each failure is then recorded, confirmed by replay, shrunk, and
// replayed once more for its story.
package explore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/symbols"
	"github.com/spindle-rts/spindle/internal/text"
	"github.com/spindle-rts/spindle/schedule"
)

// Config describes a search.
type Config struct {
	Program string
	Args    []string
	// Stdin is read to its end once, and fed to every run. It may be nil.
	Stdin io.Reader

	// The seeds are Runs numbers from FirstSeed on, of which Shard takes its part.
	FirstSeed, Runs uint64
	Shard           Shard
	Jobs            int
	// Capabilities is the program's -N, or zero to leave that alone.
	Capabilities  int
	CompareOutput bool
	Faults        schedule.Faults
	// FailOnUncaught fails a run in which any thread dies of an exception.
	FailOnUncaught bool
	// Each searches the tests of a suite one by one, and KeepGoing goes on after a failure.
	Each, KeepGoing bool
	// MinRuns is how many runs a search without a failure must make.
	MinRuns uint64

	// No run starts after Budget, unless that is zero. One that lasts HangLimit has hung.
	Budget, HangLimit, ShrinkBudget time.Duration
	// Save is where a failing schedule goes.
	Save string
	// Terminal says that the command to reproduce a failure will be typed at one.
	Terminal bool
	// Preamble starts that command, to give it this process's folder and environment.
	Preamble string

	// Ran is called after each run of the search, and Note with each later stage.
	// No two calls overlap.
	Ran  func(runs, planned uint64)
	Note func(string)
}

// Shard is the Index-th of Count parts, from 1. It is a pflag.Value.
type Shard struct{ Index, Count uint64 }

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Type names the value in the help.
func (Shard) Type() string { return "I/N" }

// Set parses I/N.
func (s *Shard) Set(text string) error {
	i, n, _ := strings.Cut(text, "/")
	index, err1 := strconv.ParseUint(i, 10, 64)
	count, err2 := strconv.ParseUint(n, 10, 64)
	if err1 != nil || err2 != nil || index < 1 || index > count {
		return errors.New("expected I/N with I from 1 to N, such as 2/8")
	}
	*s = Shard{index, count}
	return nil
}

// share is the shard's part of so many seeds.
func (s Shard) share(seeds uint64) uint64 {
	if seeds < s.Index {
		return 0
	}
	return (seeds-s.Index)/s.Count + 1
}

// seed returns the shard's ith seed, from 0.
func (c *Config) seed(i uint64) uint64 { return c.FirstSeed + c.Shard.Index - 1 + i*c.Shard.Count }

// explorer runs the program with one list of arguments.
type explorer struct {
	Config
	path, scratch, stdin string
	table                func() *symbols.Table
	// expected is the output of the first seed, if output is compared.
	expected *capture
}

// newExplorer makes a folder, scratch, which the caller removes.
func newExplorer(ctx context.Context, c Config) (e *explorer, err error) {
	e = &explorer{Config: c, stdin: os.DevNull}
	if e.path, err = locate(c.Program); err != nil {
		return nil, err
	}
	e.table = sync.OnceValue(func() *symbols.Table {
		if table := symbols.Load(e.path); table.Fixed() {
			return table
		}
		return &symbols.Table{} // a story does not say where the program was loaded
	})
	if e.scratch, err = os.MkdirTemp("", "spindle-explore-"); err != nil {
		return nil, err
	}
	if err := e.spoolStdin(ctx); err != nil {
		return nil, errors.Join(err, os.RemoveAll(e.scratch))
	}
	return e, nil
}

// Run searches. An error means that the search could not be made, not that the
// program failed.
func Run(ctx context.Context, c Config) (*Report, error) {
	e, err := newExplorer(ctx, c)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(e.scratch)
	if err := e.checkSave(); err != nil {
		return nil, err
	}
	if err := e.checkOptions(ctx); err != nil {
		return nil, err
	}
	s := newSearch(e)
	if c.Each {
		err = s.eachTest(ctx)
	} else {
		err = s.wholeProgram(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s.conclude(ctx)
}

// spoolStdin copies the input to a file, which each run opens afresh.
func (e *explorer) spoolStdin(ctx context.Context) error {
	if e.Stdin == nil {
		return nil
	}
	f, err := os.Create(filepath.Join(e.scratch, "stdin"))
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	var size int64
	go func() {
		var err error
		size, err = io.Copy(f, e.Stdin)
		done <- errors.Join(err, f.Close())
	}()
	for slow := time.After(2 * time.Second); ; {
		select {
		case <-slow:
			e.Note("Waiting for the end of standard input, which every run gets. If there is none, add </dev/null.")
		case <-ctx.Done():
			return ctx.Err()
		case err := <-done:
			if size > 0 {
				e.stdin = f.Name()
			}
			return err
		}
	}
}

// checkOptions keeps a runtime's refusal of our options from passing for a bug.
// With --info the runtime reads them and exits before the program starts.
func (e *explorer) checkOptions(ctx context.Context) error {
	options := append(e.seedOptions(e.FirstSeed), exitOnDeadlock, "--info")
	o, err := e.invoke(ctx, invocation{options: options, limit: time.Minute})
	switch {
	case err != nil:
		return err
	case o.failed():
		problem, _, _ := strings.Cut(o.stderr, "\n")
		return fmt.Errorf("%s does not start under a seed: %s", e.Program, text.Printable(problem))
	case !strings.Contains(o.stdout.String(), `("GHC RTS"`):
		return fmt.Errorf("%s ignores %s; link it with this version of spindle ghc", e.Program, optionsVariable)
	case e.Capabilities > 1 && !strings.Contains(o.stdout.String(), `"rts_thr`):
		return fmt.Errorf("-N%d needs a program built with -threaded, and %s was not", e.Capabilities, e.Program)
	}
	return nil
}
