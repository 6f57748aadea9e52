package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aclements/go-moremath/stats"
)

// Table prints results as they arrive, with a section for each metric. The
// first contender is the baseline; each of the others also gets its ratio to that.
type Table struct {
	w          io.Writer
	contenders int
	metrics    []metric
	rows       [][]Sample
}

const nameFormat = "%-16s"

// NewTable prints the heading.
func NewTable(w io.Writer, contenders []Contender, showCPU bool) *Table {
	t := &Table{w: w, contenders: len(contenders), metrics: []metric{wallTime, peakMemory}}
	if showCPU {
		t.metrics = costs
	}
	heading := func(_ metric, i int) (value, ratio string) { return contenders[i].Name, "ratio" }
	var titles []string
	for _, m := range t.metrics {
		titles = append(titles, fmt.Sprintf("%*s", len(t.section(m, heading)), m.name))
	}
	t.print("", titles)
	t.line("program", heading)
	return t
}

// Add prints the row of one program, with a sample for each contender.
func (t *Table) Add(name string, row []Sample) {
	t.rows = append(t.rows, row)
	t.line(name, func(m metric, i int) (value, ratio string) {
		return m.format(m.of(row[i])), fmt.Sprintf("%.2f", m.of(row[i])/m.of(row[0]))
	})
}

// Fail prints the row of a program that gave no result.
func (t *Table) Fail(name string, err error) {
	fmt.Fprintf(t.w, nameFormat+" FAILED %s\n", name, strings.TrimSpace(err.Error()))
}

// Summarize prints the geometric mean and the worst of the ratios so far.
func (t *Table) Summarize() {
	if len(t.rows) == 0 {
		return
	}
	summary := func(name string, fold func([]float64) float64) {
		t.line(name, func(m metric, i int) (value, ratio string) {
			var ratios []float64
			for _, row := range t.rows {
				ratios = append(ratios, m.of(row[i])/m.of(row[0]))
			}
			return "", fmt.Sprintf("%.2f", fold(ratios))
		})
	}
	summary("geometric mean", stats.GeoMean)
	summary("worst", slices.Max)
}

// cell gives the text for contender i in one section of a line.
type cell func(m metric, i int) (value, ratio string)

func (t *Table) line(name string, c cell) {
	var sections []string
	for _, m := range t.metrics {
		sections = append(sections, t.section(m, c))
	}
	t.print(name, sections)
}

func (t *Table) print(name string, sections []string) {
	fmt.Fprintf(t.w, nameFormat+"%s\n", name, strings.Join(sections, " |"))
}

func (t *Table) section(m metric, c cell) string {
	var b strings.Builder
	for i := range t.contenders {
		value, ratio := c(m, i)
		fmt.Fprintf(&b, " %9s", value)
		if i > 0 {
			fmt.Fprintf(&b, " %5s", ratio)
		}
	}
	return b.String()
}
