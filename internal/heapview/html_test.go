package heapview

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/eventlog"
	"github.com/spindle-rts/spindle/hp"
	"github.com/spindle-rts/spindle/internal/browsertest"
)

// seen is the report of testdata/drive.js.
type seen struct {
	Errors, Labels, Found                     []string
	ByMean, ByLabel, SmallestFirst            []string
	Heads                                     string
	LastSeries                                []float64
	Nearest                                   float64
	Images, Panels                            int
	Hover                                     string
	MarkersDrawn                              bool
	StackedTop, HiddenTop, LinesTop, FoundTop float64
	ZoomedEnd, WholeEnd                       float64
}

func browse(t *testing.T, v View) (s seen) {
	driver, err := os.ReadFile("testdata/drive.js")
	require.NoError(t, err)
	browsertest.Drive(t, render(t, v, filepath.Join(t.TempDir(), "page.html")), string(driver), &s)
	require.Empty(t, s.Errors)
	return s
}

func TestPageInChromium(t *testing.T) {
	p := awkward(t)
	s := browse(t, View{Profile: p})
	assert.Equal(t, awkwardLabels[:9], s.Labels[:9])
	assert.Zero(t, s.Images)
	assert.Contains(t, s.Hover, awkwardLabels[0]+": 4 kB")
	assert.True(t, s.MarkersDrawn)
	assert.Equal(t, []float64{1.8, 3}, []float64{s.ZoomedEnd, s.WholeEnd})
	assert.Equal(t, []string{"->Int"}, s.Found)
	const headroom = 1.05
	assert.InDeltaSlice(t, []float64{headroom * p.Peak().Total, headroom * (p.Peak().Total - 4000), headroom * 4000, headroom * 4 * 997},
		[]float64{s.StackedTop, s.HiddenTop, s.LinesTop, s.FoundTop}, 1)
}

func TestComparisonInChromium(t *testing.T) {
	p := awkward(t)
	s := browse(t, View{Baseline: p, Profile: parse(t, header)})
	assert.Equal(t, 2, s.Panels)
	assert.InDelta(t, 1.05*p.Peak().Total, s.StackedTop, 1, "the panels share a scale")
	assert.Equal(t, 1.8, s.ZoomedEnd, "the panels zoom together")
}

func TestPageSortsBandsAndKeepsThemApart(t *testing.T) {
	file := header
	for i, spike := range []float64{0, 0, 900, 0, 0} {
		bands := []hp.Band{{Label: "spike", Value: spike}, {Label: "steady", Value: 500}}
		for n := range 60 {
			bands = append(bands, hp.Band{Label: fmt.Sprint("minor", n), Value: float64(n + 1)})
		}
		file += sampleText(float64(i), bands...)
	}
	s := browse(t, View{Profile: parse(t, file)})
	assert.Equal(t, "BandPeak ▼Mean", s.Heads)
	assert.Equal(t, []string{"spike", "steady", "minor59"}, s.Labels[:3])
	assert.Equal(t, []string{"steady", "spike"}, s.ByMean[:2])
	assert.Equal(t, []string{"minor0", "minor1", "minor10"}, s.ByLabel[:3])
	assert.Equal(t, []string{"minor0", "minor1", "minor2"}, s.SmallestFirst[:3])
	assert.GreaterOrEqual(t, s.Nearest, 12.0)
}

func TestPageShowsSizeAgainstLiveData(t *testing.T) {
	s := browse(t, View{Profile: parse(t, logOf(func(b *eventlog.Block) {
		for n := range uint64(3) {
			b.Event(eventlog.HeapLive, n*1e9).U32(0).U64(1000 * n)
			b.Event(eventlog.HeapSampleBegin, n*1e9).U64(0)
			addBand(b, eventlog.HeapSampleString, 8, "a\x00")
			b.Event(eventlog.HeapSize, (n+1)*1e9).U32(0).U64(4000 * n)
		}
	}))})
	assert.Equal(t, 2, s.Panels)
	assert.Equal(t, []float64{8000, 2000}, s.LastSeries)
	assert.Equal(t, []float64{1.8, 3}, []float64{s.ZoomedEnd, s.WholeEnd}, "it zooms with the bands, and outlasts them")
}
