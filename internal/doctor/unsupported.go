package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

// corePackages are those that the runtime is linked with.
var corePackages = []string{"base", "ghc-bignum", "ghc-prim"}

// unsupported lists what stands between c and the nearest supported GHC.
func (k *checkup) unsupported(c *ghc.Compiler) {
	near := nearest(allKnown(), c.Version)
	fmt.Fprintf(k.out, "\nWhat GHC %s needs, compared with Spindle for GHC %s:\n", c.Version, near.version)

	if lacking, gone, err := compareSymbols(k.ctx, c, near); err != nil {
		k.list("Symbols that could not be compared", []string{err.Error()})
	} else {
		k.list("Runtime symbols that its libraries use and Spindle lacks", lacking)
		k.list("Symbols that Spindle imports and its base libraries lack", gone)
	}
	layouts, failures := probe(k.ctx, c)
	k.list("Layout probes that fail against its headers", failures)
	k.list("Layouts and constants that differ", compareLayouts(near.layouts, layouts))
}

func (k *checkup) list(heading string, items []string) {
	switch {
	case k.ctx.Err() != nil:
	case len(items) == 0:
		fmt.Fprintf(k.out, "\n%s: none\n", heading)
	default:
		fmt.Fprintf(k.out, "\n%s: %d\n  %s\n", heading, len(items), strings.Join(items, "\n  "))
	}
}

// compareSymbols reads every library in c's global package database.
func compareSymbols(ctx context.Context, c *ghc.Compiler, near known) (lacking, gone []string, err error) {
	archives, err := c.InstalledArchives()
	if err != nil {
		return nil, nil, err
	}
	stock, err := readStock(archives["rts"])
	if err != nil {
		return nil, nil, err
	}
	delete(archives, "rts")

	var (
		mu    sync.Mutex
		users = map[string][]string{} // packages, by the symbol that Spindle lacks
		core  = set{}
	)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for pkg, paths := range archives {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			s, err := readSymbols(paths...)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			for symbol := range s.undefined {
				if stock.defined[symbol] && !near.defines[symbol] && !s.defined[symbol] {
					users[symbol] = append(users[symbol], pkg)
				}
			}
			if slices.Contains(corePackages, pkg) {
				maps.Copy(core, s.defined)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}

	for _, symbol := range slices.Sorted(maps.Keys(users)) {
		lacking = append(lacking, fmt.Sprintf("%s (%s)", symbol, someOf(users[symbol])))
	}
	for _, symbol := range slices.Sorted(maps.Keys(near.imports)) {
		if !core[symbol] {
			gone = append(gone, symbol+successor(symbol, stock.undefined))
		}
	}
	return lacking, gone, nil
}

// readStock reads GHC's own runtime, with and without -threaded.
func readStock(plain []string) (symbols, error) {
	if len(plain) == 0 {
		return symbols{}, errors.New("there is no libHSrts; install GHC's static libraries")
	}
	paths := slices.Clone(plain)
	for _, path := range plain {
		threaded := strings.TrimSuffix(path, ".a") + "_thr.a"
		if _, err := os.Stat(threaded); err == nil {
			paths = append(paths, threaded)
		}
	}
	return readSymbols(paths...)
}

// successor looks among the stock runtime's imports for one that differs from
// symbol, which is PACKAGE_MODULE_NAME, only in its package or module.
func successor(symbol string, imports set) string {
	name := func(symbol string) string {
		if parts := strings.SplitN(symbol, "_", 3); len(parts) == 3 {
			return parts[2]
		}
		return symbol
	}
	for _, other := range slices.Sorted(maps.Keys(imports)) {
		if other != symbol && name(other) == name(symbol) {
			return " (its runtime imports " + other + ")"
		}
	}
	return ""
}

// someOf names a few packages, the core ones first.
func someOf(packages []string) string {
	const most = 3
	slices.Sort(packages)
	isCore := func(pkg string) bool { return slices.Contains(corePackages, pkg) }
	core := slices.DeleteFunc(slices.Clone(packages), func(pkg string) bool { return !isCore(pkg) })
	packages = append(core, slices.DeleteFunc(packages, isCore)...)
	if len(packages) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(packages[:most], ", "), len(packages)-most)
	}
	return strings.Join(packages, ", ")
}

var (
	constant     = regexp.MustCompile(`(?m)^const (\w+)(?: \w+)? = (.+)$`)
	compileError = regexp.MustCompile(`(?m)\berror: (.+)$`)
)

// probe returns the constants of the probes that work with c's headers, and
// the errors of the others.
func probe(ctx context.Context, c *ghc.Compiler) (layouts map[string]string, failures []string) {
	layouts = map[string]string{}
	for _, pkg := range rtsbuild.Probed {
		text, err := rtsbuild.Probe(ctx, c, pkg)
		if err != nil {
			reasons := set{}
			for _, match := range compileError.FindAllStringSubmatch(err.Error(), -1) {
				reasons[match[1]] = true
			}
			if len(reasons) == 0 {
				reasons[strings.TrimSpace(err.Error())] = true
			}
			failures = append(failures, fmt.Sprintf("internal/rts/%s/probe/layout.c, whose layouts are not compared below:\n    %s",
				pkg, strings.Join(slices.Sorted(maps.Keys(reasons)), "\n    ")))
		}
		for _, match := range constant.FindAllStringSubmatch(string(text), -1) {
			layouts[pkg+"."+match[1]] = match[2]
		}
	}
	delete(layouts, "abi.GHCVersion")
	return layouts, failures
}

func compareLayouts(near, found map[string]string) (differences []string) {
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if was, ok := near[name]; !ok {
			differences = append(differences, fmt.Sprintf("%s is %s, and new", name, found[name]))
		} else if was != found[name] {
			differences = append(differences, fmt.Sprintf("%s is %s, not %s", name, found[name], was))
		}
	}
	return differences
}
