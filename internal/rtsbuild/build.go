// Package rtsbuild compiles the runtime for one GHC.
package rtsbuild

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/spindle-rts/spindle/internal/ghc"
)

// Supports reports whether the runtime is known to work with that GHC.
func Supports(ghcVersion string) bool { return slices.Contains(Supported, ghcVersion) }

// Supported lists those versions.
var Supported = []string{"9.0.2", "9.6.6"}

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

// Build compiles the runtime into dir. It needs Go, a C compiler and binutils.
func Build(ctx context.Context, c *ghc.Compiler, v Variant, dir string) error {
	if _, err := exec.LookPath("go"); err != nil {
		return fmt.Errorf("the runtime is built on first use and that needs Go 1.26; install it and put go on PATH")
	}
	root, err := os.MkdirTemp(dir, "source")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(root) }()
	b := builder{ctx, c, v, root}
	for _, step := range []func() error{func() error { return unpack(root) }, b.probeLayouts, b.generate, b.compile, b.linkShared} {
		if err := step(); err != nil {
			return err
		}
	}
	for _, name := range v.Files() {
		if err := os.Rename(filepath.Join(root, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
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
	flags := []string{"-O2", "-g1", "-fPIC", "-fcf-protection=none", "-fno-strict-aliasing", "-U_FORTIFY_SOURCE", "-DTHREADED_RTS", "-I" + native}
	for _, dir := range b.ghc.IncludeDirs {
		flags = append(flags, "-isystem", dir)
	}
	return b.run(b.ghc.CC, slices.Concat(flags, b.variant.defines(), args)...)
}

func (b builder) glob(pattern string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Join(b.root, native))
	for _, entry := range entries {
		if match, _ := filepath.Match(pattern, entry.Name()); match && !strings.Contains(entry.Name(), ".h.") {
			paths = append(paths, native+"/"+entry.Name())
		}
	}
	return paths
}

// Probed lists the packages that take layouts from GHC's headers.
var Probed = []string{"abi", "bytecode", "flags", "stats"}

func (b builder) probeLayouts() error {
	return inParallel(Probed, func(pkg string) error {
		dir := rts + "/" + pkg
		if err := b.cc(dir+"/probe/layout.c", "-o", dir+"/probe/layout"); err != nil {
			return err
		}
		layout, err := b.output("./" + dir + "/probe/layout")
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(b.root, dir, "layout_gen.go"), layout, 0o666)
	})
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
	const way = native + "/way.c"
	cmm := b.glob("*.cmm")
	others := slices.DeleteFunc(b.glob("*.[cS]"), func(path string) bool { return path == way })
	jobs := []func() error{
		b.compileGo,
		func() error {
			return b.run(b.ghc.Path, slices.Concat([]string{"-package-env=-", "-O2", "-c", "-I" + native}, b.variant.cmmFlags(), cmm)...)
		},
		func() error { return b.cc("-c", "-DSPINDLE_THREADED=1", way, "-o", "threaded.o") },
		func() error { return b.cc("-c", "-DSPINDLE_THREADED=0", way, "-o", "single.o") },
	}
	for _, path := range others {
		jobs = append(jobs, func() error {
			return b.cc("-Wall", "-Wextra", "-Werror=implicit-function-declaration", "-c", path, "-o", path+".o",
				`-DSPINDLE_FINGERPRINT="`+Fingerprint()+`"`, `-DSPINDLE_GHC_VERSION="`+b.ghc.Version+`"`)
		})
	}
	if err := inParallel(jobs, func(job func() error) error { return job() }); err != nil {
		return err
	}
	return b.run("ld", slices.Concat([]string{"-r", "-o", "spindle.o", "go.o"}, b.glob("*.o"))...)
}

// linkShared leaves references to base undefined, as the stock runtime does. Lazy binding
// would lose Haskell's registers, and Go cannot be unloaded.
func (b builder) linkShared() error {
	if b.variant != Dynamic {
		return nil
	}
	return inParallel([]bool{false, true}, func(threaded bool) error {
		name := b.variant.LinkInputs(threaded)[0]
		return b.run(b.ghc.CC, "-shared", "-o", name, "spindle.o", way(threaded)+".o", "-lm", "-lpthread", "-ldl",
			"-Wl,-soname,"+name+",-Bsymbolic,-z,now,-z,nodelete,-z,noexecstack,--version-script="+native+"/exports.map")
	})
}

// compileGo leaves go.o, in which Go does not start by itself: see native/go.c.
func (b builder) compileGo() error {
	for _, step := range [][]string{
		{"go", "build", "-buildmode=c-archive", "-ldflags=-checklinkname=0 -w", "-o", "go.a", "./" + rts + "/link"},
		{"ld", "-r", "-o", "go.o", "--whole-archive", "go.a"},
		{"objcopy", "--remove-section=.init_array", "--globalize-symbol=_rt0_amd64_linux_lib",
			"--globalize-symbol=runtime.tlsg",
			"--redefine-sym=pthread_create=sp_go_thread_create", "--redefine-sym=pthread_attr_getstacksize=sp_go_stack_size",
			"--redefine-sym=pthread_getattr_np=sp_go_thread_attributes", "--redefine-sym=pthread_key_create=sp_go_key_create",
			"--redefine-sym=mmap=sp_go_mmap", "go.o"},
	} {
		if err := b.run(step[0], step[1:]...); err != nil {
			return err
		}
	}
	return nil
}
