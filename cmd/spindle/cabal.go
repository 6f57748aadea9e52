package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/cabal"
	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

func cabalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cabal build|run|test|bench|exec|list-bin|clean [ARGS...]",
		Short: "Run cabal, linking the project against Spindle",
		Long: `Run cabal with ARGS on an unmodified project, linking its executables, test
suites and benchmarks against Spindle.

The build goes to dist-spindle, so stock builds in dist-newstyle are left alone.
Both share the packages that are installed or in cabal's store.`,
		Example: `  spindle cabal build all
  spindle cabal run server -- --port 8080 +RTS -s
  spindle cabal test --test-show-details=direct
  spindle cabal explore spec -- --match Queue`,
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || args[0] == "-h" || args[0] == "--help" {
				return cmd.Help()
			}
			return runCabal(cmd.Context(), args)
		},
	}
	cmd.AddCommand(cabalExploreCommand(), &cobra.Command{
		Use: cabal.GHCHook, Hidden: true, DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error { return runGHCForCabal(cmd.Context(), args) },
	}, &cobra.Command{
		Use: cabal.TestHook, Hidden: true, DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error { return cabal.RecordSuite(args) },
	})
	return cmd
}

func runCabal(ctx context.Context, args []string) error {
	line, err := cabal.ParseCommandLine(args)
	if err != nil {
		return err
	}
	path, shim, err := prepareCabal(ctx, line)
	if err != nil {
		return err
	}
	return become(ctx, path, line.Args(shim), os.Environ())
}

// prepareCabal finds cabal and, if it is to build, makes its compiler.
func prepareCabal(ctx context.Context, line *cabal.CommandLine) (path string, shim *cabal.Shim, err error) {
	if path, err = cabal.Find(); err != nil || !line.Builds() {
		return path, nil, err
	}
	name := line.Compiler()
	if name == "" && os.Getenv(ghc.PathVariable) == "" {
		name = line.ProjectCompiler()
	}
	if name != "" {
		if _, err := exec.LookPath(name); err != nil {
			return "", nil, fmt.Errorf("the compiler %s is not installed; install it, or choose another with --with-compiler", name)
		}
		if err := os.Setenv(ghc.PathVariable, name); err != nil {
			return "", nil, err
		}
	}
	t, err := toolchain.Find()
	if err != nil {
		return "", nil, err
	}
	if shim, err = cabal.NewShim(ctx, t); err != nil {
		return "", nil, err
	}
	line.HideBuildDir()
	return path, shim, nil
}

// runGHCForCabal is spindle ghc for the project's executables, and plain ghc for
// all else, such as the shared libraries that Template Haskell loads.
func runGHCForCabal(ctx context.Context, args []string) error {
	line, err := toolchain.ParseCommandLine(args)
	if err != nil {
		return err
	}
	if cabal.LinksForProject(line) {
		return runGHC(ctx, args)
	}
	return become(ctx, os.Getenv(ghc.PathVariable), args, os.Environ())
}

func cabalExploreCommand() *cobra.Command {
	var o exploreOptions
	var options []string
	cmd := &cobra.Command{
		Use:   "explore TEST-SUITE [flags] [-- ARGS...]",
		Short: "Build a test suite and search its schedules for a concurrency bug",
		Long: `Build TEST-SUITE, and run spindle explore on it in the folder and environment
that cabal test would give it. ARGS go to the suite.

The exit status is 0 if no failure was found, 1 if one was, 2 if the build
failed or the search could not be made, and 3 if it made fewer than --min-runs.`,
		Example: `  spindle cabal explore spec
  spindle cabal explore queue:test:spec --runs 5000 -- --match Queue
  spindle cabal explore spec --cabal-option=--offline --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			targets, suiteArgs := args, []string(nil)
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				targets, suiteArgs = args[:dash], args[dash:]
			}
			if len(targets) != 1 {
				return misuse(cmd, errors.New("name one test suite: spindle cabal explore TEST-SUITE [flags] [-- ARGS...]"))
			}
			// A bad flag should not have to wait for the build.
			trial := o.Config
			if err := checkExplore(&trial, targets); err != nil {
				return misuse(cmd, err)
			}
			suite, err := buildSuite(cmd.Context(), slices.Concat([]string{"test"}, targets, options))
			if err == nil {
				err = enterSuite(&o, suite, suiteArgs)
			}
			if cmd.Context().Err() != nil {
				return cmd.Context().Err()
			} else if err != nil {
				return misuse(cmd, err)
			}
			return runExplore(cmd, &o)
		},
	}
	addExploreFlags(cmd, &o)
	cmd.Flags().StringArrayVar(&options, "cabal-option", nil, "pass `FLAG` to cabal; may be repeated")
	return cmd
}

func buildSuite(ctx context.Context, args []string) (*cabal.Suite, error) {
	line, err := cabal.ParseCommandLine(args)
	if err != nil {
		return nil, err
	}
	path, shim, err := prepareCabal(ctx, line)
	if err != nil {
		return nil, err
	}
	return cabal.BuildSuite(ctx, path, line, shim, os.Stderr)
}

// enterSuite moves to the suite's folder and completes o. Files are still
// saved where the user is.
func enterSuite(o *exploreOptions, suite *cabal.Suite, args []string) error {
	c := &o.Config
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	program := suite.Program
	if inside, err := filepath.Rel(suite.Dir, program); err == nil && filepath.IsLocal(inside) {
		program = "./" + inside
	}
	if err := checkExplore(c, slices.Concat([]string{program}, suite.Args, args)); err != nil {
		return err
	}
	for _, file := range []*string{&c.Save, &o.junit} {
		if here != suite.Dir && *file != "" && !filepath.IsAbs(*file) {
			*file = filepath.Join(here, *file)
		}
	}
	c.Preamble, err = suite.Enter()
	return err
}
