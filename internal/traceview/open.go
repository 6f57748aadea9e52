// Package traceview summarises and draws what a Haskell runtime's scheduler did.
//
// A reader (binary.go, or package dstext) turns a log into events in the order of
// time. Summary consumes them one by one, and passes finished spans on to a Timeline.
// Every table has a limit, so memory does not depend on the length of the log.
package traceview

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/spindle-rts/spindle/eventlog"
	"github.com/spindle-rts/spindle/internal/traceview/dstext"
)

// Read summarises an eventlog or -Ds text. The timeline may be nil.
func Read(file io.ReaderAt, timeline Timeline) (*Summary, error) {
	text := bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), 64<<10)
	head, err := text.Peek(512)
	if err != nil && err != io.EOF {
		return nil, err
	}
	s := newSummary(timeline)
	if Passes(head) == 2 {
		s.binary, s.timed = true, true
		err = s.readEventlog(file)
	} else {
		head = bytes.Clone(head)
		if err = dstext.Read(text, s.add); errors.Is(err, dstext.ErrNotTrace) {
			err = fmt.Errorf("neither an eventlog nor a -Ds trace: %s", identify(head))
		}
	}
	if err != nil {
		return nil, err
	}
	s.finish()
	return s, nil
}

// Passes is how many times Read goes through a file that starts with head.
func Passes(head []byte) int64 {
	if bytes.HasPrefix(head, []byte(eventlog.Magic)) {
		return 2
	}
	return 1
}

// identify says what a file is instead, and what to do about it.
func identify(head []byte) string {
	has := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case len(head) == 0:
		return "the file is empty (a program that is killed early may not have written its log)"
	case has("JOB "):
		return "it is a heap profile; use spindle heap"
	case has("\x1f\x8b"), has("\x28\xb5\x2f\xfd"), has("\xfd7zXZ"), has("BZh"), has("PK\x03\x04"):
		return "it is compressed; unpack it, or pipe it to spindle trace -"
	case has("\x7fELF"):
		return "it is a program; run it with +RTS -l and read the .eventlog that it writes"
	case has("Event Types:"):
		return "it is the output of ghc-events show; read the .eventlog itself"
	case bytes.IndexByte(head, 0) >= 0 && !has("\xff\xfe") && !has("\xfe\xff"):
		return `it is binary but does not start with "` + eventlog.Magic + `"`
	}
	return `its first 4 MB have no message like "7f3a: cap 0: running thread 1" (-Ds prints to standard error)`
}
