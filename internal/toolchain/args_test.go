package toolchain

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

func parse(t *testing.T, args string) *CommandLine {
	line, err := ParseCommandLine(strings.Fields(args))
	require.NoError(t, err)
	return line
}

func TestMayLink(t *testing.T) {
	for args, want := range map[string]bool{
		"":                              false,
		"-O2 -package mtl":              false,
		"--version":                     false,
		"--print-libdir":                false,
		"-c -prof A.hs":                 false,
		"-e 1+1 A.hs":                   false,
		"--interactive A.hs":            false,
		"--make -no-link A.hs":          false,
		"-fno-code A.hs":                false,
		"A.hs":                          true,
		"a.o -o a":                      true,
		"-no-link -shared A.hs":         true,
		"A.hs -with-rtsopts -S":         true,
		"A.hs -optP -C -optc -E":        true,
		"A.hs -o -c":                    true,
		"A.hs +RTS -c -S -RTS":          true,
		"+RTS -A8m -RTS -c A.hs":        false,
		"+RTS -A8m --RTS --version a.o": false,
	} {
		assert.Equal(t, want, parse(t, args).MayLink(), args)
	}
}

func TestVariant(t *testing.T) {
	for args, want := range map[string]rtsbuild.Variant{
		"-threaded -debug -eventlog -ticky": rtsbuild.Static,
		"-dynamic-too":                      rtsbuild.Static,
		"-dynamic -static":                  rtsbuild.Static,
		"-optl -shared":                     rtsbuild.Static,
		"-static -dynamic":                  rtsbuild.Dynamic,
		"-shared":                           rtsbuild.Dynamic,
		"-prof -static":                     rtsbuild.Profiled,
		"-prof -dynamic":                    rtsbuild.ProfiledDynamic,
	} {
		line := parse(t, args+" A.hs")
		assert.Equal(t, want, line.Variant(), args)
		assert.Empty(t, line.refusal(), args)
	}
}

func TestPossibleOutputs(t *testing.T) {
	assert.Equal(t, []string{"last"}, parse(t, "-o first A.hs -o last").possibleOutputs())
	assert.Subset(t, parse(t, "src/App.hs Util.lhs x.o").possibleOutputs(), []string{"src/App", "Util", "a.out"})
	assert.Contains(t, parse(t, "-ilib:app -main-is My.App My.App").possibleOutputs(), "app/My/App")
}

func TestResponseFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "args")
	require.NoError(t, os.WriteFile(file, []byte("-o 'my app'\n\"it's\"\ta\\ b\\\\ à"), 0o666))
	line, err := ParseCommandLine([]string{"-O", "@" + file, "-optl", "@for-the-linker"})
	require.NoError(t, err)
	assert.Equal(t, []string{"-O", "-o", "my app", "it's", `a b\`, "à", "-optl", "@for-the-linker"}, line.Args)

	_, err = ParseCommandLine([]string{"@" + file + "-missing"})
	assert.ErrorContains(t, err, "response file cannot be read")
}
