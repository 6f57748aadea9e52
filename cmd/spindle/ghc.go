package main

import (
	"context"
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

func ghcCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ghc ARGS...",
		Short: "Run ghc, linking against Spindle",
		Long: `Run ghc with ARGS, linking any executable against Spindle.

Uses that link nothing, such as -c, --version and --interactive, are plain ghc.`,
		Example:               "  spindle ghc -O2 -threaded -rtsopts Main.hs",
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE:                  func(cmd *cobra.Command, args []string) error { return runGHC(cmd.Context(), args) },
	}
}

func runGHC(ctx context.Context, args []string) error {
	line, err := toolchain.ParseCommandLine(args)
	if err != nil {
		return err
	}
	compiler, err := ghc.Find()
	if err != nil {
		return err
	}
	if !line.MayLink() {
		return become(ctx, compiler.Path, line.Args, os.Environ())
	}
	t, err := toolchain.New(compiler)
	if err != nil {
		return err
	}
	return t.Link(ctx, line, toolchain.Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
}

// become replaces this process with a program, which so inherits its
// descriptors, receives its signals and gives its exit status.
func become(ctx context.Context, path string, args, env []string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := syscall.Exec(path, append([]string{path}, args...), env)
	return fmt.Errorf("cannot run %s: %w", path, err)
}
