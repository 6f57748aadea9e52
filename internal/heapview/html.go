package heapview

import (
	"embed"
	"image/color"
	"io"
	"math"
	"slices"

	"github.com/spindle-rts/spindle/internal/footprint"
	"github.com/spindle-rts/spindle/internal/text"
	"github.com/spindle-rts/spindle/internal/webpage"
)

//go:embed page
var pageFiles embed.FS

// What a page holds at most, so that it opens at once whatever the profile.
const (
	pageSamples = 4000
	pageCells   = 1_000_000 // bands times samples
	pageBands   = 20_000
	pageMarks   = 5000
)

type pageColour struct {
	CSS string `json:"css"`
	Lab [3]int `json:"lab"` // Oklab in hundredths
}

func newPageColour(c color.Color) pageColour {
	lab := toOklab(c)
	return pageColour{webpage.Hex(c), [3]int{int(100 * lab[0]), int(100 * lab[1]), int(100 * lab[2])}}
}

type pageBand struct {
	Label string `json:"label"`
	// Colours has the band's own, and a spare.
	Colours [2]pageColour `json:"colours"`
	Peak    float64       `json:"peak"`
	Mean    float64       `json:"mean"`
	Rest    bool          `json:"rest"` // it sums the bands that did not fit
}

type pagePanel struct {
	Title     string            `json:"title"`
	Notes     []string          `json:"notes"`
	Times     []float64         `json:"times"`
	Sizes     [][]float64       `json:"sizes"`
	Marks     []Mark            `json:"marks"`
	Footprint []footprint.Table `json:"footprint"`
}

type pageData struct {
	Bands      []pageBand  `json:"bands"` // the largest last
	Panels     []pagePanel `json:"panels"`
	Top        int         `json:"top"`
	MaxTime    float64     `json:"maxTime"`
	SampleUnit string      `json:"sampleUnit"`
	ValueUnit  string      `json:"valueUnit"`
}

func (v View) writeHTML(w io.Writer) error {
	profiles, err := v.panels()
	if err != nil {
		return err
	}
	return webpage.Write(w, pageFiles, v.pageData(profiles))
}

func (v View) pageData(profiles []*Profile) pageData {
	samples := 1
	for _, p := range profiles {
		samples += min(len(p.Samples), pageSamples)
	}
	bands, room := largest(profiles), min(pageCells/samples, pageBands)
	chart := newChart(Layers(bands, room), pageSamples, profiles)
	peaks, means := map[string]float64{}, map[string]float64{}
	for _, p := range profiles {
		for _, b := range p.Bands {
			peaks[b.Label], means[b.Label] = max(peaks[b.Label], float64(b.Peak)), max(means[b.Label], math.Round(b.Mean))
		}
	}
	data := pageData{
		Bands: []pageBand{}, Top: min(v.Top, mostLayers), MaxTime: chart.MaxTime,
		SampleUnit: text.Label(v.Profile.SampleUnit), ValueUnit: text.Label(v.Profile.ValueUnit),
	}
	for i, s := range chart.Series {
		band := pageBand{Label: text.Label(s.Label), Colours: [2]pageColour{newPageColour(s.Colour), newPageColour(spare(s.Colour))}}
		for _, p := range chart.Panels {
			for _, size := range p.Sizes[i] {
				band.Peak = max(band.Peak, size)
			}
		}
		// The samples that the page leaves out may hold a band's peak.
		for _, label := range s.Bands {
			band.Peak, band.Mean = max(band.Peak, peaks[label]), band.Mean+means[label]
		}
		data.Bands = append(data.Bands, band)
	}
	if len(bands) > room {
		data.Bands[0].Label, data.Bands[0].Rest = text.Plural(len(bands)-room, "smaller band"), true
	}
	for _, p := range chart.Panels {
		notes := []string{"Peak " + p.amount(p.Peak().Total) + " at " + p.moment(p.Peak().Time) + ", " + text.Plural(len(p.Samples), "sample")}
		if len(p.Times) < len(p.Samples) {
			notes = append(notes, "the page holds "+text.Plural(len(p.Times), "sample")+", with every stretch's highest and lowest")
		}
		if len(p.Marks) > pageMarks {
			notes = append(notes, "the page holds the first "+text.Plural(pageMarks, "marker"))
		}
		marks := slices.Clone(first(p.Marks, pageMarks))
		for i := range marks {
			marks[i].Text = text.Shorten(text.Label(marks[i].Text), 200)
		}
		data.Panels = append(data.Panels, pagePanel{p.Title, append(notes, p.Warnings...), p.Times, p.Sizes, orEmpty(marks), p.Footprint.Tables(1e9)})
		data.MaxTime = max(data.MaxTime, seconds(p.Footprint.Extent().Time))
	}
	return data
}
