// Package cabal makes cabal link a project's executables against Spindle.
//
// cabal is given a build folder of its own and a stand-in for ghc, the shim.
// The hash of a package in the store covers the compiler's version and options
// but not its path, so the shim shares the store with stock builds. Passing -L
// in --ghc-options would change those hashes in some versions of cabal.
//
// The shim's path does depend on the runtime. cabal takes a new path as a reason
// to run GHC again, and GHC then relinks without recompiling.
package cabal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/kballard/go-shellquote"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

// BuildDir takes the place of dist-newstyle, in the project's folder.
const BuildDir = "dist-spindle"

// The subcommands of spindle cabal that the shim's scripts run.
const (
	GHCHook  = "as-ghc"
	TestHook = "as-test-wrapper"
)

// Find returns the path of cabal.
func Find() (string, error) {
	path, err := exec.LookPath("cabal")
	if err != nil {
		return "", errors.New("there is no cabal on PATH; install it (on Debian: sudo apt-get install cabal-install)")
	}
	return path, nil
}

// Shim is a folder of the cache that looks to cabal like the bin folder of a GHC.
type Shim struct{ dir string }

func (s *Shim) ghc() string         { return filepath.Join(s.dir, "ghc") }
func (s *Shim) testWrapper() string { return filepath.Join(s.dir, "test-wrapper") }

// NewShim returns the shim for t, building the runtime on first use.
func NewShim(ctx context.Context, t *toolchain.Toolchain) (*Shim, error) {
	linkDir, err := t.LinkDir(ctx)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	links := companions(t.GHC.Path)
	links["spindle"] = self
	s := &Shim{filepath.Join(t.CacheDir, "cabal", toolchain.Digest(linkDir, t.GHC.Path, fmt.Sprint(links)))}
	if err := s.write(t, links); err != nil {
		return nil, fmt.Errorf("the cache cannot be written (%w); set %s to a folder that can", err, toolchain.CacheVariable)
	}
	return s, nil
}

// write leaves a script that is already right untouched, because cabal
// configures again when the compiler's file is newer.
func (s *Shim) write(t *toolchain.Toolchain, links map[string]string) error {
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	for name, target := range links {
		if err := os.Symlink(target, filepath.Join(s.dir, name)); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	spindle := shellquote.Join(filepath.Join(s.dir, "spindle"), "cabal")
	settings := assignment(ghc.PathVariable, t.GHC.Path) + " " + assignment(toolchain.CacheVariable, t.CacheDir)
	for path, text := range map[string]string{
		s.ghc():         fmt.Sprintf("#!/bin/sh\nexport %s\nexec %s %s \"$@\"\n", settings, spindle, GHCHook),
		s.testWrapper(): fmt.Sprintf("#!/bin/sh\nexec %s %s \"$@\"\n", spindle, TestHook),
	} {
		if old, _ := os.ReadFile(path); string(old) == text {
			continue
		}
		if err := renameio.WriteFile(path, []byte(text), 0o777); err != nil {
			return err
		}
	}
	return nil
}

func assignment(name, value string) string { return name + "=" + shellquote.Join(value) }

// companions finds the tools that cabal looks for beside the compiler, by the
// names that it would try. Those on PATH may belong to another GHC.
func companions(compiler string) map[string]string {
	places := []string{compiler}
	if resolved, err := filepath.EvalSymlinks(compiler); err == nil {
		places = []string{resolved, compiler}
	}
	found := map[string]string{}
	for _, tool := range []string{"ghc-pkg", "hsc2hs", "haddock", "hpc", "runghc"} {
		for _, place := range places {
			version := strings.TrimPrefix(filepath.Base(place), "ghc")
			for _, name := range []string{tool + "-ghc" + version, tool + version, tool} {
				if path, err := exec.LookPath(filepath.Join(filepath.Dir(place), name)); err == nil && found[tool] == "" {
					found[tool] = path
				}
			}
		}
	}
	return found
}

// inUnpackedCopy matches where cabal links an executable for the store. A project's own lie
// deeper, under the platform and the compiler, even if its build folder is called dist too.
var inUnpackedCopy = regexp.MustCompile(`^dist/build/[^/]+/[^/]+$`)

// LinksForProject reports whether a run of GHC by cabal links one of the
// project's executables. It lists the exceptions, so that a layout which it does
// not know gives a Spindle executable and never a stock one.
func LinksForProject(line *toolchain.CommandLine) bool {
	exe := line.Executable()
	forStore := inUnpackedCopy.MatchString(exe)
	// A component named setup would be in a folder called build.
	isSetupScript := strings.HasSuffix(exe, "/setup/setup") && !strings.HasSuffix(exe, "/build/setup/setup")
	return exe != "" && !forStore && !isSetupScript
}
