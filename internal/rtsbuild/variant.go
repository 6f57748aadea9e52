package rtsbuild

import "slices"

// Variant is one way to compile the runtime's source. Each serves programs with and
// without -threaded.
type Variant string

const (
	// Static is objects to link into an executable.
	Static Variant = ""
	// Dynamic is shared libraries, for -dynamic and for spindle exec.
	Dynamic Variant = "dynamic"
	// Profiled is objects with the larger closure header of -prof.
	Profiled Variant = "profiled"
)

// Variants lists them all.
var Variants = []Variant{Static, Dynamic, Profiled}

// SharedPrefix starts the name of each shared library.
const SharedPrefix = "libspindle-"

func way(threaded bool) string {
	if threaded {
		return "threaded"
	}
	return "single"
}

// LinkInputs names the files that Build leaves for one way, in link order.
func (v Variant) LinkInputs(threaded bool) []string {
	if v == Dynamic {
		return []string{SharedPrefix + way(threaded) + ".so"}
	}
	return []string{"spindle.o", way(threaded) + ".o"}
}

// Files names those of both ways.
func (v Variant) Files() []string {
	names := slices.Concat(v.LinkInputs(false), v.LinkInputs(true))
	slices.Sort(names)
	return slices.Compact(names)
}

// defines are for C, assembly and Cmm alike.
func (v Variant) defines() []string {
	return map[Variant][]string{Dynamic: {"-DSPINDLE_DYNAMIC"}, Profiled: {"-DPROFILING"}}[v]
}

func (v Variant) cmmFlags() []string {
	flags := map[Variant][]string{Dynamic: {"-dynamic", "-fPIC"}, Profiled: {"-prof"}}[v]
	for _, define := range v.defines() {
		flags = append(flags, "-optc"+define)
	}
	return flags
}
