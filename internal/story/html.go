package story

import (
	_ "embed"
	"html/template"
	"io"
	"slices"

	"github.com/spindle-rts/spindle/internal/text"
)

// PageSteps is how many steps a page should hold, so that it opens at once.
const PageSteps = 10_000

// mostLanes bounds the width of a page. The threads that matter least share the last lane.
const mostLanes = 16

//go:embed page.html
var pageSource string

var page = template.Must(template.New("").Funcs(template.FuncMap{"printable": text.Printable}).Parse(pageSource))

type pageRow struct {
	Event
	// Lane counts from 2, after the column of step numbers. Who is set in the shared lane.
	Lane, Gap       int
	Who             string
	Chosen, Matters bool
}

// WriteHTML draws the story on one page, with a lane for each thread. ending says how the run ended, and
// stuck is as for Highlights.
func (s *Story) WriteHTML(w io.Writer, title, ending string, stuck bool) error {
	events, highlights := s.Events(), s.Highlights(stuck).Events()
	matters := map[int]bool{}
	for _, e := range highlights {
		matters[e.Step] = true
	}
	var threads []uint64
	for _, e := range slices.Concat(highlights, events) {
		if len(threads) <= mostLanes && !slices.Contains(threads, e.Thread) {
			threads = append(threads, e.Thread)
		}
	}
	crowded := len(threads) > mostLanes
	if crowded {
		threads = threads[:mostLanes-1]
	}
	slices.Sort(threads)
	var lanes []string
	for _, thread := range threads {
		lanes = append(lanes, name(thread, s.labels[thread]))
	}
	if crowded {
		lanes = append(lanes, "other threads")
	}
	rows, previous := make([]pageRow, len(events)), 0
	for i, e := range events {
		row := pageRow{Event: e, Gap: e.Step - previous - 1, Chosen: s.steps[i].chosen(), Matters: matters[e.Step]}
		if row.Lane = slices.Index(threads, e.Thread) + 2; row.Lane < 2 {
			row.Lane, row.Who = len(lanes)+1, name(e.Thread, e.Label)
		}
		rows[i], previous = row, e.Step
	}
	return page.Execute(w, map[string]any{
		"Title": title, "Ending": ending, "Needs": s.Needs(), "Lanes": lanes, "Rows": rows,
		"Length": s.Length, "Variables": s.Variables(),
	})
}
