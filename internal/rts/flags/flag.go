package flags

import "strings"

// A flag is one row of the table.
type flag struct {
	name     string
	value    string // how help shows the text after the name; "" if there is none
	help     string
	instead  string // what serves in place of one that is not supported
	status   status
	safety   safety
	threaded bool // needs -threaded
	profiled bool // needs -prof

	set func(o *Options, value string) error // nil if there is nothing to record
}

// A section is a run of flags under one heading.
type section struct {
	title string
	flags []flag
}

// status says what comes of giving a flag.
type status uint8

const (
	acts      status = iota
	noMeaning        // accepted, and shown by GHC.RTS.Flags, but it tunes something Spindle lacks
	notYet           // stops the program, since ignoring it would mislead
)

func (s status) String() string {
	return [...]string{acts: "acts", noMeaning: "no meaning here", notYet: "not supported yet"}[s]
}

// safety says whether a flag is allowed at level SafeOnly.
type safety uint8

const (
	restricted safety = iota
	safe
	safeAlone // its value names a file to overwrite
)

func (f *flag) isSafe(value string) bool {
	return f.safety == safe || f.safety == safeAlone && value == ""
}

// lookup finds the flag that arg starts with, and the text that follows. The
// longest name wins, so that -AL8k is not -A with the value L8k. Of two rows
// with one name, the first wins.
func lookup(arg string) (found *flag, value string) {
	for _, s := range table {
		for i := range s.flags {
			f := &s.flags[i]
			rest, ok := strings.CutPrefix(arg, f.name)
			if ok && (rest == "" || f.value != "") && (found == nil || len(rest) < len(value)) {
				found, value = f, rest
			}
		}
	}
	return found, value
}
