// Package ticky reports the counters that code compiled with -ticky increments.
package ticky

import (
	"fmt"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// Closure holds the counts of one function or thunk. native/stg/ticky.c checks that it is StgEntCounter.
type Closure struct {
	_               abi.Addr
	Arity, Own      int64 // Own is the bytes allocated for its closures
	Name, Kinds     abi.Addr
	_               [abi.TickyExtraWords]abi.Addr
	Entries, Causes int64 // Causes is the bytes that its code allocated
	Next            *Closure
}

// Counter is one row of the table that package gen writes. One with no name ends it.
type Counter struct {
	Name, Values abi.Addr
	Length       int
}

// Report lists the entries that have run, and then the global counters.
func Report(command []string, entries *Closure, counters abi.Addr) []byte {
	rule := strings.Repeat("*", 50)
	text := fmt.Appendf(nil, "%s\n\nAll allocation numbers are in bytes.\n\n%s\n\n", strings.Join(command, " "), rule)
	text = fmt.Appendf(text, "%11s%11s%11s  %-23s %s\n%s\n", "Entries", "Alloc", "Alloc'd", "Non-void Arguments", "STG Name", strings.Repeat("-", 80))
	for e := entries; e != nil; e = e.Next {
		text = fmt.Appendf(text, "%11d%11d%11d %3d %-20s %s\n", e.Entries, e.Causes, e.Own, e.Arity, e.Kinds.CString(), e.Name.CString())
	}
	text = fmt.Appendf(text, "\n%s\n", rule)
	for ; abi.At[Counter](counters).Name != 0; counters += abi.SizeOf[Counter]() {
		c := abi.At[Counter](counters)
		for i, value := range abi.Slice[int64](c.Values, c.Length) {
			name := c.Name.CString()
			if c.Length > 1 {
				name += fmt.Sprint("_", i)
			}
			text = fmt.Appendf(text, "%11d %s\n", value, name)
		}
	}
	return text
}
