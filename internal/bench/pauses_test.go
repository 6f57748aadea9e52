package bench

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPercentile(t *testing.T) {
	var xs []float64
	for x := 200.0; x > 0; x-- {
		xs = append(xs, x)
	}
	assert.Equal(t, 198.0, percentile(xs, 99))
	assert.Equal(t, 200.0, percentile(xs, 100))
	assert.Equal(t, 7.0, percentile([]float64{7, 1}, 99))
	assert.Zero(t, percentile(nil, 99))
}

func TestPauseTable(t *testing.T) {
	run := func(usual, longest float64) []Sample {
		f := Figures{"pause_ms": {longest}, "steady_wall": {9}, "major_collections": {2}, "live_mb": {400}, "checksum": {5}}
		for range 99 {
			f["pause_ms"] = append(f["pause_ms"], usual)
		}
		return []Sample{{PeakMB: 800, Figures: f}}
	}
	samples := [][]Sample{run(1, 901), run(2, 20), run(4, 100)}
	var out strings.Builder
	table := func() error { return printPauses(&out, "cache", PauseContenders(), samples) }
	require.NoError(t, table())
	assert.Contains(t, out.String(), "| cache | Stock, `-A4m` | 901.0 | 1.0 | 9.0 | 2 | 400 | 800 |\n")

	samples[2][0].Figures["major_collections"][0] = 0
	assert.ErrorContains(t, table(), "too short")
	samples[2][0].Figures["checksum"][0] = 6
	assert.EqualError(t, table(), "on Spindle: checksum 6, want 5")
	delete(samples[1][0].Figures, "live_mb")
	assert.ErrorContains(t, table(), `does not give "Live, MB"`)
}
