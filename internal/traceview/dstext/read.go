// Package dstext reads what +RTS -Ds prints, from GHC's debug runtime or Spindle.
//
// # Records, not lines
//
// The runtime prints "TASK: [TIME: ]MESSAGE" under a lock, so two messages never
// mix. Thread dumps and errors are printed without it, and land anywhere, even
// inside a word. Mail and issue trackers then join or wrap the lines. So the text
// is cut into records at each TASK prefix, wherever it stands. A record is one
// message with noise before, in and after it: message.go finds the message, and
// noise.go what is worth having in the noise.
package dstext

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/spindle-rts/spindle/internal/traceview/event"
)

// ErrNotTrace says that the text has none of the scheduler's messages.
var ErrNotTrace = errors.New("no scheduler messages")

// patience is how far to look for the first message. The runtime prints some before
// the program starts.
const patience = 4 << 20

// step is the Time between records of a log with no clock.
const step = 1000

type parser struct {
	splitter
	emit  func(*event.Event)
	tasks map[string]bool

	record   []word
	size     int
	prefixed bool // the record started with a task
	stamped  bool // and a time
	// doubtful is the place in record of a word that is a task if a message follows.
	doubtful int

	time       uint64
	timed      bool
	recognised bool
	out        event.Event
	err        error
}

// Read passes each event to emit, which must not keep the pointer.
func Read(r io.Reader, emit func(*event.Event)) error {
	p := &parser{emit: emit, tasks: map[string]bool{}, splitter: splitter{line: 1, startsLine: true}}
	// PowerShell redirects to UTF-16. The last line end lets a label end the text.
	words := bufio.NewScanner(io.MultiReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), strings.NewReader("\n")))
	words.Buffer(make([]byte, 2*maxWord), 2*maxWord)
	words.Split(p.split)
	for p.err == nil && words.Scan() {
		p.add(p.current)
		if !p.recognised && p.offset > patience {
			return ErrNotTrace
		}
	}
	p.flush()
	switch err := words.Err(); {
	case p.err != nil:
		return p.err
	case err != nil && !errors.Is(err, bufio.ErrTooLong):
		return err
	case !p.recognised:
		return ErrNotTrace
	case err != nil:
		return fmt.Errorf("line %d: a word is longer than the limit of %d KB", p.line, maxWord>>10)
	}
	return nil
}

func (p *parser) add(w word) {
	id, isID := taskID(w.text)
	mayBeTime := isID && !w.startsLine && !p.tasks[id] && len(p.record) == p.doubtful+1
	if p.doubtful > 0 && !mayBeTime {
		p.settle(w)
	}
	if isID && p.doubtful == 0 {
		time, err := strconv.ParseUint(id, 10, 63)
		if err == nil && p.prefixed && !p.stamped && len(p.record) == 0 && (p.timed || !p.recognised) {
			p.time, p.timed, p.stamped = time, true, true
			return
		}
		known, letters := p.tasks[id], err != nil
		switch {
		case !letters && p.followsNoun() && (!known || !w.startsLine):
		case known, len(p.record) == 0, w.startsLine && strings.ContainsAny(id, "0123456789"):
			p.begin(id)
			return
		default:
			p.doubtful = len(p.record)
		}
	}
	p.record, p.size = append(p.record, w), p.size+len(w.text)+len(w.label)
	// A dump of many threads is cut between two of them if it can be.
	if last := len(p.record) - 1; w.text == "thread" && last > maxWords/2 {
		p.record = p.record[:last]
		p.flush()
		p.record = append(p.record, w)
	} else if last >= maxWords || p.size > maxRecord {
		p.flush()
	}
}

// followsNoun reports whether a number here belongs to the last word, as in "cap 7:".
func (p *parser) followsNoun() bool {
	return len(p.record) > 0 && slices.Contains([]string{"cap", "capability", "group"}, p.record[len(p.record)-1].text)
}

// settle decides whether a number in the middle of a line was a task that had not
// printed before, or part of someone's text, by the word that follows it.
func (p *parser) settle(next word) {
	at := p.doubtful
	p.doubtful = 0
	if !opensMessage(next.text) {
		return
	}
	prefix := slices.Clone(p.record[at:])
	p.record = p.record[:at]
	p.begin(strings.TrimSuffix(prefix[0].text, ":"))
	for _, time := range prefix[1:] {
		p.add(time)
	}
}

func (p *parser) begin(task string) {
	p.flush()
	p.prefixed = true
	if len(p.tasks) >= maxTasks {
		clear(p.tasks)
	}
	p.tasks[task] = true
}

func (p *parser) flush() {
	if !p.timed {
		p.time += step
	}
	if p.prefixed {
		before, after := p.message(p.record)
		p.noise(before)
		p.noise(after)
	} else {
		p.noise(p.record)
	}
	p.record, p.size, p.prefixed, p.stamped, p.doubtful = p.record[:0], 0, false, false, 0
}

func (p *parser) send(e event.Event) {
	if e.Cap >= event.MaxCaps || e.Kind == event.Capabilities && e.N > event.MaxCaps {
		p.err = fmt.Errorf("near line %d: more capabilities than the limit of %d", p.line, event.MaxCaps)
	}
	if p.err == nil {
		p.out = e
		p.out.Time, p.out.Untimed = p.time, !p.timed
		p.emit(&p.out)
	}
}
