package heapview

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spindle-rts/spindle/internal/text"
	"github.com/spindle-rts/spindle/internal/webpage"
)

// WriteCSV writes a row for each band of each sample, so a sparse profile stays
// small. An empty sample has one row with no band.
func (p *Profile) WriteCSV(w io.Writer) error {
	cells := make([]string, len(p.Bands))
	for i, b := range p.Bands {
		cells[i] = cell(b.Label)
	}
	// The writer keeps its first error for Error.
	out := csv.NewWriter(w)
	_ = out.Write([]string{"sample", "time", "band", "size"})
	for i, s := range p.Samples {
		row := []string{strconv.Itoa(i), decimal(s.Time), "", "0"}
		if len(s.packed) == 0 {
			_ = out.Write(row)
		}
		for band, size := range s.Sizes() {
			row[2], row[3] = cells[band], strconv.FormatUint(size, 10)
			_ = out.Write(row)
		}
	}
	out.Flush()
	return out.Error()
}

// cell keeps a spreadsheet from taking a label, such as GHC's "->Int", for a
// formula. Quoting the field would not.
func cell(label string) string {
	label = text.Label(label)
	if start := strings.TrimSpace(label); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		return "'" + label
	}
	return label
}

// WriteJSON writes the whole profile, one sample a line.
func (p *Profile) WriteJSON(w io.Writer) error {
	type band struct {
		Label  string  `json:"label"`
		Colour string  `json:"colour"`
		Peak   uint64  `json:"peak"`
		Mean   float64 `json:"mean"`
	}
	bands := make([]band, len(p.Bands))
	for i, b := range p.Bands {
		bands[i] = band{b.Label, webpage.Hex(Colour(b.Label)), b.Peak, math.Round(b.Mean)}
	}
	growing, _ := p.Growing()
	peak := p.Peak()
	head, err := json.Marshal(map[string]any{
		"job": p.Job, "date": p.Date, "sampleUnit": p.SampleUnit, "valueUnit": p.ValueUnit,
		"peak":  map[string]float64{"time": peak.Time, "total": peak.Total},
		"bands": bands, "growing": orEmpty(growing), "markers": orEmpty(p.Marks), "warnings": orEmpty(p.Warnings),
	})
	if err != nil {
		return err
	}
	// The samples are streamed, since encoding/json would hold them all unpacked.
	// The writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	_, _ = out.Write(append(head[:len(head)-1], `,"samples":[`...))
	var b []byte
	for i, s := range p.Samples {
		if b = b[:0]; i > 0 {
			b = append(b, ',')
		}
		b = append(b, "\n"+`{"time":`+decimal(s.Time)+`,"total":`+decimal(s.Total)+`,"sizes":[`...)
		open := "["
		for band, size := range s.Sizes() {
			b = strconv.AppendInt(append(b, open...), int64(band), 10)
			b = append(strconv.AppendUint(append(b, ','), size, 10), ']')
			open = ",["
		}
		b = append(b, "]}"...)
		_, _ = out.Write(b)
	}
	_, _ = out.WriteString("\n]}\n")
	return out.Flush()
}

// orEmpty makes JSON say [] rather than null.
func orEmpty[T any](s []T) []T {
	if s == nil {
		return []T{}
	}
	return s
}
