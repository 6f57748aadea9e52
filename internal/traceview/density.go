package traceview

// Limits on a density, both powers of two. It uses between half and all of its columns.
const (
	mostColumns = 1 << 16
	mostCells   = 1 << 19 // columns times rows
)

// tally is the nanoseconds spent on each activity.
type tally [activities]uint64

// density holds how long each capability spent on each activity in each column. The
// length of the run is not known until its end, so columns are joined in pairs
// whenever a span falls beyond the last, or more capabilities must share the cells.
type density struct {
	origin uint64
	// shift is the logarithm of a column's nanoseconds.
	shift uint
	// end is the latest nanosecond, counted from origin.
	end     uint64
	columns uint64
	rows    [][]tally
}

func newDensity(origin uint64) density { return density{origin: origin, columns: mostColumns} }

// cover makes room for so many rows, up to a time.
func (d *density) cover(rows int, time uint64) {
	for d.columns*uint64(rows) > mostCells {
		d.columns /= 2
	}
	d.end = max(d.end, elapsed(d.origin, time))
	for ; d.end>>d.shift >= d.columns; d.shift++ {
		for r, row := range d.rows {
			joined := make([]tally, (len(row)+1)/2)
			for i, cell := range row {
				for a, t := range cell {
					joined[i/2][a] += t
				}
			}
			d.rows[r] = joined
		}
	}
	for len(d.rows) < rows {
		d.rows = append(d.rows, nil)
	}
}

func (d *density) add(s Span) {
	d.cover(s.Cap+1, s.End)
	for t, end := elapsed(d.origin, s.Start), elapsed(d.origin, s.End); t < end; {
		column := t >> d.shift
		for uint64(len(d.rows[s.Cap])) <= column {
			d.rows[s.Cap] = append(d.rows[s.Cap], tally{})
		}
		next := min(end, (column+1)<<d.shift)
		d.rows[s.Cap][column][s.Activity] += next - t
		t = next
	}
}

// shares is the part of some time that went to each activity.
type shares [activities]float64

// resample divides a row's time, which lies between from and to, into n equal parts.
func (d *density) resample(row int, from, to uint64, n int) []shares {
	parts := make([]shares, n)
	place := func(time uint64) float64 {
		return float64(elapsed(from, min(time, to))) * float64(n) / float64(to-from)
	}
	width := float64(to-from) / float64(n)
	for i, cell := range d.rows[row] {
		left, right := place(d.origin+uint64(i)<<d.shift), place(d.origin+uint64(i+1)<<d.shift)
		for p := int(left); left < right && p < n && float64(p) < right; p++ {
			overlap := min(right, float64(p+1)) - max(left, float64(p))
			for a, t := range cell {
				parts[p][a] += float64(t) * overlap / (right - left) / width
			}
		}
	}
	return parts
}
