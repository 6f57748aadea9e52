package explore

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/schedule"
)

// Event is one line of a story.
type Event struct {
	// Step counts from 1, so a jump shows that steps were left out.
	Step         int    `json:"step"`
	Thread       uint64 `json:"thread"`
	Label        string `json:"label,omitempty"`
	Action       string `json:"action"`
	Where        string `json:"where,omitempty"`
	PreemptedFor uint64 `json:"preempted_for,omitempty"`
}

// How many steps are shown before and after a preemption, and at the end.
const (
	stepsBefore = 4
	stepsAfter  = 6
	stepsAtEnd  = 8
	// stepsResumed are shown when a preempted thread goes on.
	stepsResumed = 3
	// Only the last mostEvents are kept.
	mostEvents = 80
)

// readStory picks the steps worth showing from a story of any length.
func readStory(r io.Reader, table symbols) ([]Event, error) {
	type numbered struct {
		schedule.Step
		number int
	}
	var (
		kept, recent []numbered
		// ending leaves out the printing and flushing with which most runs end.
		ending    []numbered
		printing  = map[uint64]bool{}
		owed      int
		preempted = map[uint64]bool{}
		labels    = map[uint64]string{}
	)
	keep := func(n int) {
		kept = last(append(kept, last(recent, n)...), mostEvents)
		recent = nil
	}
	lines := bufio.NewReader(r)
	for number := 1; ; number++ {
		line, err := lines.ReadString('\n')
		if err == io.EOF {
			break // a run that was killed may leave half a line
		} else if err != nil {
			return nil, err
		}
		step, err := schedule.ParseStep(strings.TrimSuffix(line, "\n"))
		if err != nil {
			return nil, err
		}
		if step.Label != "" {
			labels[step.Thread] = step.Label
		}
		recent = last(append(recent, numbered{step, number}), stepsBefore+1)
		if step.At != schedule.Finishes && step.At != schedule.Waits {
			printing[step.Thread] = table.inHandle(step.Code)
		}
		if !printing[step.Thread] || step.At == schedule.Blocks {
			ending = last(append(ending, numbered{step, number}), stepsAtEnd)
		}
		switch {
		case step.PreemptedFor != 0:
			keep(stepsBefore + 1)
			owed, preempted[step.Thread] = stepsAfter, true
		case preempted[step.Thread]:
			keep(stepsResumed)
			owed = max(owed-1, stepsResumed)
			delete(preempted, step.Thread)
		case owed > 0:
			keep(1)
			owed--
		}
	}
	kept = append(kept, ending...)
	slices.SortFunc(kept, func(a, b numbered) int { return a.number - b.number })
	kept = slices.CompactFunc(kept, func(a, b numbered) bool { return a.number == b.number })

	events := make([]Event, len(kept))
	for i, s := range kept {
		events[i] = Event{s.number, s.Thread, labels[s.Thread], action(s.Step), cmp.Or(s.Source, table.where(s.Code)), s.PreemptedFor}
	}
	return events, nil
}

func last[T any](list []T, n int) []T { return list[max(len(list)-n, 0):] }

var actions = map[schedule.Kind]string{
	schedule.Fork:      "forkIO",
	schedule.Peek:      "look at",
	schedule.Modify:    "atomic update",
	schedule.Write:     "writeIORef",
	schedule.Wrote:     "writeIORef done",
	schedule.Returns:   "return from a foreign call",
	schedule.SliceEnds: "time slice ends",
}

func action(s schedule.Step) string {
	text, renamed := actions[s.At]
	if !renamed {
		text = s.At.String()
	}
	if s.At == schedule.Wrote && s.PreemptedFor != 0 {
		return "PREEMPTED after writeIORef"
	}
	if len(s.Objects) > 0 {
		const most = 4
		if s.At == schedule.Blocks {
			text += " on"
		}
		if text += " " + strings.Join(s.Objects[:min(len(s.Objects), most)], ", "); len(s.Objects) > most {
			text += fmt.Sprintf(" and %d more", len(s.Objects)-most)
		}
	}
	if s.PreemptedFor != 0 {
		return "PREEMPTED before " + text
	}
	return text
}
