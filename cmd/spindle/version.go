package main

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/rts/dialect"
	"github.com/spindle-rts/spindle/internal/rtsbuild"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

// release is set by scripts/dist.
var release string

func version() string {
	name := "(devel)"
	if release != "" {
		name = release
	} else if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		name = info.Main.Version
	}
	return fmt.Sprintf("%s, runtime %.12s, for GHC %s", name, rtsbuild.Fingerprint(), dialect.Names("and"))
}

// prebuildCommand is hidden, as only those who pack a release need it.
func prebuildCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "prebuild",
		Short: "Store the runtime for this GHC beside the command",
		Long: `Store the runtime for the GHC in use in ../lib/spindle, counted from this
command's folder. Whoever runs the command from there then needs no Go.`,
		Example: "  SPINDLE_GHC=ghc-9.0.2 /opt/spindle/bin/spindle prebuild",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, err := toolchain.Find()
			if err != nil {
				return err
			}
			for _, variant := range rtsbuild.Variants {
				if err := t.For(variant).Prebuild(cmd.Context()); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
