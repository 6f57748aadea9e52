// Package observe defines the events that the runtime reports. Consumers, such
// as the eventlog, implement Sink; the subsystems know none of them.
package observe

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/stats"
)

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
	CollectionEnds // Collection
	CapabilityCreated
	CapabilityEnabled
	CapabilityDisabled
	TaskCreated // A is the kernel's id, and B the number of tasks
	TaskDeleted // A likewise
	TimeSample  // A ticks went to Costs
)

// Stop says why a thread left its capability. A thread that blocked is reported
// as Blocked plus its abi.State.
type Stop uint64

const (
	HeapCheck Stop = iota
	Yielded
	Blocked
)

// StopFor is the stop of a thread that has entered that state.
func StopFor(state abi.State) Stop { return Blocked + Stop(state) }

// Event is one thing that happened on a capability.
type Event struct {
	Kind       Kind
	Cap        int
	Thread     *abi.TSO // valid only during the call
	A, B       uint64
	Text       []byte // likewise
	Worker     bool
	Collection *Collection
	Costs      *abi.CostStack
}

// Collection describes one that has just ended. The world is still stopped.
type Collection struct {
	stats.Collection
	Capabilities []Counts
	// Walk calls a function for each reachable object.
	Walk func(func(abi.Closure))
}

// Counts are the totals of one capability.
type Counts struct {
	Allocated uint64
	// Sparks counts those created, dud, overflowed, converted, collected, fizzled and left.
	Sparks [7]uint64
}

// Sink receives events. Calls for one capability never overlap, except those
// about tasks, which belong to none and have Cap -1, and time samples.
type Sink interface{ Event(Event) }
