package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/rtsbuild"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

func linkFlagsCommand() *cobra.Command {
	var dynamic, profiled bool
	cmd := &cobra.Command{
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
			if dynamic {
				t = t.For(rtsbuild.Dynamic)
			}
			if profiled {
				t = t.For(t.Variant.With(rtsbuild.Profiled))
			}
			flags, err := t.LinkFlags(cmd.Context())
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(flags, " "))
			return err
		},
	}
	cmd.Flags().BoolVar(&dynamic, "dynamic", false, "for a link with -dynamic")
	cmd.Flags().BoolVar(&profiled, "prof", false, "for a link with -prof")
	return cmd
}
