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

func TestCollectionPauses(t *testing.T) {
	assert.Equal(t, []float64{5, 9}, collectionPauses([]float64{9, 1, 5, 2}, 2))
	assert.Equal(t, []float64{0, 0, 9}, collectionPauses([]float64{9}, 3))
}

func TestPauseTable(t *testing.T) {
	run := func(usual, longest float64) []Sample {
		f := Figures{"pause_ms": {longest}, "steady_wall": {9}, "collections": {100}, "major_collections": {2}, "live_mb": {400}, "checksum": {5}}
		for range 99 {
			f["pause_ms"] = append(f["pause_ms"], usual)
		}
		return []Sample{{PeakMB: 800, Figures: f}}
	}
	samples := [][]Sample{run(1, 901), run(2, 20), run(4, 100)}
	var out strings.Builder
	require.NoError(t, printPauses(&out, PauseContenders(), samples))
	assert.Contains(t, out.String(), "| Stock | 100 | 901.000 | 1.000 | 1.000 | 1.00 | 9.00 | 100 | 2 | 400 | 800 |\n")
	assert.Contains(t, out.String(), "| Longest, ms | stock / Spindle at least 1 | met: 9.01× |\n")
	assert.Contains(t, out.String(), "| 99th percentile, ms | stock / Spindle at least 1 | **missed**: 0.250× |\n")

	samples[0][0].Figures["major_collections"][0] = 1
	assert.ErrorContains(t, printPauses(&out, PauseContenders(), samples), "too short")
	samples[2][0].Figures["checksum"][0] = 6
	assert.EqualError(t, printPauses(&out, PauseContenders(), samples), "on Spindle: checksum 6, want 5")
	delete(samples[1][0].Figures, "live_mb")
	assert.ErrorContains(t, printPauses(&out, PauseContenders(), samples), `does not give "Live, MB"`)
}
