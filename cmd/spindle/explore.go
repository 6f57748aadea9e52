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
	"github.com/spindle-rts/spindle/schedule"
)

// exitStatus ends the command with that status. Its reason has been printed.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

const (
	exitFound    exitStatus = 1
	exitMisuse   exitStatus = 2
	exitCutShort exitStatus = 3
)

func misuse(_ *cobra.Command, err error) error {
	fmt.Fprintln(os.Stderr, "spindle:", err)
	return exitMisuse
}

// exploreOptions are the flags of both explore commands.
type exploreOptions struct {
	explore.Config
	asJSON bool
	junit  string
}

func exploreCommand() *cobra.Command {
	var o exploreOptions
	var merge bool
	cmd := &cobra.Command{
		Use:   "explore [flags] PROGRAM [ARGS...]",
		Short: "Search the schedules of a program for a concurrency bug",
		Long: `Run PROGRAM, which is linked with Spindle, under many schedules until one fails:
by a non-zero exit, a deadlock, a hang or, on request, different output. Confirm
the failure by replay, shrink it to the fewest preemptions and faults, and print
its story and the command that reproduces it.

Everything after PROGRAM goes to the program. The exit status is 0 if no failure
was found, 1 if one was, 2 if the search could not be made, and 3 if it made
fewer runs than --min-runs.`,
		Example: `  spindle explore ./tests --match Queue
  spindle explore --each --keep-going --faults all --junit report.xml ./tests
  spindle explore --runs 100000 --time 10m --shard 2/8 --json ./tests >2.json
  spindle explore --merge *.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if merge {
				return mergeReports(cmd, &o, args)
			}
			if err := checkExplore(&o.Config, args); err != nil {
				return misuse(cmd, err)
			}
			return runExplore(cmd, &o)
		},
	}
	cmd.Flags().SetInterspersed(false)
	addExploreFlags(cmd, &o)
	cmd.Flags().BoolVar(&merge, "merge", false, "run nothing, but join the --json reports of all shards, which are the arguments")
	return cmd
}

func addExploreFlags(cmd *cobra.Command, o *exploreOptions) {
	cmd.SetFlagErrorFunc(misuse)
	f, c := cmd.Flags(), &o.Config
	f.SortFlags = false
	c.Shard, c.Faults = explore.Shard{Index: 1, Count: 1}, schedule.DefaultFaults
	f.Uint64Var(&c.Runs, "runs", 1000, "try `N` seeds, over all shards; with --each, for each test that forks")
	f.Var(&c.Faults, "faults", "what else a seed may choose: all, none, or some of "+schedule.AllFaults.String())
	f.BoolVar(&c.Each, "each", false, "search each test of an hspec or tasty suite alone")
	f.BoolVar(&c.KeepGoing, "keep-going", false, "go on after a failure, and give the rate of each distinct one")
	f.StringVar(&c.Save, "save", "", "save a failing schedule as `FILE` (default: the program's name and .schedule)")
	f.DurationVar(&c.Budget, "time", 5*time.Minute, "start no run after this long; 0 for no limit")
	f.Uint64Var(&c.MinRuns, "min-runs", 0, "fail a search that makes fewer than `N` runs")
	addHangLimit(cmd, c)
	f.DurationVar(&c.ShrinkBudget, "shrink-time", 30*time.Second, "shrink a failure for at most this long")
	f.BoolVar(&c.CompareOutput, "compare-output", false, "fail if standard output differs between schedules")
	f.BoolVar(&c.FailOnUncaught, "fail-on-uncaught", false, "fail if any thread dies of an exception")
	f.IntVarP(&c.Jobs, "jobs", "j", runtime.GOMAXPROCS(0), "make `N` runs at once")
	f.IntVarP(&c.Capabilities, "capabilities", "N", 0, "run a -threaded program with +RTS -N`N`")
	f.Uint64Var(&c.FirstSeed, "first-seed", 1, "count seeds from `N`")
	f.Var(&c.Shard, "shard", "try only the Ith of N parts of the seeds")
	f.BoolVar(&o.asJSON, "json", false, "report as one line of JSON")
	f.StringVar(&o.junit, "junit", "", "also write the report to `FILE` as JUnit XML")
}

func addHangLimit(cmd *cobra.Command, c *explore.Config) {
	cmd.Flags().DurationVar(&c.HangLimit, "hang-limit", 30*time.Second, "count a run that lasts this long as hung")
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

// redirectedStdin is nil unless the input is a file or a pipe.
func redirectedStdin() io.Reader {
	if info, err := os.Stdin.Stat(); err == nil && (info.Mode().IsRegular() || info.Mode()&os.ModeNamedPipe != 0) {
		return os.Stdin
	}
	return nil
}

func runExplore(cmd *cobra.Command, o *exploreOptions) error {
	c := o.Config
	if err := o.checkJUnit(c.Program); err != nil {
		return misuse(cmd, err)
	}
	c.Stdin, c.Terminal = redirectedStdin(), term.IsTerminal(int(os.Stdout.Fd()))
	bar := searchBar(c.Runs)
	c.Ran = func(runs, planned uint64) {
		// A bar that has been full draws no more, and the plan of --each grows.
		if most := int64(min(planned+1, math.MaxInt64)); most != bar.GetMax64() {
			bar.ChangeMax64(most)
		}
		_ = bar.Set64(int64(runs))
	}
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
	}
	return o.deliver(cmd, report)
}

// checkJUnit finds out before the search that the file would replace an input, or has no folder.
func (o *exploreOptions) checkJUnit(inputs ...string) error {
	if o.junit == "" {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(o.junit)); err != nil {
		return fmt.Errorf("cannot write %s: %w", o.junit, errors.Unwrap(err))
	}
	return spareInputs(o.junit, inputs...)
}

func mergeReports(cmd *cobra.Command, o *exploreOptions, files []string) error {
	if len(files) == 0 {
		return misuse(cmd, errors.New("name the report of each shard: spindle explore --merge [flags] [FILE...]"))
	}
	report, err := explore.Merge(files)
	if err = errors.Join(err, o.checkJUnit(files...)); err != nil {
		return misuse(cmd, err)
	}
	if cmd.Flags().Changed("min-runs") {
		report.MinRuns = o.MinRuns
	}
	return o.deliver(cmd, report)
}

// deliver writes the report in the forms asked for, and returns its exit status.
func (o *exploreOptions) deliver(cmd *cobra.Command, report *explore.Report) (err error) {
	if o.asJSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(report)
	} else {
		_, err = io.WriteString(os.Stdout, report.Text())
	}
	if o.junit != "" {
		err = errors.Join(err, writeView(cmd.Context(), o.junit, report.WriteJUnit))
	}
	switch {
	case err != nil:
		return misuse(cmd, err)
	case report.Failure != nil:
		return exitFound
	case report.CutShort():
		return exitCutShort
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
