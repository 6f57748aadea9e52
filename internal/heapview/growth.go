package heapview

import (
	"cmp"
	"slices"
)

// Growth is a band's mean size in the first and the last part of the run.
type Growth struct {
	Label string  `json:"label"`
	From  float64 `json:"from"`
	To    float64 `json:"to"`
}

// A band keeps growing if its mean rises into each of the run's last parts, is
// highest in the last, and gains enough to matter. Means over parts see through
// a sawtooth, and asking for several rises rules out a single step.
const (
	growthParts = 8
	growthRises = 3
	leastRise   = 0.001 // of the heap's peak
	leastGain   = 0.01  // of the heap's peak
)

// Growing returns the bands that keep growing, the largest gain first. It
// returns false if there are too few samples to tell.
func (p *Profile) Growing() ([]Growth, bool) {
	samples := slices.DeleteFunc(slices.Clone(p.Samples), func(s Sample) bool { return s.Total == 0 })
	// The census at exit comes after the program has let go of what it leaked.
	if n := len(samples); n > 1 && samples[n-1].Total < samples[n-2].Total/2 {
		samples = samples[:n-1]
	}
	parts := min(growthParts, len(samples))
	if parts <= growthRises {
		return nil, false
	}
	means := make([][growthParts]float64, len(p.Bands))
	for part := range parts {
		within := samples[part*len(samples)/parts : (part+1)*len(samples)/parts]
		for _, s := range within {
			for band, size := range s.Sizes() {
				means[band][part] += float64(size) / float64(len(within))
			}
		}
	}
	var growing []Growth
	peak := p.Peak().Total
	for band := range means {
		if m := means[band][:parts]; keepsGrowing(m, peak) {
			growing = append(growing, Growth{p.Bands[band].Label, m[0], m[parts-1]})
		}
	}
	slices.SortStableFunc(growing, func(a, b Growth) int { return cmp.Compare(b.To-b.From, a.To-a.From) })
	return growing, true
}

func keepsGrowing(means []float64, peak float64) bool {
	last, rise := len(means)-1, leastRise*peak
	if means[last] < slices.Max(means) || means[last]-means[0] < leastGain*peak {
		return false
	}
	// Teeth as long as a part upset the parts, but not pairs of them.
	var pairs []float64
	for i := len(means) % 2; i < last; i += 2 {
		pairs = append(pairs, (means[i]+means[i+1])/2)
	}
	return endsRising(means, rise) || endsRising(pairs, rise) && means[last]-means[last-2] >= rise
}

func endsRising(means []float64, rise float64) bool {
	rises := 0
	for i := len(means) - 1; i > 0 && means[i]-means[i-1] >= rise; i-- {
		rises++
	}
	return rises >= growthRises
}
