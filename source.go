// Package spindle carries the source of the runtime, which the spindle command
// compiles for the GHC at hand.
package spindle

import "embed"

// Source holds every package that is linked into a Haskell program.
//
//go:embed internal/rts schedule hp eventlog
var Source embed.FS
