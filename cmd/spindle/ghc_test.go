package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/ghc"
)

func TestTwoFirstUsesAtOnce(t *testing.T) {
	u := newcomer(t)
	u.env = append(u.env, "LC_ALL=C")
	u.write("A.hs", hello)
	u.write("B.hs", hello)
	waitA := u.start(u.command("spindle", "ghc", "-v0", "A.hs"))
	waitB := u.start(u.command("spindle", "run", "B.hs"))
	a, b := waitA(), waitB()

	assert.Regexp(t, `\Aspindle: building the runtime[^\n]*\n(spindle: running the self-test[^\n]*\n)?\z`, a.stderr+b.stderr)
	assert.Equal(t, "hello\n", b.stdout)
	assert.Equal(t, "hello\n", u.must("./A"))
	assert.Equal(t, outcome{}, u.try("spindle", "ghc", "-v0", "A.hs"), "later uses are silent")
}

func TestEveryWayThatIsServed(t *testing.T) {
	u := regular(t)
	u.write("Main.hs", "import Control.Concurrent\nmain :: IO ()\nmain = print rtsSupportsBoundThreads\n")
	for _, way := range []string{"", "-threaded", "-debug", "-eventlog", "-threaded -debug", "-threaded -eventlog", "-optl-s"} {
		u.must("spindle", append([]string{"ghc", "Main.hs"}, strings.Fields(way)...)...)
		assert.Equal(t, strings.Contains(way, "-threaded"), u.must("./Main") == "True\n", way)
		assert.Contains(t, u.must("./Main", "+RTS", "--info"), `("RTS implementation", "spindle")`, way)
	}
}

func TestNothingOfTheStockRuntimeIsLinked(t *testing.T) {
	u := regular(t)
	u.write("Main.hs", hello)
	// The linker's map names each archive member that it takes.
	stockMember := regexp.MustCompile(`libHSrts[-\w.]*\.a\(.*`)
	linkMap := func(command ...string) string {
		u.must(command[0], append(command[1:], "Main.hs", "-optl-Wl,-Map,map")...)
		text, err := os.ReadFile(u.path("map"))
		require.NoError(t, err)
		return string(text)
	}
	for _, way := range []string{"-static", "-threaded"} {
		assert.NotEmpty(t, stockMember.FindString(linkMap("ghc", way)), "the check can fail")
		assert.Empty(t, stockMember.FindString(linkMap("spindle", "ghc", way)))
		assert.NotContains(t, u.must("readelf", "--dynamic", "Main"), "libHS")
	}
}

func TestOldExecutableIsReplaced(t *testing.T) {
	for name, c := range map[string]struct{ args, exe string }{
		"default name": {"app/Main.hs", "app/Main"},
		"module name":  {"--make -iapp Main", "app/Main"},
		"-o":           {"--make app/Main.hs -o out", "out"},
		"objects":      {"app/Main.o", "a.out"},
	} {
		t.Run(name, func(t *testing.T) {
			u := regular(t)
			u.write("app/Main.hs", hello)
			u.write("args", c.args)
			u.must("ghc", "-c", "app/Main.hs")
			for _, args := range [][]string{strings.Fields(c.args), {"@args"}} {
				u.must("ghc", strings.Fields(c.args)...)
				require.False(t, u.isSpindle(c.exe))
				u.must("spindle", append([]string{"ghc"}, args...)...)
				assert.True(t, u.isSpindle(c.exe), args)
			}
		})
	}
}

func TestRelinksOnlyForAnotherRuntime(t *testing.T) {
	u := regular(t)
	u.write("Main.hs", hello)
	u.must("spindle", "ghc", "Main.hs")
	linked := u.modified(u.path("Main"))
	u.must("spindle", "ghc", "Main.hs")
	assert.Equal(t, linked, u.modified(u.path("Main")))

	// Make it the work of another version: that would have another marker, and
	// have come from another link directory.
	dir, err := u.tc.LinkDir(t.Context())
	require.NoError(t, err)
	image, err := os.ReadFile(u.path("Main"))
	require.NoError(t, err)
	for _, text := range []string{u.tc.Marker(), filepath.Base(dir)} {
		require.True(t, bytes.Contains(image, []byte(text)), text)
		image = bytes.ReplaceAll(image, []byte(text), bytes.Repeat([]byte("0"), len(text)))
	}
	u.write("Main", string(image))

	u.must("spindle", "ghc", "Main.hs")
	image, err = os.ReadFile(u.path("Main"))
	require.NoError(t, err)
	assert.True(t, bytes.Contains(image, []byte(u.tc.Marker())))
}

func TestStockRuntimeSlippedInIsCaught(t *testing.T) {
	u := regular(t)
	u.write("Main.hs", hello)
	stock, err := u.tc.GHC.PackageArchives("", "rts")
	require.NoError(t, err)
	// This linker ignores the link directory.
	u.write("linker", "#!/bin/sh\nexec "+u.tc.GHC.CC+" -no-pie '-L"+filepath.Dir(stock[0])+"' \"$@\"\n")
	for range 2 {
		u.refused("linked without Spindle", "ghc", "-v0", "Main.hs", "-pgml", "./linker")
		assert.NoFileExists(t, u.path("Main"))
	}
}

func TestUnsupportedWaysGetOneSentence(t *testing.T) {
	u := newcomer(t)
	u.write("Main.hs", hello)
	u.refused("not supported yet; ", "ghc", "-staticlib", "Main.hs")
	assert.NoFileExists(t, u.path("Main"))
}

func TestUsesWithoutALinkArePlainGHC(t *testing.T) {
	u := newcomer(t)
	u.write("Main.hs", hello)
	u.write("Wrong.hs", "main = 'x'\n")
	for _, args := range [][]string{{}, {"--version"}, {"--help"}, {"-e", "1 + 1"}, {"-c", "Wrong.hs"}, {"--interactive", "-v0", "Main.hs"}} {
		assert.Equal(t, u.try("ghc", args...), u.try("spindle", slices.Concat([]string{"ghc"}, args)...), args)
	}
	u.must("spindle", "ghc", "-c", "-dynamic", "Main.hs")
	assert.FileExists(t, u.path("Main.o"))
	assert.NoDirExists(t, u.cache, "none of these needs the runtime")
}

func TestCompileErrorIsGHCsAlone(t *testing.T) {
	u := regular(t)
	u.write("Wrong.hs", "main = 'x'\n")
	assert.Equal(t, u.try("ghc", "Wrong.hs"), u.try("spindle", "ghc", "Wrong.hs"))
}

func TestTemplateHaskell(t *testing.T) {
	u := regular(t)
	u.write("Power.hs", "module Power where\npower :: Int -> Int\npower = (2 ^)\n")
	u.write("Main.hs", `{-# LANGUAGE TemplateHaskell #-}
import Language.Haskell.TH.Syntax
import Power
main :: IO ()
main = print ($(lift (power 10)) + power 1)
`)
	u.must("spindle", "ghc", "-threaded", "Main.hs")
	assert.True(t, u.isSpindle("Main"))
	assert.Equal(t, "1026\n", u.must("./Main"))
}

// The compiler here claims to be a release that no test has met.
func TestUntestedReleaseIsTestedOnFirstUse(t *testing.T) {
	u := newcomer(t)
	u.write("Main.hs", hello)
	version := u.tc.Dialect.Series + ".99"
	pose := func(linkFlags string) {
		u.write("new-ghc", fmt.Sprintf(`#!/bin/sh
case "$*" in
--info) '%s' "$@" | sed '/"Project version"/s/[0-9.]\+/%s/' ;;
*SelfTest.hs*) exec '%[1]s' "$@" %[3]s ;;
*) exec '%[1]s' "$@" ;;
esac
`, u.tc.GHC.Path, version, linkFlags))
	}
	u.env = append(u.env, ghc.PathVariable+"=./new-ghc")

	// Its code for wrapper imports does not work with the runtime.
	pose("-optl-Wl,--wrap=createAdjustor -optl-Wl,--defsym=__wrap_createAdjustor=hs_perform_gc")
	o := u.try("spindle", "ghc", "-v0", "Main.hs")
	require.Equal(t, 1, o.status, o.stderr)
	assert.Regexp(t, `not safe to use with GHC `+version+`.*the check "wrapper arguments" fails`, o.stderr)
	assert.NoFileExists(t, u.path("Main"))
	entries, err := os.ReadDir(filepath.Join(u.cache, "runtime"))
	require.NoError(t, err)
	assert.False(t, slices.ContainsFunc(entries, os.DirEntry.IsDir), "nothing is cached")

	pose("")
	assert.Contains(t, u.try("spindle", "ghc", "-v0", "-rtsopts", "Main.hs").stderr, "self-test")
	assert.Regexp(t, `(?s)"GHC version", "`+version+`".*"Go version", "go1\.`, u.must("./Main", "+RTS", "--info"))
	assert.Equal(t, outcome{}, u.try("spindle", "ghc", "-v0", "Main.hs"), "later uses are silent")
}

func TestMissingOrUnsupportedGHC(t *testing.T) {
	u := newcomer(t)
	u.write("Main.hs", hello)
	u.write("old-ghc", "#!/bin/sh\n'"+u.tc.GHC.Path+"' \"$@\" | sed '/Project version/s/[0-9.]\\+/8.0.2/'\n")
	u.env = append(u.env, ghc.PathVariable+"=./old-ghc")
	u.refused("GHC 8.0.2 is not supported yet; install", "ghc", "Main.hs")

	u.env = append(u.env, ghc.PathVariable+"=", "PATH="+t.TempDir())
	u.refused("install GHC", "ghc", "Main.hs")
	u.refused("install GHC", "run", "Main.hs")
}
