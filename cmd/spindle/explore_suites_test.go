package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/explore"
)

// buildFrom links a program of the checkout as ./p. It skips the test if this GHC lacks a package.
func (u *user) buildFrom(source string, packages []string, flags ...string) {
	u.Helper()
	for _, name := range packages {
		if _, err := u.tc.GHC.Package(name); err != nil {
			u.Skipf("this GHC has no %s", name)
		}
	}
	path, err := filepath.Abs(filepath.Join("../..", source))
	require.NoError(u, err)
	u.must("spindle", append([]string{"ghc", "-O", "-rtsopts", "-i" + filepath.Dir(path), "-outputdir", "objects", "-o", "p", path}, flags...)...)
}

func TestExploreDeepRaces(t *testing.T) {
	t.Parallel()
	for name, explained := range map[string]string{
		"five-switches":       "gave up after three conflicts",
		"kill-between":        `throwTo thread \d+, ThreadKilled`,
		"late-test":           `MVar \d+ +was made in .*late-test.hs:\d+`,
		"many-writers":        "ready, but no value",
		"short-write":         `only if a read or write of thread \d+ moves only \d+ of 2000 bytes`,
		"stuck-beside-ticker": `(?s)a deadlock.*"transfer" waits to take MVar \d+, last taken by thread \d+ "refund"`,
		"timeout-stall":       `thread \d+ stalls for 5(\.\d+)?s.*\nThat is a matter of timing`,
		"two-reads":           "preempted between two instructions",
	} {
		t.Run(name, func(t *testing.T) {
			u := regular(t)
			u.buildFrom("testdata/races/deep/"+name+".hs", nil, "-threaded", "-g")
			r := u.explore(1, "", "--faults=all", "./p")
			require.Regexp(t, explained, r.Text())
			u.reproduces(r.Failure)
			u.explore(0, "", "--faults=all", "--runs=15", "./p", "fixed")
		})
	}
}

func TestExploreEachTest(t *testing.T) {
	t.Parallel()
	for framework, c := range map[string]struct{ library, racy, selector, some string }{
		"hspec": {"hspec", "counters/150", "--match", "50"},
		"tasty": {"tasty-hunit", "all.counters.150", "--pattern", "/50/"},
	} {
		t.Run(framework, func(t *testing.T) {
			u := regular(t)
			u.buildFrom("testdata/races/suites/"+framework+".hs", []string{c.library}, "-threaded")
			r := u.explore(1, "", "--each", "--faults=timers", "./p")
			require.Len(t, r.Tests, 200)
			require.Equal(t, c.racy, r.Failure.Test)
			u.reproduces(r.Failure)

			var reports []string
			for _, shard := range []string{"1", "2"} {
				o := u.try("spindle", "explore", "--json", "--each", "--keep-going", "--runs=40", "--shrink-time=0", "--shard="+shard+"/2", "./p", c.selector, c.some)
				u.write(shard+".json", o.stdout)
				reports = append(reports, shard+".json")
			}
			r = u.explore(1, "", append([]string{"--merge", "--junit=all.xml"}, reports...)...)
			require.Len(t, r.Failures, 1)
			require.Greater(t, r.Failure.Count, uint64(1))
			var runs []string
			for _, test := range r.Tests {
				runs = append(runs, fmt.Sprint(test.Forks, test.Runs, test.Failed))
			}
			require.Equal(t, []string{"false 2 0", fmt.Sprint("true 40 ", r.Failure.Count)}, runs)
			junit, err := os.ReadFile(u.path("all.xml"))
			require.NoError(t, err)
			require.Contains(t, string(junit), `tests="2" failures="1"`)
		})
	}
}

const mishaps = `import Control.Concurrent
import Control.Exception
import System.Environment
import System.Exit
import System.Mem

data Stop = Stop deriving Show
instance Exception Stop

main :: IO ()
main = getArgs >>= \args -> case args of
  ["dies"] -> forkIO (error "boom") >> threadDelay 100000
  ["stray"] -> forkIO (newEmptyMVar >>= takeMVar) >> threadDelay 100000 >> performMajorGC >> die "the assertion"
  ["throws"] -> forkIO (threadDelay 1000000) >>= (flip throwTo Stop) >> exitFailure
  _ -> do
    first <- newEmptyMVar
    mapM_ (forkIO . putMVar first) ["left wins", "right wins"]
    takeMVar first >>= die
`

func TestExploreAsAGate(t *testing.T) {
	u := regular(t)
	u.write("p.hs", mishaps)
	u.must("spindle", "ghc", "-threaded", "p.hs")

	r := u.explore(0, "", "--runs=4", "./p", "dies")
	require.EqualValues(t, 4, r.Uncaught)
	f := u.explore(1, "", "--fail-on-uncaught", "./p", "dies").Failure
	require.Equal(t, explore.Uncaught, f.Kind)
	require.Regexp(t, `\Athread \d+ died of boom\z`, f.Message)
	require.True(t, f.Confirmed, f.Doubt)

	require.True(t, u.explore(3, "", "--time=1ns", "--min-runs=2", "./p", "dies").OutOfTime)

	f = u.explore(1, "", "./p", "stray").Failure
	require.Contains(t, f.Stderr, "deadlock:")
	require.Equal(t, []any{explore.Exit, "the assertion"}, []any{f.Kind, f.Message})

	r = u.explore(1, "", "--keep-going", "--runs=30", "./p")
	require.Len(t, r.Failures, 2)
	require.EqualValues(t, 30, r.Failures[0].Count+r.Failures[1].Count)
	for _, f := range r.Failures {
		require.Contains(t, u.try("sh", "-c", f.Command).stderr, f.Message)
	}

	u.explore(1, "", "./p", "throws")
	require.Regexp(t, `(?s)throwTo thread \d+, Stop.*The run failed with exit status 1`, u.must("spindle", "story", "p.schedule", "./p", "throws"))
	u.must("spindle", "story", "p.schedule", "./p", "throws", "-o", "story.html")
	require.FileExists(t, u.path("story.html"))
	u.refused("cannot replay", "story", "p.hs", "./p")
	u.refused("must end in .html", "story", "p.schedule", "./p", "-o", "p.schedule")
	require.Contains(t, u.try("spindle", "explore", "--each", "./p").stderr, "needs an hspec or tasty suite")
}

func TestExploreFindsFastLoggersLostLine(t *testing.T) {
	u := regular(t)
	u.buildFrom("examples/fast-logger/Logger.hs", []string{"fast-logger"}, "-threaded")
	if library, err := u.tc.GHC.Package("fast-logger"); err != nil || !strings.Contains(fmt.Sprint(library), "fast-logger-3.1.1") {
		t.Skip("the guide is about fast-logger 3.1.1")
	}
	require.Equal(t, "FAIL: the last line is missing", u.explore(1, "", "./p").Failure.Message)
}

func TestExploringInsideAProgram(t *testing.T) {
	t.Parallel()
	library, err := filepath.Abs("../../haskell/spindle-explore/src")
	require.NoError(t, err)
	const lost = ": user error (an update was lost)\n"
	want := "sound: passes\nracy" + lost + strings.Repeat("again"+lost, 3) + "an hour: passes\nstuck: thread blocked indefinitely in an MVar operation\n" +
		"exit: ExitFailure 3\nnested: passes\ninherited: passes\nNothing\nFails with seed "
	for name, flags := range map[string][]string{"unthreaded": {}, "threaded": {"-threaded", "-with-rtsopts=-N3"}} {
		t.Run(name, func(t *testing.T) {
			u := regular(t)
			u.buildFrom("testdata/seeded/exploring.hs", nil, append(flags, "-i"+library)...)
			out := u.must("./p")
			require.Equal(t, want, out[:min(len(want), len(out))])
			require.Regexp(t, `thread \d+ "(alice|bob)": PREEMPTED`, out)

			source, err := filepath.Abs("../../testdata/seeded/exploring.hs")
			require.NoError(t, err)
			u.must("ghc", append(flags, "-O", "-i"+library, "-outputdir", "objects", "-o", "stock", source)...)
			require.Equal(t, "sound: passes\n", u.must("./stock"))
		})
	}
}
