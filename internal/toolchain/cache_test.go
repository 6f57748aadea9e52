package toolchain

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

// standIn returns a toolchain with an empty cache, whose runtime is made by build.
func standIn(t *testing.T, build func(dir string) error) (*Toolchain, *strings.Builder) {
	tc, err := Find()
	require.NoError(t, err)
	progress := new(strings.Builder)
	tc.CacheDir, tc.Progress = t.TempDir(), progress
	tc.source = runtimeSource{
		fingerprint: "one",
		compile:     func(_ context.Context, _ *ghc.Compiler, _ rtsbuild.Variant, dir string) error { return build(dir) },
		finish:      func(context.Context, *ghc.Compiler, rtsbuild.Variant, string) error { return nil },
		selfTest:    func(*Toolchain, context.Context, string) error { return nil },
	}
	return tc, progress
}

func TestRuntimeIsBuiltOncePerContent(t *testing.T) {
	var builds atomic.Int32
	tc, progress := standIn(t, func(string) error { builds.Add(1); return nil })

	var users errgroup.Group
	dirs := make([]string, 8)
	for i := range dirs {
		users.Go(func() (err error) { dirs[i], err = tc.LinkDir(t.Context()); return err })
	}
	require.NoError(t, users.Wait())
	assert.EqualValues(t, 1, builds.Load())
	assert.Equal(t, 1, strings.Count(progress.String(), "building"))
	for _, dir := range dirs {
		assert.Equal(t, dirs[0], dir)
	}

	tc.source.fingerprint = "two"
	other, err := tc.LinkDir(t.Context())
	require.NoError(t, err)
	assert.NotEqual(t, dirs[0], other)
	assert.EqualValues(t, 2, builds.Load())
}

func TestAnotherGoMakesAnotherRuntimeAndTestsIt(t *testing.T) {
	tc, progress := standIn(t, func(string) error { return nil })
	first, err := tc.LinkDir(t.Context())
	require.NoError(t, err)

	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "go"), []byte("#!/bin/sh\necho go1.99.0\n"), 0o777))
	t.Setenv("PATH", bin)
	verdict := errors.New(`the check "fork" fails`)
	tc.source.selfTest = func(*Toolchain, context.Context, string) error { return verdict }
	_, err = tc.LinkDir(t.Context())
	assert.ErrorIs(t, err, verdict)
	assert.False(t, tc.Cached())
	assert.Contains(t, progress.String(), "go1.99.0")

	verdict = nil
	second, err := tc.LinkDir(t.Context())
	require.NoError(t, err)
	assert.NotEqual(t, first, second)
}

func TestUnfinishedBuildIsNeverUsed(t *testing.T) {
	var abandoned string
	tc, _ := standIn(t, func(dir string) error {
		if abandoned != "" {
			return nil
		}
		abandoned = dir
		return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o666), errors.New("interrupted"))
	})
	_, err := tc.LinkDir(t.Context())
	require.ErrorContains(t, err, "interrupted")
	require.NoError(t, os.Mkdir(abandoned, 0o777), "as a killed build would leave it")

	dir, err := tc.LinkDir(t.Context())
	require.NoError(t, err)
	assert.NoFileExists(t, filepath.Join(dir, "half"))
	assert.NoDirExists(t, abandoned)
}

func TestUnwritableCacheSaysWhatToDo(t *testing.T) {
	tc, _ := standIn(t, func(string) error { return nil })
	tc.CacheDir = filepath.Join(os.DevNull, "cache")
	_, err := tc.LinkDir(t.Context())
	assert.ErrorContains(t, err, "set "+CacheVariable)
}

func TestOnlyTheFirstUseNeedsGo(t *testing.T) {
	tc, _ := standIn(t, func(string) error { return nil })
	_, err := tc.LinkDir(t.Context())
	require.NoError(t, err)

	t.Setenv("PATH", t.TempDir())
	_, err = tc.LinkDir(t.Context())
	assert.NoError(t, err)
	tc.source.fingerprint = "two"
	_, err = tc.LinkDir(t.Context())
	assert.ErrorContains(t, err, "install Go")
}

func TestLinkDirAnswersToEveryStockName(t *testing.T) {
	tc, _ := standIn(t, func(string) error { return nil })
	dir, err := tc.LinkDir(t.Context())
	require.NoError(t, err)

	rts, err := tc.GHC.Package("rts")
	require.NoError(t, err)
	stock, err := os.ReadDir(rts.LibraryDirs[0])
	require.NoError(t, err)
	for _, library := range stock {
		if strings.HasPrefix(library.Name(), "libHS") {
			assert.FileExists(t, filepath.Join(dir, library.Name()))
		}
	}
	scripts := map[string]string{"libHSrts-1.0.2.a": `GROUP("spindle.o" "single.o"`, "libHSrts-1.0.2_thr_debug.a": `GROUP("spindle.o" "threaded.o"`}
	if tc.GHC.Version == "9.0.2" { // whose folder has more ways, under shorter names
		scripts = map[string]string{
			"libHSrts.a":               `GROUP("spindle.o" "single.o"`,
			"libHSrts_l.a":             `GROUP("spindle.o" "single.o"`,
			"libHSrts_thr_debug.a":     `GROUP("spindle.o" "threaded.o"`,
			"libHSrts_thr_p.a":         "for another way of linking",
			"libHSrts_thr-ghc9.0.2.so": "for another way of linking",
		}
	}
	for name, want := range scripts {
		script, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Contains(t, string(script), want, name)
	}
}

func TestUnsupportedCompilers(t *testing.T) {
	_, err := New(&ghc.Compiler{Version: "8.0.2", Target: "x86_64-unknown-linux"})
	assert.ErrorContains(t, err, "GHC 8.0.2 is not supported yet; install")
	_, err = New(&ghc.Compiler{Version: "9.0.2", Target: "aarch64-unknown-linux"})
	assert.ErrorContains(t, err, "aarch64-unknown-linux, which is not supported yet; set")
}
