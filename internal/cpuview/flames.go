package cpuview

import (
	"embed"
	"io"

	"github.com/spindle-rts/spindle/internal/rts/report"
	"github.com/spindle-rts/spindle/internal/text"
	"github.com/spindle-rts/spindle/internal/webpage"
)

//go:embed page
var pageFiles embed.FS

type flames struct {
	Program   string          `json:"program"`
	Summary   string          `json:"summary"`
	Period    int64           `json:"period"`
	Functions []string        `json:"functions"`
	Samples   []report.Sample `json:"samples"`
}

func writeFlames(w io.Writer, p *report.Profile) error {
	page := flames{Program: text.Label(p.Program), Summary: summary(p), Period: p.Period, Functions: []string{}, Samples: []report.Sample{}}
	for _, place := range p.Places {
		page.Functions = append(page.Functions, text.Label(place.Function))
	}
	for _, s := range p.Samples {
		page.Samples = append(page.Samples, report.Sample{Stack: append([]int{}, s.Stack...), Label: text.Label(s.Label), Ticks: s.Ticks})
	}
	return webpage.Write(w, pageFiles, page)
}
