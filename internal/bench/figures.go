package bench

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Figures holds the values of a program's key=value lines, in order.
type Figures map[string][]float64

// parseFigures skips lines without "=", which are the program's results.
func parseFigures(text string) (Figures, error) {
	figures := Figures{}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		key, value, ok := strings.Cut(line, "=")
		if !ok {
			continue
		}
		x, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(x) {
			return nil, fmt.Errorf("%q does not hold a number", line)
		}
		figures[key] = append(figures[key], x)
	}
	return figures, nil
}

// one returns the value of a key that was printed once, and otherwise NaN.
func (f Figures) one(key string) float64 {
	if len(f[key]) != 1 {
		return math.NaN()
	}
	return f[key][0]
}

// probe runs once a program that takes a size and perhaps a mode, and prints figures.
func (m *Meter) probe(ctx context.Context, exe string, size int, mode string, rtsFlags []string) (Sample, error) {
	var stdout strings.Builder
	var stderr head
	argv := slices.Concat([]string{exe, strconv.Itoa(size)}, strings.Fields(mode), []string{"+RTS"}, rtsFlags)
	s, status, err := m.measure(ctx, command{argv: argv, dir: m.dir, stdout: &stdout, stderr: &stderr})
	if err == nil && status != 0 {
		err = fmt.Errorf("exit status %d", status)
	}
	if err != nil {
		return Sample{}, withStderr(err, string(stderr))
	}
	s.Figures, err = parseFigures(stdout.String())
	return s, err
}

// significant writes x with three significant digits, or as a whole number if it has more.
func significant(x float64) string {
	if x <= 0 || x >= 100 {
		return metric{}.format(x)
	}
	return strconv.FormatFloat(x, 'f', 2-int(math.Floor(math.Log10(x))), 64)
}

func markdownRow(w io.Writer, cells ...string) {
	fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
}

func markdownHeading(w io.Writer, titles ...string) {
	markdownRow(w, titles...)
	fmt.Fprintf(w, "|%s\n", strings.Repeat("---|", len(titles)))
}
