package heapview

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/spindle-rts/spindle/internal/figure"
)

const (
	margin    = vg.Length(10)
	keyRow    = vg.Length(16)
	keySwatch = vg.Length(16)
)

// painter draws a chart on any of the plotting library's canvases.
type painter struct {
	*Chart
	figure.Repertoire
	hideMarks bool
	bigTitle  bool // the job has a line to itself
}

// drawAll draws the panels with the key on their right.
func (p painter) drawAll(c draw.Canvas) error {
	c = draw.Crop(c, margin, -margin, margin, -margin)
	width := p.drawKey(draw.Crop(c, c.Size().X*0.68, 0, 0, -2*margin), p.Series, true)
	return p.drawPanels(draw.Crop(c, 0, -width-margin, 0, 0))
}

// drawKey lists the series in the order of the stack, at the canvas's right
// edge if snug, and returns the width taken.
func (p painter) drawKey(c draw.Canvas, series []Series, snug bool) (width vg.Length) {
	row := min(keyRow, c.Size().Y/vg.Length(len(series)+1))
	key := plot.NewLegend()
	key.TextStyle = figure.Style(row * 0.6)
	key.Top, key.Left, key.Padding, key.ThumbnailWidth = true, true, row*0.3, keySwatch
	key.YPosition = draw.PosCenter
	for _, s := range slices.Backward(series) {
		label := p.Fit(s.Label, key.TextStyle, c.Size().X-keySwatch-margin)
		key.Add(label, &plotter.Polygon{Color: s.Colour})
		width = max(width, figure.Width(key.TextStyle, label)+keySwatch+margin)
	}
	if snug {
		c.Min.X = c.Max.X - width
	}
	key.Draw(c)
	return width
}

func (p painter) drawPanels(c draw.Canvas) error {
	tiles := draw.Tiles{Rows: len(p.Panels), Cols: 1, PadY: margin}
	for i, panel := range p.Panels {
		graph, err := p.graph(panel, c.Size().X)
		if err != nil {
			return err
		}
		graph.Draw(tiles.At(c, 0, i))
	}
	return nil
}

func (p painter) graph(panel Panel, width vg.Length) (*plot.Plot, error) {
	g := plot.New()
	factor, unit := scale(p.MaxSize, panel.ValueUnit)
	g.Title.TextStyle.Font, g.Title.Padding = font.From(figure.Sans, 12), margin
	peak := fmt.Sprintf("peak %s at %s", panel.amount(panel.Peak().Total), panel.moment(panel.Peak().Time))
	if len(panel.Samples) == 0 {
		peak = "no samples"
	}
	if style := g.Title.TextStyle; p.bigTitle {
		g.Title.Text = p.Fit(panel.Title, style, width) + "\n" + p.Fit(peak, style, width)
	} else {
		g.Title.Text = p.Fit(panel.Title+": "+peak, style, width)
	}
	for axis, label := range map[*plot.Axis]string{&g.X: panel.SampleUnit, &g.Y: unit} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = font.From(figure.Sans, 10), font.From(figure.Sans, 9)
		axis.Label.Text, axis.Padding = p.Fit(label, axis.Label.TextStyle, width/3), 0
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{Y: 0xe4}
	g.Add(grid)

	floor := make(plotter.XYs, len(panel.Times))
	for i, t := range panel.Times {
		floor[i].X = t
	}
	for i := 0; i < len(p.Series) && len(floor) > 0; i++ {
		roof := slices.Clone(floor)
		for j, size := range panel.Sizes[i] {
			roof[j].Y += size / factor
		}
		slices.Reverse(floor)
		area, err := plotter.NewPolygon(slices.Concat(roof, floor))
		if err != nil {
			return nil, err
		}
		// An outline parts neighbours of like colour, but hides a dense profile.
		area.Color, area.LineStyle.Color, area.Width = p.Series[i].Colour, color.Gray{Y: 0x50}, 0.25
		if len(roof) > pictureSamples/4 {
			area.Width = 0
		}
		g.Add(area)
		floor = roof
	}
	if !p.hideMarks {
		g.Add(markers{p, panel.Marks})
	}
	// The floors keep the tick finder from a range too small to divide.
	g.X.Min, g.X.Max = 0, max(cmp.Or(p.MaxTime, 1), 1e-9)
	g.Y.Min, g.Y.Max = 0, max(p.MaxSize/factor, 1)*1.05
	g.X.Tick.Marker = plot.ConstantTicks(figure.Ticks(0, g.X.Max, 10))
	g.Y.Tick.Marker = plot.ConstantTicks(figure.Ticks(0, g.Y.Max, 8))
	return g, nil
}

// markers is a [plot.Plotter] that leaves out what would be drawn over.
type markers struct {
	painter painter
	marks   []Mark
}

func (m markers) Plot(c draw.Canvas, g *plot.Plot) {
	toX, _ := g.Transforms(&c)
	line := draw.LineStyle{Color: color.Gray{Y: 0x40}, Width: 0.5, Dashes: []vg.Length{3, 3}}
	style := figure.Style(8)
	style.YAlign = draw.YTop
	lineFrom, textFrom := c.Min.X, c.Min.X
	for _, mark := range m.marks {
		x := toX(mark.Time)
		if x < lineFrom || x > c.Max.X {
			continue
		}
		c.StrokeLine2(line, x, c.Min.Y, x, c.Max.Y)
		lineFrom = x + 4
		if room := min(c.Max.X-x, 120); mark.Text != "" && x >= textFrom && room > 30 {
			label := m.painter.Fit(mark.Text, style, room)
			c.FillText(style, vg.Point{X: x + 2, Y: c.Max.Y}, label)
			textFrom = x + figure.Width(style, label) + 4
		}
	}
}
