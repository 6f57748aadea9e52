// Package stats accumulates the figures behind +RTS -s, -S, -t and GHC.Stats,
// and prints them in the stock runtime's formats, which other tools parse.
//
// It reads no clock and knows nothing of the heap: the runtime tells a
// Recorder what happened and when.
package stats

import "time"

// Level says how much is reported. The values are those of giveStats in GHC's
// Flags.h, which base reads.
type Level int

// The levels, with the flag that selects each.
const (
	None    Level = iota
	Collect       // -T
	OneLine       // -t
	Summary       // -s
	Verbose       // -S
)

// Times is a reading of the process's two clocks since it started, or the
// difference between two readings.
type Times struct{ CPU, Elapsed time.Duration }

func (t Times) plus(u Times) Times {
	return Times{t.CPU + u.CPU, t.Elapsed + u.Elapsed}
}

// minus stops at zero: readings taken on different threads can be slightly out
// of order, and no phase takes negative time.
func (t Times) minus(u Times) Times {
	return Times{max(t.CPU-u.CPU, 0), max(t.Elapsed-u.Elapsed, 0)}
}

// Phase is the state of a cycle, which collects the old generation in steps.
type Phase uint8

const (
	Resting Phase = iota
	Marking
	Sweeping
)

// Collection describes one garbage collection. Sizes are in bytes.
type Collection struct {
	// Major is set on a collection of the whole heap, and on the one that ends a cycle's marking.
	Major bool
	// Asked is set on one that the program asked for, or that is made at exit.
	Asked   bool
	Threads int // that took part; more than one makes it a parallel collection

	Allocated      uint64 // since the previous collection
	Copied         uint64
	MaxCopiedByOne uint64 // by the busiest thread
	Live           uint64 // includes Large, Compact and whatever was not collected
	Large          uint64
	Compact        uint64
	Slop           uint64
	InUse          uint64 // held from the operating system

	Sync       time.Duration // spent stopping the world
	Start, End Times

	// Step says that the pause ended with a step of a cycle, from StepStart on.
	Step          bool
	StepStart     Times
	Before, After Phase

	// Major page faults since the previous collection, and during this one.
	// Only -S shows them.
	FaultsBefore, FaultsDuring uint64
}

// generation is the number under which the collection is reported.
func (c *Collection) generation() int {
	if c.Major {
		return major
	}
	return minor
}

func (c *Collection) parallel() bool { return c.Threads > 1 }

// balanced is the share of Copied that was evenly spread: none of it if one
// thread did everything, all of it if every thread did the same amount.
func (c *Collection) balanced() uint64 {
	if !c.parallel() || c.MaxCopiedByOne >= c.Copied {
		return 0
	}
	n := uint64(c.Threads)
	return min((c.Copied-c.MaxCopiedByOne)*n/(n-1), c.Copied)
}

// Final is what the runtime knows at exit that no collection has reported.
type Final struct {
	Now           Times
	Allocated     uint64 // bytes, over the whole run
	InUse         uint64 // peak bytes held, if higher than any collection saw
	Fragmentation uint64 // bytes of that peak which could not be used
	Threaded      bool
	Capabilities  int
	Tasks         struct{ Bound, PeakWorkers, Workers int }
	Sparks        struct{ Created, Converted, Overflowed, Dud, Collected, Fizzled uint64 }
	Notes         []string // extra lines after the -s summary
}
