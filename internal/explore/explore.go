// Package explore searches the schedules of a program for one that makes it fail.
//
// It knows the runtime only as a user does: by its options, its messages and the
// files of package schedule. The search tries seeds and records nothing. The
// lowest seed that fails is then recorded, confirmed by replay, shrunk, and
// replayed once more for its story.
package explore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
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
	Ran  func()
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

// Planned is the number of seeds in the shard.
func (c *Config) Planned() uint64 {
	if c.Runs < c.Shard.Index {
		return 0
	}
	return (c.Runs-c.Shard.Index)/c.Shard.Count + 1
}

// seed returns the shard's ith seed, from 0.
func (c *Config) seed(i uint64) uint64 { return c.FirstSeed + c.Shard.Index - 1 + i*c.Shard.Count }

type explorer struct {
	Config
	path, scratch, stdin string
	// expected is the output of the first seed, if output is compared.
	expected *capture
}

// Run searches. An error means that the search could not be made, not that the
// program failed.
func Run(ctx context.Context, c Config) (*Report, error) {
	e := &explorer{Config: c, stdin: os.DevNull}
	var err error
	if e.path, err = locate(c.Program); err != nil {
		return nil, err
	}
	if err := e.checkSave(); err != nil {
		return nil, err
	}
	if e.scratch, err = os.MkdirTemp("", "spindle-explore-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(e.scratch)
	if err := e.spoolStdin(ctx); err != nil {
		return nil, err
	}
	if err := e.checkOptions(ctx); err != nil {
		return nil, err
	}

	start := time.Now()
	r := &Report{Program: c.Program, Args: append([]string{}, c.Args...), Shard: c.Shard.String(), Planned: c.Planned(), Outside: []string{}}
	seed, failure, err := e.search(ctx, r)
	if err != nil {
		return nil, err
	}
	if r.Seconds = time.Since(start).Seconds(); failure == nil {
		r.OutOfTime = r.Runs < r.Planned
		return r, nil
	}
	r.Failure, err = e.investigate(ctx, seed, failure)
	return r, err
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
		return fmt.Errorf("%s does not start under a seed: %s", e.Program, printable(problem))
	case !strings.Contains(o.stdout.String(), `("GHC RTS"`):
		return fmt.Errorf("%s ignores %s; link it with this version of spindle ghc", e.Program, optionsVariable)
	case e.Capabilities > 1 && !strings.Contains(o.stdout.String(), `"rts_thr`):
		return fmt.Errorf("-N%d needs a program built with -threaded, and %s was not", e.Capabilities, e.Program)
	}
	return nil
}

// search returns the lowest seed that fails, however many jobs there are.
func (e *explorer) search(ctx context.Context, r *Report) (uint64, *outcome, error) {
	start := time.Now()
	if e.CompareOutput {
		// Every shard compares with the same seed.
		first, err := e.runSeed(ctx, e.FirstSeed)
		if err != nil || first.failed() {
			r.Runs++
			return e.FirstSeed, first, err
		}
		e.expected = first.stdout
		again, err := e.runSeed(ctx, e.FirstSeed)
		if err != nil {
			return 0, nil, err
		}
		if again.Kind == Output {
			return 0, nil, fmt.Errorf("cannot compare output: that of %s differs between two runs of seed %d", e.Program, e.FirstSeed)
		}
	}

	var (
		mu      sync.Mutex
		next    uint64
		end     = e.Planned() // lowered by each failure
		failure *outcome
		running = map[uint64]context.CancelFunc{}
	)
	group, ctx := errgroup.WithContext(ctx)
	work := func() error {
		mu.Lock()
		defer mu.Unlock()
		for next < end && (next == 0 || e.Budget == 0 || time.Since(start) < e.Budget) {
			i := next
			next++
			run, cancel := context.WithCancel(ctx)
			running[i] = cancel
			mu.Unlock()
			o, err := e.runSeed(run, e.seed(i))
			cancel()
			mu.Lock()
			if delete(running, i); i > end {
				break
			}
			if err != nil {
				return err
			}
			r.count(o)
			if e.Ran(); o.failed() {
				end, failure = i, o
				for other, cancel := range running {
					if other > i {
						cancel()
					}
				}
			}
		}
		return nil
	}
	for range min(uint64(e.Jobs), e.Planned()) {
		group.Go(work)
	}
	err := group.Wait()
	return e.seed(end), failure, err
}

func (r *Report) count(o *outcome) {
	if r.Runs++; o.taint == "" {
		return
	}
	const mostCauses = 10
	if r.Influenced++; len(r.Outside) < mostCauses && !slices.Contains(r.Outside, o.taint) {
		r.Outside = append(r.Outside, o.taint)
	}
}
