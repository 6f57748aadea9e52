package hp2ps

import (
	"cmp"
	"image/color"
	"io"
	"slices"

	"github.com/spindle-rts/spindle/internal/heapview"
)

// mostLayers bounds the memory of -m0. The bands beyond it are drawn as OTHER.
const mostLayers = 1000

// longestSmallTitle is the length of job beyond which hp2ps takes the big title.
const longestSmallTitle = 35

// greys are in an order that keeps neighbours apart.
var greys = [...]float64{0.2, 0.6, 0.9, 0.4, 0.75, 0.1, 0.5, 0.85, 0.3, 0.7}

// Draw writes the PostScript, and returns what a later -p needs. previous is
// nil without -p.
func (o Options) Draw(w io.Writer, p *heapview.Profile, previous *Aux) (*Aux, error) {
	if previous == nil {
		previous = newAux()
	}
	series, aux := o.layers(p, previous), newAux()
	for i := range series {
		word := heapview.Word(series[i].Label)
		shade, kept := previous.shade[word]
		if !kept {
			shade = greys[i%len(greys)]
		}
		aux.words, aux.shade[word] = append(aux.words, word), shade
		if !o.colour {
			series[i].Colour = color.Gray{Y: uint8(shade * 255)}
		}
	}
	chart := heapview.NewChart(series, p)
	chart.MaxTime, chart.MaxSize = max(chart.MaxTime, previous.xRange), max(chart.MaxSize, previous.yRange)
	aux.xRange, aux.yRange = chart.MaxTime, chart.MaxSize

	page := o.page
	page.BigTitle = page.BigTitle || !o.smallTitle && len(p.Job) > longestSmallTitle
	page.KeyApart = page.KeyApart || o.mostBands > heapview.KeyRows || len(series) > heapview.KeyRows
	return aux, chart.WritePostScript(w, page)
}

// layers chooses and orders the bands, from the bottom of the stack to the top.
func (o Options) layers(p *heapview.Profile, previous *Aux) []heapview.Series {
	bands := p.Largest()
	// Trace bands are left out altogether, not counted in OTHER.
	for allowance := p.Mean() * o.tracePercent / 100; len(bands) > 0; bands = bands[:len(bands)-1] {
		if allowance -= bands[len(bands)-1].Mean; allowance <= 0 {
			break
		}
	}
	// As in hp2ps, the order also decides which bands go to OTHER.
	slices.SortStableFunc(bands, func(a, b heapview.Band) int {
		switch {
		case o.Previous:
			return cmp.Compare(previous.order[heapview.Word(b.Label)], previous.order[heapview.Word(a.Label)])
		case o.byName != 0:
			return o.byName * cmp.Compare(b.Label, a.Label)
		case o.byDeviation:
			return cmp.Compare(b.Deviation, a.Deviation)
		}
		return 0
	})
	named := min(cmp.Or(o.mostBands, mostLayers), mostLayers)
	if len(bands) > named {
		named-- // OTHER counts towards the limit.
	}
	return heapview.Layers(bands, named)
}
