package eventlog

import (
	"io"
	"math"
	"slices"
	"strconv"
)

// MaxCapabilities is the most that a Merger accepts, since it buffers for each.
const MaxCapabilities = 1024

// maxRuns bounds the index. With GHC's 2 MB blocks it covers a terabyte.
const maxRuns = 1 << 19

// Merger streams the events of a log in the order of time, keeping the file's order
// within each capability. It is used like a Reader.
//
// An idle capability's only block can come last in a file and hold its first events,
// so no look-ahead buffer is enough. Merger instead reads the file twice: once to
// find each capability's runs of events, and then with a cursor for each capability.
// A file with more runs than the index holds is merged in parts, one after another.
type Merger struct {
	file    io.ReaderAt
	scan    *Reader
	maxRuns int
	cursors map[uint16]*cursor
	heap    []*cursor // those that have an event, earliest first
	err     error
}

// cursor reads one capability's runs as if they were one stream.
type cursor struct {
	Reader
	file io.ReaderAt
	id   uint16
	runs []run
}

type run struct{ start, end int64 }

// NewMerger reads the header.
func NewMerger(file io.ReaderAt) (*Merger, error) {
	scan, err := NewReader(io.NewSectionReader(file, 0, math.MaxInt64))
	if err != nil {
		return nil, err
	}
	return &Merger{file: file, scan: scan, maxRuns: maxRuns, cursors: map[uint16]*cursor{}}, nil
}

// Next moves to the next event, and reports whether there is one.
func (m *Merger) Next() bool {
	if len(m.heap) > 0 {
		if !m.advance(m.heap[0]) {
			last := len(m.heap) - 1
			m.heap[0], m.heap = m.heap[last], m.heap[:last]
		}
		m.sink()
	}
	if len(m.heap) == 0 && m.err == nil {
		m.index()
	}
	return len(m.heap) > 0 && m.err == nil
}

// Event returns the current event, which Next overwrites.
func (m *Merger) Event() *Event { return &m.heap[0].event }

// Err is as for a Reader.
func (m *Merger) Err() error {
	if m.err != nil {
		return m.err
	}
	return m.scan.Err()
}

func (m *Merger) index() {
	var c *cursor
	for runs, start := 0, m.scan.Offset(); runs < m.maxRuns && m.scan.Next(); start = m.scan.Offset() {
		if id := m.scan.event.Capability; c == nil || id != c.id {
			if id >= MaxCapabilities && id != NoCapability {
				m.err = &FormatError{start, "capability " + strconv.Itoa(int(id)) + " is beyond the limit of " + strconv.Itoa(MaxCapabilities)}
				return
			}
			c = m.cursor(id)
			c.runs = append(c.runs, run{start: start})
			runs++
		}
		c.runs[len(c.runs)-1].end = m.scan.Offset()
	}
	for _, c := range m.cursors {
		c.Reader = Reader{sizes: m.scan.sizes, in: input{source: c, buffer: c.in.buffer}}
		if m.advance(c) {
			m.heap = append(m.heap, c)
		}
	}
	slices.SortFunc(m.heap, func(a, b *cursor) int {
		if a.before(b) {
			return -1
		}
		return 1
	})
}

func (m *Merger) cursor(id uint16) *cursor {
	if m.cursors[id] == nil {
		m.cursors[id] = &cursor{file: m.file, id: id, Reader: Reader{in: input{buffer: make([]byte, 32<<10)}}}
	}
	return m.cursors[id]
}

func (m *Merger) advance(c *cursor) bool {
	for c.read() {
		if c.event.Type != BlockMarker {
			c.event.Capability = c.id
			return true
		}
	}
	// Runs hold no end marker, so a cursor that is used up finds itself cut short.
	if _, usedUp := c.err.(*CutError); !usedUp || len(c.runs) > 0 {
		if m.err = c.in.failure(); m.err == nil {
			m.err = &FormatError{m.scan.Offset(), "the file changed while it was being read"}
		}
	}
	return false
}

// sink moves the top of the heap down to its place.
func (m *Merger) sink() {
	h := m.heap
	for i, child := 0, 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(h[i]) {
			return
		}
		h[i], h[child] = h[child], h[i]
	}
}

// before breaks ties by capability, with NoCapability wrapping round to be first.
func (c *cursor) before(d *cursor) bool {
	return c.event.Time < d.event.Time || c.event.Time == d.event.Time && c.id+1 < d.id+1
}

func (c *cursor) Read(b []byte) (int, error) {
	if len(c.runs) == 0 {
		return 0, io.EOF
	}
	r := &c.runs[0]
	n, err := c.file.ReadAt(b[:min(int64(len(b)), r.end-r.start)], r.start)
	if r.start += int64(n); r.start == r.end {
		c.runs, err = c.runs[1:], nil
	}
	return n, err
}
