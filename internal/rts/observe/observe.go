// Package observe defines the events that the runtime reports. Consumers, such
// as the eventlog, implement Sink; the subsystems know none of them.
package observe

import "github.com/spindle-rts/spindle/internal/rts/abi"

// Kind says what happened, and so what an Event's A and B mean.
type Kind uint8

const (
	ThreadCreated Kind = iota
	SparkThreadCreated
	ThreadRuns
	ThreadStops    // A is a Stop; B is the owner if the thread blocked on a black hole
	ThreadWoken    // A is the capability that it will run on
	ThreadMigrated // A is its new capability
	ThreadLabelled // Text
	Message        // Text, from traceEvent
	Marker         // Text
	BinaryMessage  // Text
	CollectionRequested
	CollectionStarts
	CollectionEnds
	CapabilityCreated
	CapabilityEnabled
	CapabilityDisabled
	TaskCreated // A is the kernel's id
	TaskDeleted // A likewise
)

// Stop says why a thread left its capability. A thread that blocked is reported
// as Blocked plus its abi.State.
type Stop uint64

const (
	HeapCheck Stop = iota
	Yielded
	Blocked
)

// Event is one thing that happened on a capability.
type Event struct {
	Kind   Kind
	Cap    int
	Thread *abi.TSO // valid only during the call
	A, B   uint64
	Text   []byte // likewise
}

// Sink receives events. Calls for one capability never overlap, except those
// about tasks, which belong to none and have Cap -1.
type Sink interface{ Event(Event) }
