package story

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spindle-rts/spindle/internal/text"
	"github.com/spindle-rts/spindle/schedule"
)

const (
	// So many steps of a thread are shown on either side of a choice.
	ownSteps = 3
	// So many of other threads are shown at the start of the window that it opens, and at the end.
	windowSteps = 4
	// So many are shown that share a variable with it.
	conflicts = 6
	// A story with no choice in it, or one that ends stuck, has so many final steps.
	finalSteps = 10
	// Only the last mostHighlights are kept.
	mostHighlights = 80
)

// picker marks steps by their position.
type picker struct {
	steps  []step
	picked map[int]bool
}

// Highlights is the part of the story that explains a failure: each choice of the schedule, what its thread
// did around it, and what others did meanwhile to the same variables. If the run ended stuck,
// it also has the steps at which threads came to wait.
func (s *Story) Highlights(stuck bool) *Story {
	p := picker{s.steps, map[int]bool{}}
	everything := func(*step) bool { return true }
	for _, i := range p.find(len(p.steps)-1, -1, mostHighlights, (*step).chosen) {
		p.around(i)
	}
	for _, wanted := range []func(*step) bool{func(st *step) bool { return st.own && telling(st) }, telling, everything} {
		if len(p.picked) == 0 {
			p.pick(len(p.steps)-1, -1, finalSteps, wanted)
		}
	}
	p.pick(len(p.steps)-1, -1, ownSteps, func(st *step) bool { return st.at == schedule.Dies || st.at == schedule.ThrowTo && st.own })
	if stuck {
		p.waits()
	}
	short := *s
	short.steps = nil
	for i, st := range s.steps {
		if p.picked[i] {
			short.steps = append(short.steps, st)
		}
	}
	short.steps = last(short.steps, mostHighlights)
	return &short
}

func telling(s *step) bool { return !s.routine }

// find returns the first n steps that are wanted, going from one position towards another, which is left out.
func (p *picker) find(from, to, n int, wanted func(*step) bool) (found []int) {
	direction := 1
	if to < from {
		direction = -1
	}
	for i := from; i != to && len(found) < n; i += direction {
		if wanted(&p.steps[i]) {
			found = append(found, i)
		}
	}
	return found
}

func (p *picker) pick(from, to, n int, wanted func(*step) bool) []int {
	found := p.find(from, to, n, wanted)
	for _, i := range found {
		p.picked[i] = true
	}
	return found
}

func (p *picker) around(choice int) {
	p.picked[choice] = true
	thread, end := p.steps[choice].thread, len(p.steps)
	if thread == 0 {
		p.pick(choice-1, -1, windowSteps, telling)
		p.pick(choice+1, end, 2*windowSteps, telling)
		return
	}
	own := func(s *step) bool { return s.thread == thread }
	before := p.pick(choice-1, -1, ownSteps, func(s *step) bool { return own(s) && (telling(s) || p.steps[choice].routine) })
	after := p.pick(choice+1, end, ownSteps, own)
	resumed := end
	if len(after) > 0 {
		resumed = after[0]
	}
	var shared []string
	for _, i := range slices.Concat(before, []int{choice}, after) {
		shared = append(shared, p.steps[i].variables()...)
	}
	conflicting := func(s *step) bool {
		return s.at == schedule.ThrowTo && slices.Contains(s.objects, fmt.Sprint("thread ", thread)) ||
			slices.ContainsFunc(s.variables(), func(name string) bool { return slices.Contains(shared, name) })
	}
	p.pick(choice+1, resumed, windowSteps, telling)
	p.pick(choice+1, resumed, conflicts, conflicting)
	if resumed < end {
		p.pick(resumed-1, choice, windowSteps/2, telling)
		p.pick(resumed, end, conflicts/2, func(s *step) bool { return !own(s) && telling(s) && conflicting(s) })
	}
	// The runtime does not say which IORef a step concerns.
	if isWrite := func(s *step) bool { return s.at == schedule.Modify || s.at == schedule.Write }; isWrite(&p.steps[choice]) || p.steps[choice].at == schedule.Stepped {
		p.pick(choice+1, resumed, conflicts/2, func(s *step) bool { return isWrite(s) && telling(s) })
	}
}

// waits picks the last steps of the threads that end blocked.
func (p *picker) waits() {
	seen := map[uint64]bool{}
	for _, i := range p.find(len(p.steps)-1, -1, finalSteps, func(s *step) bool {
		final := !seen[s.thread]
		seen[s.thread] = true
		return final && s.at == schedule.Blocks && telling(s)
	}) {
		p.pick(i, -1, ownSteps, func(s *step) bool { return s.thread == p.steps[i].thread })
	}
}

// Needs says in words what the schedule made happen, each as the end of "It fails only if". If that
// is too much to read, the preemptions are only counted, and then the faults too.
func (s *Story) Needs() []string {
	const most = 4
	needs, preemptions := s.needs(true)
	if len(needs) <= most {
		return needs
	}
	if needs, _ = s.needs(false); len(needs) > most {
		needs = append(needs[:most:most], fmt.Sprint("there are ", text.Plural(len(needs)-most, "more fault")))
	}
	if preemptions > 0 {
		needs = append(needs, "threads are preempted at "+text.Plural(preemptions, "place"))
	}
	return needs
}

func (s *Story) needs(withPreemptions bool) (needs []string, preemptions int) {
	for i, st := range s.steps {
		who, what := name(st.thread, s.labels[st.thread]), strings.Join(st.objects, "")
		switch {
		case st.at == schedule.Late:
			needs = append(needs, "a timer fires "+rounded(what)+" late")
		case st.at == schedule.Stall:
			needs = append(needs, who+" stalls"+s.stallLength(i))
		case st.at == schedule.Short:
			needs = append(needs, "a read or write of "+who+" moves only "+what)
		case st.at == schedule.Interrupted:
			needs = append(needs, "a read or write of "+who+" fails with EINTR")
		case st.preemptedFor != 0 && withPreemptions:
			preemptions++
			needs = append(needs, who+" is "+strings.Replace(st.action(), "PREEMPTED", "preempted", 1))
		}
	}
	return needs, preemptions
}

func (s *Story) stallLength(stall int) string {
	for _, st := range s.steps[stall:] {
		if st.at != schedule.Resumes {
			continue
		}
		if length := rounded(strings.Join(st.objects, "")); length != "0s" {
			return " for " + length
		}
		return " until the others wait"
	}
	return " to the end"
}

// rounded keeps three digits of a duration.
func rounded(duration string) string {
	d, _ := time.ParseDuration(duration)
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}
