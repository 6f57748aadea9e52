package dstext

import (
	"strings"

	"github.com/spindle-rts/spindle/internal/traceview/event"
)

// opensMessage reports whether w can be the first word that a task prints.
func opensMessage(w string) bool {
	switch w {
	case "cap", "new", "created", "assigned", "allocated", "woken", "returning;", "resuming", "giving", "freeing", "passing", "task":
		return true
	}
	return false
}

// wording maps a message to its event. Its first number is the event's N in
// taskWordings, and its Thread in capWordings.
type wording struct {
	pattern string
	kind    event.Kind
}

var taskWordings = []wording{
	{"new worker task (taskCount: #", event.WorkerStarts},
	{"# spare workers already,", event.WorkerEnds},
	{"new task (taskCount:", event.Other},
	{"created capset #", event.Other},
	{"allocated # more capabilities", event.Capabilities},
}

var capWordings = []wording{
	{"running thread #", event.Runs},
	{"created thread #", event.Created},
	{"waking up thread #", event.Woken},
	{"thread # migrating to", event.Migrated},
	{"starting GC", event.CollectionStarts},
	{"finished GC", event.CollectionEnds},
	{"requesting parallel GC", event.CollectionRequested},
	{"requesting sequential GC", event.CollectionRequested},
	{"initialised", event.Other},
	{"schedule()", event.Other},
	{"GC working", event.Other},
	{"GC idle", event.Other},
	{"GC done", event.Other},
}

var stopWordings = []struct {
	pattern string
	reason  event.Reason
}{
	{"(heap", event.HeapOverflow}, {"(stack", event.StackOverflow}, {"(yielding)", event.Yielded},
	{"(finished)", event.Finished}, {"(suspended", event.ForeignCall}, {"(migrating)", event.Migrating},
	{"(blocked on a foreign", event.ForeignCall},
	{"(blocked on black hole owned by thread #", event.OnBlackHole}, {"(blocked on black", event.OnBlackHole},
	{"(blocked on a black", event.OnBlackHole}, {"(blocked on an MVar)", event.OnMVar},
	{"(blocked on an atomic", event.OnMVarRead}, {"(blocked on a read", event.OnRead},
	{"(blocked on a write", event.OnWrite}, {"(blocked on a delay", event.OnDelay}, {"(blocked on STM)", event.OnSTM},
	{"(blocked on throwTo)", event.OnThrowTo}, {"(blocked", event.OnOther}, {"(blocked)", event.OnOther},
}

// message sends the event of a record, and returns the parts that may hold noise.
func (p *parser) message(words []word) (before, after []word) {
	for i := range words {
		rest := words[i:]
		if n, ok := match(rest, "cap #"); ok && strings.HasSuffix(rest[1].text, ":") {
			return words[:i], p.capMessage(int(min(n[0], event.MaxCaps)), rest[2:])
		}
		if n, ok := match(rest, "GC (gen # using #"); ok {
			p.found(event.Event{Kind: event.CollectionThreads, Cap: event.NoCap, N: n[1]})
			break
		}
		for _, w := range taskWordings {
			if n, ok := match(rest, w.pattern); ok {
				p.found(event.Event{Kind: w.kind, Cap: event.NoCap, N: n[0]})
				return words[:i], rest
			}
		}
	}
	return nil, words
}

func (p *parser) found(e event.Event) {
	p.recognised = true
	p.send(e)
}

// capMessage handles what follows "cap N:". It keeps the text of labels, markers and
// traceEvent out of the noise, where it could pass for an error.
func (p *parser) capMessage(c int, words []word) (noise []word) {
	for _, w := range capWordings {
		if n, ok := match(words, w.pattern); ok {
			p.found(event.Event{Kind: w.kind, Cap: c, Thread: n[0], Text: labelIn(words[:min(len(words), 4)])})
			return words
		}
	}
	if n, ok := match(words, "thread # has label"); ok {
		line, rest := firstLine(words[4:])
		p.found(event.Event{Kind: event.Labelled, Cap: c, Thread: n[0], Text: join(line)})
		return rest
	}
	if starts(words, "User marker:") {
		line, rest := firstLine(words[2:])
		p.found(event.Event{Kind: event.Marker, Cap: c, Text: join(line)})
		return rest
	}
	if e, ok := runOrStop(words); ok {
		e.Cap = c
		p.found(e)
		return words
	}
	// Nothing tells traceEvent's text from the scheduler's minor remarks.
	p.send(event.Event{Cap: c})
	_, rest := firstLine(words)
	return rest
}

func labelIn(words []word) string {
	for _, w := range words {
		if w.label != "" {
			return w.label
		}
	}
	return ""
}

// runOrStop goes by the end of the message, since noise may have broken its start.
func runOrStop(words []word) (event.Event, bool) {
	for i := 1; i < len(words); i++ {
		if w := words[i].text; w != "stopped" && w != "(ThreadRunGHC)" {
			continue
		}
		thread, numbered := number(words[i-1].text)
		if words[i].text != "stopped" {
			return event.Event{Kind: event.Runs, Thread: thread, Text: words[i-1].label}, numbered
		}
		for _, w := range stopWordings {
			if n, ok := match(words[i+1:], w.pattern); ok {
				return event.Event{Kind: event.Stops, Thread: thread, Reason: w.reason, N: n[0]}, true
			}
		}
		// "thead" is the runtime's own spelling, in the message for a stack overflow.
		if first := words[0].text; numbered && (first == "thread" || first == "thead") {
			return event.Event{Kind: event.Stops, Thread: thread}, true
		}
	}
	return event.Event{}, false
}
