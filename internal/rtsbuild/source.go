package rtsbuild

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spindle-rts/spindle"
	"github.com/spindle-rts/spindle/internal/rts/dialect"
)

// The recipe is part of what a built runtime depends on.
//
//go:embed ask.go build.go golang.go gostart.go layouts.go variant.go
var recipe embed.FS

const module = "github.com/spindle-rts/spindle"

// eachFile leaves out tests, and the files that are generated afresh for each compiler.
func eachFile(tree fs.FS, f func(path string, data []byte) error) error {
	return fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, "_gen.go") || strings.Contains(path, "/testdata/") {
			return err
		}
		data, err := fs.ReadFile(tree, path)
		if err != nil {
			return err
		}
		return f(path, data)
	})
}

// Fingerprint identifies the runtime's source.
var Fingerprint = sync.OnceValue(func() string {
	hash := sha256.New()
	for _, tree := range []fs.FS{spindle.Source, recipe} {
		// Embedded files cannot fail to be read.
		_ = eachFile(tree, func(path string, data []byte) error {
			_, err := fmt.Fprintf(hash, "%s %d\n%s", path, len(data), data)
			return err
		})
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
})

func (b builder) write(path string, data []byte) error {
	path = filepath.Join(b.root, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

// unpack writes the source, in the compiler's dialect, as a module that needs no other.
func (b builder) unpack() error {
	d, _ := dialect.For(b.ghc.Version)
	return errors.Join(
		eachFile(spindle.Source, b.write),
		b.write(featuresFile, d.GoConstants()),
		b.write(native+"/dialect.h", d.Header()),
		b.write("go.mod", []byte("module "+module+"\n\ngo 1.26\n")))
}
