// Package schedule reads and writes the files of a seeded run: a schedule, which
// +RTS --replay follows, and a story, which says what the threads did.
//
// A schedule lists only the switches that differ from the plain policy, in which
// a thread runs until it blocks or its time slice ends and the one that has
// waited longest goes next:
//
//	spindle-schedule 1
//	program 4811208-9c1f03aa "flaky-test"
//	seed 42
//	capabilities 2
//	slice 65536
//	switch 5 17 putMVar 7
//	end 1
//
// That switch reads: at its 17th point, just before a putMVar, thread 5 gives way
// to thread 7.
//
// A run that may have faults has version 2, a line after slice that lists them, and lines
// such as "fault 5 18 short 100" among the switches.
package schedule

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"
	"strings"
)

// Version is the format that this package writes, and FaultsVersion the one that it writes for
// a Header with Faults. It reads both.
const Version, FaultsVersion = 1, 2

// Limits on what Read accepts.
const (
	MaxLine     = 4096
	MaxSwitches = 1 << 24
	MaxAmount   = 1 << 40
	MinSlice    = 4 << 10
	// PlainSlice is the first time slice of the plain policy, and the longest.
	PlainSlice = 4 << 20
)

// Header says what a schedule belongs to.
type Header struct {
	// Program is the result of Identify, and Name is for people.
	Program, Name string
	Seed          uint64
	Capabilities  int
	// Slice is the first time slice in bytes of allocation. Later ones are longer.
	Slice uint64
	// Faults are the kinds that the run was open to.
	Faults Faults
}

// Switch is one departure from the plain policy. If At is a fault, To is its amount, and the
// points of thread 0 are the timers.
type Switch struct {
	Thread, Point uint64
	At            Kind
	To            uint64
}

// Schedule is a whole file.
type Schedule struct {
	Header
	Switches []Switch
}

// Preemptions counts the switches that stop a thread which could have gone on.
func (s *Schedule) Preemptions() (n int) {
	for _, sw := range s.Switches {
		if sw.At.Preempts() || sw.At == Stepped {
			n++
		}
	}
	return n
}

// Identify returns a name for an executable's contents: its length and checksum.
func Identify(executable io.Reader) (string, error) {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(sum, executable)
	return fmt.Sprintf("%d-%08x", size, sum.Sum32()), err
}

// AppendTo appends the first lines of a file.
func (h Header) AppendTo(b []byte) []byte {
	version, faults := Version, ""
	if h.Faults != 0 {
		version, faults = FaultsVersion, fmt.Sprintln("faults", h.Faults)
	}
	return fmt.Appendf(b, "spindle-schedule %d\nprogram %s %q\nseed %d\ncapabilities %d\nslice %d\n%s",
		version, h.Program, h.Name, h.Seed, h.Capabilities, h.Slice, faults)
}

// AppendTo appends the switch's line.
func (s Switch) AppendTo(b []byte) []byte {
	return fmt.Appendf(b, "%s %d %d %s %d\n", s.keyword(), s.Thread, s.Point, s.At, s.To)
}

func (s Switch) keyword() string {
	if s.At.IsFault() {
		return "fault"
	}
	return "switch"
}

// AppendEnd appends the last line of a file of n switches.
func AppendEnd(b []byte, n int) []byte { return fmt.Appendf(b, "end %d\n", n) }

// Bytes returns the whole file.
func (s *Schedule) Bytes() []byte {
	b := s.AppendTo(nil)
	for _, sw := range s.Switches {
		b = sw.AppendTo(b)
	}
	return AppendEnd(b, len(s.Switches))
}

// ErrCut is the cause when a file lacks its last line. Read then also returns the
// schedule so far, which is what a run that was killed leaves behind.
var ErrCut = errors.New("the file is cut short: it has no end line")

// Read parses a schedule. Blank lines, lines that start with #, CRLF and a byte
// order mark are accepted.
func Read(r io.Reader) (*Schedule, error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, MaxLine)
	var p parser
	number := 0
	for lines.Scan() {
		number++
		line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\uFEFF"))
		if line == "" || line[0] == '#' {
			continue
		}
		if err := p.line(line); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d: longer than %d bytes, so this is not a schedule", number+1, MaxLine)
	case err != nil:
		return nil, err
	case p.seen == 0:
		return nil, errors.New("the file is empty")
	case p.seen < p.headerLines():
		return nil, fmt.Errorf("the file is cut short: it has no %s line", headerKeys[p.seen])
	case !p.ended:
		return &p.Schedule, ErrCut
	}
	return &p.Schedule, nil
}

var headerKeys = [...]string{"spindle-schedule", "program", "seed", "capabilities", "slice", "faults"}

type parser struct {
	Schedule
	seen    int // header lines
	ended   bool
	version uint64
}

func (p *parser) headerLines() int {
	if p.version == FaultsVersion {
		return len(headerKeys)
	}
	return len(headerKeys) - 1
}

func (p *parser) line(line string) error {
	words := strings.Fields(line)
	switch {
	case p.seen == 0 && words[0] != headerKeys[0]:
		return errors.New("not a schedule: it must start with spindle-schedule, in UTF-8")
	case strings.Contains(line, "\r"):
		return errors.New("a carriage return with no line feed: save the file with LF or CRLF line ends")
	case p.seen < p.headerLines():
		if want := headerKeys[p.seen]; words[0] != want || len(words) < 2 {
			return fmt.Errorf("expected %s and its value, found %q", want, line)
		}
		p.seen++
		return p.header(words, line)
	case p.ended:
		return fmt.Errorf("%q follows the end line", line)
	case words[0] == "end" && len(words) == 2:
		if p.ended = true; words[1] != strconv.Itoa(len(p.Switches)) {
			return fmt.Errorf("the end line counts %s switches, but there are %d", words[1], len(p.Switches))
		}
		return nil
	case words[0] != "switch" && words[0] != "fault" || len(words) != 5:
		return fmt.Errorf("expected \"switch THREAD POINT KIND THREAD\", found %q", line)
	case len(p.Switches) == MaxSwitches:
		return fmt.Errorf("more than %d switches", MaxSwitches)
	}
	var s Switch
	err := errors.Join(number(&s.Thread, words[1]), number(&s.Point, words[2]), s.At.parse(words[3]), number(&s.To, words[4]))
	p.Switches = append(p.Switches, s)
	switch {
	case err != nil:
		return err
	case s.keyword() != words[0] || s.At > Stepped:
		return fmt.Errorf("%q is not a kind of %s", words[3], words[0])
	case s.At.IsFault() && p.Faults&s.At.Fault() == 0:
		return fmt.Errorf("the faults line does not list %s", s.At.Fault())
	case s.At.IsFault() && s.To > MaxAmount:
		return fmt.Errorf("the amount %d is out of range", s.To)
	}
	return nil
}

func (p *parser) header(words []string, line string) error {
	if words[0] == "program" {
		_, quoted, _ := strings.Cut(line[len(words[0]):], words[1])
		name, err := strconv.Unquote(strings.TrimSpace(quoted))
		if p.Program, p.Name = words[1], name; err != nil {
			return errors.New("the program's name must be in double quotes")
		}
		return nil
	}
	if words[0] == "faults" {
		return p.Faults.Set(strings.Join(words[1:], " "))
	}
	var n uint64
	if err := number(&n, strings.Join(words[1:], " ")); err != nil {
		return err
	}
	const maxCapabilities = 1 << 16
	switch key := words[0]; {
	case key == "seed":
		p.Seed = n
	case key == "capabilities" && n >= 1 && n <= maxCapabilities:
		p.Capabilities = int(n)
	case key == "slice" && n >= MinSlice && n <= PlainSlice:
		p.Slice = n
	case key != headerKeys[0]:
		return fmt.Errorf("%s %d is out of range", key, n)
	case n != Version && n != FaultsVersion:
		return fmt.Errorf("the format is version %d, and this Spindle reads up to version %d", n, FaultsVersion)
	default:
		p.version = n
	}
	return nil
}

func number(into *uint64, word string) (err error) {
	if *into, err = strconv.ParseUint(word, 10, 64); err != nil {
		return fmt.Errorf("%q is not a whole number", word)
	}
	return nil
}
