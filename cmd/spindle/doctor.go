package main

import (
	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/doctor"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, or say what an unsupported GHC needs",
		Long: `Check the compiler, the tools and the cache, then build the runtime and run its self-test.

For a series of GHC that is not supported, try the nearest one's runtime, and list
what needs work: symbols that have moved or are missing, and what fails to build or run.

The exit status is 1 if there is a problem.`,
		Example: `  spindle doctor
  SPINDLE_GHC=ghc-9.14.1 spindle doctor`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !doctor.Run(cmd.Context(), cmd.OutOrStdout()) {
				return exitStatus(1)
			}
			return nil
		},
	}
}
