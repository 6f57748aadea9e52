package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Faults is a set of the kinds of choice that a run makes beside that of threads. A pointer to
// one is a flag.Value.
type Faults uint8

// The faults.
const (
	// Timers fire late, by up to a few milliseconds.
	Timers Faults = 1 << iota
	// Stalls hold a runnable thread until the next deadline.
	Stalls
	// IO shortens and interrupts reads and writes on stream sockets.
	IO
	// Steps preempt between any two instructions.
	Steps

	AllFaults = Timers | Stalls | IO | Steps
	// DefaultFaults are those that no healthy machine is free of.
	DefaultFaults = Timers | Steps
)

var faultNames = [...]string{"timers", "stalls", "io", "steps"}

func (f Faults) String() string {
	var names []string
	for i, name := range faultNames {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return cmp.Or(strings.Join(names, ","), "none")
}

// Set parses all, none, or names with commas between them.
func (f *Faults) Set(text string) error {
	var set Faults
	for name := range strings.SplitSeq(text, ",") {
		switch i := slices.Index(faultNames[:], strings.TrimSpace(name)); {
		case i >= 0:
			set |= 1 << i
		case text == "all":
			set = AllFaults
		case text != "none":
			return fmt.Errorf("%q is not a fault; expected all, none or some of %s", name, AllFaults)
		}
	}
	*f = set
	return nil
}

// Type names the value in a command's help.
func (Faults) Type() string { return "LIST" }
