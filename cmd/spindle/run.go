package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/toolchain"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE.hs [ARGS...]",
		Short: "Build a Haskell program in the cache and run it",
		Long: `Build FILE.hs with -O -threaded -rtsopts in the cache, and run it on Spindle.

Modules that it imports are found in its folder, and whatever has changed is
rebuilt. Everything after FILE.hs goes to the program, +RTS options too.`,
		Example:               "  spindle run Main.hs input.txt +RTS -s",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the file to run: spindle run FILE.hs [ARGS...]")
			}
			return runScript(cmd.Context(), args[0], args[1:])
		},
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func runScript(ctx context.Context, file string, args []string) error {
	t, err := toolchain.Find()
	if err != nil {
		return err
	}
	exe, release, err := t.BuildScript(ctx, file, os.Stderr)
	if err != nil {
		return err
	}
	defer release()
	return become(ctx, exe, args, os.Environ())
}
