package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/hp2ps"
)

func hp2psCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hp2ps [flags] [FILE[.hp]]",
		Short: "Draw a heap profile as PostScript, with hp2ps's flags",
		Long: `Stands in for GHC's hp2ps. It writes FILE.ps and FILE.aux in the current
folder, or with no FILE it is a filter. It reads all that spindle heap reads.

  -b             use the big title
  -s             use the small title
  -c             draw in colour
  -d             sort by standard deviation, the roughest band on top
  -i[+|-]        sort by name; -i+ puts the greatest on top
  -eW[in|mm|pt]  write Encapsulated PostScript W wide (2 inches or more)
  -g             draw upright, for a previewer
  -M             put the key on pages of its own
  -mN            draw at most N bands (default 20; 0 for no limit)
  -tP            leave out small bands that sum to under P% (default 1, at most 5)
  -p             use the scales, order and shades in FILE.aux
  -y             leave out marks`,
		Example: `  spindle hp2ps -c prog.hp
  spindle hp2ps -e8in -d -m10 prog
  spindle hp2ps -c <prog.hp >prog.ps`,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := hp2ps.Parse(args)
			switch {
			case err != nil:
				return err
			case o.Help:
				return cmd.Help()
			case o.File == "":
				return hp2psFilter(cmd.Context(), o)
			}
			return hp2psFile(cmd.Context(), o)
		},
	}
}

func hp2psFilter(ctx context.Context, o hp2ps.Options) error {
	if o.Previous {
		return errors.New("-p needs a FILE, to find FILE.aux")
	}
	p, err := readProfile(ctx, "-")
	if err == nil {
		_, err = o.Draw(os.Stdout, p, nil)
	}
	return err
}

func hp2psFile(ctx context.Context, o hp2ps.Options) error {
	stem := strings.TrimSuffix(o.File, ".hp")
	input := stem + ".hp"
	if filepath.Ext(o.File) == ".eventlog" {
		input, stem = o.File, strings.TrimSuffix(o.File, ".eventlog")
	}
	psPath, auxPath := filepath.Base(stem)+".ps", filepath.Base(stem)+".aux"
	err := errors.Join(spareInputs(psPath, input), spareInputs(auxPath, input))
	if err != nil {
		return err
	}
	var aux *hp2ps.Aux
	if o.Previous {
		if aux, err = readAux(auxPath); err != nil {
			return err
		}
	}
	p, err := readProfile(ctx, input)
	if err != nil {
		return err
	}
	err = writeView(ctx, psPath, func(w io.Writer) (err error) {
		aux, err = o.Draw(w, p, aux)
		return err
	})
	if err != nil {
		return err
	}
	return writeView(ctx, auxPath, aux.Write)
}

func readAux(path string) (*hp2ps.Aux, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("-p needs the file that an earlier run wrote: %w", err)
	}
	defer file.Close()
	aux, err := hp2ps.ReadAux(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return aux, nil
}
