package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spindle-rts/spindle/internal/bench"
	"github.com/spindle-rts/spindle/internal/program"
	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

// cliffs is make bench-cliffs.
func cliffs(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("bench-cliffs", flag.ExitOnError)
	only := flags.String("only", "", "measure the cases whose names match this `regexp`")
	runs := flags.Int("runs", 3, "runs of each case at each size on each runtime; the median counts")
	limit := flags.Duration("hang", 20*time.Second, "show a run that takes longer than this as over the limit, and do not repeat it")
	if err := parse(flags, args, runs); err != nil {
		return err
	}
	filter, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	chosen := slices.DeleteFunc(bench.Cliffs(), func(c bench.Cliff) bool { return !filter.MatchString(c.Name) })
	if len(chosen) == 0 {
		return fmt.Errorf("no case matches %q", *only)
	}
	var builds []build
	for _, c := range chosen {
		p, err := c.Load()
		if err != nil {
			return err
		}
		builds = append(builds, build{p, c.Ways()})
	}
	builder, meter, cleanUp, err := setUp(ctx, builds, *limit)
	if err != nil {
		return err
	}
	defer cleanUp()

	fmt.Printf("GHC %s, -O2, %d CPUs, median of %d\n\n", builder.Toolchain.GHC.Version, runtime.NumCPU(), *runs)
	bench.PrintCliffHeading(os.Stdout)
	var failures []error
	for _, c := range chosen {
		if err := c.Measure(ctx, os.Stdout, builder, meter, *runs); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			fmt.Printf("| %s | | | | | | | | **failed** |\n", c.Name)
			failures = append(failures, fmt.Errorf("%s: %w", c.Name, err))
		}
	}
	return errors.Join(failures...)
}

// pauses is make bench-pauses.
func pauses(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("bench-pauses", flag.ExitOnError)
	runs := flags.Int("runs", 3, "runs on each runtime; the median counts")
	limit := flags.Duration("hang", 5*time.Minute, "give up on a run that takes longer than this")
	only := flags.String("only", "", "measure the services whose names match this `regexp`")
	rts := flags.String("rts", "-N1", "RTS `flags` for every runtime")
	scale := flags.Float64("scale", 1, "multiply the size of each service by this")
	if err := parse(flags, args, runs); err != nil {
		return err
	}
	filter, filterErr := regexp.Compile(*only)
	p, loadErr := bench.LoadPauses()
	if err := errors.Join(filterErr, loadErr); err != nil {
		return err
	}
	services := slices.DeleteFunc(bench.Services(), func(s bench.Service) bool { return !filter.MatchString(s.Name) })
	if len(services) == 0 {
		return fmt.Errorf("no service matches %q", *only)
	}
	builder, meter, cleanUp, err := setUp(ctx, []build{{p, ways(bench.PauseContenders())}}, *limit)
	if err != nil {
		return err
	}
	defer cleanUp()

	fmt.Printf("GHC %s, -O2 -threaded, +RTS %q, %d CPUs, median of %d\n\n", builder.Toolchain.GHC.Version, *rts, runtime.NumCPU(), *runs)
	bench.PrintPauseHeading(os.Stdout)
	for _, s := range services {
		s.Entries = int(float64(s.Entries) * *scale)
		if err := s.Measure(ctx, os.Stdout, builder, meter, p, strings.Fields(*rts), *runs); err != nil {
			return fmt.Errorf("%s: %w", s.Name, err)
		}
	}
	return nil
}

// compiler is make bench-ghc, which has built the spindle command.
func compiler(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("bench-ghc", flag.ExitOnError)
	only := flags.String("only", "", "compile the programs whose names match this `regexp`")
	runs := flags.Int("runs", 1, "builds of each program on each runtime; the median counts")
	noLink := flags.Bool("no-link", false, "leave out the linker, which is the same program on both sides")
	if err := parse(flags, args, runs); err != nil {
		return err
	}
	filter, filterErr := regexp.Compile(*only)
	programs, loadErr := program.LoadDir("testdata/conformance")
	spindle, pathErr := filepath.Abs("build/spindle")
	if err := errors.Join(filterErr, loadErr, pathErr); err != nil {
		return err
	}
	if programs = slices.DeleteFunc(programs, func(p *program.Program) bool { return !filter.MatchString(p.Name) }); len(programs) == 0 {
		return fmt.Errorf("no program matches %q", *only)
	}
	builder, meter, cleanUp, err := setUp(ctx, nil, 5*time.Minute)
	if err != nil {
		return err
	}
	defer cleanUp()
	if _, err := builder.Toolchain.For(rtsbuild.Dynamic).LinkDir(ctx); err != nil {
		return err
	}

	ghc := builder.Toolchain.GHC
	fmt.Printf("GHC %s, %d programs, %d CPUs, median of %d\n\n", ghc.Version, len(programs), runtime.NumCPU(), *runs)
	stock, ours := []string{ghc.Path}, []string{spindle, "exec", "ghc"}
	if *noLink {
		stock, ours = append(stock, "-no-link"), append(ours, "-no-link")
	}
	return bench.MeasureCompilers(ctx, os.Stdout, meter, programs, []bench.Compiler{{Name: "stock", Command: stock}, {Name: "Spindle", Command: ours}}, *runs)
}

// races is make bench-explore, which has built the spindle command.
func races(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("bench-explore", flag.ExitOnError)
	only := flags.String("only", "", "search the races whose names match this `regexp`")
	searches := flags.Int("runs", 9, "searches for each race; the median counts")
	seeds := flags.Int("seeds", 1000, "give up on a search after this many")
	before := flags.String("before", "", "add a column for this spindle `command` of another release")
	if err := parse(flags, args, searches); err != nil {
		return err
	}
	filter, filterErr := regexp.Compile(*only)
	scratch, scratchErr := os.MkdirTemp("", "spindle-races-")
	defer os.RemoveAll(scratch)
	if err := errors.Join(filterErr, scratchErr); err != nil {
		return err
	}
	easy, _ := filepath.Glob("testdata/races/[a-z]*.hs") // the patterns are sound
	deep, _ := filepath.Glob("testdata/races/deep/[a-z]*.hs")
	sources := slices.DeleteFunc(append(easy, deep...), func(name string) bool {
		return strings.HasSuffix(name, "-fixed.hs") || !filter.MatchString(filepath.Base(name))
	})
	if len(sources) == 0 {
		return fmt.Errorf("no race matches %q", *only)
	}
	r := bench.Races{Searches: *searches, Runs: *seeds, Scratch: scratch}
	if *before != "" {
		r.Searchers = []bench.Searcher{{Name: "Before", Spindle: *before}}
	}
	r.Searchers = append(r.Searchers,
		bench.Searcher{Name: "Default faults", Spindle: "build/spindle"},
		bench.Searcher{Name: "`--faults all`", Spindle: "build/spindle", Flags: []string{"--faults=all"}})
	fmt.Printf("Runs to the first failure, median of %d\n\n", *searches)
	return r.Measure(ctx, os.Stdout, sources)
}
