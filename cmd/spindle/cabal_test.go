package main

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/explore"
)

// cabalUser has a cabal folder of their own, with these settings and no Hackage.
func cabalUser(t *testing.T, config string) (u *user, cabalDir string) {
	u, cabalDir = regular(t), t.TempDir()
	u.dir = filepath.Join(t.TempDir(), "my work") // cabal itself fails on a colon
	require.NoError(t, os.Mkdir(u.dir, 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(cabalDir, "config"), []byte(config), 0o666))
	u.env = append(u.env, "CABAL_DIR="+cabalDir, "CABAL_CONFIG="+filepath.Join(cabalDir, "config"), "LC_ALL=C.UTF-8")
	return u, cabalDir
}

// only returns the one file that a pattern matches, from the user's folder.
func (u *user) only(pattern string) string {
	u.Helper()
	paths, err := filepath.Glob(u.path(pattern))
	require.NoError(u, err)
	require.Len(u, paths, 1, pattern)
	return strings.TrimPrefix(paths[0], u.dir)
}

func TestCabalExample(t *testing.T) {
	u, _ := cabalUser(t, "")
	require.NoError(t, os.CopyFS(u.path("office"), os.DirFS("../../examples/box-office")))
	require.NoError(t, os.RemoveAll(u.path("office/dist-spindle")))
	u.write("cabal.project", "packages: office\n")

	o := u.try("spindle", "cabal", "explore", "seats", "--shrink-time=1s")
	require.Equal(t, 1, o.status, "%s%s", o.stdout, o.stderr)
	require.Contains(t, o.stdout, "sold [Just 101,Just 101]")
	if _, err := u.tc.GHC.Package("hspec"); err != nil {
		return
	}

	o = u.try("spindle", "cabal", "explore", "spec", "--json", "--shrink-time=1s", "--cabal-option=--offline", "--", "--seed=1", "--match", "different seat")
	require.Equal(t, 1, o.status, "%s%s", o.stdout, o.stderr)
	require.NotContains(t, o.stderr, "PASS")
	var report explore.Report
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &report))
	require.Regexp(t, `but got: \[Just 101, ?Just 101\]`, report.Failure.Stdout)
	require.Contains(t, report.Failure.Stdout, "1 example, 1 failure")
	require.FileExists(t, u.path("spec.schedule"))
	u.reproduces(report.Failure)

	require.Contains(t, u.must("spindle", "cabal", "test", "spec", "--offline", "--test-show-details=direct"), "2 examples, 0 failures")
	require.NoDirExists(t, u.path("dist-newstyle"))
	require.FileExists(t, u.path("dist-spindle/.gitignore"))
}

const echoPackage = `cabal-version: 2.4
name: echo
version: 1
executable echo
  main-is: Main.hs
  default-language: Haskell2010
  build-depends: base
`

const echoMain = `import System.Environment
import System.Exit
import System.IO

main :: IO ()
main = do
  getArgs >>= print >> hFlush stdout
  getLine >>= exitWith . ExitFailure . read
`

func TestCabalRun(t *testing.T) {
	u, _ := cabalUser(t, "optimization: False\n")
	u.write("echo.cabal", echoPackage)
	u.write("Main.hs", echoMain)

	// Even an executable from another runtime in Spindle's own folder is replaced.
	u.must("cabal", "build", "--builddir=dist-spindle", "-w", u.tc.GHC.Path)
	exe := u.only("dist-spindle/build/*/*/echo-1/x/echo/*/build/echo/echo")
	require.False(t, u.isSpindle(exe))

	cmd := u.command("spindle", "cabal", "run", "-v0", "-w", u.tc.GHC.Path, "echo", "--", "a 'b'", "", "-w", "--help")
	cmd.Stdin = strings.NewReader("7\n")
	require.Equal(t, outcome{stdout: `["a 'b'","","-w","--help"]` + "\n", status: 7}, u.start(cmd)())
	require.True(t, u.isSpindle(exe))
	linked := u.modified(u.path(exe))

	// Ctrl-C goes to the whole process group.
	cmd = u.command("spindle", "cabal", "run", "-v0", "echo")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	wait := u.start(cmd)
	_, err = bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
	require.Equal(t, 128+int(syscall.SIGINT), wait().status)
	require.Equal(t, linked, u.modified(u.path(exe)))

	o := u.try("spindle", "cabal", "explore", "echo")
	require.Equal(t, 2, o.status, o.stderr)
	require.Contains(t, o.stderr, "name a test suite")

	ways := []string{"--enable-executable-dynamic"}
	if _, err := u.tc.GHC.PackageArchives("_p", "base"); err == nil {
		ways = append(ways, "--enable-profiling")
	}
	for _, way := range ways {
		require.Contains(t, u.must("spindle", "cabal", "run", "-v0", way, "echo", "--", "+RTS", "--info"), `"spindle"`, way)
	}
}

// cabal builds for the store in a folder called dist too, and newer ones give GHC relative paths.
func TestCabalLinksSpindleInAnyBuildFolder(t *testing.T) {
	u, _ := cabalUser(t, "optimization: False\n")
	u.write("echo.cabal", echoPackage)
	u.write("Main.hs", hello)
	require.NoError(t, os.Symlink(filepath.Dir(u.tc.GHC.Path), u.path("tools")))
	for _, folder := range []string{"dist", "dist/build", "../outside"} {
		assert.Contains(t, u.must("spindle", "cabal", "run", "-v0", "-w", "tools/ghc", "--builddir="+folder, "echo", "--", "+RTS", "--info"), `"spindle"`, folder)
	}
}

// This is the recipe of docs/cabal.md.
func TestStack(t *testing.T) {
	u := regular(t)
	if _, err := exec.LookPath("stack"); err != nil {
		t.Skip("there is no stack")
	}
	u.dir = t.TempDir()
	u.write("echo.cabal", echoPackage)
	u.write("Main.hs", hello)
	u.write("stack.yaml", "snapshot: ghc-"+u.tc.GHC.Version+"\n")
	// With hints of its own, stack needs nothing from the network.
	u.write("root/hints.yaml", "{}\n")
	u.write("root/config.yaml", "system-ghc: true\ninstall-ghc: false\nglobal-hints-location:\n  filepath: hints.yaml\n")
	require.NoError(t, os.Symlink(u.cache, u.path("cache")))
	u.env = append(u.env, "STACK_ROOT="+u.path("root"), "SPINDLE_CACHE="+u.path("cache"), "PATH="+filepath.Dir(u.tc.GHC.Path)+":"+os.Getenv("PATH"))

	u.must("stack", "--work-dir", ".stack-spindle", "build", "--ghc-options", strings.TrimSpace(u.must("spindle", "link-flags")))
	exe := u.only(".stack-spindle/install/*/*/*/bin/echo")
	assert.Contains(t, u.must("."+exe, "+RTS", "--info"), `"spindle"`)
}

func TestCabalSharesTheStore(t *testing.T) {
	repository := t.TempDir()
	u, cabalDir := cabalUser(t, "repository local\n  url: file+noindex://"+repository+"\n")
	u.write("tool-1/tool.cabal", strings.ReplaceAll(echoPackage, "echo", "tool"))
	u.write("tool-1/Main.hs", hello)
	u.must("tar", "--format=ustar", "-czf", filepath.Join(repository, "tool-1.tar.gz"), "tool-1")
	u.write("echo.cabal", echoPackage+"  build-tool-depends: tool:tool\n")
	u.write("Main.hs", hello)
	require.NoError(t, os.Symlink(filepath.Join(cabalDir, "store"), u.path("store")))

	u.must("spindle", "cabal", "build")
	require.True(t, u.isSpindle(u.only("dist-spindle/build/*/*/echo-1/x/echo/build/echo/echo")))
	tool := u.only("store/*/tool-1-*/bin/tool")
	require.False(t, u.isSpindle(tool))

	require.NotContains(t, u.must("cabal", "build", "-w", u.tc.GHC.Path), "tool-1")
	require.Equal(t, tool, u.only("store/*/tool-1-*/bin/tool"))
	stock := u.only("dist-newstyle/build/*/*/echo-1/x/echo/build/echo/echo")
	require.False(t, u.isSpindle(stock))

	require.Contains(t, u.must("spindle", "cabal", "build"), "Up to date")
	u.must("spindle", "cabal", "clean")
	require.NoDirExists(t, u.path("dist-spindle"))
	require.FileExists(t, u.path(stock))
}

func TestCabalMisuse(t *testing.T) {
	u, _ := cabalUser(t, "")
	require.Contains(t, u.must("spindle", "cabal"), "spindle cabal explore spec")
	u.refused("use plain cabal", "cabal", "install")
	u.refused("ghc-0.1 is not installed", "cabal", "build", "-wghc-0.1")
	for advice, args := range map[string][]string{
		"name one test suite": {"--", "spec"},
		"at least 1":          {"spec", "--runs=0"},
		"unknown flag":        {"spec", "--match"},
		"nothing to explore":  {"spec"},
	} {
		o := u.try("spindle", append([]string{"cabal", "explore"}, args...)...)
		require.Equal(t, 2, o.status, "%q\n%s", args, o.stderr)
		require.Contains(t, o.stderr, advice)
	}
	require.NoFileExists(t, u.path("dist-spindle/.gitignore"))

	u.env = append(u.env, "PATH="+u.dir)
	u.refused("no cabal on PATH", "cabal", "build")
}

func TestLinkFlags(t *testing.T) {
	u := regular(t)
	u.refused("set SPINDLE_CACHE", "link-flags")

	plain := filepath.Join(t.TempDir(), "cache")
	require.NoError(t, os.Symlink(u.cache, plain))
	u.env = append(u.env, "SPINDLE_CACHE="+plain)
	u.write("p.hs", hello)
	u.must("ghc", append(strings.Fields(u.must("spindle", "link-flags")), "p.hs")...)
	require.True(t, u.isSpindle("p"))
}
