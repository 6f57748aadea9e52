package rtsbuild

import (
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/rts/dialect"
)

// referenceGHC is the version that the checked-in layouts and symbols are from.
const referenceGHC = "9.0.2"

func newBuilder(t *testing.T) builder {
	c, err := ghc.Find()
	if err != nil {
		t.Skip(err)
	}
	return builder{t.Context(), c, Static, t.TempDir()}
}

func readFile(t *testing.T, path ...string) string {
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

func TestLayoutsMatchTheHeaders(t *testing.T) {
	b := newBuilder(t)
	if b.ghc.Version != referenceGHC {
		t.Skipf("the layouts that are checked in are those of GHC %s", referenceGHC)
	}
	files, err := Layouts(b.ctx, b.ghc, Static, b.root)
	require.NoError(t, err)
	require.Len(t, files, len(probed)+1)
	for path, text := range files {
		assert.Equal(t, text, readFile(t, "../..", path), "run: go run ./internal/rtsbuild/overlay .")
	}
}

// importedSymbols lists what compiled code and libraries take from the stock
// runtime. Tiers above the fourth are not promised.
// What the libraries of later series add is checked in package doctor.
func importedSymbols(t *testing.T, version string) (symbols []string) {
	table := "symbols-9.0.2.tsv"
	if d, _ := dialect.For(version); d.Has(dialect.Continuations) {
		table = "symbols-9.6.6.tsv"
	}
	_, rows, _ := strings.Cut(readFile(t, "testdata", table), "\n")
	for row := range strings.Lines(rows) {
		columns := strings.Fields(row)
		require.Len(t, columns, 3)
		tier, err := strconv.Atoi(columns[2])
		require.NoError(t, err)
		if tier <= 4 {
			symbols = append(symbols, columns[0])
		}
	}
	return symbols
}

// declaredFunctions lists the functions of the public headers. The C compiler
// does the reading, so those for other systems are left out.
func declaredFunctions(t *testing.T, b builder) (functions []string) {
	require.NoError(t, os.WriteFile(filepath.Join(b.root, "api.c"), []byte("#include \"Rts.h\"\n"), 0o666))
	require.NoError(t, b.cc("-fsyntax-only", "-aux-info", "api.txt", "api.c"))
	declaration := regexp.MustCompile(`/(?:HsFFI|RtsAPI)\.h:\d+:\w+ \*/ extern [^(]*?(\w+) \(`)
	for _, match := range declaration.FindAllStringSubmatch(readFile(t, b.root, "api.txt"), -1) {
		// This one is declared everywhere, but stock defines it only on Windows.
		if match[1] != "hs_restoreConsoleCP" {
			functions = append(functions, match[1])
		}
	}
	return functions
}

func TestRuntimeDefinesItsSymbols(t *testing.T) {
	b := newBuilder(t)
	imported, declared := importedSymbols(t, b.ghc.Version), declaredFunctions(t, b)
	require.Contains(t, imported, "stg_upd_frame_info")
	require.Subset(t, declared, []string{"hs_init", "rts_lock"})
	require.NoError(t, Compile(b.ctx, b.ghc, Static, b.root))
	require.NoError(t, Finish(b.ctx, b.ghc, Static, b.root))

	for _, threaded := range []bool{false, true} {
		out, err := b.output("nm", append([]string{"--defined-only", "--extern-only", "--portability"}, Static.LinkInputs(threaded)...)...)
		require.NoError(t, err)
		defined := map[string]bool{}
		for line := range strings.Lines(string(out)) {
			name, _, _ := strings.Cut(line, " ")
			defined[name] = true
		}
		missing := func(symbols []string) []string {
			return slices.DeleteFunc(slices.Clone(symbols), func(name string) bool { return defined[name] })
		}
		assert.Empty(t, missing(imported), "imported by libraries, with threaded %t", threaded)
		assert.Empty(t, missing(declared), "declared in HsFFI.h or RtsAPI.h, with threaded %t", threaded)
		checkOmissions(t, offeredByStock(t, b), defined)
	}
}

// offeredByStock lists the names that the headers have and that a program can link from stock.
func offeredByStock(t *testing.T, b builder) (names []string) {
	require.NoError(t, b.cc("-E", "-P", "api.c", "-o", "api.i"))
	declared := map[string]bool{}
	for _, word := range regexp.MustCompile(`\w+`).FindAllString(readFile(t, b.root, "api.i"), -1) {
		declared[word] = true
	}
	rts, err := b.ghc.Package("rts")
	require.NoError(t, err)
	for _, dir := range rts.LibraryDirs {
		archives, _ := filepath.Glob(filepath.Join(dir, "libHSrts*_thr.a"))
		for _, archive := range archives {
			table, err := b.output("readelf", "--symbols", "--wide", archive)
			require.NoError(t, err)
			for _, match := range regexp.MustCompile(`(?m)GLOBAL +DEFAULT +(?:\d+|COM) (\w+)$`).FindAllStringSubmatch(string(table), -1) {
				if declared[match[1]] {
					names = append(names, match[1])
				}
			}
		}
	}
	require.Contains(t, names, "hs_init")
	slices.Sort(names)
	return slices.Compact(names)
}

// checkOmissions holds the list in the manual to the headers. A * there stands for what is missing.
func checkOmissions(t *testing.T, offered []string, defined map[string]bool) {
	_, section, found := strings.Cut(readFile(t, "../../docs/compatibility.md"), "\n## Symbols that are left out\n")
	require.True(t, found)
	var patterns []string
	for _, row := range regexp.MustCompile(`(?m)^\|[^|]*\|([^|]*)\|$`).FindAllStringSubmatch(section, -1) {
		for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(row[1], -1) {
			patterns = append(patterns, match[1])
			assert.False(t, defined[match[1]], "%s is listed as left out", match[1])
		}
	}
	unlisted := slices.DeleteFunc(offered, func(name string) bool {
		return defined[name] || slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := filepath.Match(pattern, name)
			return matches
		})
	})
	assert.Empty(t, strings.Join(unlisted, " "), "these are neither defined nor listed")
}

// A Go whose threads or symbols are not as the runtime takes them to be must not pass.
func TestAssumptionsOfGoAreChecked(t *testing.T) {
	b := newBuilder(t)
	require.NoError(t, b.unpack())
	require.NoError(t, b.probeLayouts())
	require.NoError(t, b.compileGo())
	assert.ErrorContains(t, b.checkSymbols(), "does not call pthread_create", "its calls have been redirected by now")
	source, err := b.goSource()
	require.NoError(t, err)
	assert.ErrorContains(t, b.shortenGoStart(source), "does not call gcenable", "that call has been taken out")

	probe := rts + "/link/probe/sysmon.c"
	require.NoError(t, b.write(probe, []byte(strings.Replace(readFile(t, b.root, probe), "threads + 1", "threads + 2", 1))))
	known := linknamed
	t.Cleanup(func() { linknamed = known })
	linknamed = []string{`netpollInited\s+bool`}
	err = b.compileGo()
	assert.ErrorContains(t, err, "sysmon is its thread 3")
	assert.ErrorContains(t, err, "no declaration like netpollInited")
}

// A change that does not apply is passed over, which must not go unnoticed with a tested Go.
func TestStartOfGoIsShortened(t *testing.T) {
	if version, _ := GoVersion(); !slices.Contains(TestedGo, version) {
		t.Skip(version, "is not a tested Go")
	}
	b := newBuilder(t)
	for _, step := range []func() error{b.unpack, b.probeLayouts, b.compileGo} {
		require.NoError(t, step())
	}
	require.NoError(t, b.run("ld", "-r", "-o", "original.o", "--whole-archive", "go.a"))
	disassemble := func(object, function string) string {
		code, err := b.output("objdump", "--disassemble=runtime."+function, object)
		require.NoError(t, err)
		return string(code)
	}
	for _, call := range skippedCalls {
		assert.Contains(t, disassemble("original.o", call.caller), "<runtime."+call.callee+">")
		assert.NotContains(t, disassemble("go.o", call.caller), "<runtime."+call.callee+">")
	}
	for _, stack := range firstStacks {
		assert.Regexp(t, fmt.Sprintf(`\$%#x,%%eax\n.*<runtime.malg>`, stack.grown), disassemble("go.o", stack.caller))
	}
}

// Only package symbols runs the initialisers that package adopt puts off.
func TestOnlySymbolsReadsDebugFormats(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", "-f", `{{if not .Standard}}{{range .Imports}}{{$.Name}} {{.}}{{"\n"}}{{end}}{{end}}`, "../rts/link").Output()
	require.NoError(t, err)
	readers := regexp.MustCompile(`(?m)^\w+ (debug|compress|archive|image|net)/.*`).FindAllString(string(imports), -1)
	assert.ElementsMatch(t, []string{"symbols debug/dwarf", "symbols debug/elf"}, readers)
}

func TestNoCircleOfCFiles(t *testing.T) {
	b := newBuilder(t)
	b.variant = ProfiledDynamic // which has all the code of the others
	for _, step := range []func() error{b.unpack, b.probeLayouts, b.generate} {
		require.NoError(t, step())
	}
	home, uses := map[string]string{}, map[string][]string{}
	for _, path := range slices.DeleteFunc(b.glob("*.c"), func(path string) bool { return path == waySource || path == inlinesSource }) {
		require.NoError(t, b.cc("-O0", "-c", `-DSPINDLE_FINGERPRINT=""`, path, "-o", "file.o"))
		symbols, err := b.symbolsOf("file.o")
		require.NoError(t, err)
		for name, s := range symbols {
			if s.Section == elf.SHN_UNDEF {
				uses[path] = append(uses[path], name)
			} else if elf.ST_BIND(s.Info) != elf.STB_LOCAL {
				home[name] = path
			}
		}
	}
	require.Equal(t, native+"/capi/messages.c", home["barf"])
	// A file can go once all that it uses has gone. Only a circle stops that.
	for gone := true; gone; {
		before := len(uses)
		maps.DeleteFunc(uses, func(_ string, names []string) bool {
			return !slices.ContainsFunc(names, func(name string) bool { return uses[home[name]] != nil })
		})
		gone = len(uses) < before
	}
	assert.Empty(t, slices.Sorted(maps.Keys(uses)))
}
