package heapview

import (
	"embed"
	"html/template"
	"io"
	"slices"
)

// page/uplot holds uPlot 1.6.32, as published on npm.
//
//go:embed page
var pageFiles embed.FS

// What a page holds at most, so that it opens at once whatever the profile.
const (
	pageSamples = 4000
	pageCells   = 1_000_000 // bands times samples
	pageMarks   = 5000
)

type pageBand struct {
	Label  string `json:"label"`
	Colour string `json:"colour"`
	Rest   bool   `json:"rest"` // it sums the bands that did not fit
}

type pagePanel struct {
	Title string      `json:"title"`
	Notes []string    `json:"notes"`
	Times []float64   `json:"times"`
	Sizes [][]float64 `json:"sizes"`
	Marks []Mark      `json:"marks"`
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
	page := template.New("page.html").Funcs(template.FuncMap{
		"script": asset[template.JS], "style": asset[template.CSS], "text": asset[string],
	})
	if page, err = page.ParseFS(pageFiles, "page/page.html"); err != nil {
		return err
	}
	return page.Execute(w, v.pageData(profiles))
}

func asset[T ~string](name string) (T, error) {
	b, err := pageFiles.ReadFile("page/" + name)
	return T(b), err
}

func (v View) pageData(profiles []*Profile) pageData {
	samples := 1
	for _, p := range profiles {
		samples += min(len(p.Samples), pageSamples)
	}
	bands, room := largest(profiles), pageCells/samples
	chart := newChart(Layers(bands, room), pageSamples, profiles)
	data := pageData{
		Bands: []pageBand{}, Top: min(v.Top, mostLayers), MaxTime: chart.MaxTime,
		SampleUnit: Printable(v.Profile.SampleUnit), ValueUnit: Printable(v.Profile.ValueUnit),
	}
	for _, s := range chart.Series {
		data.Bands = append(data.Bands, pageBand{Label: Printable(s.Label), Colour: hex(s.Colour)})
	}
	if len(bands) > room {
		data.Bands[0].Label, data.Bands[0].Rest = count(len(bands)-room, "smaller band"), true
	}
	for _, p := range chart.Panels {
		notes := []string{"Peak " + p.amount(p.Peak().Total) + " at " + p.moment(p.Peak().Time) + ", " + count(len(p.Samples), "sample")}
		if len(p.Times) < len(p.Samples) {
			notes = append(notes, "the page holds "+count(len(p.Times), "sample")+", with every stretch's highest and lowest")
		}
		if len(p.Marks) > pageMarks {
			notes = append(notes, "the page holds the first "+count(pageMarks, "marker"))
		}
		marks := slices.Clone(first(p.Marks, pageMarks))
		for i := range marks {
			marks[i].Text = shorten(Printable(marks[i].Text), 200)
		}
		data.Panels = append(data.Panels, pagePanel{p.Title, append(notes, p.Warnings...), p.Times, p.Sizes, orEmpty(marks)})
	}
	return data
}
