package bench

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// Table prints results as they arrive. The first contender is the baseline;
// each of the others also gets its ratio to that.
type Table struct {
	w          io.Writer
	contenders int
	rows       [][]Sample
}

const nameFormat = "%-16s"

// NewTable prints the heading.
func NewTable(w io.Writer, contenders []Contender) *Table {
	t := &Table{w: w, contenders: len(contenders)}
	heading := func(i int) (value, ratio string) { return contenders[i].Name, "ratio" }
	width := len(t.half(heading))
	fmt.Fprintf(w, nameFormat+"%*s |%*s\n", "", width, "wall time, s", width, "peak memory, MB")
	t.line("program", heading, heading)
	return t
}

// Add prints the row of one program, with a sample for each contender.
func (t *Table) Add(name string, row []Sample) {
	t.rows = append(t.rows, row)
	cells := func(format string, of func(Sample) float64) cell {
		return func(i int) (value, ratio string) {
			return fmt.Sprintf(format, of(row[i])), fmt.Sprintf("%.2f", of(row[i])/of(row[0]))
		}
	}
	t.line(name, cells("%.3f", seconds), cells("%.1f", peakMB))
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
		cells := func(of func(Sample) float64) cell {
			return func(i int) (value, ratio string) {
				var ratios []float64
				for _, row := range t.rows {
					ratios = append(ratios, of(row[i])/of(row[0]))
				}
				return "", fmt.Sprintf("%.2f", fold(ratios))
			}
		}
		t.line(name, cells(seconds), cells(peakMB))
	}
	summary("geometric mean", geometricMean)
	summary("worst", slices.Max)
}

// cell gives the text for contender i in one half of a line.
type cell func(i int) (value, ratio string)

func (t *Table) line(name string, time, memory cell) {
	fmt.Fprintf(t.w, nameFormat+"%s |%s\n", name, t.half(time), t.half(memory))
}

func (t *Table) half(c cell) string {
	var b strings.Builder
	for i := range t.contenders {
		value, ratio := c(i)
		fmt.Fprintf(&b, " %9s", value)
		if i > 0 {
			fmt.Fprintf(&b, " %5s", ratio)
		}
	}
	return b.String()
}

func seconds(s Sample) float64 { return s.Seconds }
func peakMB(s Sample) float64  { return s.PeakMB }

func geometricMean(xs []float64) float64 {
	var logs float64
	for _, x := range xs {
		logs += math.Log(x)
	}
	return math.Exp(logs / float64(len(xs)))
}
