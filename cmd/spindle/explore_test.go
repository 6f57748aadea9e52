package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/explore"
)

// explore runs a search that has to end with the given status.
func (u *user) explore(status int, stdin string, args ...string) (r explore.Report) {
	u.Helper()
	cmd := u.command("spindle", append([]string{"explore", "--json", "--shrink-time=1s"}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	o := u.start(cmd)()
	require.Equal(u, status, o.status, "%q\n%s%s", args, o.stdout, o.stderr)
	require.NoError(u, json.Unmarshal([]byte(o.stdout), &r))
	return r
}

// reproduces types the command of a report at a shell.
func (u *user) reproduces(f *explore.Failure) {
	u.Helper()
	require.True(u, f.Confirmed, f.Doubt)
	o := u.try("sh", "-c", f.Command)
	require.Equal(u, f.Status, o.status, "%s\n%s", f.Command, o.stderr)
	require.Equal(u, f.Stdout, o.stdout)
}

func TestExploreRaces(t *testing.T) {
	t.Parallel()
	sources, err := filepath.Glob("../../testdata/races/*.hs")
	require.NoError(t, err)
	require.NotEmpty(t, sources)
	for _, source := range append(sources, "../../examples/Tickets.hs") {
		name := strings.TrimSuffix(filepath.Base(source), ".hs")
		t.Run(name, func(t *testing.T) {
			u := regular(t)
			text, err := os.ReadFile(source)
			require.NoError(t, err)
			u.write("race.hs", string(text))
			u.must("spindle", "ghc", "-O", "-threaded", "race.hs")
			if strings.HasSuffix(name, "-fixed") {
				require.EqualValues(t, 30, u.explore(0, "", "--runs=30", "./race").Runs)
				require.NoFileExists(t, u.path("race.schedule"))
				return
			}
			f := u.explore(1, "", "./race").Failure
			require.NotEmpty(t, f.Story)
			for range 3 {
				u.reproduces(f)
			}
		})
	}
}

const troubles = `import Control.Concurrent
import Control.Monad
import System.Environment
import System.Exit

main :: IO ()
main = getArgs >>= \args -> case args of
  ["order"] -> do
    done <- newEmptyMVar
    forM_ "ab" (forkIO . putMVar done)
    replicateM 2 (takeMVar done) >>= putStrLn
  ["stuck"] -> newEmptyMVar >>= takeMVar
  ["hang"] -> forever (threadDelay 1000)
  _ -> getContents >>= putStr >> print args >> exitWith (ExitFailure 3)
`

func TestExploreKindsOfFailure(t *testing.T) {
	u := regular(t)
	u.write("p.hs", troubles)
	u.must("spindle", "ghc", "-threaded", "p.hs")

	require.EqualValues(t, 3, u.explore(0, "", "--runs=10", "--shard=2/3", "-N2", "./p", "order").Runs)
	require.True(t, u.explore(0, "", "--runs=1000000", "--time=50ms", "./p", "order").OutOfTime)

	f := u.explore(1, "", "--compare-output", "./p", "order").Failure
	require.ElementsMatch(t, []string{"ab\n", "ba\n"}, []string{f.Difference.Expected, f.Difference.Actual})
	u.reproduces(f)

	f = u.explore(1, "", "./p", "stuck").Failure
	require.Equal(t, explore.Deadlock, f.Kind)
	u.reproduces(f)

	require.Equal(t, explore.Hang, u.explore(1, "", "--hang-limit=200ms", "./p", "hang").Failure.Kind)

	f = u.explore(1, "input\n", "--save=it's $here", "./p", "a 'b'", "--json", "").Failure
	require.Equal(t, explore.Symptom{Kind: explore.Exit, Status: 3}, f.Symptom)
	require.Equal(t, "input\n[\"a 'b'\",\"--json\",\"\"]\n", f.Stdout)
	u.reproduces(f)

	u.must("spindle", "ghc", "-rtsopts=ignoreAll", "-o", "deaf", "p.hs")
	u.reproduces(u.explore(1, "", "--compare-output", "./deaf", "order").Failure)

	for advice, args := range map[string][]string{
		"name the program":     {},
		"linked with Spindle":  {"sh"},
		"write ./p":            {"p"},
		"cannot run":           {"./missing"},
		"unknown flag":         {"--bogus", "./p"},
		"at least 1":           {"--runs=0", "./p"},
		"I/N":                  {"--shard=0/2", "./p"},
		"choose a place":       {"--save=missing/file", "./p"},
		"that is the program":  {"--save=p", "./p"},
		"built with -threaded": {"-N2", "./deaf"},
	} {
		o := u.try("spindle", append([]string{"explore"}, args...)...)
		require.Equal(t, 2, o.status, "%q\n%s", args, o.stderr)
		require.Contains(t, o.stderr, advice)
	}
}
