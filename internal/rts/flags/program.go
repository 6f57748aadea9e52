// Package flags reads a program's runtime options: those linked in with
// -with-rtsopts, those in GHCRTS, and those between +RTS and -RTS.
//
// One table (table.go) drives the parser, the text of -? and docs/flags.md.
// The package touches nothing outside itself: what it needs comes in a Program,
// and what it has to say goes back as text.
package flags

// Level says which options the user may give, as chosen by ghc -rtsopts. The
// values are those of RtsOptsEnabledEnum.
type Level int

// The levels. Options linked in with -with-rtsopts apply at every one.
const (
	None      Level = rtsOptsNone      // +RTS options are an error; GHCRTS draws a warning
	Ignore    Level = rtsOptsIgnore    // +RTS is an ordinary argument; GHCRTS applies
	IgnoreAll Level = rtsOptsIgnoreAll // +RTS is an ordinary argument; GHCRTS is ignored
	SafeOnly  Level = rtsOptsSafeOnly  // only options that are harmless in a stranger's hands
	All       Level = rtsOptsAll
)

// Program describes the executable and how it was started.
type Program struct {
	Args    []string // argv
	Env     string   // the value of GHCRTS
	Linked  string   // the value of -with-rtsopts
	Allowed Level
	// Trusted is the value of SPINDLE_RTS: one option a line, applied last and at
	// every level. It is how spindle explore runs a program that has no -rtsopts.
	Trusted string

	Suggest  bool // messages may suggest runtime options
	HsMain   bool // GHC supplied main, so relinking is how to change Allowed
	Threaded bool
	Profiled bool
	Setuid   bool // the real and effective user or group differ

	// WithinQuota is Processors lowered to the CPU quota. It reads files, so only
	// the flags that need it call it. Nil means that there is no quota.
	WithinQuota func() int

	Processors     int
	PhysicalMemory uint64 // bytes; 0 if unknown
	GHCVersion     string
}

// An Exit tells the caller to print its text and end the process instead of
// running the program.
type Exit struct {
	Code           int
	Stdout, Stderr string
}
