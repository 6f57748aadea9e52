package heapview

import (
	"math"
	"slices"

	"github.com/spindle-rts/spindle/hp"
)

// mendClock gives new times to a .hp file whose clock ran below zero.
//
// GHC's runtime stamps a sample with the process's CPU time less that of collections.
// With several capabilities and frequent samples the difference can fall for the whole
// run, so sorting would show the run backwards. The file's order is the true one. Steps
// forward are kept, and each step back becomes a typical step forward.
//
// samplesBefore has, for each mark, the number of samples that precede it in the file.
func (p *Profile) mendClock(samplesBefore []int) {
	var forward []float64
	for i := 1; i < len(p.Samples); i++ {
		if step := p.Samples[i].Time - p.Samples[i-1].Time; step > 0 {
			forward = append(forward, step)
		}
	}
	typical := 0.001
	if slices.Sort(forward); len(forward) > 0 {
		typical = forward[len(forward)/2]
	}
	var written, mended float64
	for i := range p.Samples {
		s := &p.Samples[i]
		step := s.Time - written
		if step < 0 {
			step = typical
		}
		// The file has microseconds, and sums would add digits that mean nothing.
		written, mended = s.Time, min(math.Round((mended+step)*1e6)/1e6, hp.MaxTime)
		s.Time = mended
	}
	for i, n := range samplesBefore {
		if p.Marks[i].Time = 0; n > 0 {
			p.Marks[i].Time = p.Samples[n-1].Time
		}
	}
}
