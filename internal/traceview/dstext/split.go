package dstext

import (
	"bufio"
	"bytes"
	"regexp"
	"strings"
)

// Limits on what is held at once. Lines have none, because a log that has lost its
// line ends is one line.
const (
	maxWord   = 64 << 10
	maxLabel  = 2 << 10
	maxWords  = 4096
	maxRecord = 256 << 10
	maxTasks  = 1 << 16
)

const escape, maxColour = 0x1b, 40

var colour = regexp.MustCompile(`^\x1b\[[0-9;]*[mK]`)

// word is a run of bytes without spaces, less the thread's label that may end it.
type word struct {
	text, label string
	startsLine  bool
}

// splitter cuts text into words, and counts lines.
type splitter struct {
	line       int
	startsLine bool
	offset     int64
	current    word
}

// space returns the length of the space that starts b. Browsers and mail programs
// put no-break spaces in place of padding, and terminals and CI logs add colours.
func space(b []byte) int {
	switch {
	case b[0] == escape:
		return max(len(colour.Find(b[:min(len(b), maxColour)])), 1)
	case b[0] <= ' ':
		return 1
	case b[0] == 0xc2 && len(b) > 1 && b[1] == 0xa0:
		return 2
	}
	return 0
}

// split is a bufio.SplitFunc that leaves its word in s.current.
func (s *splitter) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	defer func() { s.offset += int64(advance) }()
	start := 0
	for start < len(data) {
		c, n := data[start], space(data[start:])
		if left := len(data) - start; !atEOF && (c == '\r' && left == 1 || c == escape && left < maxColour) {
			return start, nil, nil
		}
		if c == '\n' || c == '\r' && !bytes.HasPrefix(data[start+1:], []byte("\n")) {
			s.line, s.startsLine = s.line+1, true
		} else if c == '>' && s.startsLine { // A quotation in a mail.
			n = 1
		}
		if n == 0 {
			break
		}
		start += n
	}
	data = data[start:]
	end := 0
	for end < len(data) && space(data[end:]) == 0 {
		end++
	}
	if end > maxWord {
		return 0, nil, bufio.ErrTooLong
	}
	if end == 0 || end == len(data) && !atEOF {
		return start, nil, nil
	}
	text, label := data[:end], []byte(nil)
	if open := bytes.Index(text, []byte(`["`)); open >= 0 && len(bytes.Trim(text[:open], "0123456789")) == 0 {
		rest := data[open+2 : min(len(data), open+2+maxLabel)]
		if n := labelLength(rest); n >= 0 {
			text, label, end = text[:open], rest[:n], open+n+4
		} else if len(rest) < maxLabel && !atEOF {
			return start, nil, nil
		}
	}
	s.current, s.startsLine = word{string(text), string(label), s.startsLine}, false
	return start + end, data[:end], nil
}

// labelLength finds the end of a label, whose quotes the runtime does not escape.
func labelLength(b []byte) int {
	for i := 0; i+2 < len(b); i++ {
		if b[i] == '"' && b[i+1] == ']' && space(b[i+2:]) > 0 {
			return i
		}
	}
	return -1
}

// taskID returns the digits of a word like "2e3c:".
func taskID(w string) (string, bool) {
	id, ok := strings.CutSuffix(w, ":")
	return id, ok && id != "" && len(id) <= 16 && strings.Trim(id, "0123456789abcdef") == ""
}
