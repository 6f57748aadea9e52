package programs

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/program"
	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

func profiledOn(t *testing.T, runtime program.Runtime, p *program.Program, threaded bool) subject {
	return subject{build(t, p, program.Way{Runtime: runtime, Threaded: threaded, Variant: profiledVariant(t)}), threaded}
}

// profiledVariant is a way that this GHC has profiling libraries for.
func profiledVariant(t *testing.T) rtsbuild.Variant {
	c := compiler(t).GHC
	if _, err := c.PackageArchives("_p", "base"); err == nil {
		return rtsbuild.Profiled
	}
	if _, err := c.SharedLibrary("base", "_p"); err != nil {
		t.Skip("this GHC has no profiling libraries")
	}
	return rtsbuild.ProfiledDynamic
}

// profiled gives a test the same objects on both runtimes.
func profiled(t *testing.T) (ours, stock subject) {
	skipOnStock(t)
	t.Parallel()
	p := load(t, "profiled", "profiled")
	return profiledOn(t, program.Spindle, p, false), profiledOn(t, program.Stock, p, false)
}

// profile returns the file with that extension that a scene leaves.
func (s subject) profile(t *testing.T, scene, flags, extension string) string {
	t.Helper()
	stem := filepath.Join(t.TempDir(), "run")
	s.succeed(t, scene, flags+" -po"+stem)
	return strings.ReplaceAll(readFile(t, stem+extension), stem, "run")
}

type costNode struct {
	ID                    int
	Entries, Alloc, Ticks int
	Children              []costNode
}

// ownStacks reads -pj, and returns the stacks that end in a cost centre of Main's.
func ownStacks(t *testing.T, text string) map[string]costNode {
	var report struct {
		Centres []struct {
			ID            int
			Label, Module string
		} `json:"cost_centres"`
		Profile costNode
	}
	require.NoError(t, json.Unmarshal([]byte(text), &report))
	names := map[int]string{}
	for _, c := range report.Centres {
		names[c.ID] = c.Module + "." + c.Label
	}
	stacks := map[string]costNode{}
	var visit func(path string, n costNode)
	visit = func(path string, n costNode) {
		if path += " " + names[n.ID]; strings.HasPrefix(names[n.ID], "Main.") {
			stacks[path] = costNode{Entries: n.Entries, Alloc: n.Alloc, Ticks: n.Ticks}
		}
		for _, child := range n.Children {
			visit(path, child)
		}
	}
	visit("", report.Profile)
	return stacks
}

func TestCostCentresAgreeWithStock(t *testing.T) {
	ours, stock := profiled(t)
	// Without its timer, nothing in stock's run is left to chance.
	got, want := ownStacks(t, ours.profile(t, "stacks", "-pj", ".prof")), ownStacks(t, stock.profile(t, "stacks", "-pj -V0", ".prof"))
	require.Greater(t, len(want), 20)
	assert.Len(t, got, len(want))
	for path, n := range want {
		assert.Equal(t, n.Entries, got[path].Entries, path)
		if strings.Contains(path, "Main.failing") || strings.HasSuffix(path, "Main.main") {
			// These use pinned buffers, and stock counts the padding that aligns each.
			assert.InDelta(t, n.Alloc, got[path].Alloc, 256, path)
		} else {
			assert.Equal(t, n.Alloc, got[path].Alloc, path)
		}
	}
}

func TestTextReportHasStocksRows(t *testing.T) {
	ours, stock := profiled(t)
	// A stack's number and its times are each run's own.
	row := regexp.MustCompile(`(?m)^( *\S+) +Main +(\S+) +\d+ +(\d+)(?: +\d+\.\d){4}( +\d+ +\d+)?$`)
	rows := func(text string) (all []string) {
		for _, m := range row.FindAllStringSubmatch(text, -1) {
			all = append(all, strings.Join(m[1:4], " ")+strings.Repeat(" #", len(strings.Fields(m[4]))))
		}
		return all
	}
	for _, flag := range []string{"-p", "-P", "-Pa"} {
		got, want := ours.profile(t, "stacks", flag, ".prof"), stock.profile(t, "stacks", flag, ".prof")
		require.Greater(t, len(rows(want)), 20)
		assert.ElementsMatch(t, rows(want), rows(got), flag)
		assert.Regexp(t, `\A\t.* Time and Allocation Profiling Report  \(Final\)\n\n\t   profiled \+RTS `+flag+` -porun -RTS stacks\n\n`+
			`\ttotal time  = +\d+\.\d\d secs   \(\d+ ticks @ 1000 us, 1 processor\)\n\ttotal alloc = +[\d,]+ bytes  \(excludes`, got)
		assert.Equal(t, flag == "-Pa", strings.Contains(got, "\n GC "), flag)
	}
}

func TestCallStacksAgreeWithStock(t *testing.T) {
	ours, stock := profiled(t)
	got, want := ours.play(t, "stacks", "-xc"), stock.play(t, "stacks", "-xc")
	require.Contains(t, want.stdout, "Main.failing")
	require.Contains(t, want.stderr, "evaluated by: ")
	assert.Equal(t, want, got)
}

func TestSeededTimeProfileRepeats(t *testing.T) {
	skipOnStock(t)
	t.Parallel()
	for _, threaded := range []bool{false, true} {
		s := profiledOn(t, program.Spindle, load(t, "profiled", "profiled"), threaded)
		flags := "--seed=3 -pj" + s.capabilities("2")
		first := s.profile(t, "time", flags, ".prof")
		assert.Equal(t, first, s.profile(t, "time", flags, ".prof"))
		ticks := 0
		for path, n := range ownStacks(t, first) {
			if strings.Contains(path, "Main.halves") {
				ticks += n.Ticks
			}
		}
		assert.Positive(t, ticks)
	}
}

func TestHeapBreakdownsAndFilters(t *testing.T) {
	ours, _ := profiled(t)
	const hoard = `\t2400\d\d\n` // 10,000 objects of three words, without their profiling headers
	for flags, band := range map[string]string{
		"-hc -L99":              `\(\d+\)hoard/main\S*` + hoard,
		"-h -L8":                `\(\d+\)hoar\.\.\.` + hoard,
		"-hm -hchoard":          "Main" + hoard,
		"-hd":                   "Kept" + hoard,
		"-hy -hCnothing,main":   "Kept" + hoard,
		"-hT -hm{Main} -hyKept": "main:Main.Kept" + hoard,
		"-hc -hdKept":           `\(\d+\)hoard\S*` + hoard,
	} {
		assert.Regexp(t, "\n"+band, ours.profile(t, "heap", "-i0 "+flags, ".hp"), flags)
	}
	for _, filter := range []string{"-hcmain", "-hCfib", "-hmData.Map", "-hdEnd", "-hyInt"} {
		assert.NotContains(t, ours.profile(t, "heap", "-i0 -hy "+filter, ".hp"), "Kept\t", filter)
	}
	for _, flag := range []string{"-hr", "-hb"} {
		o := ours.play(t, "heap", flag)
		assert.Equal(t, 1, o.status)
		assert.Contains(t, o.stderr, flag+" is not supported")
	}
}

func TestErasAgreeWithStock(t *testing.T) {
	skipOnStock(t)
	t.Parallel()
	p := load(t, "profiled", "generations")
	ours, stock := profiledOn(t, program.Spindle, p, false), profiledOn(t, program.Stock, p, false)
	bands := regexp.MustCompile(`(?m)^\w+\t\d+$`)
	for flags, want := range map[string][]string{"-he -hyKept": {"2\t24000", "3\t24000", "4\t48000"}, "-hy -he3 -hyKept": {"Kept\t24000"}} {
		flags += " --no-automatic-heap-samples"
		assert.Subset(t, bands.FindAllString(stock.profile(t, "", flags, ".hp"), -1), want, flags)
		assert.Subset(t, bands.FindAllString(ours.profile(t, "", flags, ".hp"), -1), want, flags)
	}
	assert.Equal(t, "4\n", ours.succeed(t, "", "-he").stdout)
	assert.Equal(t, "6\n", ours.succeed(t, "", "-he --automatic-era-increment").stdout, "it asks for two major collections")
}

func TestTicksCanStartStopped(t *testing.T) {
	ours, _ := profiled(t)
	assert.NotContains(t, ours.profile(t, "time", "--seed=1 -p", ".prof"), "(0 ticks")
	assert.Contains(t, ours.profile(t, "time", "--seed=1 -p --no-automatic-time-samples", ".prof"), "(0 ticks")
}

// This is the case of GHC's ticket 11645.
func TestProfiledChildrenHaveTheirOwnFiles(t *testing.T) {
	skipOnStock(t)
	t.Parallel()
	s, dir := profiledOn(t, program.Spindle, load(t, "tickets", "ForkHp"), true), t.TempDir()
	s.succeed(t, "", "-hc -p -N2 -po"+dir+"/run")
	heaps, _ := filepath.Glob(dir + "/run*.hp")
	require.Len(t, heaps, 3)
	var rounds []int
	for _, path := range heaps {
		checkProfile(t, path)
		assert.Contains(t, readFile(t, path), "work")
		report := readFile(t, strings.TrimSuffix(path, ".hp")+".prof")
		total := 0
		for _, row := range regexp.MustCompile(`(?m)^ +work\.\\ +Main +\S+ +\d+ +(\d+) `).FindAllStringSubmatch(report, -1) {
			entries, _ := strconv.Atoi(row[1])
			total += entries
		}
		rounds = append(rounds, total)
	}
	assert.ElementsMatch(t, []int{30, 10, 20}, rounds)
}

// A few programs stand for the rest, which -variant runs in the same way.
func TestOtherVariants(t *testing.T) {
	skipOnStock(t)
	for _, name := range []string{"core-apply-patterns", "conc-frozen-thunks", "conc-blackhole", "conc-stm-semantics", "ffi-bound-threads", "os-fork-process", "ext-compact"} {
		for _, linked := range []rtsbuild.Variant{rtsbuild.Dynamic, rtsbuild.Profiled} {
			t.Run(name+"/"+string(linked), func(t *testing.T) {
				t.Parallel()
				p := load(t, "conformance", name)
				if linked.IsProfiled() {
					linked = profiledVariant(t)
				}
				exe := build(t, p, program.Way{Runtime: program.Spindle, Threaded: true, Variant: linked})
				o := run(t, slices.Concat([]string{exe, "+RTS", "-N2"}, verifyFlags(), p.RTSFlags)...)
				assert.NoError(t, p.CheckStatus(o.status), clip(o.stderr))
				assert.NoError(t, p.CheckStdout(o.stdout))
			})
		}
	}
}

func TestTickyCountsAgreeWithStock(t *testing.T) {
	skipOnStock(t)
	t.Parallel()
	p := load(t, "profiled", "profiled")
	p.Name, p.GHCFlags = "ticky", []string{"-ticky"}
	p.Dir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(p.Dir, "ticky.hs"), []byte(readFile(t, filepath.Join(root, "testdata/profiled/profiled.hs"))), 0o666))
	counts := func(runtime program.Runtime) []string {
		file := filepath.Join(t.TempDir(), "counts")
		subject{exe: build(t, p, program.Way{Runtime: runtime})}.succeed(t, "stacks", "-r"+file)
		// The width of stock's columns depends on its version.
		text := regexp.MustCompile(` +`).ReplaceAllString(readFile(t, file), " ")
		// The compiler's unique names change when it compiles a module again.
		text = regexp.MustCompile(`\{v \w+\}|sat_\w+| in \w+`).ReplaceAllString(text, "")
		return regexp.MustCompile(`(?m)^( \d+){4} .*Main.*$|^ \d+ (ALLOC_CON_ctr|KNOWN_CALL_ctr|RET_NEW_hst_2)$`).FindAllString(text, -1)
	}
	want := counts(program.Stock)
	require.Greater(t, len(want), 10)
	assert.ElementsMatch(t, want, counts(program.Spindle))
}
