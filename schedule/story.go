package schedule

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Step is one line of a story: a thread passed a point. The fields are separated
// by tabs. A story is for the tools of the same release, not for keeping.
type Step struct {
	Thread uint64
	Label  string
	At     Kind
	// Objects names what the step concerns, such as "MVar 3", "thread 7", or for a
	// commit "TVar 4" and "TVar 5 written".
	Objects []string
	// PreemptedFor is the thread that ran instead, before the step was taken, or zero.
	PreemptedFor uint64
	// Code holds the return addresses on the thread's stack, innermost first.
	Code []uint64
	// Source is the innermost place in the source that the program has a record of, or "".
	Source string
}

// CodePrefix starts an object that is an address of code, in decimal.
const CodePrefix = "code "

// AppendTo appends the step's line.
func (s Step) AppendTo(b []byte) []byte {
	b = fmt.Appendf(b, "%d\t%q\t%s\t%s\t%d", s.Thread, s.Label, s.At, strings.Join(s.Objects, ","), s.PreemptedFor)
	for _, address := range s.Code {
		b = fmt.Appendf(b, "\t%d", address)
	}
	if s.Source != "" {
		b = fmt.Appendf(b, "\t%q", s.Source)
	}
	return append(b, '\n')
}

// ParseStep is the inverse of AppendTo, without the line's end.
func ParseStep(line string) (s Step, err error) {
	const fixed = 5
	fields := strings.Split(line, "\t")
	if len(fields) < fixed {
		return s, fmt.Errorf("%q is not a step of a story", line)
	}
	s.Label, err = strconv.Unquote(fields[1])
	err = errors.Join(err, number(&s.Thread, fields[0]), s.At.parse(fields[2]), number(&s.PreemptedFor, fields[4]))
	if fields[3] != "" {
		s.Objects = strings.Split(fields[3], ",")
	}
	if source, bad := strconv.Unquote(fields[len(fields)-1]); bad == nil && len(fields) > fixed {
		s.Source, fields = source, fields[:len(fields)-1]
	}
	for _, field := range fields[fixed:] {
		var address uint64
		err = errors.Join(err, number(&address, field))
		s.Code = append(s.Code, address)
	}
	return s, err
}
