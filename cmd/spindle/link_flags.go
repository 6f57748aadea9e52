package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/toolchain"
)

func linkFlagsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "link-flags",
		Short: "Print the flags with which plain ghc links against Spindle",
		Long: `Print the flags with which plain ghc links against Spindle, for a build tool that
cannot be given spindle ghc as its compiler. They change with the runtime.

Nothing checks the result: PROGRAM +RTS --info should mention spindle.`,
		Example: `  ghc $(spindle link-flags) -threaded Main.hs
  stack --work-dir .stack-spindle build --ghc-options "$(spindle link-flags)"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, err := toolchain.Find()
			if err != nil {
				return err
			}
			flags, err := t.LinkFlags(cmd.Context())
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(flags, " "))
			return err
		},
	}
}
