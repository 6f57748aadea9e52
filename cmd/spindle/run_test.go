package main

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunPassesEverythingThrough(t *testing.T) {
	u := regular(t)
	u.write("the app.hs", `import GHC.RTS.Flags
import System.Environment
import System.Exit
import System.IO
main :: IO ()
main = do
  (,) <$> getProgName <*> getArgs >>= print
  getGCFlags >>= \flags -> print (maxStkSize flags * 8, maxHeapSize flags * 4096)
  getContents >>= hPutStr stderr
  exitWith (ExitFailure 7)
`)
	// GHC itself could not run within this limit.
	u.env = append(u.env, "GHCRTS=-M8m")
	cmd := u.command("spindle", "run", "the app.hs", "--help", "", "a b", "+RTS", "-K1m", "-RTS", "--", "-v")
	cmd.Stdin = strings.NewReader("input")
	assert.Equal(t, outcome{
		stdout: `("the app",["--help","","a b","--","-v"])` + "\n(1048576,8388608)\n",
		stderr: "input",
		status: 7,
	}, u.start(cmd)())

	entries, err := os.ReadDir(u.dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1, "nothing is left beside the source")
}

func TestRunPassesSignals(t *testing.T) {
	u := regular(t)
	u.write("Main.hs", `import Control.Concurrent
import Control.Exception
import System.IO
main :: IO ()
main = (putStrLn "ready" >> hFlush stdout >> threadDelay 600000000) `+"`finally`"+` hPutStr stderr "cleanup"
`)
	for signal, stderr := range map[syscall.Signal]string{syscall.SIGINT: "cleanup", syscall.SIGTERM: ""} {
		cmd := u.command("spindle", "run", "Main.hs")
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		wait := u.start(cmd)
		_, err = bufio.NewReader(stdout).ReadString('\n')
		require.NoError(t, err)

		assert.Contains(t, u.must("spindle", "run", "Main.hs", "+RTS", "--info"), "GHC RTS", "a running program holds no lock")
		require.NoError(t, cmd.Process.Signal(signal))
		assert.Equal(t, outcome{stderr: stderr, status: 128 + int(signal)}, wait())
	}
}

func TestRunRebuildsWhatChanged(t *testing.T) {
	u := regular(t)
	setWord := func(word string) {
		u.write("src/Lib/Word.hs", "module Lib.Word where\nword :: String\nword = \""+word+"\"\n")
	}
	backdate := func(name string) { require.NoError(t, os.Chtimes(u.path(name), time.Time{}, time.Unix(1e9, 0))) }
	run := func() (word, exe string) {
		word, exe, _ = strings.Cut(u.must("spindle", "run", "src/app.hs"), " ")
		return word, exe
	}
	u.write("src/app.hs", `import Lib.Word
import System.Environment
main :: IO ()
main = getExecutablePath >>= \exe -> putStr (word ++ " " ++ exe)
`)
	setWord("one")
	word, exe := run()
	assert.Equal(t, "one", word)
	built := u.modified(exe)
	run()
	assert.Equal(t, built, u.modified(exe), "nothing changed")

	setWord("two")
	word, _ = run()
	assert.Equal(t, "two", word)

	setWord("old")
	backdate("src/Lib/Word.hs")
	word, _ = run()
	assert.Equal(t, "old", word, "contents count, not dates")

	u.write("src/app.hs", "main = 'x'\n")
	backdate("src/app.hs")
	o := u.try("spindle", "run", "src/app.hs")
	assert.Equal(t, 1, o.status)
	assert.Empty(t, o.stdout, "the last good build must not run")
	assert.Contains(t, o.stderr, "app.hs:1:")
}

func TestRunScriptWithoutExtension(t *testing.T) {
	u := regular(t)
	u.write("greet", "#!/usr/bin/env -S spindle run\n"+hello)
	assert.Equal(t, "hello\n", u.must("spindle", "run", "greet"))
}

func TestRunNeedsASourceFile(t *testing.T) {
	u := newcomer(t)
	u.refused("spindle run FILE.hs", "run")
	u.refused("cannot run Missing.hs: no such file", "run", "Missing.hs")
	u.refused("not a Haskell source file", "run", ".")
}

func TestTour(t *testing.T) {
	example, err := filepath.Abs("../../examples/Tour.hs")
	require.NoError(t, err)
	want, err := os.ReadFile("../../examples/Tour.stdout")
	require.NoError(t, err)
	assert.Equal(t, string(want), regular(t).must("spindle", "run", example))
}
