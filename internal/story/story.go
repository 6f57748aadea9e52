// Package story reads what the threads of a seeded run did, picks the steps that matter, and shows them.
package story

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/symbols"
	"github.com/spindle-rts/spindle/schedule"
)

// Event is one line of a story.
type Event struct {
	// Step counts from 1, so a jump shows that steps were left out.
	Step int `json:"step"`
	// Thread is zero for the timers.
	Thread       uint64 `json:"thread"`
	Label        string `json:"label,omitempty"`
	Action       string `json:"action"`
	Where        string `json:"where,omitempty"`
	PreemptedFor uint64 `json:"preempted_for,omitempty"`
	// Fault names the kind, if the step is one.
	Fault string `json:"fault,omitempty"`
}

// Variable says where one was made.
type Variable struct {
	Name  string `json:"name"`
	Where string `json:"where"`
}

// Story is the steps of a run, or some of them.
type Story struct {
	steps []step
	// Length counts all the steps of the run.
	Length  int
	labels  map[uint64]string
	origins map[string]string
}

type step struct {
	number               int
	thread, preemptedFor uint64
	at                   schedule.Kind
	objects              []string
	where                string
	// routine is set for printing, and for what a test framework or base's managers do on their own.
	routine bool
	// own is set if the user's code is on the stack.
	own bool
}

// chosen reports whether the schedule made the step happen.
func (s *step) chosen() bool { return s.preemptedFor != 0 || s.at.IsFault() }

// variables are the MVars and TVars that the step concerns.
func (s *step) variables() (names []string) {
	for _, object := range s.objects {
		if !s.at.IsFault() && s.at < schedule.Made && (strings.HasPrefix(object, "MVar ") || strings.HasPrefix(object, "TVar ")) {
			names = append(names, strings.TrimSuffix(object, " written"))
		}
	}
	return names
}

// Read takes a story of any length. Of one with more than most steps, it keeps those nearest to
// the schedule's choices and to the end.
func Read(r io.Reader, table *symbols.Table, most int) (*Story, error) {
	s := &Story{labels: map[uint64]string{}, origins: map[string]string{}}
	routine := map[uint64]bool{}
	for lines := bufio.NewReader(r); ; {
		line, err := lines.ReadString('\n')
		if err == io.EOF {
			break // a run that was killed may leave half a line
		} else if err != nil {
			return nil, err
		}
		told, err := schedule.ParseStep(strings.TrimSuffix(line, "\n"))
		if err != nil {
			return nil, err
		}
		where, origin := table.Where(told.Code)
		if where = cmp.Or(told.Source, where); told.At == schedule.Made && len(told.Objects) == 1 {
			s.origins[told.Objects[0]] = where
			continue
		}
		if told.At == schedule.ThrowTo {
			told.Objects = nameException(told.Objects, table)
		}
		if told.Label != "" {
			s.labels[told.Thread] = told.Label
		}
		if told.At != schedule.Finishes && told.At != schedule.Waits {
			routine[told.Thread] = table.InHandle(told.Code) || origin == symbols.Framework || isManager(told.Label)
		}
		s.Length++
		s.steps = append(s.steps, step{s.Length, told.Thread, told.PreemptedFor, told.At, told.Objects, where, routine[told.Thread] && told.At != schedule.Dies, origin == symbols.Own})
		if len(s.steps) > 2*most {
			s.thin(most)
		}
	}
	s.thin(most)
	return s, nil
}

// isManager knows base's threads for timers and descriptors.
func isManager(label string) bool {
	return label == "TimerManager" || strings.HasPrefix(label, "IOManager on cap ")
}

// thrownBy has the exceptions that some libraries throw before evaluating them, by the start of a place's name.
var thrownBy = map[string]string{
	"GHC.Conc.Sync.killThread": "ThreadKilled", "GHC.Internal.Conc.Sync.killThread": "ThreadKilled",
	"System.Timeout":                  "Timeout",
	"Control.Concurrent.Async.cancel": "AsyncCancelled", "Control.Concurrent.Async.Internal.cancel": "AsyncCancelled",
}

// nameException replaces the address of one that was thrown as a thunk.
func nameException(objects []string, table *symbols.Table) []string {
	var code uint64
	if len(objects) != 2 {
		return objects
	}
	if _, err := fmt.Sscanf(objects[1], schedule.CodePrefix+"%d", &code); err != nil {
		return objects
	}
	place := table.Lookup(code).String()
	for start, name := range thrownBy {
		if strings.HasPrefix(place, start) {
			return []string{objects[0], name}
		}
	}
	if where, _ := table.Where([]uint64{code}); where != "" {
		return []string{objects[0], "an exception made in " + where}
	}
	return objects[:1]
}

// thin leaves most steps.
func (s *Story) thin(most int) {
	if len(s.steps) <= most {
		return
	}
	distance := make([]int, len(s.steps))
	for i, near := len(s.steps)-1, s.Length; i >= 0; i-- {
		if s.steps[i].chosen() {
			near = s.steps[i].number
		}
		distance[i] = near - s.steps[i].number
	}
	near := -s.Length
	for i := range s.steps {
		if s.steps[i].chosen() {
			near = s.steps[i].number
		}
		distance[i] = min(distance[i], s.steps[i].number-near)
	}
	limit, kept := slices.Sorted(slices.Values(distance))[most-1], s.steps[:0]
	for i, st := range s.steps {
		if distance[i] <= limit {
			kept = append(kept, st)
		}
	}
	s.steps = last(kept, most)
}

func last[T any](list []T, n int) []T { return list[max(len(list)-n, 0):] }

// Events lists the steps.
func (s *Story) Events() []Event {
	events := make([]Event, len(s.steps))
	for i, st := range s.steps {
		events[i] = Event{Step: st.number, Thread: st.thread, Label: s.labels[st.thread], Action: st.action(), Where: st.where, PreemptedFor: st.preemptedFor}
		if st.at.IsFault() {
			events[i].Fault = st.at.Fault().String()
		}
	}
	return events
}

// Variables lists those of the steps whose origin is known.
func (s *Story) Variables() (all []Variable) {
	seen := map[string]bool{}
	for _, st := range s.steps {
		for _, name := range st.variables() {
			if where := s.origins[name]; where != "" && !seen[name] {
				seen[name], all = true, append(all, Variable{name, where})
			}
		}
	}
	return all
}

var actions = map[schedule.Kind]string{
	schedule.Fork:        "forkIO",
	schedule.Peek:        "look at",
	schedule.Modify:      "atomic update",
	schedule.Write:       "writeIORef",
	schedule.Wrote:       "writeIORef done",
	schedule.Returns:     "return from a foreign call",
	schedule.SliceEnds:   "time slice ends",
	schedule.Late:        "a timer is LATE by",
	schedule.Stall:       "STALLS",
	schedule.Resumes:     "goes on after",
	schedule.Short:       "SHORT read or write:",
	schedule.Interrupted: "read or write INTERRUPTED",
	schedule.Dies:        "DIES of",
}

func (s *step) action() string {
	switch {
	case s.at == schedule.Stepped:
		return "PREEMPTED between two instructions"
	case s.preemptedFor == 0:
		return s.operation()
	case s.at == schedule.Wrote:
		return "PREEMPTED after writeIORef"
	}
	return "PREEMPTED before " + s.operation()
}

func (s *step) operation() string {
	const most = 4
	text := cmp.Or(actions[s.at], s.at.String())
	if s.at == schedule.Resumes || s.at == schedule.Late {
		return text + " " + rounded(strings.Join(s.objects, ""))
	}
	if len(s.objects) == 0 {
		return text
	}
	if s.at == schedule.Blocks {
		text += " on"
	}
	if text += " " + strings.Join(s.objects[:min(len(s.objects), most)], ", "); len(s.objects) > most {
		text += fmt.Sprintf(" and %d more", len(s.objects)-most)
	}
	return text
}
