package toolchain

import (
	"bytes"
	"context"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

// A program that was linked with the stock shared runtime gets Spindle's by preloading.
// An empty library with the stock name is preloaded too, so that the loader never looks
// for the real one. native/libc/shared.c then takes all of this out of the environment.

func interpreterOf(file *elf.File) string {
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(segment.Open())
			return string(bytes.TrimRight(name, "\x00"))
		}
	}
	return ""
}

// withPrefix returns the first name that has the prefix, or "".
func withPrefix(names []string, prefix string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, prefix) }); i >= 0 {
		return names[i]
	}
	return ""
}

// LinkedWithSpindle reports whether an executable holds any version's runtime, or names it.
func LinkedWithSpindle(image []byte) bool {
	return bytes.Contains(image, []byte(markerPrefix)) || bytes.Contains(image, []byte(rtsbuild.SharedPrefix))
}

// StockRuntimeOf returns the name of the stock shared runtime that the program loads,
// or "" if it was linked with Spindle. For any other file it says why it cannot be moved.
func StockRuntimeOf(ctx context.Context, program string) (string, error) {
	image, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	file, err := elf.NewFile(bytes.NewReader(image))
	if bytes.HasPrefix(image, []byte("#!")) {
		return "", fmt.Errorf("%s is a script; name the Haskell executable that it starts", program)
	} else if err != nil || file.Machine != elf.EM_X86_64 {
		return "", fmt.Errorf("%s is not an executable for Linux on x86-64", program)
	}
	needed, _ := file.ImportedLibraries()
	if loader := interpreterOf(file); loader != "" && withPrefix(needed, stockPrefix) == "" {
		// A program in C may get the runtime through a Haskell library.
		absolute, _ := filepath.Abs(program)
		listing, _ := exec.CommandContext(ctx, loader, "--list", absolute).Output()
		needed = append(needed, strings.Fields(string(listing))...)
	}
	stock := withPrefix(needed, stockPrefix)
	switch {
	case stock == "" && (withPrefix(needed, rtsbuild.SharedPrefix) != "" || LinkedWithSpindle(image)):
		return "", nil
	case stock == "":
		return "", fmt.Errorf("%s is not a dynamically linked Haskell program; one that is linked statically has its runtime built in, so relink it with spindle ghc", program)
	case privileged(program):
		return "", fmt.Errorf("%s runs with privileges of its own, so the system would not let its runtime be replaced; relink it with spindle ghc", program)
	}
	return stock, nil
}

func privileged(program string) bool {
	info, err := os.Stat(program)
	_, noCapabilities := syscall.Getxattr(program, "security.capability", nil)
	return err == nil && info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0 || noCapabilities == nil
}

// Preload returns env with what puts Spindle in place of the stock runtime of that
// name. It may leave a descriptor open for the program to inherit.
func (t *Toolchain) Preload(ctx context.Context, stock string, env []string) ([]string, error) {
	_, version, _ := strings.Cut(strings.TrimSuffix(stock, ".so"), "-ghc")
	if version != t.GHC.Version {
		return nil, fmt.Errorf("the program was built by GHC %s, and %s is %s; set SPINDLE_GHC to the former", version, t.GHC.Path, t.GHC.Version)
	}
	variant, _, refusal := wayOf(stock)
	if refusal != "" || stock != filepath.Base(stock) {
		return nil, fmt.Errorf("the program's runtime, %s, is not one that Spindle can replace", stock)
	}
	dir, err := t.For(variant).LinkDir(ctx)
	if err != nil {
		return nil, err
	}
	return t.preloadFrom(ctx, dir, stock, env)
}

func (t *Toolchain) preloadFrom(ctx context.Context, dir, stock string, env []string) ([]string, error) {
	variant, threaded, _ := wayOf(stock)
	standIn := "empty-" + stock
	if err := t.makeEmptyLibrary(ctx, filepath.Join(dir, standIn), stock); err != nil {
		return nil, err
	}

	var descriptor string
	if strings.ContainsAny(dir, " :$") { // which LD_PRELOAD cannot hold
		fd, err := syscall.Open(dir, syscall.O_RDONLY, 0)
		if err != nil {
			return nil, err
		}
		descriptor = strconv.Itoa(fd)
		dir = "/proc/self/fd/" + descriptor
	}
	libraries := dir + "/" + variant.LinkInputs(threaded)[0] + " " + dir + "/" + standIn
	env = append(slices.Clone(env), "SPINDLE_EXEC_FD="+descriptor)
	for i, setting := range env {
		if own, found := strings.CutPrefix(setting, "LD_PRELOAD="); found {
			env[i] = setting + " " + libraries
			return append(env, "SPINDLE_EXEC_PRELOAD="+own), nil
		}
	}
	return append(env, "LD_PRELOAD="+libraries), nil
}

func (t *Toolchain) makeEmptyLibrary(ctx context.Context, path, soname string) error {
	if exists(path) {
		return nil
	}
	partial := fmt.Sprint(path, ".", os.Getpid())
	cc := exec.CommandContext(ctx, t.GHC.CC, "-shared", "-nostdlib", "-Xlinker", "-soname="+soname, "-o", partial, "-x", "c", os.DevNull)
	if out, err := cc.CombinedOutput(); err != nil {
		return fmt.Errorf("%s cannot make a library in the cache: %w\n%s", t.GHC.CC, err, out)
	}
	return os.Rename(partial, path)
}
