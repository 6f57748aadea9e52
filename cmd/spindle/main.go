// Spindle builds and runs Haskell programs on the Spindle runtime.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/toolchain"
)

func main() {
	root := &cobra.Command{
		Use:               "spindle",
		Short:             "Build and run Haskell programs on the Spindle runtime",
		Long:              rootHelp,
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	root.AddCommand(benchCommand(), ghcCommand(), runCommand(), exploreCommand(), heapCommand(), hp2psCommand(), traceCommand())
	root.AddCommand(cabalCommand(), linkFlagsCommand())

	ctx := cancelOnSignal()
	err := root.ExecuteContext(ctx)
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	if err != nil {
		os.Exit(report(err))
	}
}

const rootHelp = `Spindle is a runtime system for programs compiled by GHC. It is linked in
place of GHC's own, and is built and cached on first use.

Environment:
  SPINDLE_GHC    the ghc to use (default: the one on PATH)
  SPINDLE_CACHE  where builds are kept (default: spindle in the user's cache folder)`

// report says what went wrong, unless that has been said, and returns the exit
// status.
func report(err error) int {
	var stop stopped
	if errors.As(err, &stop) {
		return 128 + int(stop.signal)
	}
	var status exitStatus
	if errors.As(err, &status) {
		return int(status)
	}
	var failed *toolchain.GHCError
	if errors.As(err, &failed) {
		return failed.Status
	}
	fmt.Fprintln(os.Stderr, "spindle:", err)
	return 1
}
