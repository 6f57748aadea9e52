package schedule

import (
	"fmt"
	"slices"
)

// Kind says what a thread is about to do at a point, or why it left.
type Kind uint8

// A thread can be preempted at the kinds before Blocks.
const (
	TakeMVar Kind = iota
	PutMVar
	ReadMVar
	TryTakeMVar
	TryPutMVar
	Fork
	ThrowTo
	Atomically
	Commit
	// Peek is readTVarIO, tryReadMVar or isEmptyMVar.
	Peek
	// Modify is atomicModifyIORef or a compare-and-swap.
	Modify
	// Write is just before writeIORef, and Wrote just after.
	Write
	Wrote
	// Returns is the end of a safe foreign call.
	Returns

	Blocks
	Yields
	SliceEnds
	Finishes
	// Waits is a wait in C: for a descriptor, or for time to pass.
	Waits
	// Between is between two instructions, after a Stepped fault at the same point.
	Between

	// Late makes a timer late by so many nanoseconds.
	Late
	// Stall holds a thread before a point until the next deadline has passed.
	Stall
	// Short limits a read or a write to so many bytes, and Interrupted has it fail with EINTR.
	Short
	Interrupted
	// Stepped preempts a thread so many instructions after a point.
	Stepped

	// The rest occur only in stories. Made says where a variable comes from, Resumes ends a
	// stall, and Dies follows the report of an uncaught exception.
	Made
	Resumes
	Dies
)

var kindNames = [...]string{
	"takeMVar", "putMVar", "readMVar", "tryTakeMVar", "tryPutMVar", "fork", "throwTo", "atomically", "commit",
	"peek", "modify", "write", "wrote", "returns", "blocks", "yields", "slice", "finishes", "waits", "between",
	"late", "stall", "short", "interrupted", "step", "made", "resumes", "dies",
}

func (k Kind) String() string { return kindNames[k] }

// Preempts reports whether a switch at k stops a thread that could go on.
func (k Kind) Preempts() bool { return k < Blocks }

// Fault is the one that k belongs to, or none.
func (k Kind) Fault() Faults {
	return map[Kind]Faults{Late: Timers, Stall: Stalls, Short: IO, Interrupted: IO, Stepped: Steps}[k]
}

// IsFault reports whether k is a choice other than that of a thread.
func (k Kind) IsFault() bool { return k >= Late && k <= Stepped }

func (k *Kind) parse(word string) error {
	i := slices.Index(kindNames[:], word)
	if i < 0 {
		return fmt.Errorf("%q is not a kind of point", word)
	}
	*k = Kind(i)
	return nil
}
