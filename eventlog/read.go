package eventlog

import (
	"io"
	"strconv"
)

// Event is one record of a log. Its methods decode the payload.
type Event struct {
	Type Type
	// Capability is that of the block around the event, or NoCapability.
	Capability uint16
	// Time is in nanoseconds since the program started.
	Time uint64
	// Payload is valid until the next event is read.
	Payload []byte
}

const (
	eventHead  = 2 + 8
	maxEvent   = eventHead + 2 + MaxPayload
	undeclared = -1
)

// Reader streams the events of a log in the order of the file, in constant memory.
// That is not the order of time: each capability writes its events in blocks.
//
//	r, err := eventlog.NewReader(file)
//	...
//	for r.Next() {
//		e := r.Event()
//		...
//	}
//	err = r.Err() // a *CutError is usually worth only a warning
//
// Sizes come from the file's header, so events of types that this package does not
// know are returned like any other, for the caller to pass over.
type Reader struct {
	// Types is the file's header.
	Types []Declaration

	in         input
	sizes      []int32 // by Type
	event      Event
	capability uint16
	blockEnd   int64
	done       bool
	err        error
}

// NewReader reads the header. It does its own buffering.
func NewReader(source io.Reader) (*Reader, error) {
	r := &Reader{in: input{source: source, buffer: make([]byte, 256<<10)}}
	var err error
	if r.Types, err = readHeader(&r.in); err != nil {
		return nil, err
	}
	for _, d := range r.Types {
		for len(r.sizes) <= int(d.Type) {
			r.sizes = append(r.sizes, undeclared)
		}
		r.sizes[d.Type] = int32(d.Size)
	}
	return r, nil
}

// Next moves to the next event, and reports whether there is one. It follows block
// markers and does not return them.
func (r *Reader) Next() bool {
	for !r.done {
		start := r.in.offset()
		if !r.read() {
			r.done = true
			break
		}
		if r.event.Type != BlockMarker {
			r.event.Capability = NoCapability
			if start < r.blockEnd {
				r.event.Capability = r.capability
			}
			return true
		}
		f := fields(r.event.Payload)
		r.blockEnd = start + int64(f.u32())
		f.u64()
		r.capability = f.u16()
	}
	return false
}

func (r *Reader) read() bool {
	in := &r.in
	if !in.has(2) {
		return r.cut()
	}
	t := order.Uint16(in.unread)
	if t == order.Uint16([]byte(dataEnd)) {
		return false
	}
	if int(t) >= len(r.sizes) || r.sizes[t] == undeclared {
		r.err = &FormatError{in.offset(), "the eventlog is damaged: its header does not declare event " + strconv.Itoa(int(t)) + " (did two processes write to it?)"}
		return false
	}
	head, size := eventHead, int(r.sizes[t])
	if size == Variable {
		if head += 2; !in.has(head) {
			return r.cut()
		}
		size = int(order.Uint16(in.unread[eventHead:]))
	}
	end := head + size
	if !in.has(end) {
		return r.cut()
	}
	b := in.unread
	r.event.Type, r.event.Time, r.event.Payload = Type(t), order.Uint64(b[2:]), b[head:end:end]
	in.unread = b[end:]
	return true
}

func (r *Reader) cut() bool {
	if r.err = r.in.failure(); r.err == nil {
		r.err = &CutError{r.in.offset()}
	}
	return false
}

// Event returns the current event, which Next overwrites.
func (r *Reader) Event() *Event { return &r.event }

// Offset is the number of bytes up to the end of the current event.
func (r *Reader) Offset() int64 { return r.in.offset() }

// Err says why Next returned false: nil at the end marker, a *CutError, a
// *FormatError, or the source's own error.
func (r *Reader) Err() error { return r.err }
