package hp

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// The reader's limits. Input beyond one is refused at the line that passes it.
const (
	MaxLine       = 64 << 10 // bytes in a line, its ending included
	MaxLabels     = 200_000  // distinct labels
	MaxLabelBytes = 32 << 20 // bytes in all distinct labels together
	MaxValue      = 1 << 53  // of one band in one sample, so that a float64 holds it exactly
	MaxTime       = 1e12     // either side of zero, in the profile's sample unit
)

// SyntaxError is a line that does not belong in a profile.
type SyntaxError struct {
	Line  int
	Cause string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Entry is the size of one band in one sample.
type Entry struct {
	Label int // an index into [Reader.Labels]
	Value uint64
}

// Sample is one census of the heap. It has each label once at most: the values
// of a repeated label are summed.
type Sample struct {
	// Time may be negative, or less than the last: with several capabilities, the
	// clock of GHC's runtime can run backwards.
	Time    float64
	Line    int // of its BEGIN_SAMPLE
	Entries []Entry
}

// Reader reads a profile one sample at a time, in the order of the file. It
// keeps only the labels, the marks and the current sample.
type Reader struct {
	Header Header

	in      *bufio.Reader
	line    int
	partial bool // the current line has no ending, so it may be incomplete
	cut     bool
	err     error
	marks   []float64
	labels  labelTable
	sample  Sample
}

// NewReader reads the header. Input that ends within the header is a profile
// with no samples, for which [Reader.Cut] is true.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReaderSize(in, MaxLine)}
	r.err = r.readHeader()
	if r.err == io.EOF {
		r.cut = true
	} else if r.err != nil {
		return nil, r.err
	}
	return r, nil
}

// Labels returns the labels met so far, those of a cut sample included.
func (r *Reader) Labels() []string { return r.labels.names }

// Marks returns the times of the MARK lines met so far.
func (r *Reader) Marks() []float64 { return r.marks }

// Cut reports whether the input ended within the header, a sample or a line.
func (r *Reader) Cut() bool { return r.cut }

// Line returns the number of the last line read.
func (r *Reader) Line() int { return r.line }

// Next returns the next whole sample, which is valid until the following call.
// After the last it returns [io.EOF], even if the input was cut.
func (r *Reader) Next() (*Sample, error) {
	if r.err == nil {
		r.err = r.findSample()
	}
	if r.err == nil {
		r.err = r.readSample()
	}
	if r.err != nil {
		return nil, r.err
	}
	return &r.sample, nil
}

func (r *Reader) findSample() error {
	for {
		line, err := r.readLine()
		if err != nil {
			return err
		}
		word, rest := firstWord(line)
		if r.partial && (begins(word, "BEGIN_SAMPLE") || begins(word, "MARK")) {
			r.cut = true
			return io.EOF
		}
		switch string(word) {
		case "BEGIN_SAMPLE":
			r.sample = Sample{Line: r.line, Entries: r.sample.Entries[:0]}
			r.sample.Time, err = r.parseTime(word, rest)
			return err
		case "MARK":
			if err := r.addMark(word, rest); err != nil {
				return err
			}
		case "JOB":
			return r.errorf("a second profile starts here; were two files joined?")
		default:
			return r.errorf("expected BEGIN_SAMPLE or MARK, found %s", excerpt(line))
		}
	}
}

func (r *Reader) readSample() error {
	for {
		line, err := r.readLine()
		if err != nil {
			r.cut = err == io.EOF
			return err
		}
		if r.partial {
			return r.endUnterminated(line)
		}
		// A tab before the size is what tells a constructor named MARK from a mark.
		label, digits := splitSize(line)
		if len(digits) == 0 || len(label) == 0 || label[len(label)-1] != '\t' {
			switch word, rest := firstWord(line); string(word) {
			case "END_SAMPLE":
				_, err := r.parseTime(word, rest)
				return err
			case "BEGIN_SAMPLE":
				return r.errorf("BEGIN_SAMPLE within the sample begun at line %d; did two processes write this file?", r.sample.Line)
			case "MARK":
				if err := r.addMark(word, rest); err != nil {
					return err
				}
				continue
			}
			if len(digits) == 0 || len(label) == 0 || label[len(label)-1] != ' ' {
				return r.errorf("expected a label and then a whole number that is not negative, found %s", excerpt(line))
			}
		}
		if err := r.addEntry(trim(label), digits); err != nil {
			return err
		}
	}
}

// endUnterminated judges the input's last line when it is within a sample.
// Once END_SAMPLE is there the bands are whole, whatever became of its time.
func (r *Reader) endUnterminated(line []byte) error {
	word, rest := firstWord(line)
	if string(word) != "END_SAMPLE" {
		r.cut = true
		return io.EOF
	}
	time, err := r.parseTime(word, rest)
	r.cut = err != nil || time != r.sample.Time
	return nil
}

func (r *Reader) addEntry(label, digits []byte) error {
	id, ok := r.labels.intern(label)
	if !ok {
		return r.errorf("over the limit of %d distinct labels, or of %d MiB in them all", MaxLabels, MaxLabelBytes>>20)
	}
	var value uint64
	for _, d := range digits {
		if value = value*10 + uint64(d-'0'); value > MaxValue {
			break
		}
	}
	// A slot left by an earlier sample is out of range or holds another label.
	entries, slot := r.sample.Entries, &r.labels.slots[id]
	if *slot < len(entries) && entries[*slot].Label == id {
		value += entries[*slot].Value
		entries[*slot].Value = value
	} else {
		*slot = len(entries)
		r.sample.Entries = append(entries, Entry{id, value})
	}
	if value > MaxValue {
		return r.errorf("the size of %s is over the limit of 2^53", excerpt(label))
	}
	return nil
}

func (r *Reader) addMark(word, text []byte) error {
	time, err := r.parseTime(word, text)
	if err == nil {
		r.marks = append(r.marks, time)
	}
	return err
}

func (r *Reader) parseTime(word, text []byte) (float64, error) {
	time, err := strconv.ParseFloat(string(text), 64)
	switch {
	case err == nil && time == 0:
		return 0, nil // without the sign of -0.000000
	case err == nil && math.Abs(time) <= MaxTime:
		return time, nil
	case bytes.ContainsRune(text, ','):
		return 0, r.errorf("the time %s has a comma; run the program with LC_NUMERIC=C", excerpt(text))
	}
	return 0, r.errorf("%s needs a time from %g to %g, found %s", word, -MaxTime, MaxTime, excerpt(text))
}

func (r *Reader) readHeader() error {
	const byteOrderMark = "\xef\xbb\xbf"
	start, err := r.in.Peek(len(byteOrderMark))
	switch {
	case err != nil && err != io.EOF:
		return err
	case string(start) == byteOrderMark:
		_, _ = r.in.Discard(len(start)) // Cannot fail after Peek.
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		return &SyntaxError{1, "the file is in UTF-16; convert it with iconv -f UTF-16 -t UTF-8"}
	}
	h := &r.Header
	fields := []*string{&h.Job, &h.Date, &h.SampleUnit, &h.ValueUnit}
	for i, name := range []string{"JOB", "DATE", "SAMPLE_UNIT", "VALUE_UNIT"} {
		if *fields[i], err = r.readField(name); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) readField(name string) (string, error) {
	line, err := r.readLine()
	if err != nil {
		return "", err
	}
	word, rest := firstWord(line)
	if r.partial && len(rest) == 0 && begins(word, name) {
		return "", io.EOF
	}
	if string(word) != name || len(rest) == 0 || rest[0] != '"' {
		return "", r.errorf(`expected %s "..." of a heap profile's header, found %s`, name, excerpt(line))
	}
	if bytes.Contains(rest, []byte("\"\rDATE \"")) {
		return "", r.errorf(`lines end in CR alone; convert them with tr '\r' '\n'`)
	}
	// GHC copies the newlines of a program's arguments into JOB.
	first, text := r.line, bytes.Clone(rest[1:])
	for !bytes.HasSuffix(text, []byte(`"`)) {
		if line, err = r.readLine(); err != nil {
			return "", err
		}
		if name != "JOB" || len(text) > MaxLine || bytes.HasPrefix(line, []byte(`DATE "`)) {
			return "", &SyntaxError{first, name + " has no closing quote"}
		}
		text = append(append(text, '\n'), line...)
	}
	return strings.ReplaceAll(string(text[:len(text)-1]), `""`, `"`), nil
}

// readLine returns the next line that is not blank, trimmed.
func (r *Reader) readLine() ([]byte, error) {
	// Stopping at a partial line keeps a growing file from resuming mid-line.
	for !r.partial {
		line, err := r.in.ReadSlice('\n')
		if len(line) > 0 {
			r.line++
		}
		if err == bufio.ErrBufferFull {
			return nil, r.errorf("over the limit of %d bytes in a line", MaxLine)
		} else if err != nil && err != io.EOF {
			return nil, err
		}
		r.partial = err != nil
		if line = trim(line); len(line) > 0 {
			return line, nil
		}
	}
	return nil, io.EOF
}

func (r *Reader) errorf(format string, args ...any) error {
	return &SyntaxError{r.line, fmt.Sprintf(format, args...)}
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\n' || c == '\r') }

// trim leaves Unicode's spaces, which bytes.TrimSpace would take from a label.
func trim(b []byte) []byte {
	for len(b) > 0 && isSpace(b[len(b)-1]) {
		b = b[:len(b)-1]
	}
	for len(b) > 0 && isSpace(b[0]) {
		b = b[1:]
	}
	return b
}

func firstWord(line []byte) (word, rest []byte) {
	for i, c := range line {
		if isSpace(c) {
			return line[:i], trim(line[i:])
		}
	}
	return line, nil
}

// splitSize splits a line before the digits that end it.
func splitSize(line []byte) (before, digits []byte) {
	i := len(line)
	for i > 0 && line[i-1]-'0' <= 9 {
		i--
	}
	return line[:i], line[i:]
}

// begins reports whether word is keyword or a start of it.
func begins(word []byte, keyword string) bool { return strings.HasPrefix(keyword, string(word)) }

func excerpt(text []byte) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(string(text[:most])) + "..."
	}
	return strconv.Quote(string(text))
}
