package heapview

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/browsertest"
)

// seen is the report of testdata/drive.js.
type seen struct {
	Errors, Labels, Found                     []string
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
