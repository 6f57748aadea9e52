package story

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spindle-rts/spindle/internal/text"
)

func name(thread uint64, label string) string {
	switch {
	case thread == 0:
		return "timers"
	case label == "":
		return fmt.Sprint("thread ", thread)
	}
	return fmt.Sprintf("thread %d %.40q", thread, label)
}

// WriteText prints events as a table, and then the variables.
func WriteText(w io.Writer, events []Event, variables []Variable) error {
	const alignedTogether = 1000
	previous := 0
	for page := range slices.Chunk(events, alignedTogether) {
		var rows strings.Builder
		for _, e := range page {
			if gap := e.Step - previous - 1; gap > 0 {
				fmt.Fprintf(&rows, "  ...\t\t(%s)\t\n", text.Plural(gap, "step"))
			}
			previous = e.Step
			where := ""
			if e.Where != "" {
				where = "in " + text.Printable(e.Where)
			}
			fmt.Fprintf(&rows, "  %d\t%s\t%s\t%s\n", e.Step, name(e.Thread, e.Label), text.Printable(e.Action), where)
		}
		if _, err := io.WriteString(w, aligned(rows.String())); err != nil {
			return err
		}
	}
	if len(variables) == 0 {
		return nil
	}
	var rows strings.Builder
	for _, v := range variables {
		fmt.Fprintf(&rows, "  %s\twas made in %s\n", text.Printable(v.Name), text.Printable(v.Where))
	}
	_, err := io.WriteString(w, "\n"+aligned(rows.String()))
	return err
}

func aligned(rows string) string {
	var padded, trimmed strings.Builder
	table := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(table, rows) // a strings.Builder cannot fail
	_ = table.Flush()
	for line := range strings.Lines(padded.String()) {
		fmt.Fprintln(&trimmed, strings.TrimRight(line, " \n"))
	}
	return trimmed.String()
}
