package heapview

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/hp"
	"github.com/spindle-rts/spindle/internal/text"
)

// Comparison is two profiles whose bands are matched by name.
type Comparison struct{ Before, After *Profile }

// Compare matches the bands of two profiles.
func Compare(before, after *Profile) (Comparison, error) {
	if before.ValueUnit != after.ValueUnit || before.SampleUnit != after.SampleUnit {
		return Comparison{}, fmt.Errorf("cannot compare %q over %q with %q over %q", before.ValueUnit, before.SampleUnit, after.ValueUnit, after.SampleUnit)
	}
	return Comparison{before.byName(), after.byName()}, nil
}

// bareName drops the number from a label such as "(213)Main.CAF". GHC numbers
// cost-centre stacks as it meets them, so the numbers differ between runs.
func bareName(label string) string {
	if rest, ok := strings.CutPrefix(label, "("); ok {
		if name := strings.TrimLeft(rest, "0123456789"); name != rest && len(name) > 1 && name[0] == ')' {
			return name[1:]
		}
	}
	return label
}

// byName returns a copy in which the bands with one bare name are merged.
func (p *Profile) byName() *Profile {
	merged := &Profile{Header: p.Header, Name: p.Name, Marks: p.Marks, Warnings: p.Warnings, Footprint: p.Footprint}
	var labels labelSet
	ids := make([]int, len(p.Bands))
	for i, b := range p.Bands {
		ids[i] = labels.id(bareName(b.Label))
	}
	for _, s := range p.Samples {
		for band, size := range s.Sizes() {
			labels.add(ids[band], size)
		}
		merged.add(s.Time, labels.take())
	}
	merged.finish(labels.names)
	return merged
}

// labelSet numbers labels, and sums their sizes into one sample at a time.
type labelSet struct {
	names   []string
	bytes   int
	ids     map[string]int
	slots   []int // where each label last stood in entries
	entries []hp.Entry
}

func (l *labelSet) id(name string) int {
	id, known := l.ids[name]
	if !known {
		if l.ids == nil {
			l.ids = map[string]int{}
		}
		id = len(l.names)
		l.ids[name], l.names, l.slots = id, append(l.names, name), append(l.slots, 0)
		l.bytes += len(name)
	}
	return id
}

func (l *labelSet) add(id int, size uint64) {
	if slot := l.slots[id]; slot >= len(l.entries) || l.entries[slot].Label != id {
		l.slots[id], l.entries = len(l.entries), append(l.entries, hp.Entry{Label: id})
	}
	e := &l.entries[l.slots[id]]
	e.Value = min(e.Value+size, hp.MaxValue)
}

// take ends the sample. Its entries are valid until the next add.
func (l *labelSet) take() []hp.Entry {
	entries := l.entries
	l.entries = entries[:0]
	return entries
}

// Change is one band in both profiles.
type Change struct {
	Label      string  `json:"label"`
	PeakBefore float64 `json:"peakBefore"`
	PeakAfter  float64 `json:"peakAfter"`
	MeanBefore float64 `json:"meanBefore"`
	MeanAfter  float64 `json:"meanAfter"`
}

func (c Change) gain() float64 { return c.PeakAfter - c.PeakBefore }

// Changes returns every band, the one whose peak changed most first.
func (c Comparison) Changes() []Change {
	byLabel := map[string]Change{}
	for _, b := range c.Before.Bands {
		byLabel[b.Label] = Change{Label: b.Label, PeakBefore: float64(b.Peak), MeanBefore: math.Round(b.Mean)}
	}
	for _, b := range c.After.Bands {
		change := byLabel[b.Label]
		change.Label, change.PeakAfter, change.MeanAfter = b.Label, float64(b.Peak), math.Round(b.Mean)
		byLabel[b.Label] = change
	}
	return slices.SortedFunc(maps.Values(byLabel), func(a, b Change) int {
		return cmp.Or(cmp.Compare(math.Abs(b.gain()), math.Abs(a.gain())), cmp.Compare(a.Label, b.Label))
	})
}

func (c Comparison) total() Change {
	return Change{"total", c.Before.Peak().Total, c.After.Peak().Total, math.Round(c.Before.Mean()), math.Round(c.After.Mean())}
}

// WriteSummary writes the change in the peak, and in up to top bands.
func (c Comparison) WriteSummary(w io.Writer, top int) error {
	var b strings.Builder
	p, total := c.After, c.total()
	signed := func(v float64) string {
		if v > 0 {
			return "+" + p.amount(v)
		}
		return p.amount(v)
	}
	fmt.Fprintf(&b, "Before: %s: %s\nAfter:  %s: %s\n", text.Label(c.Before.Name), c.Before.title(), text.Label(p.Name), p.title())
	fmt.Fprintf(&b, "\nPeak: %s -> %s (%s)\n", p.amount(total.PeakBefore), p.amount(total.PeakAfter), signed(total.gain()))
	fmt.Fprintf(&b, "Mean: %s -> %s (%s)\n", p.amount(total.MeanBefore), p.amount(total.MeanAfter), signed(total.MeanAfter-total.MeanBefore))
	changes := slices.DeleteFunc(c.Changes(), func(c Change) bool { return c.gain() == 0 })
	const row = "%10s %10s %10s  %s\n"
	if len(changes) == 0 {
		fmt.Fprintln(&b, "\nNo band's peak changed.")
	} else {
		fmt.Fprintf(&b, "\nBands whose peak changed most\n"+row, "before", "after", "change", "band")
	}
	for _, change := range first(changes, top) {
		fmt.Fprintf(&b, row, p.amount(change.PeakBefore), p.amount(change.PeakAfter), signed(change.gain()), text.Label(change.Label))
	}
	listRest(&b, len(changes)-top)
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteJSON writes the change in the total and in every band.
func (c Comparison) WriteJSON(w io.Writer) error {
	return json.NewEncoder(w).Encode(map[string]any{
		"before": c.Before.Name, "after": c.After.Name, "valueUnit": c.After.ValueUnit,
		"total": c.total(), "bands": orEmpty(c.Changes()),
	})
}

// WriteCSV writes one row a band.
func (c Comparison) WriteCSV(w io.Writer) error {
	rows := [][]string{{"band", "peak_before", "peak_after", "mean_before", "mean_after"}}
	for _, b := range c.Changes() {
		rows = append(rows, []string{cell(b.Label), decimal(b.PeakBefore), decimal(b.PeakAfter), decimal(b.MeanBefore), decimal(b.MeanAfter)})
	}
	return csv.NewWriter(w).WriteAll(rows)
}
