// Package toolchain makes GHC link programs against Spindle.
//
// GHC asks the linker for its runtime by name, such as -lHSrts_thr, and puts
// the user's -L folders ahead of its own. So the runtime is built once into a
// cached link directory that has a linker script under each of those names,
// and GHC is run with that directory first. Each variant has its own.
//
// Three things keep a stock or stale executable from passing for ours:
//
//   - The link directory answers to every name, if only to refuse (linkdir.go).
//   - GHC relinks whenever the directory is not the one it last used (flags.go).
//   - The executable is searched for the runtime's marker afterwards (link.go).
package toolchain

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/rts/dialect"
	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

// CacheVariable names the environment variable that moves the cache.
const CacheVariable = "SPINDLE_CACHE"

// Toolchain is a GHC, a cache, and the runtime that this binary carries.
type Toolchain struct {
	GHC      *ghc.Compiler
	Dialect  dialect.Dialect
	Variant  rtsbuild.Variant
	CacheDir string
	Progress io.Writer // gets one line when the runtime has to be built

	source   runtimeSource
	prebuilt string // where a release keeps its runtimes; it need not exist
}

// runtimeSource is the part of rtsbuild that the cache relies on. Tests of the
// cache put a quick stand-in here.
type runtimeSource struct {
	fingerprint     string
	compile, finish func(ctx context.Context, c *ghc.Compiler, v rtsbuild.Variant, dir string) error
	selfTest        func(t *Toolchain, ctx context.Context, dir string) error
}

// New returns the toolchain for c, or one sentence on why c cannot be used.
func New(c *ghc.Compiler) (*Toolchain, error) {
	if err := CheckSupported(c); err != nil {
		return nil, err
	}
	return Trial(c)
}

// Trial is [New] for a compiler of any series. It gets the nearest dialect.
func Trial(c *ghc.Compiler) (*Toolchain, error) {
	d, _ := dialect.For(c.Version)
	cache, err := CacheDir()
	if err != nil {
		return nil, err
	}
	return &Toolchain{
		GHC:      c,
		Dialect:  d,
		CacheDir: cache,
		Progress: os.Stderr,
		source:   runtimeSource{rtsbuild.Fingerprint(), rtsbuild.Compile, rtsbuild.Finish, (*Toolchain).SelfTest},
		prebuilt: prebuiltRoot(),
	}, nil
}

// For returns the same toolchain with another variant of the runtime.
func (t *Toolchain) For(v rtsbuild.Variant) *Toolchain {
	other := *t
	other.Variant = v
	return &other
}

// Find returns the toolchain for the GHC that [ghc.Find] finds.
func Find() (*Toolchain, error) {
	c, err := ghc.Find()
	if err != nil {
		return nil, err
	}
	return New(c)
}

// FindQuickly is [Find] by [ghc.FindRemembered].
func FindQuickly() (*Toolchain, error) {
	cache, err := CacheDir()
	if err != nil {
		return nil, err
	}
	c, err := ghc.FindRemembered(filepath.Join(cache, "compilers"))
	if err != nil {
		return nil, err
	}
	return New(c)
}

// CheckPlatform says why Spindle cannot work on this machine or with code from
// c, whatever c's version.
func CheckPlatform(c *ghc.Compiler) error {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return fmt.Errorf("%s/%s is not supported yet; use Linux on x86-64", runtime.GOOS, runtime.GOARCH)
	}
	if !strings.HasPrefix(c.Target, "x86_64-") || !strings.Contains(c.Target, "-linux") {
		return fmt.Errorf("%s compiles for %s, which is not supported yet; set %s to a GHC for Linux on x86-64", c.Path, c.Target, ghc.PathVariable)
	}
	return nil
}

// CheckSupported says in one sentence why c cannot be used, if it cannot.
func CheckSupported(c *ghc.Compiler) error {
	if err := CheckPlatform(c); err != nil {
		return err
	}
	if _, supported := dialect.For(c.Version); !supported {
		return fmt.Errorf("GHC %s is not supported yet; install GHC %s and put it on PATH or in %s", c.Version, dialect.Names("or"), ghc.PathVariable)
	}
	return nil
}

// CacheDir returns the folder where builds are kept. It need not exist.
func CacheDir() (string, error) {
	if dir := os.Getenv(CacheVariable); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no place for the cache (%w); set %s to a folder", err, CacheVariable)
	}
	return filepath.Join(dir, "spindle"), nil
}
