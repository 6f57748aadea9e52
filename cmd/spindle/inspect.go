package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/spindle-rts/spindle/internal/remote"
	"github.com/spindle-rts/spindle/internal/rts/report"
)

type inspection struct {
	remote.Program
	asJSON, watch bool
	seconds       float64
	output        string
}

func inspectCommand() *cobra.Command {
	var o inspection
	views := map[string]struct {
		show  func(context.Context) error
		flags []string
	}{
		"threads": {o.threads, []string{"json"}}, "stats": {o.stats, []string{"json", "watch"}},
		"cpu": {o.cpu, []string{"seconds", "output"}}, "heap": {o.heap, []string{"output"}},
	}
	cmd := &cobra.Command{
		Use:   "inspect PID threads|stats|cpu|heap",
		Short: "Look inside a running program",
		Long: `Asks a program that was started with +RTS --inspect, and needs no special build.

  threads  every thread: its label, what it waits for, and its stack
  stats    allocation, live data, pauses and threads
  cpu      where processor time goes: a table, or with -o FILE.html a flame
           graph, or with -o FILE.pb.gz a profile for pprof
  heap     with -o FILE.snapshot, save the heap's objects for spindle heap;
           the program stands still meanwhile`,
		Example: `  spindle inspect "$(pidof server)" threads
  spindle inspect 4242 stats --watch
  spindle inspect 4242 cpu --seconds 30 -o cpu.html
  spindle inspect 4242 heap -o now.snapshot && spindle heap now.snapshot`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) != 2 || views[args[1]].show == nil {
				return errors.New("name a process and what to show: spindle inspect PID threads|stats|cpu|heap")
			}
			if o.PID, err = strconv.Atoi(args[0]); err != nil || o.PID < 1 {
				return fmt.Errorf("%q is not the number of a process", args[0])
			}
			cmd.Flags().Visit(func(f *pflag.Flag) {
				if !slices.Contains(views[args[1]].flags, f.Name) {
					err = fmt.Errorf("--%s is not for %s", f.Name, args[1])
				}
			})
			if err != nil {
				return err
			}
			return views[args[1]].show(cmd.Context())
		},
	}
	f := cmd.Flags()
	f.BoolVar(&o.asJSON, "json", false, "threads, stats: print JSON")
	f.BoolVar(&o.watch, "watch", false, "stats: print a line each second")
	f.Float64Var(&o.seconds, "seconds", 5, "cpu: sample for `N` seconds")
	f.StringVarP(&o.output, "output", "o", "", "cpu, heap: write `FILE`")
	return cmd
}

func (o *inspection) print(answer any, text func() string) error {
	if o.asJSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(answer)
	}
	_, err := fmt.Print(text())
	return err
}

func (o *inspection) threads(ctx context.Context) error {
	threads, err := o.Threads(ctx)
	if err != nil {
		return err
	}
	return o.print(threads, threads.Text)
}

func (o *inspection) stats(ctx context.Context) error {
	before, err := o.Stats(ctx)
	if err != nil {
		return err
	}
	if !o.watch {
		return o.print(before, func() string { return remote.DescribeStats(before) })
	}
	err = o.print(before, remote.ChangeHeading)
	for ticks := time.Tick(time.Second); err == nil; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticks:
		}
		var now *report.Stats
		if now, err = o.Stats(ctx); err == nil {
			err = o.print(now, func() string { return remote.DescribeChange(before, now) })
			before = now
		}
	}
	return err
}

func (o *inspection) cpu(ctx context.Context) error {
	if !(o.seconds >= 0.001 && o.seconds <= report.LongestProfile) {
		return fmt.Errorf("--seconds must be from 0.001 to %d", report.LongestProfile)
	}
	return showProfile(ctx, o.output, func() (*report.Profile, error) { return o.Profile(ctx, time.Duration(o.seconds*float64(time.Second))) })
}

func (o *inspection) heap(ctx context.Context) error {
	if !strings.EqualFold(filepath.Ext(o.output), snapshotExtension) {
		return errors.New("say where to save the heap, with -o FILE" + snapshotExtension)
	}
	return replaceFile(ctx, o.output, func(file *os.File) error { return o.Snapshot(ctx, file) })
}
