package heapview

import (
	"image/color"
	"maps"
	"slices"

	"github.com/spindle-rts/spindle/internal/text"
)

// Chart is what a picture shows: the same series in a panel for each profile.
type Chart struct {
	Series []Series // from the bottom of the stack to the top
	Panels []Panel
	// The ends of both axes, which the panels share.
	MaxTime, MaxSize float64
}

// Series is one layer of the stack.
type Series struct {
	Label  string
	Colour color.Color
	Bands  []string // the labels of the bands that it sums
}

// Panel is a profile at a bounded number of times.
type Panel struct {
	*Profile
	Title string
	Times []float64
	Sizes [][]float64 // by series, then by time
}

// pictureSamples is about one for each pixel of a picture's width.
const pictureSamples = 1200

// mostApart bounds the search for colours, and is more bands than a picture has.
const mostApart = 1000

// Layers makes a series of each of the first n bands, the first on top. The
// rest are summed at the bottom as OTHER.
func Layers(bands []Band, n int) []Series {
	var series []Series
	for _, b := range first(bands, n) {
		series = append(series, Series{b.Label, Colour(b.Label), []string{b.Label}})
	}
	colourApart(first(series, mostApart))
	if len(bands) > n {
		other := Series{Label: "OTHER", Colour: otherColour}
		for _, b := range bands[n:] {
			other.Bands = append(other.Bands, b.Label)
		}
		series = append(series, other)
	}
	slices.Reverse(series)
	return series
}

// largest ranks the bands of several profiles, each where it is largest.
func largest(profiles []*Profile) []Band {
	byLabel := map[string]Band{}
	for _, p := range profiles {
		for _, b := range p.Bands {
			if old, ok := byLabel[b.Label]; !ok || largerFirst(b, old) < 0 {
				byLabel[b.Label] = b
			}
		}
	}
	return slices.SortedFunc(maps.Values(byLabel), largerFirst)
}

// NewChart lays out the series for a picture. A band in no series is left out.
func NewChart(series []Series, profiles ...*Profile) *Chart {
	return newChart(series, pictureSamples, profiles)
}

func newChart(series []Series, mostSamples int, profiles []*Profile) *Chart {
	c := &Chart{Series: series}
	layerOf := map[string]int{} // counted from 1, so that 0 is none
	for i, s := range series {
		for _, label := range s.Bands {
			layerOf[label] = i + 1
		}
	}
	for n, p := range profiles {
		layers := make([]int, len(p.Bands))
		for i, b := range p.Bands {
			layers[i] = layerOf[b.Label]
		}
		samples := thin(p.Samples, mostSamples)
		panel := Panel{p, p.title(), make([]float64, len(samples)), make([][]float64, len(series))}
		if len(profiles) == 2 {
			panel.Title = []string{"Before: ", "After: "}[n] + text.Label(p.Name) + ": " + panel.Title
		}
		for i := range series {
			panel.Sizes[i] = make([]float64, len(samples))
		}
		for i, s := range samples {
			panel.Times[i] = s.Time
			total := 0.0
			for band, size := range s.Sizes() {
				if layer := layers[band]; layer > 0 {
					panel.Sizes[layer-1][i] += float64(size)
					total += float64(size)
				}
			}
			c.MaxSize = max(c.MaxSize, total)
		}
		c.MaxTime = max(c.MaxTime, p.End())
		c.Panels = append(c.Panels, panel)
	}
	return c
}

// thin keeps both ends, and the smallest and largest sample of each stretch
// between. Averaging would flatten the spikes that the reader is looking for.
func thin(samples []Sample, most int) []Sample {
	if len(samples) <= most {
		return samples
	}
	kept, inner, stretches := []Sample{samples[0]}, samples[1:len(samples)-1], (most-2)/2
	for n := range stretches {
		stretch := inner[n*len(inner)/stretches : (n+1)*len(inner)/stretches]
		low, high := 0, 0
		for i, s := range stretch {
			if s.Total < stretch[low].Total {
				low = i
			} else if s.Total > stretch[high].Total {
				high = i
			}
		}
		if kept = append(kept, stretch[min(low, high)]); low != high {
			kept = append(kept, stretch[max(low, high)])
		}
	}
	return append(kept, samples[len(samples)-1])
}
