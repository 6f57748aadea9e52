package abi

// Probed is what patch releases of GHC disagree on. rtsbuild asks the compiler at hand, and
// compiles the answers into native/way.c, so that the rest serves any release of a series.
type Probed struct {
	// Version is a C string.
	Version Addr
	// NarrowWrapperArguments says that integers of any width count towards the sixth
	// argument, after which the stub of a wrapper has a dummy one.
	NarrowWrapperArguments bool
	// LargeArraysPinned says that isByteArrayPinned# holds of any array too large to move.
	LargeArraysPinned bool
	// BreakpointUnits says that a breakpoint names each module's unit too.
	BreakpointUnits bool
}

// Compiler returns the answers.
func Compiler() *Probed { return At[Probed](Sym.Probed) }
