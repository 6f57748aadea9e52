package program

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/rtsbuild"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

// Runtime is what a program is linked against.
type Runtime string

const (
	Spindle Runtime = "spindle"
	Stock   Runtime = "stock"
)

// Way is one way to link a program's objects.
type Way struct {
	Runtime  Runtime
	Threaded bool
	Variant  rtsbuild.Variant
}

func (w Way) flags() []string {
	if w.Variant.IsProfiled() {
		return append(w.Variant.GHCFlags(), "-fprof-auto")
	}
	return w.Variant.GHCFlags()
}

// String names the way, as in "spindle-threaded".
func (w Way) String() string {
	if w.Threaded {
		return string(w.Runtime) + "-threaded"
	}
	return string(w.Runtime)
}

// Builder compiles each program once and links it in any number of ways. It
// redoes only what has changed, and may be used from several goroutines and
// processes at once.
type Builder struct {
	Toolchain    *toolchain.Toolchain
	Dir          string // absolute; holds NAME/objects and NAME/WAY/NAME
	Optimization string // such as "-O2"
}

// Build returns the path of the program's executable for that way.
func (b *Builder) Build(ctx context.Context, p *Program, way Way) (string, error) {
	dir := filepath.Join(b.Dir, string(way.Variant), p.Name)
	unlock, err := toolchain.Lock(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()

	compiler := b.Toolchain.GHC
	objects := filepath.Join(dir, "objects")
	flags := slices.Concat([]string{"-v0", b.Optimization, "-Werror=missing-signatures", "-outputdir", objects}, way.flags(), p.GHCFlags)
	inputs := []string{"--make", p.Name + ".hs"}
	cObject := filepath.Join(objects, "c-side.o")

	objectsKey := toolchain.Digest(compiler.Version, compiler.LibDir, p.haskell, p.c, fmt.Sprint(flags))
	err = remake(objects, objectsKey, func() error {
		if err := b.ghc(ctx, p, Stock, slices.Concat(flags, inputs, []string{"-no-link"})); err != nil || p.c == "" {
			return err
		}
		return b.ghc(ctx, p, Stock, slices.Concat(flags, []string{"-c", p.Name + ".c", "-o", cObject}))
	})
	if err != nil {
		return "", err
	}
	if p.c != "" {
		inputs = append(inputs, cObject)
	}
	if way.Threaded {
		flags = append(flags, "-threaded")
	}

	var linkDir string
	if way.Runtime == Spindle {
		if linkDir, err = b.Toolchain.For(way.Variant).LinkDir(ctx); err != nil {
			return "", err
		}
	}
	exe := filepath.Join(dir, way.String(), p.Name)
	return exe, remake(filepath.Dir(exe), toolchain.Digest(objectsKey, linkDir), func() error {
		return b.ghc(ctx, p, way.Runtime, slices.Concat(flags, inputs, []string{"-rtsopts", "-o", exe}))
	})
}

// remake fills dir afresh by calling fill, unless it was last filled for key.
// Asking GHC whether there is work to do would cost nearly as much as a link.
func remake(dir, key string, fill func() error) error {
	stamp := filepath.Join(dir, ".key")
	if old, err := os.ReadFile(stamp); err == nil && string(old) == key {
		return nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return err
	}
	return os.WriteFile(stamp, []byte(key), 0o666)
}

func (b *Builder) ghc(ctx context.Context, p *Program, runtime Runtime, args []string) error {
	line, err := toolchain.ParseCommandLine(args)
	if err != nil {
		return err
	}
	var output bytes.Buffer
	if runtime == Spindle {
		err = b.Toolchain.Link(ctx, line, toolchain.Process{Dir: p.Dir, Env: ghc.Environ(), Stdout: &output, Stderr: &output})
	} else {
		cmd := exec.CommandContext(ctx, b.Toolchain.GHC.Path, args...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.Dir, ghc.Environ(), &output, &output
		err = cmd.Run()
	}
	if err != nil {
		return fmt.Errorf("building %s: %w\n%s", p.Name, err, &output)
	}
	return nil
}
