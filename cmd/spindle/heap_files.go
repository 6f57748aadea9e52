package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/spindle-rts/spindle/internal/heapview"
	"github.com/spindle-rts/spindle/internal/text"
)

// readProfile reads a file, or standard input for "-", and prints its warnings.
func readProfile(ctx context.Context, path string) (*heapview.Profile, error) {
	file, name := os.Stdin, "standard input"
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
		name = path
	} else if term.IsTerminal(int(file.Fd())) {
		return nil, errors.New("name a profile, or pipe one to standard input")
	}
	bar := profileBar(file)
	p, err := heapview.Read(name, profileInput{ctx, file, bar})
	if bar != nil {
		_ = bar.Finish() // A bar that cannot be drawn is no reason to fail.
	}
	if err != nil {
		return nil, err
	}
	for _, warning := range p.Warnings {
		fmt.Fprintf(os.Stderr, "spindle: warning: %s: %s\n", text.Label(name), warning)
	}
	return p, nil
}

// profileBar returns nil unless there is a terminal and the read may be long.
func profileBar(file *os.File) *progressbar.ProgressBar {
	const longRead = 32 << 20
	size := int64(-1)
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		size = info.Size()
	}
	if size >= 0 && size < longRead || !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription("Reading"),
		progressbar.OptionSetWidth(30),
		progressbar.OptionShowBytes(true),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())
}

// profileInput shows progress, and stops when the user asks.
type profileInput struct {
	ctx  context.Context
	file *os.File
	bar  *progressbar.ProgressBar
}

func (in profileInput) Read(b []byte) (int, error) {
	if err := in.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := in.file.Read(b)
	if in.bar != nil {
		_ = in.bar.Add(n) // It objects when a growing file passes its first size.
	}
	return n, err
}

// spareInputs refuses an output that is one of the inputs under any name.
func spareInputs(output string, inputs ...string) error {
	target, err := os.Stat(output)
	if err != nil {
		return nil
	}
	for _, input := range inputs {
		info, err := os.Stat(input)
		if input == "-" {
			info, err = os.Stdin.Stat()
		}
		if err == nil && os.SameFile(info, target) {
			return fmt.Errorf("%s is being read; write to another name", output)
		}
	}
	return nil
}

// writeView writes path whole or not at all.
func writeView(ctx context.Context, path string, write func(io.Writer) error) error {
	return replaceFile(ctx, path, func(file *os.File) error { return write(file) })
}

func replaceFile(ctx context.Context, path string, write func(*os.File) error) (err error) {
	defer func() {
		// The temporary file's name would only puzzle.
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = fmt.Errorf("cannot write %s: %w", path, failed.Err)
		}
	}()
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	if info, err := os.Stat(target); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	file, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := write(file.File); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
