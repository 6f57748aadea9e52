package heapview

import (
	"fmt"
	"strconv"

	"github.com/spindle-rts/spindle/internal/text"
)

// scale chooses the multiple of unit in which to show amounts up to most.
func scale(most float64, unit string) (factor float64, name string) {
	if unit != "bytes" {
		return 1, text.Label(unit)
	}
	return text.ByteUnit(most)
}

func (p *Profile) amount(v float64) string {
	factor, name := scale(max(v, -v), p.ValueUnit)
	if factor == 1 {
		return fmt.Sprintf("%.0f %s", v, name)
	}
	return fmt.Sprintf("%.1f %s", v/factor, name)
}

func (p *Profile) moment(t float64) string {
	return fmt.Sprintf("%.4g %s", t, text.Label(p.SampleUnit))
}

func decimal(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
