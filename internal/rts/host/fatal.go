package host

import (
	"fmt"
	"syscall"
)

// ProgramName starts every message.
var ProgramName = "haskell"

// Exit statuses that GHC programs are known by.
const (
	ExitFailure      = 1
	ExitHeapOverflow = 251
	ExitInternal     = 254
)

// Warn prints one line on standard error.
func Warn(format string, args ...any) {
	_, _ = fmt.Fprintf(Stderr, "%s: %s\n", ProgramName, fmt.Sprintf(format, args...))
}

// Fail ends the program for a reason that lies with it or its surroundings.
func Fail(format string, args ...any) {
	Warn(format, args...)
	syscall.Exit(ExitFailure)
}

// OutOfMemory ends a program that the kernel will give no more memory.
func OutOfMemory() {
	Warn("out of memory: the system refused to let the Haskell heap grow")
	syscall.Exit(ExitHeapOverflow)
}

// Bug reports a broken invariant of the runtime's. The panic is caught and
// worded where a task enters Go.
func Bug(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
