// Package rtsbuild compiles the runtime for one GHC.
package rtsbuild

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/spindle-rts/spindle/internal/ghc"
)

type builder struct {
	ctx     context.Context
	ghc     *ghc.Compiler
	variant Variant
	// Every tool runs in root with relative paths, so odd characters in the
	// cache's path never reach one.
	root string
}

const (
	rts    = "internal/rts"
	native = rts + "/native"
)

// Object is the bulk of a runtime. It serves any release of a series that has the same [Layouts].
const Object = "spindle.o"

// withSource runs the steps on a fresh copy of the source, in a folder under parent. For a
// series that is not supported, the copy has the nearest dialect.
func withSource(ctx context.Context, c *ghc.Compiler, v Variant, parent string, steps ...func(builder) error) error {
	root, err := os.MkdirTemp(parent, "source")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(root) }()
	b := builder{ctx, c, v, root}
	for _, step := range slices.Insert(steps, 0, builder.unpack) {
		if err := step(b); err != nil {
			return err
		}
	}
	return nil
}

// Compile leaves [Object] in dir. It needs Go, a C compiler and binutils.
func Compile(ctx context.Context, c *ghc.Compiler, v Variant, dir string) error {
	return withSource(ctx, c, v, dir, builder.probeLayouts, builder.generate, builder.compile, keep(dir, Object))
}

// Finish makes the variant's files from the [Object] in dir. It needs no Go.
func Finish(ctx context.Context, c *ghc.Compiler, v Variant, dir string) error {
	take := func(b builder) error { return os.Rename(filepath.Join(dir, Object), filepath.Join(b.root, Object)) }
	return withSource(ctx, c, v, dir, take, builder.compileWays, builder.linkShared, keep(dir, v.Files()...))
}

func keep(dir string, names ...string) func(builder) error {
	return func(b builder) error {
		for _, name := range names {
			if err := os.Rename(filepath.Join(b.root, name), filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		return nil
	}
}

func (b builder) output(program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(b.ctx, program, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = b.root, &stderr
	// The user's own settings for Go must not change the runtime. Go's heap is
	// kept at its fixed address, clear of the Haskell heap's.
	cmd.Env = append(ghc.Environ(), "GOFLAGS=-trimpath -buildvcs=false", "GOWORK=off", "GO111MODULE=on", "GOOS=linux", "GOARCH=amd64",
		"GOAMD64=v1", "GOEXPERIMENT=norandomizedheapbase64", "CGO_ENABLED=1", "CGO_CFLAGS=-O2", "CGO_LDFLAGS=", "CC="+b.ghc.CC)
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w\n%s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return out, nil
}

func (b builder) run(program string, args ...string) error {
	_, err := b.output(program, args...)
	return err
}

func (b builder) cc(args ...string) error {
	flags := []string{"-O2", "-g1", "-fPIC", "-fcf-protection=none", "-fno-strict-aliasing", "-U_FORTIFY_SOURCE", "-DTHREADED_RTS", "-I" + native, "-I" + native + "/amd64"}
	for _, dir := range b.ghc.IncludeDirs {
		flags = append(flags, "-isystem", dir)
	}
	return b.run(b.ghc.CC, slices.Concat(flags, b.variant.defines(), args)...)
}

// glob lists the files of native and its folders whose names match, but for headers.
func (b builder) glob(pattern string) (paths []string) {
	for _, depth := range []string{"/", "/*/"} {
		found, _ := fs.Glob(os.DirFS(b.root), native+depth+pattern) // the patterns are well formed
		paths = append(paths, found...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path, ".h.") })
}

func (b builder) generate() error {
	return b.run("go", append([]string{"run", "./" + rts + "/gen", native}, b.ghc.IncludeDirs...)...)
}

func inParallel[T any](items []T, f func(T) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, item := range items {
		group.Go(func() error { return f(item) })
	}
	return group.Wait()
}

func (b builder) compile() error {
	cmm := b.glob("*.cmm")
	others := slices.DeleteFunc(b.glob("*.[cS]"), func(path string) bool { return path == waySource })
	jobs := []func() error{
		b.compileGo,
		func() error {
			return b.run(b.ghc.Path, slices.Concat([]string{"-package-env=-", "-O2", "-c", "-I" + native, "-I" + native + "/stg"}, b.variant.cmmFlags(), cmm)...)
		},
	}
	for _, path := range others {
		jobs = append(jobs, func() error {
			return b.cc("-Wall", "-Wextra", "-Werror=implicit-function-declaration", "-c", path, "-o", path+".o",
				`-DSPINDLE_FINGERPRINT="`+Fingerprint()+`"`)
		})
	}
	if err := inParallel(jobs, func(job func() error) error { return job() }); err != nil {
		return err
	}
	if err := b.run("objcopy", "--weaken", inlinesSource+".o"); err != nil {
		return err
	}
	first, last := native+"/amd64/text_start.S.o", native+"/amd64/text_end.S.o"
	between := slices.DeleteFunc(b.glob("*.o"), func(path string) bool { return path == first || path == last })
	return b.run("ld", slices.Concat([]string{"-r", "-o", Object, "go.o", first}, between, []string{last})...)
}

const (
	waySource     = native + "/way.c"
	inlinesSource = native + "/capi/inlines.c"
)

func (b builder) compileWays() error {
	answers, err := b.askCompiler()
	if err != nil {
		return err
	}
	return inParallel([]bool{false, true}, func(threaded bool) error {
		offset, err := b.stockCodeOffset(threaded)
		if err != nil {
			return err
		}
		return b.cc("-c", fmt.Sprint("-DSPINDLE_THREADED=", threaded), "-DSPINDLE_PROBED="+answers.initializer(),
			fmt.Sprint("-DSPINDLE_CODE_OFFSET=", offset), waySource, "-o", way(threaded)+".o")
	})
}

// linkShared leaves references to base undefined, as the stock runtime does. Lazy binding
// would lose Haskell's registers, and Go cannot be unloaded.
func (b builder) linkShared() error {
	if !b.variant.IsDynamic() {
		return nil
	}
	return inParallel([]bool{false, true}, func(threaded bool) error {
		name := b.variant.LinkInputs(threaded)[0]
		return b.run(b.ghc.CC, "-shared", "-o", name, Object, way(threaded)+".o", "-lm", "-lpthread", "-ldl",
			"-Wl,-soname,"+name+",-Bsymbolic,-z,now,-z,nodelete,-z,noexecstack,--version-script="+native+"/exports.map")
	})
}
