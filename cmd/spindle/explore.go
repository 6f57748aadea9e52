package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/spindle-rts/spindle/internal/explore"
)

// exitStatus ends the command with that status. Its reason has been printed.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

const (
	exitFound  exitStatus = 1
	exitMisuse exitStatus = 2
)

func misuse(_ *cobra.Command, err error) error {
	fmt.Fprintln(os.Stderr, "spindle:", err)
	return exitMisuse
}

func exploreCommand() *cobra.Command {
	c := explore.Config{Shard: explore.Shard{Index: 1, Count: 1}}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explore [flags] PROGRAM [ARGS...]",
		Short: "Search the schedules of a program for a concurrency bug",
		Long: `Run PROGRAM, which is linked with Spindle, under many schedules until one fails:
by a non-zero exit, a deadlock, a hang or, on request, different output. Confirm
the failure by replay, shrink it to the fewest preemptions, and print its story
and the command that reproduces it.

Everything after PROGRAM goes to the program. The exit status is 0 if no failure
was found, 1 if one was, and 2 if the search could not be made.`,
		Example: `  spindle explore ./tests --match Queue
  spindle explore --runs 100000 --time 10m --shard 2/8 --json ./tests`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkExplore(&c, args); err != nil {
				return misuse(cmd, err)
			}
			return runExplore(cmd, c, asJSON)
		},
	}
	cmd.Flags().SetInterspersed(false)
	addExploreFlags(cmd, &c, &asJSON)
	return cmd
}

func addExploreFlags(cmd *cobra.Command, c *explore.Config, asJSON *bool) {
	cmd.SetFlagErrorFunc(misuse)
	f := cmd.Flags()
	f.SortFlags = false
	f.Uint64Var(&c.Runs, "runs", 1000, "try `N` seeds, over all shards")
	f.StringVar(&c.Save, "save", "", "save a failing schedule as `FILE` (default: the program's name and .schedule)")
	f.DurationVar(&c.Budget, "time", 5*time.Minute, "start no run after this long; 0 for no limit")
	f.DurationVar(&c.HangLimit, "hang-limit", 30*time.Second, "count a run that lasts this long as hung")
	f.DurationVar(&c.ShrinkBudget, "shrink-time", 30*time.Second, "shrink a failure for at most this long")
	f.BoolVar(&c.CompareOutput, "compare-output", false, "fail if standard output differs between schedules")
	f.IntVarP(&c.Jobs, "jobs", "j", runtime.GOMAXPROCS(0), "make `N` runs at once")
	f.IntVarP(&c.Capabilities, "capabilities", "N", 0, "run a -threaded program with +RTS -N`N`")
	f.Uint64Var(&c.FirstSeed, "first-seed", 1, "count seeds from `N`")
	f.Var(&c.Shard, "shard", "try only the Ith of N parts of the seeds")
	f.BoolVar(asJSON, "json", false, "report as one line of JSON")
}

// checkExplore completes c from the arguments.
func checkExplore(c *explore.Config, args []string) error {
	switch {
	case len(args) == 0:
		return errors.New("name the program to explore: spindle explore [flags] PROGRAM [ARGS...]")
	case c.Runs < 1 || c.Jobs < 1:
		return errors.New("--runs and --jobs must be at least 1")
	case c.Runs > math.MaxInt64 || c.Runs-1 > math.MaxUint64-c.FirstSeed:
		return errors.New("--runs goes past the last seed")
	case c.HangLimit < time.Millisecond:
		return errors.New("--hang-limit must be at least 1ms")
	case c.Budget < 0 || c.ShrinkBudget < 0 || c.Capabilities < 0:
		return errors.New("--time, --shrink-time and --capabilities cannot be negative")
	}
	if c.Program, c.Args = args[0], args[1:]; c.Save == "" {
		// Shards may share a folder.
		if c.Save = filepath.Base(c.Program); c.Shard.Count > 1 {
			c.Save += fmt.Sprint("-", c.Shard.Index)
		}
		c.Save += ".schedule"
	}
	return nil
}

func runExplore(cmd *cobra.Command, c explore.Config, asJSON bool) error {
	if info, err := os.Stdin.Stat(); err == nil && (info.Mode().IsRegular() || info.Mode()&os.ModeNamedPipe != 0) {
		c.Stdin = os.Stdin
	}
	c.Terminal = term.IsTerminal(int(os.Stdout.Fd()))
	bar := searchBar(c.Planned())
	c.Ran = func() { _ = bar.Add(1) }
	c.Note = func(text string) {
		_ = bar.Clear()
		fmt.Fprintln(os.Stderr, text)
	}
	report, err := explore.Run(cmd.Context(), c)
	_ = bar.Clear()
	switch {
	case cmd.Context().Err() != nil:
		return cmd.Context().Err()
	case err != nil:
		return misuse(cmd, err)
	case asJSON:
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(report)
	default:
		_, err = io.WriteString(os.Stdout, report.Text())
	}
	if err != nil {
		return misuse(cmd, err)
	}
	if report.Failure != nil {
		return exitFound
	}
	return nil
}

// searchBar draws only on a terminal.
func searchBar(runs uint64) *progressbar.ProgressBar {
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return progressbar.DefaultSilent(int64(max(runs, 1)))
	}
	return progressbar.NewOptions64(int64(max(runs, 1)),
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription("Exploring"),
		progressbar.OptionSetWidth(30),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())
}
