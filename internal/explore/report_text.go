package explore

import (
	"fmt"
	"io"
	"strings"

	"github.com/spindle-rts/spindle/internal/story"
	"github.com/spindle-rts/spindle/internal/text"
)

// Text is the report for people.
func (r *Report) Text() string {
	var b strings.Builder
	effort := fmt.Sprintf("%s, %.1f s", text.Plural(r.Runs, "run"), r.Seconds)
	if len(r.Tests) > 0 {
		forking := 0
		for _, t := range r.Tests {
			if t.Forks {
				forking++
			}
		}
		effort = fmt.Sprintf("%s, %d seen to fork, %s", text.Plural(len(r.Tests), "test"), forking, effort)
	}
	switch len(r.Failures) {
	case 0:
		fmt.Fprintf(&b, "No failure found (%s).\n", effort)
	case 1:
		fmt.Fprintf(&b, "Found a failure: %v, with seed %d (%s).\n", r.Failure.Symptom, r.Failure.Seed, effort)
		r.Failure.write(&b)
	default:
		fmt.Fprintf(&b, "Found %d distinct failures (%s).\n", len(r.Failures), effort)
		for i, f := range r.Failures {
			fmt.Fprintf(&b, "  %d. %s: %s\n", i+1, f.rate(), text.Printable(f.headline()))
		}
		for i, f := range r.Failures[:min(len(r.Failures), mostInvestigated)] {
			fmt.Fprintf(&b, "\n== Failure %d: %v, with seed %d.\n", i+1, f.Symptom, f.Seed)
			f.write(&b)
		}
	}
	if notes := r.notes(); notes != "" && r.Failure != nil {
		fmt.Fprint(&b, "\n", notes)
	} else {
		fmt.Fprint(&b, notes)
	}
	return b.String()
}

// notes are what qualifies the result of the search as a whole.
func (r *Report) notes() string {
	var b strings.Builder
	if r.OutOfTime {
		fmt.Fprintf(&b, "The time budget ran out with %d of %d seeds untried.\n", r.Planned-r.Runs, r.Planned)
	}
	if r.CutShort() {
		fmt.Fprintf(&b, "The search FAILS, since --min-runs asks for %d.\n", r.MinRuns)
	}
	if r.Influenced > 0 && r.Failure == nil {
		fmt.Fprintf(&b, "%s may not repeat: %s.\n", text.Plural(r.Influenced, "run"), text.Printable(strings.Join(r.Outside, "; ")))
	}
	if r.Uncaught > 0 && (r.Failure == nil || len(r.Failures) > 1) {
		fmt.Fprintf(&b, "In %s a thread died of an uncaught exception:\n", text.Plural(r.Uncaught, "run"))
		for _, example := range r.Exceptions {
			fmt.Fprintf(&b, "  %s\n", text.Printable(example))
		}
	}
	return b.String()
}

func (f *Failure) rate() string {
	return fmt.Sprintf("%d of %s (%.3g%%)", f.Count, text.Plural(f.Of, "run"), 100*float64(f.Count)/float64(max(f.Of, 1)))
}

func (f *Failure) headline() string {
	if f.Test != "" {
		return f.Test + ": " + describe(f.Symptom, f.Message)
	}
	return describe(f.Symptom, f.Message)
}

func (f *Failure) write(w io.Writer) {
	if f.Test != "" {
		fmt.Fprintf(w, "  Test: %s\n", text.Printable(f.Test))
	}
	if f.Message != "" {
		fmt.Fprintf(w, "  %s\n", text.Printable(f.Message))
	}
	if f.Confirmed {
		f.writeNeeds(w)
		f.writeSize(w)
	} else {
		fmt.Fprintf(w, "NOT confirmed: %s.\n", text.Printable(f.Doubt))
	}
	if f.Count > 1 {
		fmt.Fprintf(w, "It failed so in %s.\n", f.rate())
	}
	if f.Outside != "" {
		fmt.Fprintf(w, "This run may not repeat: %s.\n", text.Printable(f.Outside))
	}
	if len(f.Story) > 0 {
		fmt.Fprintln(w, "\nThe story:")
		_ = story.WriteText(w, f.Story, f.Variables) // w is in memory
	}
	if d := f.Difference; d != nil {
		fmt.Fprintf(w, "\nLine %d of the output differs:\n  with seed %d: %.200q\n  in this run: %.200q\n", d.Line, d.Seed, d.Expected, d.Actual)
	} else {
		writeTail(w, "Standard output", f.Stdout)
	}
	writeTail(w, "Standard error", f.Stderr)
	if f.Confirmed {
		fmt.Fprintf(w, "\nReproduce it with:\n  %s\n", f.Command)
	} else {
		fmt.Fprintf(w, "\nThis runs the same seed, but may not fail:\n  %s\n", f.Command)
	}
}

func (f *Failure) writeNeeds(w io.Writer) {
	// Until shrinking is done, some of the schedule may be needless.
	start := "It fails only if"
	if f.ShrinkCut {
		start = "It fails if"
	}
	if len(f.Needs) > 0 {
		fmt.Fprintf(w, "%s %s.\n", start, text.Printable(strings.Join(f.Needs, ", and ")))
	}
	if f.Timing {
		fmt.Fprintln(w, "That is a matter of timing: either a bug that a slow machine shows, or a test that assumes a fast one.")
	}
}

func (f *Failure) writeSize(w io.Writer) {
	fmt.Fprintf(w, "Confirmed by replay, with %s", text.Plural(f.Preemptions, "preemption"))
	if f.PreemptionsFound > f.Preemptions {
		fmt.Fprintf(w, " (shrunk from %d)", f.PreemptionsFound)
	}
	if f.ShortSlices {
		fmt.Fprint(w, " and short time slices")
	}
	fmt.Fprintln(w, ".")
	if f.ShrinkCut {
		fmt.Fprintln(w, "Shrinking stopped early; a longer --shrink-time may find fewer.")
	}
	if f.Switches == 0 && !f.ShortSlices && f.Kind != Output {
		fmt.Fprintln(w, "The plain schedule fails too, so the cause may not be a race.")
	}
}

func writeTail(w io.Writer, heading, output string) {
	const mostLines = 30
	if output == "" {
		return
	}
	lines := strings.Split(strings.TrimRight(output, "\n"), "\n")
	if len(lines) > mostLines {
		heading += fmt.Sprintf(", last %d lines", mostLines)
	}
	fmt.Fprintf(w, "\n%s:\n", heading)
	for _, line := range lines[max(len(lines)-mostLines, 0):] {
		fmt.Fprintf(w, "  %.500s\n", text.Printable(colour.ReplaceAllString(line, "")))
	}
}
