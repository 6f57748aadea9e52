package explore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spindle-rts/spindle/internal/story"
	"github.com/spindle-rts/spindle/internal/text"
)

const (
	// A hung run would write its story for as long as it is let.
	hungStoryLimit = time.Second
	// searchedSteps is how many steps the highlights are picked from.
	searchedSteps = 200_000
)

// replayForStory returns a nil story, and why, if the run left none.
func (e *explorer) replayForStory(ctx context.Context, replay string, limit time.Duration, mostSteps int) (*outcome, *story.Story, error) {
	name := filepath.Join(e.scratch, "story")
	defer os.Remove(name)
	defer os.Remove(name + partial)
	o, err := e.invoke(ctx, invocation{options: []string{replay, "--story=" + name, exitOnDeadlock}, limit: limit})
	if err != nil {
		return nil, nil, err
	}
	file, err := openWritten(name)
	if err != nil {
		return o, nil, errors.New("the run wrote none")
	}
	defer file.Close()
	told, err := story.Read(file, e.table(), mostSteps)
	return o, told, err
}

// addStory adds that of the saved schedule, if the run that writes it fails too.
func (e *explorer) addStory(ctx context.Context, f *Failure, first *outcome) error {
	limit := e.HangLimit
	if f.Kind == Hang {
		limit = min(limit, hungStoryLimit)
	}
	switch o, told, err := e.replayForStory(ctx, "--replay="+e.Save, limit, searchedSteps); {
	case o == nil:
		return err
	case !o.repeats(first):
		e.Note("There is no story: the run that wrote it " + text.Printable(o.instead()) + ".")
	case err != nil:
		e.Note("There is no story: " + text.Printable(err.Error()) + ".")
	default:
		short := told.Highlights(f.stuck())
		f.Story, f.Variables, f.Needs = short.Events(), short.Variables(), told.Needs()
	}
	return nil
}

// Telling is a replay and its story.
type Telling struct {
	*story.Story
	// Ending is a sentence on how the run ended, and Stuck is set if that was with threads waiting.
	Ending string
	Stuck  bool
}

// Tell replays the schedule in a file. It uses the program, its input, the hang limit and Note of c.
func Tell(ctx context.Context, c Config, file string, loosely bool, mostSteps int) (*Telling, error) {
	if strings.Contains(file, "\n") {
		return nil, errors.New("the name of a schedule cannot have a line break")
	}
	e, err := newExplorer(ctx, c)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(e.scratch)
	replay := "--replay="
	if loosely {
		replay = "--replay-loosely="
	}
	o, told, err := e.replayForStory(ctx, replay+file, e.HangLimit, mostSteps)
	switch {
	case o == nil:
		return nil, err
	case o.departure != "":
		return nil, errors.New(text.Printable(o.departure))
	case err != nil:
		return nil, fmt.Errorf("there is no story: %w", err)
	case !o.failed():
		return &Telling{Story: told, Ending: "The run passed."}, nil
	}
	return &Telling{told, "The run failed with " + describe(o.Symptom, o.message), o.stuck()}, nil
}
