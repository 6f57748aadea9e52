package explore

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
	"unicode"
)

// Report is the result of a search. docs/explore.md describes its JSON.
type Report struct {
	Program   string   `json:"program"`
	Args      []string `json:"args"`
	Shard     string   `json:"shard"`
	Planned   uint64   `json:"planned"`
	Runs      uint64   `json:"runs"`
	Seconds   float64  `json:"seconds"`
	OutOfTime bool     `json:"out_of_time"`
	// Influenced counts the runs that may not repeat, and Outside says why.
	Influenced uint64   `json:"influenced"`
	Outside    []string `json:"outside"`
	Failure    *Failure `json:"failure"`
}

// Kind is a way to fail.
type Kind string

// The ways to fail.
const (
	Exit     Kind = "exit"
	Signal   Kind = "signal"
	Deadlock Kind = "deadlock"
	Hang     Kind = "hang"
	Output   Kind = "output"
)

// Symptom is how a run failed. It is zero for one that passed.
type Symptom struct {
	Kind Kind `json:"kind"`
	// Status is as a shell gives it.
	Status int `json:"status"`
}

func (s Symptom) String() string {
	switch s.Kind {
	case Signal:
		return fmt.Sprintf("signal %d (%v)", s.Status-128, syscall.Signal(s.Status-128))
	case Deadlock:
		return "a deadlock"
	case Hang:
		return "no end within the hang limit"
	case Output:
		return "different output"
	}
	return fmt.Sprint("exit status ", s.Status)
}

// Failure is a run that failed, and what became of it.
type Failure struct {
	Seed uint64 `json:"seed"`
	Symptom
	// Confirmed says that Command was run and failed alike. If not, Doubt says why.
	Confirmed bool   `json:"confirmed"`
	Doubt     string `json:"doubt,omitempty"`
	Outside   string `json:"outside,omitempty"`
	Command   string `json:"command"`

	Schedule         string `json:"schedule,omitempty"`
	PreemptionsFound int    `json:"preemptions_found"`
	Preemptions      int    `json:"preemptions"`
	Switches         int    `json:"switches"`
	ShortSlices      bool   `json:"short_slices"`
	ShrinkCut        bool   `json:"shrink_cut"`

	Story      []Event     `json:"story,omitempty"`
	Difference *Difference `json:"difference,omitempty"`
	Stdout     string      `json:"stdout"`
	Stderr     string      `json:"stderr"`
}

// Difference is the first line at which output departs from that of Seed.
type Difference struct {
	Seed     uint64 `json:"seed"`
	Line     int    `json:"line"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
}

// firstDifference returns nil if the heads that a capture keeps are the same.
func firstDifference(expected, actual string, seed uint64) *Difference {
	lines := func(s string) []string { return append(strings.SplitAfter(s[:min(len(s), keptHead)], "\n"), "") }
	a, b := lines(expected), lines(actual)
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return &Difference{seed, i + 1, a[i], b[i]}
		}
	}
	return nil
}

// Text is the report for people.
func (r *Report) Text() string {
	var b strings.Builder
	effort := fmt.Sprintf("%s, %.1f s", plural(int(r.Runs), "run"), r.Seconds)
	if r.Failure != nil {
		fmt.Fprintf(&b, "Found a failure: %v, with seed %d (%s).\n", r.Failure.Symptom, r.Failure.Seed, effort)
		r.Failure.write(&b)
		return b.String()
	}
	fmt.Fprintf(&b, "No failure found (%s).\n", effort)
	if r.OutOfTime {
		fmt.Fprintf(&b, "The time budget ran out with %d of %d seeds untried.\n", r.Planned-r.Runs, r.Planned)
	}
	if r.Influenced > 0 {
		fmt.Fprintf(&b, "%s may not repeat: %s.\n", plural(int(r.Influenced), "run"), printable(strings.Join(r.Outside, "; ")))
	}
	return b.String()
}

func (f *Failure) write(w io.Writer) {
	if f.Confirmed {
		f.writeSize(w)
	} else {
		fmt.Fprintf(w, "NOT confirmed: %s.\n", printable(f.Doubt))
	}
	if f.Outside != "" {
		fmt.Fprintf(w, "This run may not repeat: %s.\n", printable(f.Outside))
	}
	writeStory(w, f.Story)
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

func (f *Failure) writeSize(w io.Writer) {
	fmt.Fprintf(w, "Confirmed by replay, with %s", plural(f.Preemptions, "preemption"))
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

func writeStory(w io.Writer, story []Event) {
	if len(story) == 0 {
		return
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	previous := 0
	for _, e := range story {
		if gap := e.Step - previous - 1; gap > 0 {
			fmt.Fprintf(table, "  ...\t\t(%s)\t\n", plural(gap, "step"))
		}
		previous = e.Step
		who, where := fmt.Sprint("thread ", e.Thread), ""
		if e.Label != "" {
			who += fmt.Sprintf(" %.40q", e.Label)
		}
		if e.Where != "" {
			where = "in " + printable(e.Where)
		}
		fmt.Fprintf(table, "  %d\t%s\t%s\t%s\n", e.Step, who, printable(e.Action), where)
	}
	_ = table.Flush() // a strings.Builder cannot fail
	fmt.Fprintln(w, "\nThe story:")
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

func writeTail(w io.Writer, heading, text string) {
	const mostLines = 30
	if text == "" {
		return
	}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	if len(lines) > mostLines {
		heading += fmt.Sprintf(", last %d lines", mostLines)
	}
	fmt.Fprintf(w, "\n%s:\n", heading)
	for _, line := range last(lines, mostLines) {
		fmt.Fprintf(w, "  %.500s\n", printable(colour.ReplaceAllString(line, "")))
	}
}

// printable spells out whatever a terminal might act on.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || r == '\t' {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
