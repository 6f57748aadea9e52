package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/rtsbuild"
	"github.com/spindle-rts/spindle/internal/selftest"
)

// testIfUntested runs the self-test unless Spindle's own suite runs with this GHC and Go.
func (t *Toolchain) testIfUntested(ctx context.Context, goVersion, dir string) error {
	var untested []string
	if !slices.Contains(t.Dialect.Tested, t.GHC.Version) {
		untested = append(untested, "GHC "+t.GHC.Version)
	}
	if !slices.Contains(rtsbuild.TestedGo, goVersion) {
		untested = append(untested, goVersion)
	}
	if len(untested) == 0 {
		return nil
	}
	what := strings.Join(untested, " and ")
	fmt.Fprintf(t.Progress, "spindle: running the self-test, as Spindle has not been tested with %s\n", what)
	if err := t.source.selfTest(t, ctx, dir); err != nil {
		return fmt.Errorf("the runtime is not safe to use with %s; GHC %s with %s is known to work: %w",
			what, t.Dialect.Tested[len(t.Dialect.Tested)-1], rtsbuild.TestedGo[0], err)
	}
	return nil
}

// SelfTest checks the runtime in a link directory.
func (t *Toolchain) SelfTest(ctx context.Context, dir string) error {
	// It works in the cache, as spindle run does, to find one mounted noexec.
	scratch, err := os.MkdirTemp(t.CacheDir, "self-test")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	// This name suits -L, a run path and LD_PRELOAD, whatever the cache is called.
	plain, release, err := nameByDescriptor(dir)
	if err != nil {
		return err
	}
	defer release()
	subject := selftest.Subject{GHC: t.GHC, Dialect: t.Dialect, Dir: scratch, Flags: append(t.Variant.GHCFlags(), "-L"+plain)}
	if t.Variant.IsDynamic() {
		subject.Flags = append(subject.Flags, "-optl-Wl,-rpath,"+plain)
	}
	if t.Variant == rtsbuild.Dynamic {
		if subject.GHCi, err = t.ghciOn(ctx, plain); err != nil {
			return err
		}
	}
	return selftest.Run(ctx, subject)
}

// ghciOn returns the command for GHC on the runtime in dir, or nil if it cannot be moved there.
func (t *Toolchain) ghciOn(ctx context.Context, dir string) (*exec.Cmd, error) {
	path, args, err := t.GHC.Executable()
	if err != nil {
		return nil, nil
	}
	stock, _ := StockRuntimeOf(ctx, path)
	if stock == "" {
		return nil, nil
	}
	cmd := exec.Command(path, args...)
	cmd.Env, err = t.preloadFrom(ctx, dir, stock, ghc.Environ())
	return cmd, err
}
