package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

// sharing is regular for one who needs the shared runtime too.
func sharing(t *testing.T) *user {
	u := regular(t)
	_, err := u.tc.For(rtsbuild.Dynamic).LinkDir(t.Context())
	require.NoError(t, err)
	return u
}

func (u *user) copyTestdata(folder string) {
	require.NoError(u, os.CopyFS(u.dir, os.DirFS(filepath.Join("../../testdata", folder))))
}

// parent says what it and a child of its own are given.
const parent = `import Control.Concurrent
import Data.List
import System.Environment
import System.Exit
import System.Process
main :: IO ()
main = do
  print =<< ((,,) rtsSupportsBoundThreads <$> getArgs <*> getExecutablePath)
  print . any ("libHSrts" ` + "`isInfixOf`" + `) . filter (not . isInfixOf "empty-") . lines =<< readFile "/proc/self/maps"
  putStr =<< readProcess "sh" ["-c", "env | grep -E 'PRELOAD|SPINDLE_EXEC'; ls -l /proc/self/fd | grep -c runtime/; true"] ""
  exitWith (ExitFailure 3)
`

func TestExecChangesOnlyTheRuntime(t *testing.T) {
	u := sharing(t)
	u.write("Parent.hs", parent)
	for _, way := range []string{"-threaded", "-eventlog"} {
		u.must("ghc", "-v0", "-w", "-dynamic", "-rtsopts", way, "-o", "parent"+way, "Parent.hs")
		exe := "./parent" + way
		assert.Contains(t, u.must("spindle", "exec", exe, "+RTS", "--info"), `"spindle"`)
		for _, setting := range []string{"UNRELATED=1", "LD_PRELOAD=libm.so.6"} {
			u.env = append(u.env, setting)
			want := u.try(exe, "a b", "--help")
			require.Contains(t, want.stdout, ")\nTrue\n")
			want.stdout = strings.Replace(want.stdout, ")\nTrue\n", ")\nFalse\n", 1)
			assert.Equal(t, want, u.try("spindle", "exec", exe, "a b", "--help"))
		}
	}
}

func TestExecRefusesWhatItCannotMove(t *testing.T) {
	u := regular(t)
	u.write("Main.hs", hello)
	u.write("script", "#!/bin/sh\n")
	u.must("ghc", "-v0", "Main.hs")
	u.refused("relink it with spindle ghc", "exec", "./Main")
	u.refused("not a dynamically linked Haskell program", "exec", "true")
	u.refused("is a script", "exec", "./script")
	u.refused("not an executable", "exec", "./Main.hs")
	u.refused("cannot run", "exec", "./missing")
	u.refused("name the program", "exec")
	u.must("spindle", "ghc", "-v0", "Main.hs")
	assert.Equal(t, "hello\n", u.must("spindle", "exec", "./Main"))
}

func TestDynamicExecutable(t *testing.T) {
	u := sharing(t)
	u.write("Main.hs", hello)
	u.must("spindle", "ghc", "-v0", "-dynamic", "-threaded", "-rtsopts", "Main.hs")
	assert.NotContains(t, u.must("ldd", "Main"), "libHSrts")
	assert.Contains(t, u.must("./Main", "+RTS", "--info"), `"spindle"`)
	assert.Equal(t, "hello\n", u.must("./Main"))
	u.must("spindle", "explore", "--runs", "3", "./Main")
}

// The threads sleep for a minute, which passes at once only if the runtime has libc's waits.
func TestSharedLibraryInACProgram(t *testing.T) {
	u := sharing(t)
	u.copyTestdata("shared-library")
	u.must("spindle", "ghc", "-v0", "-dynamic", "-shared", "-fPIC", "-flink-rts", "-threaded", "-o", "library.so", "Library.hs")
	u.must(u.tc.GHC.CC, "-o", "host", "host.c", "-ldl")
	u.env = append(u.env, "SPINDLE_RTS=--seed=1")
	assert.Equal(t, "5050\n", u.must("timeout", "50", "./host", "./library.so"))

	u.must("spindle", "ghc", "-v0", "-dynamic", "-threaded", "-no-hs-main", "-o", "linked", "linked.c", "-optl./library.so", "-optl-Wl,-rpath,$ORIGIN")
	assert.Equal(t, "55\n", u.must("timeout", "50", "./linked"))
}

func TestGHCOnSpindleRunsSplices(t *testing.T) {
	u := sharing(t)
	u.write("Power.hs", "module Power where\npower :: Int -> Int\npower = (2 ^)\n")
	u.write("Main.hs", `{-# LANGUAGE TemplateHaskell #-}
import Data.List
import Language.Haskell.TH.Syntax
import Power
main :: IO ()
main = print ($(lift (power 10)), $(runIO (readFile "/proc/self/maps") >>= lift . isInfixOf "libspindle"))
`)
	o := u.try("spindle", "exec", "ghc", "-v0", "-Rghc-timing", "-j2", "Main.hs")
	assert.Regexp(t, `\A<<ghc: \d+ bytes.*:ghc>>\n\z`, o.stderr, "GHC asks for this by writing to RtsFlags")
	assert.Equal(t, "(1024,True)\n", u.must("./Main"))
}
