package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/bench"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

const benchHelp = `Run PROGRAM several times, on whichever runtime it was linked with, and show its
times and counters with their spread, which counters vary, and the first
collection at which two runs diverge.

The counters need a program linked with -rtsopts. Everything after PROGRAM goes
to the program, +RTS options too. Its output is discarded.`

type benchOptions struct {
	bench.Experiment
	other      string
	benchstat  string
	noCounters bool
	limit      time.Duration
}

func benchCommand() *cobra.Command {
	var o benchOptions
	cmd := &cobra.Command{
		Use:   "bench [--runs N] [--vs OTHER] PROGRAM [ARGS...]",
		Short: "Measure an executable, or compare two",
		Long:  benchHelp,
		Example: `  spindle bench --runs 50 ./main input.txt +RTS -A4m
  spindle bench --vs ./on-stock ./on-spindle`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return errors.New("name the executable to measure: spindle bench PROGRAM [ARGS...]")
			case o.Runs < 1:
				return errors.New("--runs must be at least 1")
			case o.Warmup < 0 || o.limit < 0:
				return errors.New("--warmup and --timeout cannot be negative")
			}
			o.Programs, o.Args, o.Counters = []string{args[0]}, args[1:], !o.noCounters
			if cmd.Flags().Changed("vs") {
				o.Programs = append(o.Programs, o.other)
			}
			return o.run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	f := cmd.Flags()
	f.SetInterspersed(false)
	f.IntVar(&o.Runs, "runs", 10, "measure `N` runs of each executable")
	f.IntVar(&o.Warmup, "warmup", 1, "first do `N` runs that do not count")
	f.StringVar(&o.other, "vs", "", "also run `OTHER` with the same arguments, and show PROGRAM / OTHER")
	f.StringVar(&o.Input, "input", "", "give each run this `FILE` as standard input")
	f.StringVar(&o.benchstat, "benchstat", "", "write every run to `FILE` for benchstat; - prints that in place of the report")
	f.BoolVar(&o.noCounters, "no-counters", false, "measure only time and memory, which does not need -rtsopts")
	f.DurationVar(&o.limit, "timeout", 0, "give up on a run that takes longer than this, such as 30s")
	return cmd
}

func (o *benchOptions) run(ctx context.Context, stdout io.Writer) error {
	results, err := o.measure(ctx)
	if errors.Is(err, bench.ErrNoRTSOpts) {
		return fmt.Errorf("%w; link it with -rtsopts, or pass --no-counters to measure only time and memory", err)
	} else if err != nil {
		return err
	}
	if o.benchstat == "-" {
		return results.WriteBenchstat(stdout)
	}
	if _, err := io.WriteString(stdout, results.Report()); err != nil || o.benchstat == "" {
		return err
	}
	file, err := os.Create(o.benchstat)
	if err != nil {
		return err
	}
	return errors.Join(results.WriteBenchstat(file), file.Close())
}

func (o *benchOptions) measure(ctx context.Context) (*bench.Results, error) {
	scratch, err := bench.ScratchDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	// Measuring needs a C compiler for the launcher, but no GHC.
	cc := "cc"
	if t, err := toolchain.Find(); err == nil {
		cc = t.GHC.CC
	}
	meter, err := bench.NewMeter(ctx, cc, scratch, o.limit)
	if err != nil {
		return nil, err
	}
	return o.Run(ctx, meter)
}
