package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/cpuview"
	"github.com/spindle-rts/spindle/internal/rts/report"
)

func cpuCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "cpu FILE [-o OUT]",
		Short: "Show or convert the CPU profile of a whole run",
		Long: `Reads what +RTS --cpu-profile=FILE has written. With no -o it prints a table.
Otherwise OUT's extension chooses the format:

  .html   an offline flame graph
  .pb.gz  pprof's format`,
		Example: `  ./batch +RTS --cpu-profile=batch.cpu && spindle cpu batch.cpu
  spindle cpu batch.cpu -o batch.pb.gz && go tool pprof -top batch.pb.gz`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := spareInputs(output, args[0]); err != nil {
				return err
			}
			return showProfile(cmd.Context(), output, func() (*report.Profile, error) { return readCPUProfile(args[0]) })
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write `OUT`, in the format of its extension")
	return cmd
}

func readCPUProfile(path string) (*report.Profile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	p, err := cpuview.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// showProfile gets it only once the output is known to be in order.
func showProfile(ctx context.Context, output string, get func() (*report.Profile, error)) error {
	format, err := cpuview.FormatFor(output)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error {
		p, err := get()
		if err != nil {
			return err
		}
		return format(w, p)
	}
	if output == "" {
		return write(os.Stdout)
	}
	return writeView(ctx, output, write)
}
