package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/toolchain"
)

func execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec PROGRAM [ARGS...]",
		Short: "Run a dynamically linked Haskell program on Spindle, without relinking it",
		Long: `Run PROGRAM, which plain ghc -dynamic has linked, on Spindle. Processes that it
starts are left as they are.

PROGRAM may be ghc itself. Everything after it goes to the program, +RTS options too.`,
		Example: `  spindle exec ./server --port 8080 +RTS -N -s
  spindle exec ghc --make -j2 Main.hs`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the program to run: spindle exec PROGRAM [ARGS...]")
			}
			path, err := exec.LookPath(args[0])
			if err != nil {
				return fmt.Errorf("cannot run %s: %w", args[0], errors.Unwrap(err))
			}
			t, err := toolchain.FindQuickly()
			if err != nil {
				return err
			}
			if args[0] == "ghc" || sameFile(path, t.GHC.Path) {
				return execGHC(cmd.Context(), t, args[1:])
			}
			return execOnSpindle(cmd.Context(), t, path, args)
		},
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func ghciCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ghci [ARGS...]",
		Short: "Run GHCi on Spindle",
		Long:  "Run GHCi with ARGS on Spindle, and so all that it evaluates.",
		Example: `  spindle ghci Main.hs
  spindle ghci -e main Main.hs +RTS --seed=7`,
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Equal(args, []string{"--help"}) || slices.Equal(args, []string{"-h"}) {
				return cmd.Help()
			}
			t, err := toolchain.FindQuickly()
			if err != nil {
				return err
			}
			return execGHC(cmd.Context(), t, append([]string{"--interactive"}, args...))
		},
	}
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}

func execGHC(ctx context.Context, t *toolchain.Toolchain, args []string) error {
	path, own, err := t.GHC.Executable()
	if err != nil {
		return err
	}
	return execOnSpindle(ctx, t, path, slices.Concat([]string{path}, own, args))
}

func execOnSpindle(ctx context.Context, t *toolchain.Toolchain, path string, argv []string) error {
	env := os.Environ()
	stock, err := toolchain.StockRuntimeOf(ctx, path)
	if err == nil && stock != "" {
		env, err = t.Preload(ctx, stock, env)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	return fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, argv, env))
}
