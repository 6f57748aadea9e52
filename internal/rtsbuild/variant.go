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
	// ProfiledDynamic is both.
	ProfiledDynamic Variant = "profiled-dynamic"
)

// Variants lists them all.
var Variants = []Variant{Static, Dynamic, Profiled, ProfiledDynamic}

// With returns the variant that is both v and other.
func (v Variant) With(other Variant) Variant {
	switch {
	case v == Static || v == other:
		return other
	case other == Static:
		return v
	}
	return ProfiledDynamic
}

func (v Variant) IsDynamic() bool  { return v == Dynamic || v == ProfiledDynamic }
func (v Variant) IsProfiled() bool { return v == Profiled || v == ProfiledDynamic }

// GHCFlags make GHC compile and link for the variant.
func (v Variant) GHCFlags() (flags []string) {
	if v.IsDynamic() {
		flags = append(flags, "-dynamic")
	}
	if v.IsProfiled() {
		flags = append(flags, "-prof")
	}
	return flags
}

// SharedPrefix starts the name of each shared library.
const SharedPrefix = "libspindle-"

func way(threaded bool) string {
	if threaded {
		return "threaded"
	}
	return "single"
}

// LinkInputs names the files that Finish leaves for one way, in link order.
func (v Variant) LinkInputs(threaded bool) []string {
	switch v {
	case Dynamic:
		return []string{SharedPrefix + way(threaded) + ".so"}
	case ProfiledDynamic:
		return []string{SharedPrefix + way(threaded) + "-profiled.so"}
	}
	return []string{Object, way(threaded) + ".o"}
}

// Files names those of both ways.
func (v Variant) Files() []string {
	names := slices.Concat(v.LinkInputs(false), v.LinkInputs(true))
	slices.Sort(names)
	return slices.Compact(names)
}

// defines are for C, assembly and Cmm alike.
func (v Variant) defines() (defines []string) {
	if v.IsDynamic() {
		defines = append(defines, "-DSPINDLE_DYNAMIC")
	}
	if v.IsProfiled() {
		defines = append(defines, "-DPROFILING")
	}
	return defines
}

func (v Variant) cmmFlags() []string {
	// Each frame and thunk is a few instructions long, and is slower across two cache lines.
	flags := append(v.GHCFlags(), "-fproc-alignment=64")
	if v.IsDynamic() {
		flags = append(flags, "-fPIC")
	}
	for _, define := range v.defines() {
		flags = append(flags, "-optc"+define)
	}
	return flags
}
