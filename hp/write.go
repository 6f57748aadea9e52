// Package hp reads and writes heap profiles in the .hp format of GHC and hp2ps.
package hp

import (
	"fmt"
	"strings"
)

// Header is the start of a profile.
type Header struct{ Job, Date, SampleUnit, ValueUnit string }

// Band is one line of a sample.
type Band struct {
	Label string
	Value float64
}

// quote doubles quotes, as hp2ps expects, and keeps the text on one line.
func quote(s string) string {
	return `"` + strings.NewReplacer(`"`, `""`, "\n", " ", "\r", " ").Replace(s) + `"`
}

// AppendTo appends the header's four lines.
func (h Header) AppendTo(b []byte) []byte {
	return fmt.Appendf(b, "JOB %s\nDATE %s\nSAMPLE_UNIT %s\nVALUE_UNIT %s\n", quote(h.Job), quote(h.Date), quote(h.SampleUnit), quote(h.ValueUnit))
}

// AppendSample appends one whole sample.
func AppendSample(b []byte, time float64, bands []Band) []byte {
	b = fmt.Appendf(b, "BEGIN_SAMPLE %f\n", time)
	for _, band := range bands {
		b = fmt.Appendf(b, "%s\t%.0f\n", band.Label, band.Value)
	}
	return fmt.Appendf(b, "END_SAMPLE %f\n", time)
}
