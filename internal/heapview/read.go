package heapview

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spindle-rts/spindle/hp"
	"github.com/spindle-rts/spindle/internal/text"
)

// Read reads a .hp file or an eventlog, which it tells apart by content. The
// name is for messages and titles.
func Read(name string, in io.Reader) (*Profile, error) {
	const eventlogStart = "hdrb"
	buffered := bufio.NewReaderSize(in, hp.MaxLine)
	start, err := buffered.Peek(len(eventlogStart))
	p := &Profile{Name: name}
	switch {
	case err != nil && err != io.EOF:
	case string(start) == eventlogStart:
		err = p.readEventlog(buffered)
	case len(start) > 0 && strings.HasPrefix(eventlogStart, string(start)):
		p.warnf("%s", p.cutShort())
		p.finish(nil)
		return p, nil
	default:
		err = p.readHP(buffered)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", text.Label(name), err)
	}
	return p, nil
}

func (p *Profile) readHP(in io.Reader) error {
	r, err := hp.NewReader(in)
	if err != nil {
		return err
	}
	p.Header = r.Header
	var negative, unsorted string // warnings about the first such sample
	var samplesBefore []int
	for {
		s, err := r.Next()
		for _, time := range r.Marks()[len(p.Marks):] {
			p.Marks, samplesBefore = append(p.Marks, Mark{Time: time}), append(samplesBefore, len(p.Samples))
		}
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		if negative == "" && s.Time < 0 {
			negative = fmt.Sprintf("line %d: the time %g is negative, so the samples keep the file's order and their times are estimates. %s", s.Line, s.Time, likelyClock)
		}
		if unsorted == "" && s.Time < p.End() {
			unsorted = fmt.Sprintf("line %d: time goes back from %g to %g, so the samples were sorted. %s. %s", s.Line, p.End(), s.Time, likelyClock, orFork)
		}
		p.add(s.Time, s.Entries)
	}
	if negative != "" {
		p.mendClock(samplesBefore)
	}
	for i := range p.Marks {
		p.Marks[i].Time = max(p.Marks[i].Time, 0)
	}
	if warning := cmp.Or(negative, unsorted); warning != "" {
		p.warnf("%s", warning)
	}
	if r.Line() == 0 {
		p.warnf("the file is empty: the program was killed or has not yet written to it")
	} else if r.Cut() {
		p.warnf("line %d: %s", r.Line(), p.cutShort())
	}
	p.finish(r.Labels())
	return nil
}

const (
	likelyClock = "GHC's runtime can do this with -N and a short -i; an eventlog (-l) has true times"
	sharedFile  = "forkProcess: on GHC's runtime, parent and child write to one file, and their heaps are mixed here"
	likelyFork  = "The likely cause is " + sharedFile
	orFork      = "The other cause is " + sharedFile
)

func (p *Profile) cutShort() string {
	return fmt.Sprintf("the file is cut short or still being written; it has %s", text.Plural(len(p.Samples), "whole sample"))
}
