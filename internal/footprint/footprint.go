// Package footprint follows the heap's size and its live data through an eventlog, in
// fixed memory.
package footprint

import (
	"cmp"
	"slices"
)

// Footprint is the memory that a runtime holds for the heap, and how much of it the
// major collections found live.
type Footprint struct{ Size, Live Curve }

// Point is a size at a time in nanoseconds.
type Point struct{ Time, Bytes uint64 }

// mostStretches bounds a Curve, which has up to two points for each.
const mostStretches = 4096

// Curve keeps the lowest and the highest point of each stretch of time, so that no
// spike is lost. Points may come in any order, as an eventlog's blocks do.
type Curve struct {
	// shift is the logarithm of a stretch's nanoseconds.
	shift     uint
	stretches map[uint64]extremes
}

type extremes struct{ low, high Point }

// Add takes a measurement.
func (c *Curve) Add(p Point) {
	if c.stretches == nil {
		c.stretches = map[uint64]extremes{}
	}
	c.merge(p)
	for len(c.stretches) > mostStretches {
		old := c.stretches
		c.shift, c.stretches = c.shift+1, make(map[uint64]extremes, mostStretches)
		for _, e := range old {
			c.merge(e.low)
			c.merge(e.high)
		}
	}
}

// merge breaks ties by time, so that a level stretch keeps both its ends and the
// order of a map does not show.
func (c *Curve) merge(p Point) {
	e, known := c.stretches[p.Time>>c.shift]
	if !known || lowerFirst(p, e.low) < 0 {
		e.low = p
	}
	if !known || lowerFirst(p, e.high) > 0 {
		e.high = p
	}
	c.stretches[p.Time>>c.shift] = e
}

func lowerFirst(a, b Point) int {
	return cmp.Or(cmp.Compare(a.Bytes, b.Bytes), cmp.Compare(a.Time, b.Time))
}

// Points returns what was kept, in order of time.
func (c *Curve) Points() (points []Point) {
	for _, e := range c.stretches {
		points = append(points, e.low, e.high)
	}
	slices.SortFunc(points, func(a, b Point) int { return cmp.Or(cmp.Compare(a.Time, b.Time), lowerFirst(a, b)) })
	return slices.Compact(points)
}

// Extent returns the last time and the most bytes in either curve.
func (f *Footprint) Extent() (end Point) {
	for _, p := range append(f.Size.Points(), f.Live.Points()...) {
		end = Point{max(end.Time, p.Time), max(end.Bytes, p.Bytes)}
	}
	return end
}

// Table is a curve as a page draws it: the times, then the sizes.
type Table [2][]float64

// Tables returns the size and the live data, with times in units of so many
// nanoseconds. It returns nil if the log had neither.
func (f *Footprint) Tables(unit float64) []Table {
	if len(f.Size.stretches)+len(f.Live.stretches) == 0 {
		return nil
	}
	var tables []Table
	for _, c := range []*Curve{&f.Size, &f.Live} {
		times, sizes := []float64{}, []float64{}
		for _, p := range c.Points() {
			times, sizes = append(times, float64(p.Time)/unit), append(sizes, float64(p.Bytes))
		}
		tables = append(tables, Table{times, sizes})
	}
	return tables
}
