package explore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/kballard/go-shellquote"

	"github.com/spindle-rts/spindle/schedule"
)

const (
	// partial ends the name of a file that the runtime did not get to finish.
	partial = ".partial"
	// A hung run would write its story for as long as it is let.
	hungStoryLimit = time.Second
)

// investigate turns a failing seed into a report. Whatever replay does not
// confirm is reported as it was first seen.
func (e *explorer) investigate(ctx context.Context, seed uint64, first *outcome) (*Failure, error) {
	f := &Failure{Seed: seed, Symptom: first.Symptom}
	f.show(e, first)
	e.Note(fmt.Sprintf("Seed %d fails. Replaying and shrinking its schedule...", seed))
	if err := e.saveStdin(); err != nil {
		return nil, err
	}
	f.Command = e.command(e.onCommandLine(e.seedOptions(seed)...), first)

	o, found, err := e.record(ctx, e.seedOptions(seed)...)
	switch {
	case err != nil:
		return nil, err
	case !o.repeats(first):
		f.Doubt = "a second run of the seed " + o.instead()
		return f, nil
	case found == nil:
		f.Doubt = "the run left no schedule"
		return f, nil
	}
	if o, err = e.replay(ctx, found); err != nil {
		return nil, err
	}
	if !o.repeats(first) {
		f.Doubt = "the replay " + o.instead()
		return f, nil
	}

	small, complete, err := e.minimise(ctx, found, first)
	if err != nil {
		return nil, err
	}
	if err := renameio.WriteFile(e.Save, small.Bytes(), 0o666); err != nil {
		return nil, fmt.Errorf("seed %d fails, but its schedule cannot be saved: %w", seed, err)
	}
	f.Schedule, f.ShrinkCut = e.Save, !complete
	f.Preemptions, f.PreemptionsFound, f.Switches = small.Preemptions(), found.Preemptions(), len(small.Switches)
	f.ShortSlices = small.Slice != schedule.PlainSlice

	// Confirm the very command that is printed. A program linked with
	// -rtsopts=ignore takes options only from the environment.
	replay := "--replay=" + e.Save
	for _, how := range []invocation{e.onCommandLine(replay), {options: []string{replay, exitOnDeadlock}, limit: e.HangLimit}} {
		if o, err = e.invoke(ctx, how); err != nil {
			return nil, err
		}
		if f.Confirmed = o.repeats(first) && (o.followed || o.Kind != Exit); f.Confirmed {
			f.Command = e.command(how, o)
			f.show(e, o)
			return f, e.tell(ctx, f, first)
		}
	}
	f.Doubt = "the replay of the saved schedule " + o.instead()
	return f, nil
}

func (o *outcome) instead() string {
	switch {
	case o.departure != "":
		return "stopped: " + o.departure
	case !o.failed():
		return "passed"
	}
	return "failed in another way: " + o.String()
}

func (f *Failure) show(e *explorer, o *outcome) {
	f.Stdout, f.Stderr, f.Outside = o.stdout.String(), o.stderr, o.taint
	if o.Kind == Output {
		f.Difference = firstDifference(e.expected.String(), f.Stdout, e.FirstSeed)
	}
}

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
		for i := 0; i < seedsPerRound && (round > 0 || len(best.Switches) > short) && time.Now().Before(deadline); i++ {
			seed++
			s, err := e.recordAlike(ctx, first, e.seedOptions(seed)...)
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
			if err != nil || cost(best) <= 1 {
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

// record runs the program and returns its schedule, or nil if it left none.
func (e *explorer) record(ctx context.Context, options ...string) (*outcome, *schedule.Schedule, error) {
	name := filepath.Join(e.scratch, "record")
	defer os.Remove(name)
	defer os.Remove(name + partial)
	o, err := e.run(ctx, append(options, "--record="+name)...)
	if err != nil {
		return nil, nil, err
	}
	file, err := openWritten(name)
	if err != nil {
		return o, nil, nil
	}
	defer file.Close()
	s, _ := schedule.Read(file) // a run that was killed leaves a cut one, which serves
	return o, s, nil
}

func openWritten(name string) (*os.File, error) {
	f, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return os.Open(name + partial)
	}
	return f, err
}

func (e *explorer) replay(ctx context.Context, s *schedule.Schedule) (*outcome, error) {
	name := filepath.Join(e.scratch, "replay")
	if err := os.WriteFile(name, s.Bytes(), 0o600); err != nil {
		return nil, err
	}
	return e.run(ctx, "--replay="+name)
}

// tell adds the story of the saved schedule, if the run that writes it fails too.
func (e *explorer) tell(ctx context.Context, f *Failure, first *outcome) error {
	name := filepath.Join(e.scratch, "story")
	how := invocation{options: []string{"--replay=" + e.Save, "--story=" + name, exitOnDeadlock}, limit: e.HangLimit}
	if f.Kind == Hang {
		how.limit = min(how.limit, hungStoryLimit)
	}
	o, err := e.invoke(ctx, how)
	if err != nil {
		return err
	}
	if !o.repeats(first) {
		e.Note("There is no story: the run that wrote it " + printable(o.instead()) + ".")
		return nil
	}
	file, err := openWritten(name)
	if err == nil {
		defer file.Close()
		f.Story, err = readStory(file, loadSymbols(e.path))
	}
	if err != nil {
		e.Note("There is no story: " + printable(err.Error()) + ".")
	}
	return nil
}

// checkSave finds out before the search that its result could not be kept.
func (e *explorer) checkSave() error {
	if strings.Contains(e.Save, "\n") {
		return errors.New("the name for --save cannot have a line break")
	}
	if info, err := os.Stat(e.Save); err == nil {
		if program, err := os.Stat(e.path); !info.Mode().IsRegular() || err == nil && os.SameFile(info, program) {
			return fmt.Errorf("cannot save a schedule as %s: that is the program, or not a regular file", e.Save)
		}
	}
	probe, err := os.CreateTemp(filepath.Dir(e.Save), ".spindle-")
	if err != nil {
		return fmt.Errorf("cannot save a schedule as %s: %w; choose a place with --save", e.Save, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func (e *explorer) savedStdin() string { return e.Save + ".stdin" }

func (e *explorer) saveStdin() error {
	if e.stdin == os.DevNull {
		return nil
	}
	input, err := os.ReadFile(e.stdin)
	if err != nil {
		return err
	}
	return renameio.WriteFile(e.savedStdin(), input, 0o600)
}

func (e *explorer) onCommandLine(options ...string) invocation {
	return invocation{prefix: slices.Concat([]string{"+RTS"}, options, []string{exitOnDeadlock, "-RTS"}), limit: e.HangLimit}
}

// command is how a shell makes the run that had outcome o.
func (e *explorer) command(how invocation, o *outcome) string {
	line := shellquote.Join(slices.Concat([]string{e.Program}, how.prefix, e.Args)...)
	if len(how.options) > 0 {
		line = fmt.Sprintf(`%s="$(printf '%%s\n' %s)" %s`, optionsVariable, shellquote.Join(how.options...), line)
	}
	if e.stdin != os.DevNull {
		line += " <" + shellquote.Join(e.savedStdin())
	} else {
		line += " <" + os.DevNull
	}
	// A Handle on a terminal is buffered by line, and so passes other points.
	if e.Terminal && o.stdout.size > 0 {
		line += " | cat"
	}
	return e.Preamble + line
}
