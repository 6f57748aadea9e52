package toolchain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

// A release holds the runtime's object for each series of GHC, so that it needs no Go:
//
//	bin/spindle
//	lib/spindle/ghc-SERIES/{manifest.json,spindle.o}
//	lib/spindle/ghc-SERIES/VARIANT/...
//
// It is copied to the cache on first use. The rest of a link directory depends on
// the patch release and on where it is installed, and a release may be read-only.

// ErrNoRelease means that the command was installed without any runtimes.
var ErrNoRelease = errors.New("no prebuilt runtimes are installed")

const manifestName = "manifest.json"

// Manifest says what a prebuilt runtime was made from.
type Manifest struct {
	Dir         string `json:"-"`
	Fingerprint string `json:"fingerprint"`
	GHC         string `json:"ghc"`
	Go          string `json:"go"`
	// Layouts and Object are digests.
	Layouts string `json:"layouts"`
	Object  string `json:"object"`
}

func prebuiltRoot() string {
	self, err := os.Executable() // on Linux, with symbolic links followed
	if err != nil {
		return ""
	}
	return filepath.Join(filepath.Dir(self), "..", "lib", "spindle")
}

func (t *Toolchain) prebuiltDir() string {
	return filepath.Join(t.prebuilt, "ghc-"+t.Dialect.Series, string(t.Variant))
}

func (t *Toolchain) readManifest() (stated Manifest, err error) {
	stated.Dir = t.prebuiltDir()
	if !exists(t.prebuilt) {
		return stated, ErrNoRelease
	} else if !exists(stated.Dir) {
		return stated, fmt.Errorf("%s has no runtime for GHC %s", t.prebuilt, t.Dialect.Series)
	}
	text, err := os.ReadFile(filepath.Join(stated.Dir, manifestName))
	if err == nil {
		err = json.Unmarshal(text, &stated)
	}
	if err != nil {
		return stated, fmt.Errorf("the runtime in %s is damaged (%w)", stated.Dir, err)
	} else if stated.Fingerprint != t.source.fingerprint {
		return stated, fmt.Errorf("the runtime in %s is from another version of Spindle", stated.Dir)
	}
	return stated, nil
}

// Prebuilt describes the release's runtime for this GHC, or says why there is none that can be used.
func (t *Toolchain) Prebuilt(ctx context.Context) (Manifest, error) {
	stated, err := t.readManifest()
	if err != nil {
		return stated, err
	}
	// A damaged object would otherwise stay in the cache after it was repaired.
	if object, err := objectDigest(stated.Dir); err != nil {
		return stated, fmt.Errorf("the runtime in %s is damaged (%w)", stated.Dir, err)
	} else if object != stated.Object {
		return stated, fmt.Errorf("the runtime in %s is damaged (its object has changed)", stated.Dir)
	}
	if layouts, err := t.layoutsDigest(ctx); err != nil {
		return stated, fmt.Errorf("the layouts of GHC %s cannot be read (%w)", t.GHC.Version, err)
	} else if layouts != stated.Layouts {
		return stated, fmt.Errorf("the runtime in %s is for GHC %s, whose layouts differ from those of %s", stated.Dir, stated.GHC, t.GHC.Version)
	}
	return stated, nil
}

// Prebuild stores the runtime for this GHC where [Toolchain.Prebuilt] looks.
func (t *Toolchain) Prebuild(ctx context.Context) (err error) {
	m := Manifest{Dir: t.prebuiltDir(), Fingerprint: t.source.fingerprint, GHC: t.GHC.Version}
	if m.Go, err = rtsbuild.GoVersion(); err != nil {
		return err
	}
	if err := os.MkdirAll(m.Dir, 0o777); err != nil {
		return err
	}
	if err := t.source.compile(ctx, t.GHC, t.Variant, m.Dir); err != nil {
		return err
	}
	if m.Object, err = objectDigest(m.Dir); err != nil {
		return err
	}
	if m.Layouts, err = t.layoutsDigest(ctx); err != nil {
		return err
	}
	text, _ := json.MarshalIndent(m, "", "  ") // strings cannot fail
	return os.WriteFile(filepath.Join(m.Dir, manifestName), append(text, '\n'), 0o666)
}

func (t *Toolchain) layoutsDigest(ctx context.Context) (string, error) {
	if err := os.MkdirAll(t.CacheDir, 0o777); err != nil {
		return "", err
	}
	files, err := rtsbuild.Layouts(ctx, t.GHC, t.Variant, t.CacheDir)
	return Digest(fmt.Sprint(files)), err // fmt prints maps in key order
}

func objectDigest(dir string) (string, error) {
	data, err := os.ReadFile(filepath.Join(dir, rtsbuild.Object))
	return Digest(string(data)), err
}

func copyObject(from, to string) error {
	data, err := os.ReadFile(filepath.Join(from, rtsbuild.Object))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(to, rtsbuild.Object), data, 0o666)
}
