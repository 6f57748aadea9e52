// Package heapview summarises, draws and converts heap profiles.
//
// [Read] streams a file into a [Profile], which keeps every sample packed and
// sparse. Tables and conversions use it whole. Pictures go through a [Chart],
// which is dense, and so holds a bounded choice of bands and samples.
package heapview

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/spindle-rts/spindle/hp"
	"github.com/spindle-rts/spindle/internal/footprint"
)

// Profile is a heap profile with its samples in order of time.
type Profile struct {
	hp.Header
	Name     string // of the file
	Bands    []Band
	Samples  []Sample
	Marks    []Mark
	Warnings []string
	// Footprint is empty unless the profile came from an eventlog.
	Footprint footprint.Footprint

	spare []byte // what is left of the block that samples are packed into
}

// Band is a label and its sizes over the whole run.
type Band struct {
	Label string
	Peak  uint64
	// Mean is weighted by time, so it ranks bands by their area in a picture.
	Mean      float64
	Deviation float64
}

// Sample is one census.
type Sample struct {
	Time, Total float64
	packed      []byte // pairs of varints: the band, and its size
}

// Mark is a moment that the program pointed out. In a .hp file it has no text.
type Mark struct {
	Time float64 `json:"time"`
	Text string  `json:"text"`
}

// Sizes yields the index and the size of each band in the sample.
func (s Sample) Sizes() iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		for b := s.packed; len(b) > 0; {
			band, n := binary.Uvarint(b)
			size, m := binary.Uvarint(b[n:])
			if b = b[n+m:]; !yield(int(band), size) {
				return
			}
		}
	}
}

// add packs a sample. Blocks, unlike one growing slice, are never copied, which
// would double the peak of memory.
func (p *Profile) add(time float64, entries []hp.Entry) {
	const block = 1 << 20
	if need := len(entries) * 2 * binary.MaxVarintLen64; cap(p.spare) < need {
		p.spare = make([]byte, 0, max(block, 4*need))
	}
	b, total := p.spare, 0.0
	for _, e := range entries {
		b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(e.Label)), e.Value)
		total += float64(e.Value)
	}
	p.Samples, p.spare = append(p.Samples, Sample{time, total, b}), b[len(b):]
}

func (p *Profile) warnf(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// finish sorts what add has gathered and measures the bands. Labels are in the
// order of first appearance, so any that only a cut sample had come last.
func (p *Profile) finish(labels []string) {
	slices.SortStableFunc(p.Samples, func(a, b Sample) int { return cmp.Compare(a.Time, b.Time) })
	slices.SortStableFunc(p.Marks, func(a, b Mark) int { return cmp.Compare(a.Time, b.Time) })
	p.SampleUnit, p.ValueUnit = cmp.Or(p.SampleUnit, "seconds"), cmp.Or(p.ValueUnit, "bytes")

	bands, squares, used := make([]Band, len(labels)), make([]float64, len(labels)), 0
	for i, s := range p.Samples {
		weight := p.weight(i)
		for band, size := range s.Sizes() {
			b, v := &bands[band], float64(size)
			b.Peak = max(b.Peak, size)
			b.Mean += weight * v
			squares[band] += weight * v * v
			used = max(used, band+1)
		}
	}
	p.Bands = bands[:used]
	for i := range p.Bands {
		b := &p.Bands[i]
		b.Label, b.Deviation = labels[i], math.Sqrt(max(0, squares[i]-b.Mean*b.Mean))
	}
}

// weight is the share of the run that sample i stands for.
func (p *Profile) weight(i int) float64 {
	last := len(p.Samples) - 1
	span := p.Samples[last].Time - p.Samples[0].Time
	if span == 0 {
		return 1 / float64(len(p.Samples))
	}
	return (p.Samples[min(i+1, last)].Time - p.Samples[max(i-1, 0)].Time) / span / 2
}

// Peak returns the first of the largest samples.
func (p *Profile) Peak() Sample {
	if len(p.Samples) == 0 {
		return Sample{}
	}
	return slices.MaxFunc(p.Samples, func(a, b Sample) int { return cmp.Compare(a.Total, b.Total) })
}

// End returns the time of the last sample.
func (p *Profile) End() float64 {
	if len(p.Samples) == 0 {
		return 0
	}
	return p.Samples[len(p.Samples)-1].Time
}

// Mean returns the mean size of the heap.
func (p *Profile) Mean() (sum float64) {
	for _, b := range p.Bands {
		sum += b.Mean
	}
	return sum
}

// Largest returns the bands, the largest area first.
func (p *Profile) Largest() []Band {
	return slices.SortedFunc(slices.Values(p.Bands), largerFirst)
}

func largerFirst(a, b Band) int {
	return cmp.Or(cmp.Compare(b.Mean, a.Mean), cmp.Compare(b.Peak, a.Peak), cmp.Compare(a.Label, b.Label))
}
