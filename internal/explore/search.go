package explore

import (
	"context"
	"fmt"
	"iter"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// target is the whole program, or one test of it.
type target struct {
	*explorer
	Test
	// forks is the number of threads that its first run made.
	forks int
}

// trial is one run of a search: a target's ith seed, from 0.
type trial struct {
	*target
	i uint64
}

// find is the first of the trials that failed alike.
type find struct {
	trial
	*outcome
	order, count uint64
}

// search makes trials in a fixed order, so what it finds does not depend on the number of jobs.
type search struct {
	*explorer
	report  *Report
	start   time.Time
	targets []*target

	mu sync.Mutex
	// No trial starts once next, its order, has come to end.
	next, end uint64
	finds     []*find
}

func newSearch(e *explorer) *search {
	return &search{explorer: e, start: time.Now(), end: math.MaxUint64, report: &Report{
		Program: e.Program, Args: append([]string{}, e.Args...), Shard: e.Shard.String(), Faults: e.Faults.String(),
		MinRuns: e.MinRuns, Outside: []string{}, Failures: []*Failure{},
	}}
}

func (s *search) wholeProgram(ctx context.Context) error {
	whole := &target{explorer: s.explorer}
	s.targets = []*target{whole}
	s.plan(whole, s.Shard.share(s.Runs))
	return s.try(ctx, s.inTurn(0))
}

func (s *search) plan(t *target, runs uint64) {
	s.report.Planned += runs - t.Planned
	t.Planned = runs
}

// inTurn gives each target its ith seed before any gets the next.
func (s *search) inTurn(from uint64) iter.Seq[trial] {
	return func(yield func(trial) bool) {
		for i, more := from, true; more; i++ {
			more = false
			for _, t := range s.targets {
				if i >= t.Planned {
					continue
				}
				if more = true; !yield(trial{t, i}) {
					return
				}
			}
		}
	}
}

// try makes the trials until they, or the time, run out. Without KeepGoing a failure ends those after it.
func (s *search) try(ctx context.Context, trials iter.Seq[trial]) error {
	group, groupCtx := errgroup.WithContext(ctx)
	slots, running := make(chan struct{}, s.Jobs), map[uint64]context.CancelFunc{}
	for t := range trials {
		if err := s.expect(ctx, t.target); err != nil {
			group.Go(func() error { return err })
			break
		}
		slots <- struct{}{}
		s.mu.Lock()
		order := s.next
		if order >= s.end || groupCtx.Err() != nil || order > 0 && s.Budget > 0 && time.Since(s.start) >= s.Budget {
			s.mu.Unlock()
			break
		}
		s.next++
		run, cancel := context.WithCancel(groupCtx)
		running[order] = cancel
		s.mu.Unlock()
		group.Go(func() error {
			defer func() { <-slots }()
			o, err := t.runSeed(run, t.seed(t.i), t.countingForks()...)
			cancel()
			s.mu.Lock()
			defer s.mu.Unlock()
			if delete(running, order); order > s.end {
				return nil
			}
			if err != nil {
				return err
			}
			s.count(t, order, o)
			for other, cancel := range running {
				if other > s.end {
					cancel()
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func (t trial) countingForks() []string {
	if t.Each && t.i == 0 {
		return []string{"--count-forks"}
	}
	return nil
}

// expect notes the output of the first seed, with which every shard compares.
func (s *search) expect(ctx context.Context, t *target) error {
	if !s.CompareOutput || t.expected != nil {
		return nil
	}
	first, err := t.runSeed(ctx, s.FirstSeed)
	if err != nil {
		return err
	}
	t.expected = first.stdout
	if first.failed() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.firstSeedFails(t, first)
		return nil
	}
	again, err := t.runSeed(ctx, s.FirstSeed)
	if err == nil && again.Kind == Output {
		return fmt.Errorf("cannot compare output: that of %s differs between two runs of seed %d", s.Program, s.FirstSeed)
	}
	return err
}

// firstSeedFails ends the search, since there is no good output to compare with.
func (s *search) firstSeedFails(t *target, o *outcome) {
	unsharded := *t.explorer
	unsharded.Shard = Shard{1, 1}
	t.explorer = &unsharded
	s.count(trial{t, 0}, s.next, o)
	s.end = min(s.end, s.next)
}

func (s *search) count(t trial, order uint64, o *outcome) {
	r := s.report
	r.Runs++
	t.Runs++
	t.Seconds += o.took.Seconds()
	if t.i == 0 {
		t.forks = o.forks
	}
	if o.taint != "" {
		r.Influenced++
		r.Outside = addCauses(r.Outside, o.taint)
	}
	if o.uncaught != "" {
		r.Uncaught++
		r.Exceptions = addCauses(r.Exceptions, o.uncaught)
	}
	s.Ran(r.Runs, r.Planned)
	if !o.failed() {
		return
	}
	t.Failed++
	if !s.KeepGoing {
		s.finds, s.end = []*find{{t, o, order, 1}}, order
		return
	}
	at := slices.IndexFunc(s.finds, func(f *find) bool { return f.target == t.target && f.alike(o) })
	if at < 0 {
		s.finds = append(s.finds, &find{t, o, order, 1})
		return
	}
	f := s.finds[at]
	if f.count++; order < f.order {
		f.trial, f.outcome, f.order = t, o, order
	}
}

// addCauses keeps a few that differ in more than their numbers.
func addCauses(list []string, causes ...string) []string {
	const most = 10
	for _, cause := range causes {
		if len(list) < most && !slices.ContainsFunc(list, func(other string) bool { return signature(other) == signature(cause) }) {
			list = append(list, cause)
		}
	}
	return list
}

// mostInvestigated bounds the failures that are shrunk and saved, which takes long.
const mostInvestigated = 10

// conclude completes the report.
func (s *search) conclude(ctx context.Context) (*Report, error) {
	r := s.report
	r.Seconds, r.OutOfTime = time.Since(s.start).Seconds(), r.Runs < r.Planned && s.end == math.MaxUint64
	if s.Each {
		for _, t := range s.targets {
			r.Tests = append(r.Tests, t.Test)
		}
	}
	slices.SortFunc(s.finds, func(a, b *find) int { return int(a.order - b.order) })
	for n, found := range s.finds {
		e := *found.explorer
		if n > 0 {
			e.Save = fmt.Sprint(strings.TrimSuffix(s.Save, filepath.Ext(s.Save)), ".", n+1, filepath.Ext(s.Save))
		}
		f := e.firstSight(e.seed(found.i), found.outcome)
		f.Test, f.Count, f.Of = found.Name, found.count, found.Runs
		if n >= mostInvestigated {
			f.Doubt = fmt.Sprint("only the first ", mostInvestigated, " failures are replayed")
		} else if err := e.investigate(ctx, f, found.outcome); err != nil {
			return nil, err
		}
		r.add(f)
	}
	return r, nil
}
