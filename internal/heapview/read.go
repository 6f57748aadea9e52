package heapview

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/spindle-rts/spindle/hp"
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
		return nil, fmt.Errorf("%s: %w", Printable(name), err)
	}
	return p, nil
}

func (p *Profile) readHP(in io.Reader) error {
	r, err := hp.NewReader(in)
	if err != nil {
		return err
	}
	p.Header = r.Header
	for sorted := true; ; {
		s, err := r.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		if sorted && s.Time < p.End() {
			sorted = false
			p.warnf("line %d: time goes back from %g to %g, so the samples were sorted. %s", s.Line, p.End(), s.Time, likelyFork)
		}
		p.add(s.Time, s.Entries)
	}
	for _, time := range r.Marks() {
		p.Marks = append(p.Marks, Mark{Time: time})
	}
	if r.Line() == 0 {
		p.warnf("the file is empty: the program was killed or has not yet written to it")
	} else if r.Cut() {
		p.warnf("line %d: %s", r.Line(), p.cutShort())
	}
	p.finish(r.Labels())
	return nil
}

const likelyFork = "The likely cause is forkProcess: on GHC's runtime, parent and child write to one file, and their heaps are mixed here"

func (p *Profile) cutShort() string {
	return fmt.Sprintf("the file is cut short or still being written; it has %s", count(len(p.Samples), "whole sample"))
}
