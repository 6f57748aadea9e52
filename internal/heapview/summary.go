package heapview

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spindle-rts/spindle/internal/text"
)

// WriteSummary writes the peak, and up to top of the largest and of the growing
// bands. Labels come last on a line, so that their widths upset no column.
func (p *Profile) WriteSummary(w io.Writer, top int) error {
	var b strings.Builder
	fmt.Fprintln(&b, p.title())
	fmt.Fprintf(&b, "%s over %s, %s, %s\n", text.Plural(len(p.Samples), "sample"), p.moment(p.End()), text.Plural(len(p.Bands), "band"), text.Plural(len(p.Marks), "marker"))
	if peak := p.Peak(); peak.Total == 0 {
		fmt.Fprintln(&b, "\nNo sample holds anything. A short run needs a shorter interval, as in +RTS -hT -i0.001.")
	} else {
		fmt.Fprintf(&b, "\nPeak: %s at %s (mean %s)\n", p.amount(peak.Total), p.moment(peak.Time), p.amount(p.Mean()))
		p.listLargest(&b, top)
		p.listGrowing(&b, top)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (p *Profile) title() string {
	title := cmp.Or(p.Job, p.Name)
	if p.Date != "" {
		title += " (" + p.Date + ")"
	}
	return text.Label(title)
}

func (p *Profile) listLargest(b *strings.Builder, top int) {
	atPeak := map[string]float64{}
	for band, size := range p.Peak().Sizes() {
		atPeak[p.Bands[band].Label] = float64(size)
	}
	const row = "%7s %10s %10s %10s  %s\n"
	fmt.Fprintf(b, "\nLargest bands\n"+row, "share", "mean", "largest", "at peak", "band")
	whole := p.Mean()
	for _, band := range first(p.Largest(), top) {
		share := "-"
		if whole > 0 {
			share = fmt.Sprintf("%.1f%%", 100*band.Mean/whole)
		}
		fmt.Fprintf(b, row, share, p.amount(band.Mean), p.amount(float64(band.Peak)), p.amount(atPeak[band.Label]), text.Label(band.Label))
	}
	listRest(b, len(p.Bands)-top)
}

func (p *Profile) listGrowing(b *strings.Builder, top int) {
	growing, enough := p.Growing()
	switch {
	case !enough:
		fmt.Fprintln(b, "\nToo few samples to tell which bands keep growing. Sample more often with +RTS -i.")
	case len(growing) == 0:
		fmt.Fprintln(b, "\nNo band keeps growing.")
	default:
		const row = "%10s %10s  %s\n"
		fmt.Fprintf(b, "\nBands that keep growing\n"+row, "early", "late", "band")
		for _, g := range first(growing, top) {
			fmt.Fprintf(b, row, p.amount(g.From), p.amount(g.To), text.Label(g.Label))
		}
		listRest(b, len(growing)-top)
	}
}

func listRest(b *strings.Builder, n int) {
	if n > 0 {
		fmt.Fprintf(b, "  and %d more (see --top)\n", n)
	}
}

func first[T any](s []T, n int) []T { return s[:min(n, len(s))] }
