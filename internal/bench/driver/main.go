// Driver is what make bench runs, from the root of the checkout. With the first
// argument cliffs, pauses, ghc or explore, it is make bench-cliffs and so on.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/spindle-rts/spindle/internal/bench"
	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/program"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

var (
	only       = flag.String("only", "", "measure the programs whose names match this `regexp`; start-up is called hello")
	runs       = flag.Int("runs", 5, "runs of each program on each runtime; the median counts")
	rtsFlags   = flag.String("rts", "-N1", "RTS `flags` for both runtimes, after NAME.rts; empty for NAME.rts alone")
	oursFlags  = flag.String("spindle-rts", "", "further RTS `flags` for Spindle alone")
	bigNursery = flag.Bool("A4m", false, "add a column for the stock runtime with -A4m, the default of later GHCs")
	showCPU    = flag.Bool("cpu", false, "also show CPU time, user and system together")
	seeded     = flag.Bool("seeded", false, "compare Spindle at -N1 --seed=1 with Spindle at -N1, in place of Spindle with stock")
	hangLimit  = flag.Duration("hang", 2*time.Minute, "give up on a run that takes longer than this")
)

// startupRuns is how many runs of hello world stand for one run of another
// program, since each takes only milliseconds.
const startupRuns = 20

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) > 0 {
		switch args[0] {
		case "cliffs":
			return cliffs(ctx, args[1:])
		case "pauses":
			return pauses(ctx, args[1:])
		case "ghc":
			return compiler(ctx, args[1:])
		case "explore":
			return races(ctx, args[1:])
		}
	}
	return throughput(ctx, args)
}

// parse reads the command line into flags, of which runs is one.
func parse(flags *flag.FlagSet, args []string, runs *int) error {
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *runs < 1 || flags.NArg() > 0 {
		return errors.New("-runs must be at least 1, and there are no arguments but flags; see -help")
	}
	return nil
}

// throughput is make bench.
func throughput(ctx context.Context, args []string) error {
	if err := parse(flag.CommandLine, args, runs); err != nil {
		return err
	}
	programs, hello, err := choosePrograms()
	if err != nil {
		return err
	}
	contenders := chooseContenders()
	var builds []build
	for _, p := range slices.Concat(programs, hello) {
		builds = append(builds, build{p, ways(contenders)})
	}
	builder, meter, cleanUp, err := setUp(ctx, builds, *hangLimit)
	if err != nil {
		return err
	}
	defer cleanUp()

	fmt.Printf("GHC %s, -O2 -threaded, +RTS %q, %d CPUs, median of %d\n\n", builder.Toolchain.GHC.Version, *rtsFlags, runtime.NumCPU(), *runs)
	table, failures := bench.NewTable(os.Stdout, contenders, *showCPU), 0
	for _, p := range programs {
		row, err := bench.Compare(ctx, builder, meter, p, contenders, *runs)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			table.Fail(p.Name, err)
			failures++
		default:
			table.Add(p.Name, row)
		}
	}
	table.Summarize()

	for _, p := range hello {
		row, err := bench.Compare(ctx, builder, meter, p, contenders[:2], *runs*startupRuns)
		if err != nil {
			return fmt.Errorf("hello: %w", err)
		}
		fmt.Printf("\nhello world: %s, %s, time ratio %.2f\n",
			startup(contenders[0], row[0]), startup(contenders[1], row[1]), row[1].Seconds/row[0].Seconds)
	}
	if failures > 0 {
		return fmt.Errorf("%d of %d programs failed and are not in the means", failures, len(programs))
	}
	return nil
}

// startup describes what hello world costs a contender.
func startup(c bench.Contender, s bench.Sample) string {
	var cpu string
	if *showCPU {
		cpu = fmt.Sprintf(" (%.2f ms of CPU)", s.CPUSeconds*1e3)
	}
	return fmt.Sprintf("%s %.2f ms%s and %.1f MB", c.Name, s.Seconds*1e3, cpu, s.PeakMB)
}

// choosePrograms applies -only. The second list is hello world, or empty.
func choosePrograms() (programs, hello []*program.Program, err error) {
	filter, err := regexp.Compile(*only)
	if err != nil {
		return nil, nil, fmt.Errorf("-only: %w", err)
	}
	for _, dir := range []string{"bench/benchmarks", "bench/apps"} {
		all, err := program.LoadDir(dir)
		if err != nil {
			return nil, nil, err
		}
		programs = append(programs, slices.DeleteFunc(all, func(p *program.Program) bool { return !filter.MatchString(p.Name) })...)
	}
	compiler, err := ghc.Find()
	if err != nil {
		return nil, nil, err
	}
	programs = slices.DeleteFunc(programs, func(p *program.Program) bool {
		library, isApp := strings.CutPrefix(p.Name, "app-")
		if _, err := compiler.Package(library); !isApp || err == nil {
			return false
		}
		fmt.Printf("Leaving out %s: this GHC has no %s.\n", p.Name, library)
		return true
	})
	if filter.MatchString("hello") {
		p, err := program.Load("bench/cliffs", "hello")
		return programs, []*program.Program{p}, err
	}
	if len(programs) == 0 {
		return nil, nil, fmt.Errorf("no program matches %q", *only)
	}
	return programs, nil, nil
}

func chooseContenders() []bench.Contender {
	contenders := []bench.Contender{
		{Name: "stock", Runtime: program.Stock, RTSFlags: strings.Fields(*rtsFlags)},
		{Name: "spindle", Runtime: program.Spindle, RTSFlags: strings.Fields(*rtsFlags + " " + *oursFlags)},
	}
	if *seeded {
		normal := contenders[1]
		normal.RTSFlags = append(normal.RTSFlags, "-N1")
		withSeed := bench.Contender{Name: "seeded", Runtime: program.Spindle, RTSFlags: slices.Concat(normal.RTSFlags, []string{"--seed=1"})}
		contenders = []bench.Contender{normal, withSeed}
	}
	if *bigNursery {
		contenders = append(contenders, bench.Contender{Name: "stock-A4m", Runtime: program.Stock, RTSFlags: strings.Fields(*rtsFlags + " -A4m")})
	}
	return contenders
}

// build is a program and the ways to link it.
type build struct {
	program *program.Program
	ways    []program.Way
}

func ways(contenders []bench.Contender) []program.Way {
	var all []program.Way
	for _, c := range contenders {
		all = append(all, c.Way())
	}
	return all
}

// setUp does the builds, and makes a meter that gives up on a run after limit.
func setUp(ctx context.Context, builds []build, limit time.Duration) (builder *program.Builder, meter *bench.Meter, cleanUp func(), err error) {
	if builder, err = buildAll(ctx, builds); err != nil {
		return nil, nil, nil, err
	}
	scratch, err := os.MkdirTemp(builder.Dir, "meter-")
	if err != nil {
		return nil, nil, nil, err
	}
	cleanUp = func() { os.RemoveAll(scratch) }
	if meter, err = bench.NewMeter(ctx, builder.Toolchain.GHC.CC, scratch, limit); err != nil {
		cleanUp()
		return nil, nil, nil, err
	}
	return builder, meter, cleanUp, nil
}

// buildAll finishes every build before the first measurement.
func buildAll(ctx context.Context, builds []build) (*program.Builder, error) {
	tc, err := toolchain.Find()
	if err != nil {
		return nil, err
	}
	if _, err := tc.LinkDir(ctx); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs("build/bench")
	if err != nil {
		return nil, err
	}
	builder := &program.Builder{Toolchain: tc, Dir: dir, Optimization: "-O2"}

	fmt.Fprintf(os.Stderr, "bench: bringing %d programs up to date\n", len(builds))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for _, b := range builds {
		group.Go(func() error {
			for _, way := range b.ways {
				if _, err := builder.Build(ctx, b.program, way); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return builder, group.Wait()
}
