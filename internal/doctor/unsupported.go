package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/rts/dialect"
	"github.com/spindle-rts/spindle/internal/rtsbuild"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

// unsupported tries the nearest dialect on a series that has none, and lists what needs work.
func (k *checkup) unsupported(t *toolchain.Toolchain) {
	fmt.Fprintf(k.out, "\nTrying GHC %s with the dialect of %s.\n", t.GHC.Version, t.Dialect.Series)
	installed, err := readLibraries(k.ctx, t.GHC)
	if err != nil {
		k.list("Its libraries cannot be read", []string{err.Error()})
	} else {
		k.list("Symbols that the dialect imports and its libraries lack", installed.gone(t.Dialect))
	}
	dir, err := scratchIn(t.CacheDir)
	if err == nil {
		defer os.RemoveAll(dir)
		err = t.BuildIn(k.ctx, dir)
	}
	if err != nil {
		k.list("The runtime does not build", buildErrors(err))
		return
	}
	if lacking, err := installed.lacking(dir); err != nil {
		k.list("The runtime cannot be read", []string{err.Error()})
	} else {
		k.list("Runtime symbols that its libraries use and Spindle lacks", lacking)
	}
	if err := t.SelfTest(k.ctx, dir); err != nil {
		k.list("The self-test fails", buildErrors(err))
	} else {
		fmt.Fprintln(k.out, "\nThe runtime builds and passes the self-test, which cannot show what the series adds.")
	}
}

func (k *checkup) list(heading string, items []string) {
	if k.ctx.Err() == nil && len(items) > 0 {
		fmt.Fprintf(k.out, "\n%s:\n  %s\n", heading, strings.Join(items, "\n  "))
	}
}

var compileError = regexp.MustCompile(`(?m)^.*(\berror: \S.*|undefined reference.*)$`)

// buildErrors picks the lines that name a cause from what a compiler or linker printed.
func buildErrors(err error) []string {
	const most = 20
	lines := slices.Compact(compileError.FindAllString(err.Error(), -1))
	if len(lines) == 0 {
		lines = strings.Split(strings.TrimSpace(err.Error()), "\n")
	}
	return lines[:min(len(lines), most)]
}

// libraries has the symbols of a compiler's own runtime, and of its other packages by name.
type libraries struct {
	stock    symbols
	packages map[string]symbols
}

// readLibraries reads every library in c's global package database.
func readLibraries(ctx context.Context, c *ghc.Compiler) (l libraries, err error) {
	archives, err := c.InstalledArchives()
	if err != nil {
		return l, err
	}
	if l.stock, err = readStock(archives["rts"]); err != nil {
		return l, err
	}
	delete(archives, "rts")

	var mu sync.Mutex
	l.packages = map[string]symbols{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for pkg, paths := range archives {
		group.Go(func() error {
			s, err := readSymbols(paths...)
			mu.Lock()
			defer mu.Unlock()
			l.packages[pkg] = s
			return errors.Join(err, ctx.Err())
		})
	}
	return l, group.Wait()
}

// gone lists the dialect's imports that none of its packages defines.
func (l libraries) gone(d dialect.Dialect) (gone []string) {
	for _, symbol := range slices.Sorted(maps.Values(d.Imports())) {
		if !slices.ContainsFunc(d.Packages, func(pkg string) bool { return l.packages[pkg].defined[symbol] }) {
			gone = append(gone, symbol+l.successor(symbol))
		}
	}
	return gone
}

// lacking lists what the packages take from stock and cannot get from the runtime in linkDir.
func (l libraries) lacking(linkDir string) (lacking []string, err error) {
	var objects []string
	for _, name := range rtsbuild.Static.LinkInputs(true) {
		objects = append(objects, filepath.Join(linkDir, name))
	}
	ours, err := readSymbols(objects...)
	if err != nil {
		return nil, err
	}
	users := map[string][]string{}
	for pkg, s := range l.packages {
		for symbol := range s.undefined {
			if l.stock.defined[symbol] && !ours.defined[symbol] && !s.defined[symbol] {
				users[symbol] = append(users[symbol], pkg)
			}
		}
	}
	for _, symbol := range slices.Sorted(maps.Keys(users)) {
		lacking = append(lacking, fmt.Sprintf("%s (%s)", symbol, someOf(users[symbol])))
	}
	return lacking, nil
}

// readStock reads GHC's own runtime, with and without -threaded.
func readStock(plain []string) (symbols, error) {
	// The package may bring libffi too, which is linked with Spindle just the same.
	plain = slices.DeleteFunc(slices.Clone(plain), func(path string) bool { return !strings.HasPrefix(filepath.Base(path), "libHS") })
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

// successor looks for a definition that differs from symbol, which is PACKAGE_MODULE_NAME,
// only in its package or module. One that the stock runtime imports comes first.
func (l libraries) successor(symbol string) string {
	name := func(symbol string) string {
		if parts := strings.SplitN(symbol, "_", 3); len(parts) == 3 {
			return parts[2]
		}
		return symbol
	}
	places := []set{l.stock.undefined}
	for _, pkg := range slices.Sorted(maps.Keys(l.packages)) {
		places = append(places, l.packages[pkg].defined)
	}
	for _, place := range places {
		var found []string
		for other := range place {
			if other != symbol && name(other) == name(symbol) {
				found = append(found, other)
			}
		}
		if len(found) > 0 {
			return " (perhaps now " + slices.Min(found) + ")"
		}
	}
	return ""
}

func someOf(packages []string) string {
	const most = 3
	slices.Sort(packages)
	if len(packages) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(packages[:most], ", "), len(packages)-most)
	}
	return strings.Join(packages, ", ")
}
