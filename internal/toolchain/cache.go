package toolchain

import (
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

// Digest returns a short name for a list of strings, for use in a cache.
func Digest(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil)[:10])
}

// Lock waits until no other process or goroutine holds path. The lock ends
// with unlock, with the process, or when the process calls exec.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// lockEntry takes the lock of one folder of the cache.
func (t *Toolchain) lockEntry(ctx context.Context, dir string) (unlock func(), err error) {
	unlock, err = Lock(ctx, dir+".lock")
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("the cache cannot be written (%w); set %s to a folder that can", err, CacheVariable)
	}
	return unlock, err
}

// LinkDir returns the link directory. On its first use with this GHC, the
// runtime is taken from the release or else built.
func (t *Toolchain) LinkDir(ctx context.Context) (string, error) {
	plan, stem, err := t.locateLinkDir()
	if err != nil {
		return "", err
	}
	if dir := t.cached(stem); dir != "" {
		return dir, nil
	}
	unlock, err := t.lockEntry(ctx, stem)
	if err != nil {
		return "", err
	}
	defer unlock()
	if dir := t.cached(stem); dir != "" {
		return dir, nil // another process built it while this one waited
	}
	goVersion, provide, err := t.origin(ctx)
	if err != nil {
		return "", err
	}
	dir := madeWith(stem, goVersion)
	return dir, buildLinkDir(stem, dir, func(partial string) error {
		if err := t.assemble(ctx, plan, provide, partial); err != nil {
			return err
		}
		return t.testIfUntested(ctx, goVersion, partial)
	})
}

// origin says which Go the runtime's object comes from, and how to put it in a folder.
func (t *Toolchain) origin(ctx context.Context) (goVersion string, provide func(dir string) error, err error) {
	prebuilt, unusable := t.Prebuilt(ctx)
	if unusable == nil {
		return prebuilt.Go, func(dir string) error { return copyObject(prebuilt.Dir, dir) }, nil
	}
	if goVersion, err = rtsbuild.GoVersion(); errors.Is(err, exec.ErrNotFound) {
		return "", nil, needsGo(unusable)
	} else if err != nil {
		return "", nil, err
	}
	why := "first use only"
	if !errors.Is(unusable, ErrNoRelease) {
		why += "; " + unusable.Error()
	}
	fmt.Fprintf(t.Progress, "spindle: building the %s for GHC %s (%s)\n", strings.TrimSpace(string(t.Variant)+" runtime"), t.GHC.Version, why)
	return goVersion, func(dir string) error { return t.source.compile(ctx, t.GHC, t.Variant, dir) }, nil
}

func (t *Toolchain) assemble(ctx context.Context, plan linkDirPlan, provide func(dir string) error, dir string) error {
	err := provide(dir)
	if err == nil {
		err = t.source.finish(ctx, t.GHC, t.Variant, dir)
	}
	if err != nil {
		return fmt.Errorf("building the runtime: %w", err)
	}
	return plan.write(dir)
}

// BuildIn makes a link directory of dir, which is not in the cache, and tests nothing.
func (t *Toolchain) BuildIn(ctx context.Context, dir string) error {
	plan, err := t.planLinkDir()
	if err != nil {
		return err
	}
	_, provide, err := t.origin(ctx)
	if err != nil {
		return err
	}
	return t.assemble(ctx, plan, provide, dir)
}

// needsGo says what to do when there is no Go, and [Toolchain.Prebuilt] gave
// that error.
func needsGo(unusable error) error {
	const advice = "install Go, or add its bin folder to PATH"
	if errors.Is(unusable, ErrNoRelease) {
		return errors.New("the runtime is built with Go on first use, and there is no go on PATH; " + advice + ", or use a release tarball")
	}
	return fmt.Errorf("%w, and there is no go on PATH to build one; unpack a release for this GHC into an empty folder, or %s", unusable, advice)
}

// Cached reports whether [Toolchain.LinkDir] has nothing left to do.
func (t *Toolchain) Cached() bool {
	_, stem, err := t.locateLinkDir()
	return err == nil && t.cached(stem) != ""
}

// locateLinkDir returns the start of the directory's path. The version of Go decides the rest.
func (t *Toolchain) locateLinkDir() (plan linkDirPlan, stem string, err error) {
	if plan, err = t.planLinkDir(); err != nil {
		return plan, "", err
	}
	key := Digest(t.source.fingerprint, string(t.Variant), t.GHC.Version, t.GHC.LibDir, t.GHC.CC, plan.String())
	return plan, filepath.Join(t.CacheDir, "runtime", key), nil
}

func madeWith(stem, goVersion string) string { return stem + "-" + Digest(goVersion)[:8] }

// cached returns the link directory that the release's Go or the installed one has made, or
// "". Without Go any will do, since only the first use needs it.
func (t *Toolchain) cached(stem string) string {
	if stated, err := t.readManifest(); err == nil && exists(madeWith(stem, stated.Go)) {
		return madeWith(stem, stated.Go)
	}
	if dir := madeWith(stem, installedGo()); exists(dir) {
		return dir
	}
	wanted := stem + "-"
	if version, err := rtsbuild.GoVersion(); err == nil {
		wanted = madeWith(stem, version)
	}
	if found := pathsWithPrefix(wanted); len(found) > 0 {
		return found[0]
	}
	return ""
}

// installedGo is the version stamped on the go on PATH, or "". Running it would slow each spindle exec.
func installedGo() string {
	path, _ := exec.LookPath("go")
	stamp, err := buildinfo.ReadFile(path)
	if err != nil {
		return ""
	}
	return stamp.GoVersion
}

// buildLinkDir builds under another name and renames, so that dir is whole if
// it exists at all. The other name is new each time because the children of a
// killed build may still be writing to theirs.
func buildLinkDir(stem, dir string, fill func(partial string) error) error {
	prefix := stem + ".partial-"
	for _, abandoned := range pathsWithPrefix(prefix) {
		_ = os.RemoveAll(abandoned) // what is left only takes space
	}
	partial, err := os.MkdirTemp(filepath.Split(prefix))
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)

	if err := fill(partial); err != nil {
		return err
	}
	if err := os.Chmod(partial, 0o755); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

// pathsWithPrefix is not a glob, since the cache's path may hold any character.
func pathsWithPrefix(prefix string) (paths []string) {
	dir, start := filepath.Split(prefix)
	entries, _ := os.ReadDir(dir) // a folder that is not there holds nothing
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), start) {
			paths = append(paths, dir+entry.Name())
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
