package bench

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseFigures(t *testing.T) {
	f, err := parseFigures("a=1.5\n42\nb=2\nb=3")
	require.NoError(t, err)
	assert.Equal(t, Figures{"a": {1.5}, "b": {2, 3}}, f)
	assert.Equal(t, 1.5, f.one("a"))
	assert.True(t, math.IsNaN(f.one("b")) && math.IsNaN(f.one("absent")))

	for _, text := range []string{"a=", "a=fast", "a=NaN"} {
		_, err := parseFigures(text)
		assert.ErrorContains(t, err, "does not hold a number")
	}
}

func TestSignificant(t *testing.T) {
	for x, want := range map[float64]string{0: "0", 0.01234: "0.0123", 1: "1.00", 12.34: "12.3", 12345.6: "12,346"} {
		assert.Equal(t, want, significant(x))
	}
}

func TestProbe(t *testing.T) {
	dir := t.TempDir()
	exe := filepath.Join(dir, "p")
	script := "#!/bin/sh\ncase $2 in hang) exec sleep 60;; bad) echo why >&2; exit 3;; esac\necho size=$1; echo words=$#\n"
	require.NoError(t, os.WriteFile(exe, []byte(script), 0o777))
	m, err := NewMeter(t.Context(), "gcc", dir, 0)
	require.NoError(t, err)

	s, err := m.probe(t.Context(), exe, 7, "", []string{"-N2"})
	require.NoError(t, err)
	assert.Equal(t, Figures{"size": {7}, "words": {3}}, s.Figures)
	_, err = m.probe(t.Context(), exe, 7, "bad", nil)
	assert.EqualError(t, err, "exit status 3\nwhy")
	m.limit = 10 * time.Millisecond
	_, err = m.probe(t.Context(), exe, 7, "hang", nil)
	assert.ErrorIs(t, err, errKilled)
}

func TestVerdicts(t *testing.T) {
	over, gaveUp := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		target                   target
		stock, n, tenN, baseline float64
		want                     string
	}{
		{timesBaseline(3, ""), over, 1, 6, 2, "met: 3.00×"},
		{timesBaseline(3, ""), 1, 1, 7, 2, "**missed**: 3.50×"},
		{timesBaseline(3, ""), 1, 1, 1, over, "**missed**"},
		{beatsStock(5), 10, 1, 2, 0, "met: 5.00×"},
		{beatsStock(5), 9, 1, 2, 0, "**missed**: 4.50×"},
		{beatsStock(5), over, 1, 2, 0, "unknown"},
		{beatsStock(5), over, 1, over, 0, "**missed**"},
		{growth(15), over, 2, 30, 0, "met: 15.0×"},
		{growth(15), 1, 2, 32, 0, "**missed**: 16.0×"},
		{growth(15), 1, 0, 1, 0, "**missed**"},
		{under(10, ""), 1, 1, 9.9, 0, "met"},
		{under(10, ""), 1, 1, 10, 0, "**missed**"},
		{commits(), gaveUp, 1, 2, 0, "met"},
		{commits(), 1, gaveUp, 2, 0, "**missed**"},
	} {
		r := readings{stock: [2]reading{1: {value: c.stock}}, spindle: [2]reading{{c.n, c.baseline}, {c.tenN, c.baseline}}}
		assert.Equal(t, c.want, c.target.verdict(r), "%s: %v", c.target.text, r)
	}
}

func TestCliffRow(t *testing.T) {
	c := Cliff{
		Name: "case", n: 1000, rts: "-N2",
		baseline: func(s setting) setting { return setting{0, s.rts} },
		checks:   []check{{printed("cost", "cost"), timesBaseline(3, "nothing")}},
	}
	slow, calls := trial{0, setting{10000, "-N2"}}, map[trial]int{}
	all, err := c.measure(3, func(t trial) (Sample, error) {
		if calls[t]++; t == slow {
			return Sample{}, fmt.Errorf("%w after a while", errKilled)
		}
		cost := float64(calls[t]) + float64(t.size)/[]float64{10, 5000}[t.way]
		return Sample{Figures: Figures{"cost": {cost}}}, nil
	})
	require.NoError(t, err)
	assert.Len(t, calls, 6)
	assert.Equal(t, 1, calls[slow], "a run over the limit is not repeated")
	assert.Equal(t, 3, calls[trial{1, setting{0, "-N2"}}], "both sizes share a baseline")

	var out strings.Builder
	require.NoError(t, c.print(&out, all, 20*time.Second))
	assert.Equal(t, "| case, `-N2` | cost | 1,000 | 102 (51.0×) | > 20 s | 2.20 (1.10×) | 4.00 (2.00×) | at most 3× nothing | met: 2.00× |\n", out.String())

	c.checks[0].figure = printed("other", "other")
	assert.ErrorContains(t, c.print(&out, all, 0), `does not give "other"`)
	_, err = c.measure(1, func(trial) (Sample, error) { return Sample{}, errors.New("crash") })
	assert.EqualError(t, err, "size 1000 on stock-threaded: crash")
}

func TestOneRunWithoutACommitCounts(t *testing.T) {
	run := func(committed float64) Sample {
		return Sample{Figures: Figures{"committed": {committed}, "txn_wall": {1}}}
	}
	all := trials{{1, setting{size: 1}}: {run(1), run(0), run(1)}}
	r, err := Cliff{n: 1}.read(all, figure{of: commitTime, worst: true})
	require.NoError(t, err)
	assert.Equal(t, "gave up", r.spindle[0].format(0))
}

func TestEveryCliffHasItsProgram(t *testing.T) {
	t.Chdir("../..")
	for _, c := range Cliffs() {
		_, err := c.Load()
		assert.NoError(t, err, c.Name)
		assert.NotEmpty(t, c.checks, c.Name)
	}
	_, err := LoadPauses()
	assert.NoError(t, err)
}
