package toolchain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
)

// A release holds the runtime's objects for each GHC, so that it needs no Go:
//
//	bin/spindle
//	lib/spindle/ghc-VERSION/{manifest.json,*.o}
//	lib/spindle/ghc-VERSION/VARIANT/...
//
// They are copied to the cache on first use. The rest of a link directory
// depends on where GHC is installed, and a release may be read-only.

// ErrNoRelease means that the command was installed without any runtimes.
var ErrNoRelease = errors.New("no prebuilt runtimes are installed")

const manifestName = "manifest.json"

// manifest says what a prebuilt runtime was made from.
type manifest struct {
	Fingerprint string            `json:"fingerprint"`
	GHC         string            `json:"ghc"`
	Digests     map[string]string `json:"digests"` // by file name
}

func prebuiltRoot() string {
	self, err := os.Executable() // on Linux, with symbolic links followed
	if err != nil {
		return ""
	}
	return filepath.Join(filepath.Dir(self), "..", "lib", "spindle")
}

func (t *Toolchain) prebuiltDir() string {
	return filepath.Join(t.prebuilt, "ghc-"+t.GHC.Version, string(t.Variant))
}

// Prebuilt returns the folder of the release's runtime for this GHC, or why
// there is none that can be used.
func (t *Toolchain) Prebuilt() (string, error) {
	dir := t.prebuiltDir()
	if !exists(t.prebuilt) {
		return "", ErrNoRelease
	} else if !exists(dir) {
		return "", fmt.Errorf("%s has no runtime for GHC %s", t.prebuilt, t.GHC.Version)
	}
	var stated manifest
	text, err := os.ReadFile(filepath.Join(dir, manifestName))
	if err == nil {
		err = json.Unmarshal(text, &stated)
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("the runtime in %s is damaged (%w)", dir, err)
	case stated.Fingerprint != t.source.fingerprint:
		return "", fmt.Errorf("the runtime in %s is from another version of Spindle", dir)
	case stated.GHC != t.GHC.Version:
		return "", fmt.Errorf("the runtime in %s is for GHC %s", dir, stated.GHC)
	}
	// A damaged object would otherwise stay in the cache after it was repaired.
	if actual, err := t.describe(dir); err != nil {
		return "", fmt.Errorf("the runtime in %s is damaged (%w)", dir, err)
	} else if !maps.Equal(actual.Digests, stated.Digests) {
		return "", fmt.Errorf("the runtime in %s is damaged (its objects have changed)", dir)
	}
	return dir, nil
}

// Prebuild stores the runtime for this GHC where [Toolchain.Prebuilt] looks.
func (t *Toolchain) Prebuild(ctx context.Context) error {
	from, err := t.LinkDir(ctx)
	if err != nil {
		return err
	}
	dir := t.prebuiltDir()
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := t.copyObjects(from, dir); err != nil {
		return err
	}
	m, err := t.describe(dir)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, manifestName), append(text, '\n'), 0o666)
}

func (t *Toolchain) describe(dir string) (manifest, error) {
	m := manifest{Fingerprint: t.source.fingerprint, GHC: t.GHC.Version, Digests: map[string]string{}}
	for _, name := range t.Variant.Files() {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return m, err
		}
		m.Digests[name] = Digest(string(data))
	}
	return m, nil
}

func (t *Toolchain) copyObjects(from, to string) error {
	for _, name := range t.Variant.Files() {
		data, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, name), data, 0o666); err != nil {
			return err
		}
	}
	return nil
}
