package cabal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/toolchain"
)

func TestArgs(t *testing.T) {
	const shim = "--with-compiler=s/ghc --with-ghc=s/ghc"
	const ours = "--builddir=dist-spindle " + shim
	for _, c := range []struct{ given, passed, compiler string }{
		{"v2-build all", "build " + ours + " all", ""},
		{"--store-dir test build", "--store-dir test build " + ours, ""},
		{"build -w g all", "build " + ours + " all", "g"},
		{"build -wg", "build " + ours, "g"},
		{"build --with-comp=g", "build " + ours, "g"},
		{"build --with-ghc g --with-ghc-pkg=p", "build " + ours + " --with-ghc-pkg=p", "g"},
		{"build -w", "build " + ours + " -w", ""},
		{"build --ghc-options -w all", "build " + ours + " --ghc-options -w all", ""},
		{"run x -- -w g --builddir=d", "run " + ours + " x -- -w g --builddir=d", ""},
		{"test --builddir d", "test " + shim + " --builddir d", ""},
	} {
		line, err := ParseCommandLine(strings.Fields(c.given))
		require.NoError(t, err)
		require.Equal(t, c.passed, strings.Join(line.Args(&Shim{"s"}), " "))
		require.Equal(t, c.compiler, line.Compiler(), c.given)
	}
	for _, given := range []string{"", "--store-dir", "install", "v1-build", "repl"} {
		_, err := ParseCommandLine(strings.Fields(given))
		require.Error(t, err, given)
	}
}

func TestProjectCompiler(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(root, "package"), 0o777))
	t.Chdir(filepath.Join(root, "package"))
	line := new(CommandLine)
	for _, step := range []struct{ file, text, compiler string }{
		{"cabal.project", "packages: package\n-- with-compiler: old\n", ""},
		{"cabal.project", "with-compiler: ghc-9.0.2 \r\n", "ghc-9.0.2"},
		{"cabal.project.local", "With-Compiler: \"/my ghc\"\n", "/my ghc"},
	} {
		require.NoError(t, os.WriteFile(filepath.Join(root, step.file), []byte(step.text), 0o666))
		require.Equal(t, step.compiler, line.ProjectCompiler())
	}
}

func TestLinksForProject(t *testing.T) {
	for args, want := range map[string]bool{
		"--make -o /p/d/x/a/build/a/a Main.hs":                                   true,
		"--make -o /p/d/x/setup/build/setup/setup Main.hs":                       true,
		"--make -dynamic -o /p/d/x/a/build/a/a Main.hs":                          true,
		"--make -o /p/d/a-1/setup/setup setup.hs":                                false,
		"--make -o dist/build/a/a Main.hs":                                       false,
		"--make -o dist/build/x86_64-linux/ghc-9.12.1/a-1/x/a/build/a/a Main.hs": true,
		"--make -prof A B":                           false,
		"--make -no-link -o /p/d/a Main.hs":          false,
		"-shared -dynamic -o /p/d/libHSa.so A.dyn_o": false,
		"-c a.c -o a.o":                              false,
	} {
		line, err := toolchain.ParseCommandLine(strings.Fields(args))
		require.NoError(t, err)
		require.Equal(t, want, LinksForProject(line), args)
	}
}
