package eventlog

import (
	"bytes"
	"time"
)

// Thread returns the thread of an event whose first field is one.
func (e *Event) Thread() uint32 {
	f := fields(e.Payload)
	return f.u32()
}

// Stop decodes StopThread. The owner is that of the black hole, or 0 if unknown.
func (e *Event) Stop() (thread uint32, status uint16, owner uint32) {
	f := fields(e.Payload)
	return f.u32(), f.u16(), f.u32()
}

// Subject returns the capability that CapCreate, CapDelete, CapDisable or CapEnable
// is about, or the number of them in Startup.
func (e *Event) Subject() uint16 {
	f := fields(e.Payload)
	return f.u16()
}

// Text returns the text of UserMarker, UserMessage, LogMessage, ThreadLabel or
// RTSIdentifier. It is part of the payload, and need not be UTF-8.
func (e *Event) Text() []byte {
	f := fields(e.Payload)
	if e.Type == ThreadLabel || e.Type == RTSIdentifier {
		f.u32()
	}
	return bytes.TrimSuffix(f, []byte{0})
}

// Args decodes ProgramArgs. The first is the program.
func (e *Event) Args() []string {
	f := fields(e.Payload)
	f.u32()
	var args []string
	for len(f) > 0 {
		args = append(args, f.string())
	}
	return args
}

// WallClock decodes WallClockTime: the time of day at e.Time.
func (e *Event) WallClock() time.Time {
	f := fields(e.Payload)
	f.u32()
	return time.Unix(int64(f.u64()), int64(f.u32())).UTC()
}

// Bytes decodes HeapAllocated, HeapSize or HeapLive.
func (e *Event) Bytes() uint64 {
	f := fields(e.Payload)
	f.u32()
	return f.u64()
}

// Collection is the content of GCStats.
type Collection struct {
	Generation                  uint16
	Copied, Slop, Fragmentation uint64
	// Threads is how many took part, and MostByOne what the busiest of them copied.
	Threads          uint32
	MostByOne, Total uint64
}

// Collection decodes GCStats.
func (e *Event) Collection() Collection {
	f := fields(e.Payload)
	f.u32()
	return Collection{f.u16(), f.u64(), f.u64(), f.u64(), f.u32(), f.u64(), f.u64()}
}
