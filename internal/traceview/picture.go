package traceview

import (
	"fmt"
	"image/color"
	"io"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/spindle-rts/spindle/internal/traceview/event"
)

const (
	maxMarks  = 200
	rowFilled = 0.84
)

// Blue and orange stay apart for colour-blind readers.
var (
	activityColours = [activities]color.Color{color.Gray{0xee}, color.RGBA{0x00, 0x72, 0xb2, 0xff}, color.RGBA{0xe6, 0x9f, 0x00, 0xff}}
	markerColour    = color.Gray{0x33}
	failureColour   = color.RGBA{0xcc, 0x11, 0x11, 0xff}
)

// picture draws a row for each capability, filled to the share of each column's time
// that went to Haskell and to GC.
type picture struct {
	density
	out    io.Writer
	format string
	marks  []event.Event
	// unit is the nanoseconds in one unit of the horizontal axis.
	unit float64
}

// NewPicture returns a Timeline that draws the run from a time on, as "svg" or "png".
func NewPicture(out io.Writer, format string, from uint64) Timeline {
	return &picture{density: density{origin: from}, out: out, format: format}
}

func (p *picture) Span(s Span) { p.add(s) }

func (p *picture) Note(e *event.Event) {
	if (e.Kind == event.Marker || e.Kind == event.Failure) && len(p.marks) < maxMarks {
		p.marks = append(p.marks, event.Event{Kind: e.Kind, Time: e.Time, Text: printable(clip(e.Text, 30))})
	}
}

func (p *picture) Finish(s *Summary) error {
	p.cover(s.last)
	chart := plot.New()
	chart.Title.Text, chart.Title.Padding = printable(clip(s.title(), 100)), 8
	chart.Y.Label.Text = "Capability"
	switch {
	case !s.timed:
		p.unit, chart.X.Label.Text = 1e3, "Messages (the log has no times)"
	case s.last < 2e9:
		p.unit, chart.X.Label.Text = 1e6, "Time (ms)"
	default:
		p.unit, chart.X.Label.Text = 1e9, "Time (s)"
	}
	rows := max(len(s.caps), 1)
	rowHeight := vg.Length(min(max(640/rows, 3), 36))
	var ticks plot.ConstantTicks
	for c := 0; c < len(s.caps); c += int(12/rowHeight) + 1 {
		ticks = append(ticks, plot.Tick{Value: -float64(c), Label: fmt.Sprint(c)})
	}
	chart.Y.Tick.Marker = ticks
	start, end := float64(s.first)/p.unit, float64(max(s.last, s.first+1))/p.unit
	for c := range s.caps {
		base := -float64(c) - rowFilled/2
		fill(chart, idle, plotter.XYs{{X: start, Y: base}, {X: start, Y: base + rowFilled}, {X: end, Y: base + rowFilled}, {X: end, Y: base}})
		if c < len(p.rows) {
			// GC goes behind, as high as both together, so that the two stack.
			fill(chart, GC, p.outline(c, base, s, GC, Haskell))
			fill(chart, Haskell, p.outline(c, base, s, Haskell))
		}
	}
	chart.Add(p)
	// The space above the rows is for the markers' names.
	chart.X.Min, chart.X.Max, chart.Y.Min, chart.Y.Max = start, end, 0.5-float64(rows), 0.5+float64(16/rowHeight)

	const legendWidth = 70
	canvas, err := draw.NewFormattedCanvas(900, max(vg.Length(rows)*rowHeight+100, 150), p.format)
	if err != nil {
		return err
	}
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	chart.Draw(draw.Crop(whole, 6, -legendWidth, 6, -6))
	legend := plot.NewLegend()
	legend.Top, legend.Left, legend.Padding, legend.ThumbnailWidth = true, true, 3, 12
	for a, name := range [activities]string{"Idle", "Haskell", "GC"} {
		legend.Add(name, &plotter.Polygon{Color: activityColours[a]})
	}
	legend.Draw(draw.Crop(whole, whole.Max.X-legendWidth+8, 0, 0, -44))
	_, err = canvas.WriteTo(p.out)
	return err
}

func fill(chart *plot.Plot, a Activity, outline plotter.XYs) {
	if len(outline) > 0 {
		chart.Add(&plotter.Polygon{XYs: []plotter.XYs{outline}, Color: activityColours[a]})
	}
}

// outline is the stepped shape of some activities' share of a capability's time.
func (p *picture) outline(c int, base float64, s *Summary, shown ...Activity) (points plotter.XYs) {
	height := 0.0
	stepTo := func(time uint64, h float64) {
		if x := float64(time) / p.unit; h != height {
			points, height = append(points, plotter.XY{X: x, Y: base + height}, plotter.XY{X: x, Y: base + h}), h
		}
	}
	for i, spent := range p.rows[c] {
		start, end := max(p.origin+uint64(i)<<p.shift, s.first), min(p.origin+uint64(i+1)<<p.shift, s.last)
		if start >= end {
			continue
		}
		sum := uint64(0)
		for _, a := range shown {
			sum += spent[a]
		}
		stepTo(start, rowFilled*min(float64(sum)/float64(end-start), 1))
	}
	stepTo(s.last, 0)
	return points
}

// Plot draws the markers and errors, naming those that have room.
func (p *picture) Plot(c draw.Canvas, chart *plot.Plot) {
	x, _ := chart.Transforms(&c)
	style := chart.X.Tick.Label
	style.XAlign, style.YAlign = text.XLeft, text.YTop
	free := c.Min.X
	for _, m := range p.marks {
		at := x(float64(m.Time) / p.unit)
		if !c.ContainsX(at) {
			continue
		}
		if style.Color = markerColour; m.Kind == event.Failure {
			style.Color = failureColour
		}
		c.StrokeLine2(draw.LineStyle{Color: style.Color, Width: 0.6, Dashes: []vg.Length{3, 2}}, at, c.Min.Y, at, c.Max.Y)
		width := style.Width(m.Text)
		if left := min(at+3, c.Max.X-width); left >= free {
			c.FillText(style, vg.Point{X: left, Y: c.Max.Y}, m.Text)
			free = left + width + 4
		}
	}
}
