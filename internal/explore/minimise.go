package explore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spindle-rts/spindle/schedule"
)

// minimise returns the smallest schedule found that a strict replay confirms, and
// whether the budget sufficed.
func (e *explorer) minimise(ctx context.Context, found *schedule.Schedule, first *outcome) (*schedule.Schedule, bool, error) {
	limited, cancel := context.WithTimeout(ctx, e.ShrinkBudget)
	defer cancel()
	small, err := e.shrinkSeveral(limited, found, first)
	complete := err == nil
	if !complete && !errors.Is(err, context.DeadlineExceeded) {
		return nil, false, err
	}
	if small != found {
		if o, err := e.replay(ctx, small); err != nil || !o.repeats(first) {
			return found, false, err
		}
	}
	return small, complete, nil
}

// shrinkSeveral also starts from later seeds that fail alike, shortest first. One
// schedule may shrink badly, as each switch relies on all those before it.
func (e *explorer) shrinkSeveral(ctx context.Context, best *schedule.Schedule, first *outcome) (*schedule.Schedule, error) {
	const rounds, seedsPerRound, startsPerRound = 4, 60, 3
	candidate := filepath.Join(e.scratch, "candidate")
	follow := func(s *schedule.Schedule) (*schedule.Schedule, error) {
		if err := os.WriteFile(candidate, s.Bytes(), 0o600); err != nil {
			return nil, err
		}
		return e.recordAlike(ctx, first, "--replay-loosely="+candidate)
	}
	seed, starts := best.Seed, []*schedule.Schedule{best}
	for round := range rounds {
		// A short schedule gets its chance before any time goes to other seeds.
		const short = 100
		deadline := time.Now().Add(e.ShrinkBudget/rounds - first.took)
		// A failure is put down to timing only if seeds without those faults do not show it.
		fresh := *e
		if timingFaults(best) == 0 || round%2 == 1 {
			fresh.Faults &^= timing
		}
		for i := 0; i < seedsPerRound && (round > 0 || len(best.Switches) > short) && time.Now().Before(deadline); i++ {
			seed++
			s, err := e.recordAlike(ctx, first, fresh.seedOptions(seed)...)
			if err != nil {
				return best, err
			}
			if s != nil {
				starts = append(starts, s)
			}
		}
		slices.SortStableFunc(starts, func(a, b *schedule.Schedule) int { return len(a.Switches) - len(b.Switches) })
		n := min(len(starts), startsPerRound)
		for i, start := range starts[:n] {
			if i > 0 && len(start.Switches) > short {
				break
			}
			small, err := shrink(start, follow)
			if smaller(small, best) {
				best = small
			}
			if err != nil || cost(best) <= 1 && (timingFaults(best) == 0 || round > 0) {
				return best, err
			}
		}
		starts = starts[n:]
	}
	return best, nil
}

// recordAlike returns the schedule of a run if it fails as first did. It gives up
// on one that lasts much longer, which would use up the time for shrinking.
func (e *explorer) recordAlike(ctx context.Context, first *outcome, options ...string) (*schedule.Schedule, error) {
	limited, cancel := context.WithTimeout(ctx, 10*first.took+time.Second)
	defer cancel()
	o, s, err := e.record(limited, options...)
	if err != nil && limited.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil || !o.repeats(first) {
		return nil, err
	}
	return s, nil
}
