// Package cpuview shows a profile of processor time.
package cpuview

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/spindle-rts/spindle/internal/rts/report"
	"github.com/spindle-rts/spindle/internal/text"
)

// Format writes a profile.
type Format func(io.Writer, *report.Profile) error

// FormatFor chooses by the name of the output. No name is a table.
func FormatFor(name string) (Format, error) {
	switch lower := strings.ToLower(name); {
	case name == "":
		return writeTable, nil
	case strings.HasSuffix(lower, ".pb.gz"):
		return writePprof, nil
	case strings.HasSuffix(lower, ".html"):
		return writeFlames, nil
	}
	return nil, errors.New("the name for -o must end in .pb.gz, for pprof, or in .html")
}

const largestFile = 256 << 20

// Read reads what +RTS --cpu-profile has written.
func Read(r io.Reader) (*report.Profile, error) {
	p := new(report.Profile)
	decoded := transform.NewReader(io.LimitReader(r, largestFile), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	switch err := json.NewDecoder(decoded).Decode(p); {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("the profile is cut short, or over %d MiB", largestFile>>20)
	case p.Format != report.ProfileFormat:
		return nil, errors.New("it is not a profile that +RTS --cpu-profile has written")
	case p.Version != report.ProfileVersion:
		return nil, fmt.Errorf("the format is version %d, and this Spindle reads version %d", p.Version, report.ProfileVersion)
	case err != nil:
		return nil, fmt.Errorf("the profile is damaged: %w", err)
	}
	for _, s := range p.Samples {
		if s.Ticks < 0 || slices.ContainsFunc(s.Stack, func(at int) bool { return at < 0 || at >= len(p.Places) }) {
			return nil, errors.New("the profile is damaged: a sample is out of range")
		}
	}
	return p, nil
}

func totalTicks(p *report.Profile) (ticks int64) {
	for _, s := range p.Samples {
		ticks += s.Ticks
	}
	return ticks
}

func summary(p *report.Profile) string {
	used := time.Duration(totalTicks(p) * p.Period)
	line := fmt.Sprintf("%s used %.2f s of CPU in %.2f s.", text.Printable(p.Program), used.Seconds(), p.Seconds)
	if p.Lost > 0 {
		line += fmt.Sprintf(" %s found no room.", text.Plural(p.Lost, "more sample"))
	}
	return line
}

type tally struct {
	name        string
	self, total int64
	// lines has the ticks of each place that was innermost.
	lines map[report.Place]int64
}

type tallies map[string]*tally

func (all tallies) of(name string) *tally {
	if all[name] == nil {
		all[name] = &tally{name: name, lines: map[report.Place]int64{}}
	}
	return all[name]
}

func (all tallies) largest(n int, by func(*tally) int64) (list []*tally) {
	for _, t := range all {
		if by(t) > 0 {
			list = append(list, t)
		}
	}
	slices.SortFunc(list, func(a, b *tally) int { return cmp.Or(cmp.Compare(by(b), by(a)), cmp.Compare(a.name, b.name)) })
	return list[:min(len(list), n)]
}

// hottest names the function with its line that has the most ticks.
func (t *tally) hottest() string {
	best := report.Place{Function: t.name}
	for place, ticks := range t.lines {
		if cmp.Or(cmp.Compare(ticks, t.lines[best]), best.Line-place.Line) > 0 {
			best = place
		}
	}
	return text.Printable(best.String())
}

func writeTable(w io.Writer, p *report.Profile) error {
	const mostRows, mostCallers, mostLabels = 20, 10, 10
	functions, labels := tallies{}, tallies{}
	for _, s := range p.Samples {
		labels.of(s.Label).total += s.Ticks
		counted := map[string]bool{}
		for depth, at := range s.Stack {
			t := functions.of(p.Places[at].Function)
			if depth == 0 {
				t.self += s.Ticks
				t.lines[p.Places[at]] += s.Ticks
			}
			if !counted[t.name] {
				t.total, counted[t.name] = t.total+s.Ticks, true
			}
		}
	}
	var b strings.Builder
	fmt.Fprintln(&b, summary(p))
	percent := func(ticks int64) float64 { return 100 * float64(ticks) / float64(totalTicks(p)) }
	table := func(heading string, rows []*tally) {
		if len(rows) > 0 {
			fmt.Fprintf(&b, "\n%s\n   self   total  function\n", heading)
		}
		for _, t := range rows {
			fmt.Fprintf(&b, "%6.1f%% %6.1f%%  %s\n", percent(t.self), percent(t.total), t.hottest())
		}
	}
	table("Where the time went", functions.largest(mostRows, func(t *tally) int64 { return t.self }))
	table("What was waiting for it on the stack", functions.largest(mostCallers, func(t *tally) int64 { return t.total - t.self }))
	if len(labels) > 1 || len(labels) == 1 && labels[""] == nil {
		fmt.Fprintln(&b, "\nBy the thread's label")
		for _, t := range labels.largest(mostLabels, func(t *tally) int64 { return t.total }) {
			fmt.Fprintf(&b, "%6.1f%%  %s\n", percent(t.total), cmp.Or(text.Printable(t.name), "(none)"))
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}
