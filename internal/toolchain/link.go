package toolchain

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

// Process is the surroundings of one run of GHC. The zero value is this
// process's folder and environment, with no input or output.
type Process struct {
	Dir            string
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// GHCError is a run of GHC that failed and has itself said why.
type GHCError struct{ Status int }

func (e *GHCError) Error() string { return fmt.Sprintf("ghc exited with status %d", e.Status) }

// Link runs GHC so that any executable it leaves is linked against Spindle.
func (t *Toolchain) Link(ctx context.Context, line *CommandLine, p Process) error {
	if refusal := line.refusal(); refusal != "" {
		return errors.New(refusal)
	}
	t = t.For(line.Variant())
	dir, err := t.LinkDir(ctx)
	if err != nil {
		return err
	}

	outputs := line.possibleOutputs()
	before := make([]os.FileInfo, len(outputs))
	for i, path := range outputs {
		if p.Dir != "" && !filepath.IsAbs(path) {
			outputs[i] = filepath.Join(p.Dir, path)
		}
		before[i], _ = os.Stat(outputs[i])
	}

	searchPath, release, err := nameForGHC(dir)
	if err != nil {
		return err
	}
	defer release()

	flags, err := t.linkFlags(searchPath, dir)
	if err != nil {
		return err
	}
	failure := t.runGHC(ctx, slices.Concat(flags, line.Args), p)

	for i, path := range outputs {
		after, err := os.Stat(path)
		if err != nil || !after.Mode().IsRegular() || unchanged(before[i], after) {
			continue
		}
		if failure != nil {
			// gold leaves what it has written, which would count as up to date the next time.
			return errors.Join(failure, os.Remove(path))
		}
		if err := t.verify(path); err != nil {
			return err
		}
	}
	return failure
}

// GHC splits -L at a colon, and cannot pass on a character that its locale lacks.
func survivesGHC(dir string) bool {
	return !strings.ContainsFunc(dir, func(r rune) bool { return r == ':' || r < ' ' || r > '~' })
}

// nameForGHC returns a name for dir that survives -L, valid until release is called.
func nameForGHC(dir string) (name string, release func(), err error) {
	if survivesGHC(dir) {
		return dir, func() {}, nil
	}
	return nameByDescriptor(dir)
}

func nameByDescriptor(dir string) (name string, release func(), err error) {
	f, err := os.Open(dir)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), f.Fd()), func() { _ = f.Close() }, nil
}

func (t *Toolchain) runGHC(ctx context.Context, args []string, p Process) error {
	cmd := exec.CommandContext(ctx, t.GHC.Path, args...)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.Stdin, p.Stdout, p.Stderr
	// A signal that it can catch lets GHC remove its temporary files.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	err := cmd.Run()
	var exit *exec.ExitError
	if errors.As(err, &exit) && exit.Exited() {
		return &GHCError{exit.ExitCode()}
	} else if err != nil {
		return fmt.Errorf("%s: %w", t.GHC.Path, err)
	}
	return nil
}

func unchanged(before, after os.FileInfo) bool {
	return before != nil && os.SameFile(before, after) && before.ModTime().Equal(after.ModTime())
}

// Marker is the text that every executable linked with this runtime contains.
// Unlike a symbol, it outlives strip.
func (t *Toolchain) Marker() string {
	return markerPrefix + t.source.fingerprint
}

const markerPrefix = "spindle-runtime:"

// isOurs also accepts a shared library that leaves the choice of runtime to its user.
func (t *Toolchain) isOurs(image []byte) bool {
	if !t.Variant.IsDynamic() {
		return bytes.Contains(image, []byte(t.Marker()))
	}
	file, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return false
	}
	needed, _ := file.ImportedLibraries()
	return withPrefix(needed, stockPrefix) == "" && (interpreterOf(file) == "" || withPrefix(needed, rtsbuild.SharedPrefix) != "")
}

// verify removes an executable that was just linked with some other runtime.
// Left in place, it would count as up to date the next time.
func (t *Toolchain) verify(path string) error {
	image, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(image, []byte("\x7fELF")) || t.isOurs(image) {
		return nil
	}
	if err := os.Remove(path); err != nil {
		return fmt.Errorf("%s was linked without Spindle and cannot be removed: %w", path, err)
	}
	return fmt.Errorf("%s was linked without Spindle and has been removed; take libHSrts, or whatever else replaces the runtime, off the command line", path)
}
