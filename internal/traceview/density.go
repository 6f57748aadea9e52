package traceview

// columns is the most that a picture has. It uses between half and all of them.
const columns = 1024

// density holds how long each capability spent on each activity in each column. The
// length of the run is not known until its end, so columns are joined in pairs
// whenever a span falls beyond the last.
type density struct {
	origin uint64
	// shift is the logarithm of a column's nanoseconds.
	shift uint
	rows  []*[columns][activities]uint64
}

func (d *density) cover(time uint64) {
	for ; elapsed(d.origin, time)>>d.shift >= columns; d.shift++ {
		for _, row := range d.rows {
			for i := range columns / 2 {
				for a := range activities {
					row[i][a] = row[2*i][a] + row[2*i+1][a]
				}
			}
			clear(row[columns/2:])
		}
	}
}

func (d *density) add(s Span) {
	d.cover(s.End)
	for len(d.rows) <= s.Cap {
		d.rows = append(d.rows, new([columns][activities]uint64))
	}
	for t, end := elapsed(d.origin, s.Start), elapsed(d.origin, s.End); t < end; {
		column := t >> d.shift
		next := min(end, (column+1)<<d.shift)
		d.rows[s.Cap][column][s.Activity] += next - t
		t = next
	}
}
