package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/spindle-rts/spindle/internal/traceview"
)

// quickTrace is the size below which a bar would only flicker.
const quickTrace = 16 << 20

// traceInput is a log that shows progress as it is read, and stops at a signal.
type traceInput struct {
	*os.File
	ctx  context.Context
	name string
	info os.FileInfo
	bar  *progressbar.ProgressBar
}

func openTraceInput(ctx context.Context, name string) (*traceInput, error) {
	in := &traceInput{File: os.Stdin, ctx: ctx, name: "standard input"}
	var err error
	if name != "-" {
		in.name = name
		if in.File, err = os.Open(name); err != nil {
			return nil, err
		}
	}
	switch in.info, err = in.Stat(); {
	case err != nil:
	case in.info.IsDir():
		err = fmt.Errorf("%s is a folder; name an eventlog or a -Ds trace in it", in.name)
	case in.info.Mode()&os.ModeDevice != 0:
		err = fmt.Errorf("%s is a terminal or a device; name a file, or pipe one in", in.name)
	case !in.info.Mode().IsRegular():
		err = in.spool()
	}
	if err != nil {
		in.Close()
		return nil, err
	}
	in.startProgress()
	return in, nil
}

// spool copies a pipe to a file with no name, since an eventlog is read twice.
func (in *traceInput) spool() error {
	file, err := os.CreateTemp("", "spindle-trace")
	if err != nil {
		return err
	}
	pipe := in.File
	in.File = file
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	// A read of standard input cannot be interrupted, so it is left behind.
	copied := make(chan error, 1)
	go func() {
		defer pipe.Close()
		_, err := io.Copy(file, pipe)
		copied <- err
	}()
	select {
	case err := <-copied:
		return err
	case <-in.ctx.Done():
		return in.ctx.Err()
	}
}

func (in *traceInput) startProgress() {
	info, err := in.Stat()
	if err != nil || info.Size() < quickTrace || !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return
	}
	head := make([]byte, 16)
	n, _ := in.File.ReadAt(head, 0) // The reader meets and reports any error.
	in.bar = progressbar.NewOptions64(info.Size()*traceview.Passes(head[:n]),
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription("Reading"),
		progressbar.OptionSetWidth(30),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())
}

func (in *traceInput) endProgress() {
	if in.bar != nil {
		_ = in.bar.Finish()
	}
}

func (in *traceInput) ReadAt(b []byte, offset int64) (int, error) {
	if err := in.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := in.File.ReadAt(b, offset)
	if in.bar != nil {
		_ = in.bar.Add(n) // It fails only when a growing file overfills it.
	}
	return n, err
}
