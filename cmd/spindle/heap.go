package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/heapview"
)

type heapOptions struct {
	output, baseline string
	top              int
}

func heapCommand() *cobra.Command {
	var o heapOptions
	cmd := &cobra.Command{
		Use:   "heap FILE [-o OUT]",
		Short: "Summarise, draw or convert a heap profile or snapshot",
		Long: `Reads a .hp file or an eventlog, from any GHC and either runtime. FILE may be
cut short or still being written, and - is standard input.

With no -o it prints the peak, the largest bands and the bands that keep
growing. Otherwise OUT's extension chooses the format:

  .html                one offline page with zoom, hover and search
  .svg .png .pdf .eps  a picture
  .json .csv           every sample
  .hp                  a repaired profile that GHC's hp2ps accepts

For a snapshot from spindle inspect, it prints what holds the memory and why
that is alive.`,
		Example: `  ./server +RTS -hT -i0.05 && spindle heap server.hp
  spindle heap server.eventlog -o server.html
  spindle heap after.hp --compare before.hp -o change.svg
  spindle heap later.snapshot --compare earlier.snapshot
  zcat server.hp.gz | spindle heap - -o server.png`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("heap takes one profile, as in spindle heap prog.hp; give a second with --compare")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), args[0]) },
	}
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "write `OUT`, in the format of its extension")
	cmd.Flags().StringVar(&o.baseline, "compare", "", "show the change from the profile `BEFORE`")
	cmd.Flags().IntVar(&o.top, "top", 15, "name the `N` largest bands; pictures sum the rest as OTHER")
	return cmd
}

func (o heapOptions) run(ctx context.Context, file string) error {
	if o.top < 1 {
		return errors.New("--top needs 1 or more")
	}
	if isSnapshot(file) || o.baseline != "" && isSnapshot(o.baseline) {
		return o.runOnSnapshot(ctx, file)
	}
	if file == "-" && o.baseline == "-" {
		return errors.New("only one of the two profiles can come from standard input")
	}
	format, err := heapview.FormatFor(o.output, o.baseline != "")
	if err != nil {
		return err
	}
	if err := spareInputs(o.output, file, o.baseline); err != nil {
		return err
	}
	view := heapview.View{Top: o.top}
	if o.baseline != "" {
		if view.Baseline, err = readProfile(ctx, o.baseline); err != nil {
			return err
		}
	}
	if view.Profile, err = readProfile(ctx, file); err != nil {
		return err
	}
	if o.output == "" {
		return format(view, os.Stdout)
	}
	return writeView(ctx, o.output, func(w io.Writer) error { return format(view, w) })
}
