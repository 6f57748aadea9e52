package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/explore"
	"github.com/spindle-rts/spindle/internal/story"
	"github.com/spindle-rts/spindle/internal/text"
)

// printedSteps bounds the memory that a story in text takes.
const printedSteps = 2_000_000

func storyCommand() *cobra.Command {
	var c explore.Config
	var output string
	var loosely bool
	cmd := &cobra.Command{
		Use:   "story [flags] SCHEDULE PROGRAM [-- ARGS...]",
		Short: "Replay a schedule and show all that the threads did",
		Long: `Replay SCHEDULE, which spindle explore or +RTS --record has saved, and print every
step of every thread. Give PROGRAM the same arguments and input as then.`,
		Example: `  spindle story tests.schedule ./tests -- --match Queue
  spindle story tests.schedule ./tests -o story.html`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			most := printedSteps
			if output != "" {
				if most = story.PageSteps; !strings.EqualFold(filepath.Ext(output), ".html") {
					return errors.New("the name for -o must end in .html; for text, redirect the output")
				}
				if err := spareInputs(output, args[:2]...); err != nil {
					return err
				}
			}
			c.Program, c.Args, c.Stdin = args[1], args[2:], redirectedStdin()
			c.Note = func(note string) { fmt.Fprintln(os.Stderr, note) }
			told, err := explore.Tell(cmd.Context(), c, args[0], loosely, most)
			switch {
			case err != nil:
				return err
			case output != "":
				return writeView(cmd.Context(), output, func(w io.Writer) error {
					return told.WriteHTML(w, strings.Join(args[1:], " "), told.Ending, told.Stuck)
				})
			}
			w := bufio.NewWriter(os.Stdout)
			err = story.WriteText(w, told.Events(), told.Variables())
			fmt.Fprintf(w, "\n%s\n", text.Printable(told.Ending))
			return errors.Join(err, w.Flush())
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "draw the story in `FILE`.html, with a lane for each thread")
	cmd.Flags().BoolVar(&loosely, "loosely", false, "follow the schedule as far as can be, even in a rebuilt program")
	addHangLimit(cmd, &c)
	return cmd
}
