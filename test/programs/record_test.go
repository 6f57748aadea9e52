package programs

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/traceview"
)

const recordedOutput = "1250025000\n"

func recorded(t *testing.T, test func(t *testing.T, s subject, stem string)) {
	inBothWays(t, load(t, "recorded", "recorded"), func(t *testing.T, s subject) { test(t, s, filepath.Join(t.TempDir(), "run")) })
}

func (s subject) capabilities(n string) string {
	if s.threaded {
		return " -N" + n
	}
	return ""
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// tool runs one of GHC's own readers, and returns what it printed.
func tool(t *testing.T, command ...string) string {
	t.Helper()
	o := run(t, command...)
	require.Zero(t, o.status, clip(o.stderr))
	return o.stdout
}

func checkProfile(t *testing.T, path string) {
	tool(t, "hp2ps", path)
	last := -1.0
	for _, m := range regexp.MustCompile(`BEGIN_SAMPLE (.*)`).FindAllStringSubmatch(readFile(t, path), -1) {
		at, err := strconv.ParseFloat(m[1], 64)
		require.NoError(t, err)
		require.Greater(t, at, last)
		last = at
	}
	assert.Positive(t, last)
}

func checkEventlog(t *testing.T, path string) string {
	assert.Contains(t, tool(t, "ghc-events", "validate", "threads", path), "Valid event log")
	return tool(t, "ghc-events", "show", path)
}

func TestHeapProfileCountsObjects(t *testing.T) {
	recorded(t, func(t *testing.T, s subject, stem string) {
		assert.Equal(t, recordedOutput, s.succeed(t, "", "-hT -i0 -po"+stem).stdout)
		checkProfile(t, stem+".hp")
		assert.Contains(t, readFile(t, stem+".hp"), "\nmain:Main.Kept\t1200000\n")
		s.succeed(t, "", "-hT -i0 -L4 -po"+stem)
		assert.Contains(t, readFile(t, stem+".hp"), "\nKept\t1200000\n")
	})
}

func TestSeededProfileRepeatsAndChangesNothing(t *testing.T) {
	recorded(t, func(t *testing.T, s subject, stem string) {
		const seeded = "--seed=7 -A64k --record="
		s.succeed(t, "", seeded+stem+".plain")
		observed := seeded + stem + ".observed -hT -i0.0001 -l -po" + stem
		s.succeed(t, "", observed)
		first := readFile(t, stem+".hp")
		s.succeed(t, "", observed)
		assert.Equal(t, first, readFile(t, stem+".hp"))
		assert.Greater(t, strings.Count(first, "BEGIN_SAMPLE"), 4)
		assert.Equal(t, readFile(t, stem+".plain"), readFile(t, stem+".observed"))
	})
}

func TestEventlog(t *testing.T) {
	recorded(t, func(t *testing.T, s subject, stem string) {
		s.succeed(t, "", "-l -hT -i0 -A64k -po"+stem+" -ol"+stem+".log"+s.capabilities("4"))
		shown := checkEventlog(t, stem+".log")
		for _, want := range []string{"marker: started", `has label "worker 100"`, "lines 605550", "finished GC", "main:Main.Kept"} {
			assert.Contains(t, shown, want)
		}
		assert.NotContains(t, readFile(t, stem+".log"), "PATH=")

		s.succeed(t, "", "-l-au -po"+stem)
		shown = tool(t, "ghc-events", "show", stem+".eventlog")
		assert.Contains(t, shown, "marker: started")
		assert.NotContains(t, shown, "running thread")
	})
}

func TestToolsAgreeOnCollections(t *testing.T) {
	recorded(t, func(t *testing.T, s subject, stem string) {
		o := s.succeed(t, "", "-l -A64k -po"+stem+s.capabilities("2")+withCounters)
		made, err := strconv.Atoi(regexp.MustCompile(`"num_GCs", "(\d+)"`).FindStringSubmatch(o.stderr)[1])
		require.NoError(t, err)
		require.Greater(t, made, 10)

		shown := checkEventlog(t, stem+".eventlog")
		for _, event := range []string{"requesting sequential GC", "starting GC", "GC working", "GC done", "finished GC", "all caps stopped for GC"} {
			assert.Equal(t, made, strings.Count(shown, ": "+event+"\n"), event)
		}

		summary, err := traceview.Read(strings.NewReader(readFile(t, stem+".eventlog")), nil)
		require.NoError(t, err)
		var report strings.Builder
		require.NoError(t, summary.Print(&report))
		assert.Regexp(t, `Collections +`+strconv.Itoa(made)+`,`, report.String())
	})
}

func TestToolsAgreeOnCycles(t *testing.T) {
	recorded(t, func(t *testing.T, s subject, stem string) {
		o := s.succeed(t, "", "-l -A16k --major-gc=stress -s -po"+stem)
		complete, err := strconv.Atoi(regexp.MustCompile(`CYCLES: (\d+) complete`).FindStringSubmatch(o.stderr)[1])
		require.NoError(t, err)
		require.NotZero(t, complete)
		shown := checkEventlog(t, stem+".eventlog")
		for _, event := range []string{"concurrent sweep began", "concurrent sweep ended"} {
			assert.Equal(t, complete, strings.Count(shown, event), event)
		}

		summary, err := traceview.Read(strings.NewReader(readFile(t, stem+".eventlog")), nil)
		require.NoError(t, err)
		var report strings.Builder
		require.NoError(t, summary.Print(&report))
		assert.Regexp(t, `Marking +`+strconv.Itoa(strings.Count(shown, "concurrent mark began"))+` phase`, report.String())
	})
}

func TestEachProcessHasItsOwnFiles(t *testing.T) {
	inBothWays(t, load(t, "tickets", "ForkHp"), func(t *testing.T, s subject) {
		dir := t.TempDir()
		s.succeed(t, "quick", "-hT -l-s -po"+dir+"/run"+s.capabilities("2"))
		for extension, check := range map[string]func(string){
			".hp": func(path string) { checkProfile(t, path) }, ".eventlog": func(path string) { checkEventlog(t, path) },
		} {
			children, err := filepath.Glob(dir + "/run.[0-9]*" + extension)
			require.NoError(t, err)
			require.Len(t, children, 2)
			for _, path := range append(children, dir+"/run"+extension) {
				check(path)
			}
		}
	})
}

func TestTraceHasWholeLines(t *testing.T) {
	line := regexp.MustCompile(`^ *[0-9a-f]+: (cap \d+: |new |task exiting|GC \(|copied )`)
	recorded(t, func(t *testing.T, s subject, _ string) {
		o := s.succeed(t, "", "-Ds -Dg"+s.capabilities("88"))
		for text := range strings.Lines(o.stderr) {
			require.Regexp(t, line, text)
			require.LessOrEqual(t, strings.Count(text, ": cap "), 1, text)
		}
		assert.Contains(t, o.stderr, `["worker 100"] stopped (finished)`)
		assert.Contains(t, o.stderr, "GC (gen 1")
	})
}

func TestUnwritableFilesAreReportedOnce(t *testing.T) {
	recorded(t, func(t *testing.T, s subject, stem string) {
		require.NoError(t, os.Symlink("/dev/full", stem+".hp"))
		require.NoError(t, os.Symlink("/dev/full", stem+".eventlog"))
		for target, cause := range map[string]string{stem: "no space left", stem + "/missing/run": "no such file"} {
			o := s.succeed(t, "", "-hT -i0 -l -po"+target)
			assert.Equal(t, recordedOutput, o.stdout)
			assert.Equal(t, 1, strings.Count(o.stderr, "cannot write the heap profile"))
			assert.Equal(t, 1, strings.Count(o.stderr, "cannot write the eventlog"))
			assert.Contains(t, o.stderr, cause)
		}
	})
}
