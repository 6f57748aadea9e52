package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/traceview"
)

const traceHelp = `Read an eventlog (+RTS -l) or a scheduler trace (+RTS -Ds), from Spindle or any
version of GHC. FILE may be - for standard input.

With no -o, print a summary: each capability's time, pauses, why threads stopped,
and findings such as threads piled up on one black hole. With -o, write a timeline:

  .html        one offline page with zoom, and links to the findings
  .json        for https://ui.perfetto.dev
  .svg, .png   a picture`

const traceExamples = `  ./server +RTS -N8 -l && spindle trace server.eventlog
  ./server +RTS -N8 -Ds -vt 2>server.log; spindle trace server.log
  spindle trace server.eventlog -o server.html
  spindle trace server.eventlog -o slow.json --from 2.5s --to 2.8s`

// largeTimeline is roughly where a browser runs out of memory for JSON.
const largeTimeline = 500e6

type traceOptions struct {
	output   string
	from, to time.Duration
}

func traceCommand() *cobra.Command {
	var o traceOptions
	cmd := &cobra.Command{
		Use:     "trace FILE [-o OUT]",
		Short:   "Summarise or draw an eventlog or a -Ds trace",
		Long:    traceHelp,
		Example: traceExamples,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("trace needs one file, as in: spindle trace prog.eventlog")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.check(); err != nil {
				return err
			}
			return o.run(cmd.Context(), args[0], cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "write a timeline to `OUT`: .html, .json, .svg or .png")
	cmd.Flags().DurationVar(&o.from, "from", 0, "start the timeline at this `time` in the run, such as 1.5s")
	cmd.Flags().DurationVar(&o.to, "to", 0, "end the timeline at this `time`")
	return cmd
}

func (o traceOptions) format() string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(o.output), "."))
}

func (o traceOptions) check() error {
	switch f := o.format(); {
	case o.output == "" && (o.from != 0 || o.to != 0):
		return errors.New("--from and --to choose part of a timeline, so they need -o")
	case o.from < 0 || o.to != 0 && o.to <= o.from:
		return errors.New("--from must not be negative, and --to must be after it")
	case o.output != "" && !slices.Contains([]string{"html", "htm", "json", "svg", "png"}, f):
		return fmt.Errorf("cannot tell what to write to %s: end its name with .html, .json, .svg or .png", o.output)
	}
	return nil
}

func (o traceOptions) run(ctx context.Context, name string, stdout, stderr io.Writer) error {
	in, err := openTraceInput(ctx, name)
	if err != nil {
		return err
	}
	defer in.Close()
	read := func(timeline traceview.Timeline) (*traceview.Summary, error) {
		summary, err := traceview.Read(in, timeline)
		in.endProgress()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", in.name, err)
		}
		for _, w := range summary.Warnings {
			fmt.Fprintf(stderr, "spindle: warning: %s: %s\n", in.name, w)
		}
		return summary, nil
	}
	if o.output == "" {
		summary, err := read(nil)
		if err != nil {
			return err
		}
		return summary.Print(stdout)
	}

	if info, err := os.Stat(o.output); err == nil && os.SameFile(info, in.info) {
		return fmt.Errorf("%s is the input; choose another name for -o", o.output)
	} else if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file", o.output)
	}
	out, err := renameio.NewPendingFile(o.output, renameio.WithTempDir(filepath.Dir(o.output)), renameio.WithPermissions(0o666))
	if err != nil {
		return o.cannotWrite(err)
	}
	defer out.Cleanup()
	timeline := o.timeline(out)
	summary, err := read(timeline)
	if err != nil {
		return err
	}
	if err := errors.Join(timeline.Finish(summary), ctx.Err()); err != nil {
		return o.cannotWrite(err)
	}
	if info, err := out.Stat(); err == nil && info.Size() > largeTimeline {
		fmt.Fprintf(stderr, "spindle: warning: %s has %d MB, which a browser may not open; choose a part with --from and --to\n", o.output, info.Size()/1e6)
	}
	return o.cannotWrite(out.CloseAtomicallyReplace())
}

// cannotWrite names the user's file in place of the temporary one.
func (o traceOptions) cannotWrite(err error) error {
	if err == nil {
		return nil
	}
	if path, ok := errors.AsType[*os.PathError](err); ok {
		err = path.Err
	}
	return fmt.Errorf("cannot write %s: %w", o.output, err)
}

func (o traceOptions) timeline(out io.Writer) traceview.Timeline {
	w := traceview.Window{From: uint64(o.from), To: math.MaxUint64}
	if o.to > 0 {
		w.To = uint64(o.to)
	}
	switch o.format() {
	case "json":
		w.Timeline = traceview.NewPerfetto(out)
	case "html", "htm":
		w.Timeline = traceview.NewPage(out, w.From)
	default:
		w.Timeline = traceview.NewPicture(out, o.format(), w.From)
	}
	return w
}
