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

	"github.com/google/renameio/v2"
	"github.com/kballard/go-shellquote"

	"github.com/spindle-rts/spindle/schedule"
)

// partial ends the name of a file that the runtime did not get to finish.
const partial = ".partial"

// firstSight reports a failure that has not been replayed.
func (e *explorer) firstSight(seed uint64, first *outcome) *Failure {
	f := &Failure{Seed: seed, Symptom: first.Symptom, Command: e.command(e.onCommandLine(e.seedOptions(seed)...), first)}
	f.show(e, first)
	return f
}

// investigate adds to f whatever replay confirms.
func (e *explorer) investigate(ctx context.Context, f *Failure, first *outcome) error {
	e.Note(fmt.Sprintf("Seed %d fails. Replaying and shrinking its schedule...", f.Seed))
	if err := e.saveStdin(); err != nil {
		return err
	}
	o, found, err := e.record(ctx, e.seedOptions(f.Seed)...)
	if err != nil {
		return err
	}
	if o.signature != first.signature {
		first.signature = anyMessage
	}
	switch {
	case !o.repeats(first):
		f.Doubt = "a second run of the seed " + o.instead()
		return nil
	case found == nil:
		f.Doubt = "the run left no schedule"
		return nil
	}
	if o, err = e.replay(ctx, found); err != nil {
		return err
	}
	if !o.repeats(first) {
		f.Doubt = "the replay " + o.instead()
		return nil
	}

	small, complete, err := e.minimise(ctx, found, first)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(e.Save, small.Bytes(), 0o666); err != nil {
		return fmt.Errorf("seed %d fails, but its schedule cannot be saved: %w", f.Seed, err)
	}
	f.Schedule, f.ShrinkCut = e.Save, !complete
	f.Preemptions, f.PreemptionsFound, f.Switches = small.Preemptions(), found.Preemptions(), len(small.Switches)
	f.ShortSlices, f.Timing = small.Slice != schedule.PlainSlice, timingFaults(small) > 0

	// Confirm the very command that is printed. A program linked with
	// -rtsopts=ignore takes options only from the environment.
	replay := "--replay=" + e.Save
	for _, how := range []invocation{e.onCommandLine(replay), {options: []string{replay, exitOnDeadlock}, limit: e.HangLimit}} {
		if o, err = e.invoke(ctx, how); err != nil {
			return err
		}
		if f.Confirmed = o.repeats(first) && (o.followed || o.Kind != Exit); f.Confirmed {
			f.Command = e.command(how, o)
			f.show(e, o)
			return e.addStory(ctx, f, first)
		}
	}
	f.Doubt = "the replay of the saved schedule " + o.instead()
	return nil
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
	f.Message, f.Stdout, f.Stderr, f.Outside = o.message, o.stdout.String(), o.stderr, o.taint
	if o.Kind == Output {
		f.Difference = firstDifference(e.expected.String(), f.Stdout, e.FirstSeed)
	}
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
