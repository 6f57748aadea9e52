package main

import (
	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/doctor"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, or say what an unsupported GHC needs",
		Long: `Check the compiler, the tools and the cache, then link a small program and run it.

For a GHC that is not supported, list what Spindle lacks for it: symbols that its
libraries take from the runtime, symbols that Spindle takes from its libraries,
and layouts in its headers.

The exit status is 1 if there is a problem.`,
		Example: `  spindle doctor
  SPINDLE_GHC=ghc-9.8.4 spindle doctor`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !doctor.Run(cmd.Context(), cmd.OutOrStdout()) {
				return exitStatus(1)
			}
			return nil
		},
	}
}
