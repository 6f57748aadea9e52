// Package event is what eventlogs and -Ds text have in common, so that one analysis
// serves both.
package event

// Kind says what happened, and which fields of an Event are set.
type Kind uint8

// The kinds, with their fields.
const (
	Other               Kind = iota // only shows that Cap and Time exist
	Capabilities                    // N: there are at least so many
	Created                         // Thread
	Runs                            // Thread
	Stops                           // Thread (0 if unknown), Reason, N: the black hole's owner
	Woken                           // Thread
	Migrated                        // Thread
	Labelled                        // Thread, Text
	WaitsOnMVar                     // Thread, N: its address
	CollectionRequested             //
	CollectionStarts                //
	CollectionEnds                  //
	CollectionThreads               // N: how many took part
	SyncStarts                      // of the non-moving collector
	SyncEnds                        //
	MarkingStarts                   // of a cycle, or of that collector
	MarkingEnds                     //
	WorkerStarts                    // N: how many there now are, or 0 if unknown
	WorkerEnds                      //
	Marker                          // Text
	Message                         // Text
	HeapSize                        // N
	HeapLive                        // N
	Groups                          // N: how many processor groups
	GroupSize                       // N: the processors in the group whose number is in Thread
	Failure                         // Text
	Program                         // Text
	Runtime                         // Text
)

// NoCap is the Cap of an event that belongs to none.
const NoCap = -1

// MaxCaps is more than any Cap.
const MaxCaps = 1024

// Event is one thing that a runtime did.
type Event struct {
	Kind   Kind
	Reason Reason
	// Untimed says that the log has no clock, and Time only gives the order.
	Untimed bool
	Cap     int
	// Time is in nanoseconds.
	Time      uint64
	Thread, N uint64
	// Text is as the log has it: it may hold any bytes.
	Text string
}

// Reason is why a thread stopped.
type Reason uint8

// The reasons. Those from OnMVar on leave the thread blocked.
const (
	Unknown Reason = iota
	HeapOverflow
	StackOverflow
	Yielded
	Finished
	ForeignCall
	Migrating
	OnMVar
	OnMVarRead
	OnBlackHole
	OnRead
	OnWrite
	OnDelay
	OnSTM
	OnThrowTo
	OnOther
	Reasons
)

func (r Reason) String() string {
	return [Reasons]string{
		"unknown", "heap overflow", "stack overflow", "yielding", "finished", "foreign call", "migrating",
		"blocked on an MVar", "blocked reading an MVar", "blocked on a black hole", "blocked on a read",
		"blocked on a write", "blocked on a delay", "blocked on STM", "blocked on throwTo", "blocked",
	}[r]
}
