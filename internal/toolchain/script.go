package toolchain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spindle-rts/spindle/internal/ghc"
)

// BuildScript builds the program whose Main module is file, in the cache, and
// returns its executable. Imports are found beside file, and GHC's complaints
// go to diagnostics. Nothing rebuilds the executable until release is called or
// this process calls exec.
func (t *Toolchain) BuildScript(ctx context.Context, file string, diagnostics io.Writer) (exe string, release func(), err error) {
	if info, err := os.Stat(file); err != nil {
		return "", nil, fmt.Errorf("cannot run %s: %w", file, errors.Unwrap(err))
	} else if !info.Mode().IsRegular() {
		return "", nil, fmt.Errorf("cannot run %s: it is not a Haskell source file", file)
	}
	file, err = filepath.Abs(file)
	if err != nil {
		return "", nil, err
	}
	s := script{main: file, dir: filepath.Join(t.CacheDir, "run", Digest(file, t.GHC.Version, t.GHC.LibDir))}

	release, err = t.lockEntry(ctx, s.dir)
	if err != nil {
		return "", nil, err
	}
	if err := s.build(ctx, t, diagnostics); err != nil {
		release()
		return "", nil, err
	}
	return s.executable(), release, nil
}

// script is a program that is built in a folder of the cache.
//
// GHC 9.0 takes an object to be current if it is newer than its source, which
// misses a source put back by mv, tar or cp -p. So the folder also records the
// digest of the source of each object.
type script struct {
	main string
	dir  string
}

func (s script) objectDir() string   { return filepath.Join(s.dir, "objects") }
func (s script) digestsPath() string { return filepath.Join(s.dir, "digests.json") }

// executable is named after the source, for getProgName and error messages.
func (s script) executable() string {
	name := filepath.Base(s.main)
	if stem := strings.TrimSuffix(name, filepath.Ext(name)); stem != "" {
		name = stem
	}
	return filepath.Join(s.dir, "bin", name)
}

func (s script) build(ctx context.Context, t *Toolchain, diagnostics io.Writer) error {
	if err := os.MkdirAll(filepath.Dir(s.executable()), 0o777); err != nil {
		return err
	}
	if err := s.removeStaleObjects(); err != nil {
		return err
	}

	args := []string{"--make", "-v0", "-O", "-threaded", "-rtsopts", "-outputdir", s.objectDir(), "-o", s.executable()}
	if ext := filepath.Ext(s.main); ext != ".hs" && ext != ".lhs" {
		args = append(args, "-x", "hs")
	}
	line, err := ParseCommandLine(append(args, "./"+filepath.Base(s.main)))
	if err != nil {
		return err
	}
	// Building in the source's folder finds its siblings whatever the folder
	// is called; -i would split the name at a colon.
	start := time.Now()
	linkErr := t.Link(ctx, line, Process{Dir: filepath.Dir(s.main), Env: ghc.Environ(), Stdout: diagnostics, Stderr: diagnostics})
	return errors.Join(linkErr, s.recordDigests(start))
}

func (s script) removeStaleObjects() error {
	var recorded map[string]string
	if text, err := os.ReadFile(s.digestsPath()); err == nil {
		_ = json.Unmarshal(text, &recorded) // a damaged record makes every object stale
	}
	for _, object := range s.objects() {
		if digest, _ := s.source(object); digest == "" || digest != recorded[object] {
			if err := os.Remove(filepath.Join(s.objectDir(), object)); err != nil {
				return err
			}
		}
	}
	// Until this build ends, its objects may come from any source.
	return os.RemoveAll(s.digestsPath())
}

// recordDigests leaves out a source edited since start: GHC may have compiled
// either version.
func (s script) recordDigests(start time.Time) error {
	digests := map[string]string{}
	for _, object := range s.objects() {
		if digest, modified := s.source(object); modified.Before(start) {
			digests[object] = digest
		}
	}
	text, err := json.Marshal(digests)
	if err != nil {
		return err
	}
	return os.WriteFile(s.digestsPath(), text, 0o666)
}

// objects lists the object files, such as "Data/Queue.o".
func (s script) objects() []string {
	var objects []string
	_ = fs.WalkDir(os.DirFS(s.objectDir()), ".", func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".o") {
			objects = append(objects, path)
		}
		return nil
	})
	return objects
}

// source describes the source of an object. The digest is empty if it is gone.
func (s script) source(object string) (digest string, modified time.Time) {
	stem := filepath.Join(filepath.Dir(s.main), strings.TrimSuffix(object, ".o"))
	paths := []string{stem + ".hs", stem + ".lhs"}
	if object == "Main.o" {
		paths = []string{s.main}
	}
	for _, path := range paths {
		text, readErr := os.ReadFile(path)
		info, statErr := os.Stat(path)
		if readErr == nil && statErr == nil {
			return Digest(string(text)), info.ModTime()
		}
	}
	return "", time.Time{}
}
