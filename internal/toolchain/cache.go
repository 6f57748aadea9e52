package toolchain

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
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
// runtime is copied from the release or else built.
func (t *Toolchain) LinkDir(ctx context.Context) (string, error) {
	plan, dir, err := t.locateLinkDir()
	if err != nil || exists(dir) {
		return dir, err
	}

	unlock, err := t.lockEntry(ctx, dir)
	if err != nil {
		return "", err
	}
	defer unlock()
	if exists(dir) {
		return dir, nil // another process built it while this one waited
	}
	prebuilt, unusable := t.Prebuilt()
	if unusable == nil {
		return dir, buildLinkDir(plan, dir, func(to string) error { return t.copyObjects(prebuilt, to) })
	}
	if _, err := exec.LookPath("go"); err != nil {
		return "", needsGo(unusable)
	}
	why := "first use only"
	if !errors.Is(unusable, ErrNoRelease) {
		why += "; " + unusable.Error()
	}
	fmt.Fprintf(t.Progress, "spindle: building the %s for GHC %s (%s)\n", strings.TrimSpace(string(t.Variant)+" runtime"), t.GHC.Version, why)
	return dir, buildLinkDir(plan, dir, func(to string) error { return t.source.build(ctx, t.GHC, t.Variant, to) })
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
	_, dir, err := t.locateLinkDir()
	return err == nil && exists(dir)
}

func (t *Toolchain) locateLinkDir() (plan linkDirPlan, dir string, err error) {
	if plan, err = t.planLinkDir(); err != nil {
		return plan, "", err
	}
	key := Digest(t.source.fingerprint, string(t.Variant), t.GHC.Version, t.GHC.LibDir, t.GHC.CC, plan.String())
	return plan, filepath.Join(t.CacheDir, "runtime", key), nil
}

// buildLinkDir builds under another name and renames, so that dir is whole if
// it exists at all. The other name is new each time because the children of a
// killed build may still be writing to theirs.
func buildLinkDir(plan linkDirPlan, dir string, makeObjects func(dir string) error) error {
	parent, prefix := filepath.Dir(dir), filepath.Base(dir)+".partial-"
	removeWithPrefix(parent, prefix)
	partial, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)

	if err := makeObjects(partial); err != nil {
		return fmt.Errorf("building the runtime: %w", err)
	}
	if err := plan.write(partial); err != nil {
		return err
	}
	if err := os.Chmod(partial, 0o755); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

// removeWithPrefix reports no error: what it leaves behind only takes space.
func removeWithPrefix(dir, prefix string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
