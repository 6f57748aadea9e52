package traceview

import (
	"fmt"
	"image/color"
	"io"
	"math"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/spindle-rts/spindle/internal/figure"
	"github.com/spindle-rts/spindle/internal/footprint"
	"github.com/spindle-rts/spindle/internal/text"
)

// The picture's measures, in points.
const (
	pictureWidth   = 900
	plotLeft       = 60
	plotWidth      = 810
	titleHeight    = 44
	headingHeight  = 24
	activityHeight = 110
	heapHeight     = 110
	axisHeight     = 40
	mostDots       = 100
	// pictureCells bounds the steps in all lanes, and so the size of an SVG.
	pictureCells = 32 * plotWidth
)

var (
	ruleColour = color.Gray{0x66}
	sizeColour = color.RGBA{0x6a, 0x51, 0xa3, 0xff}
	liveColour = color.RGBA{0x00, 0x9e, 0x73, 0xff}
)

// picture draws the markers, the activity of all capabilities, a lane for each, and
// the heap, one above another on the same times.
type picture struct {
	sketch
	out    io.Writer
	format string
}

// NewPicture returns a Timeline that draws the run from a time on, as "svg" or "png".
func NewPicture(out io.Writer, format string, from uint64) Timeline {
	return &picture{sketch: sketch{density: newDensity(from)}, out: out, format: format}
}

// painter works down a picture, a panel at a time.
type painter struct {
	draw.Canvas
	figure.Repertoire
	*sketch
	run *Summary
	// y is the bottom of what has been drawn.
	y vg.Length
	// panels are the areas that markers' lines cross.
	panels []vg.Rectangle
}

func (p *picture) Finish(s *Summary) error {
	p.cover(len(s.caps), s.shown.end)
	height := titleHeight + 2*headingHeight + activityHeight + laneHeight(len(s.caps))*vg.Length(len(s.caps)) + axisHeight
	marks, peak := p.marks(), p.heap.Extent().Bytes
	if len(marks) > 0 {
		height += marksHeight
	}
	if peak > 0 {
		height += headingHeight + heapHeight
	}
	newSheet := figure.SVG
	if p.format == "png" {
		newSheet = figure.PNG
	}
	sheet := newSheet(pictureWidth, height)
	return sheet.Write(p.out, func(c draw.Canvas) error {
		d := painter{Canvas: c, Repertoire: sheet.Repertoire, sketch: &p.sketch, run: s, y: height}
		d.drawTitle()
		named := d.drawMarkNames(marks)
		d.drawActivity()
		d.drawLanes()
		if peak > 0 {
			d.drawHeap(peak)
		}
		d.drawTimeAxis()
		d.drawMarkLines(named)
		return nil
	})
}

func laneHeight(lanes int) vg.Length { return vg.Length(min(max(520/max(lanes, 1), 3), 44)) }

func (d *painter) x(time uint64) vg.Length {
	shown := d.run.shown
	return plotLeft + vg.Length(plotWidth*float64(elapsed(shown.start, min(time, shown.end)))/float64(shown.length()))
}

// take moves down past a panel of some height.
func (d *painter) take(height vg.Length) vg.Rectangle {
	d.y -= height
	return vg.Rectangle{Min: vg.Point{X: plotLeft, Y: d.y}, Max: vg.Point{X: plotLeft + plotWidth, Y: d.y + height}}
}

func (d *painter) fill(r vg.Rectangle, c color.Color) {
	d.SetColor(c)
	d.Fill(r.Path())
}

func (d *painter) drawTitle() {
	title, remark := figure.Style(13), figure.Style(9)
	remark.Color = ruleColour
	d.take(titleHeight)
	d.FillText(title, vg.Point{X: plotLeft, Y: d.y + 21}, d.Fit(d.run.title(), title, plotWidth))
	facts := text.Plural(len(d.run.caps), "capability")
	if d.run.timed && d.run.last > d.run.first {
		facts += ", " + duration(d.run.shown.length())
	}
	d.FillText(remark, vg.Point{X: plotLeft, Y: d.y + 8}, strings.Join(append([]string{facts + "."}, d.remarks(d.run)...), " "))
}

type keyEntry struct {
	name   string
	colour color.Color
}

// beginPanel draws a heading with its key, and returns the area under it.
func (d *painter) beginPanel(heading string, height vg.Length, key ...keyEntry) vg.Rectangle {
	d.take(headingHeight)
	d.FillText(figure.Style(10), vg.Point{X: plotLeft, Y: d.y + 4}, heading)
	style, x := figure.Style(9), vg.Length(plotLeft+130)
	for _, k := range key {
		d.fill(vg.Rectangle{Min: vg.Point{X: x, Y: d.y + 5}, Max: vg.Point{X: x + 9, Y: d.y + 14}}, k.colour)
		d.FillText(style, vg.Point{X: x + 12, Y: d.y + 4}, k.name)
		x += style.Width(k.name) + 26
	}
	area := d.take(height)
	d.panels = append(d.panels, area)
	return area
}

func (d *painter) labelLeft(y vg.Length, label string) {
	style := figure.Style(9)
	style.XAlign, style.YAlign = draw.XRight, draw.YCenter
	d.FillText(style, vg.Point{X: plotLeft - 6, Y: y}, label)
}

func (d *painter) drawScale(area vg.Rectangle, top float64, steps int, unit string) {
	for _, tick := range figure.Ticks(0, top, steps) {
		y := area.Min.Y + area.Size().Y*vg.Length(tick.Value/top)
		d.StrokeLine2(draw.LineStyle{Color: color.NRGBA{A: 0x30}, Width: 0.5}, plotLeft-3, y, area.Max.X, y)
		d.labelLeft(y, tick.Label+unit)
	}
}

func (d *painter) drawActivity() {
	var key []keyEntry
	for _, a := range []Activity{Haskell, GC, Waiting, idle} {
		key = append(key, keyEntry{d.run.activityName(a), activityColours[a]})
	}
	area, lanes := d.beginPanel("Activity, in capabilities", activityHeight, key...), len(d.run.caps)
	mean := make([]shares, plotWidth)
	for c := range lanes {
		for i, part := range d.resample(c, d.run.shown.start, d.run.shown.end, plotWidth) {
			for a, share := range part {
				mean[i][a] += share / float64(lanes)
			}
		}
	}
	d.drawStack(area, mean)
	d.drawScale(area, float64(lanes), min(lanes, 5), "")
}

func (d *painter) drawLanes() {
	lanes := len(d.run.caps)
	height := laneHeight(lanes)
	area := d.beginPanel("Each capability", height*vg.Length(lanes))
	for c := range lanes {
		lane := area
		lane.Max.Y -= height * vg.Length(c)
		lane.Min.Y = lane.Max.Y - height + max(1, vg.Length(int(height/8)))
		d.drawStack(lane, d.resample(c, d.run.shown.start, d.run.shown.end, min(plotWidth, max(pictureCells/lanes, 90))))
		if height >= 10 || c%8 == 0 {
			d.labelLeft((lane.Min.Y+lane.Max.Y)/2, fmt.Sprint(c))
		}
	}
}

// drawStack fills each part of an area to the shares of its activities. Each goes
// behind the next, as high as all below it together, so that no seams show.
func (d *painter) drawStack(area vg.Rectangle, parts []shares) {
	d.fill(area, activityColours[idle])
	for top := Waiting; top > idle; top-- {
		var outline []vg.Point
		y := area.Min.Y
		for i, part := range append(parts, shares{}) {
			sum := 0.0
			for _, share := range part[Haskell : top+1] {
				sum += share
			}
			// Rounding to a pixel leaves fewer steps.
			next := area.Min.Y + vg.Length(math.Round(2*min(sum, 1)*float64(area.Size().Y))/2)
			if x := area.Min.X + area.Size().X*vg.Length(i)/vg.Length(len(parts)); next != y {
				outline, y = append(outline, vg.Point{X: x, Y: y}, vg.Point{X: x, Y: next}), next
			}
		}
		d.FillPolygon(activityColours[top], outline)
	}
}

func (d *painter) drawHeap(peak uint64) {
	area := d.beginPanel("Memory", heapHeight, keyEntry{"Heap size", sizeColour}, keyEntry{"Live data", liveColour})
	top := 1.05 * float64(peak)
	factor, unit := text.ByteUnit(top / 2)
	d.drawScale(area, top/factor, 5, " "+unit)
	place := func(p footprint.Point) vg.Point {
		return vg.Point{X: d.x(p.Time), Y: area.Min.Y + heapHeight*vg.Length(float64(p.Bytes)/top)}
	}
	curve := func(c *footprint.Curve, colour color.Color) {
		var line []vg.Point
		points := c.Points()
		for i, p := range points {
			// A size holds until it is next measured.
			until := area.Max.X
			if i+1 < len(points) {
				until = d.x(points[i+1].Time)
			}
			line = append(line, place(p), vg.Point{X: until, Y: place(p).Y})
		}
		d.StrokeLines(draw.LineStyle{Color: colour, Width: 1.2}, line)
	}
	curve(&d.heap.Size, sizeColour)
	curve(&d.heap.Live, liveColour)
	// Dots show how seldom live data is measured, and that it was at the very end.
	if live := d.heap.Live.Points(); len(live) <= mostDots {
		for _, p := range live {
			d.DrawGlyphNoClip(draw.GlyphStyle{Color: liveColour, Radius: 2, Shape: draw.CircleGlyph{}}, place(p))
		}
	}
}

func (d *painter) drawTimeAxis() {
	shown := d.run.shown
	unit, name := 1e3, "Time (µs)"
	switch {
	case !d.run.timed:
		name = "Messages"
	case shown.end >= 2e9:
		unit, name = 1e9, "Time (s)"
	case shown.end >= 2e6:
		unit, name = 1e6, "Time (ms)"
	}
	// Far into a run, a short window's ticks have many digits.
	steps := 12
	if shown.end/shown.length() > 1e4 {
		steps = 8
	}
	line, style, y := draw.LineStyle{Color: ruleColour, Width: 0.5}, figure.Style(9), d.y-3
	style.XAlign, style.YAlign = draw.XCenter, draw.YTop
	d.StrokeLine2(line, plotLeft, y, plotLeft+plotWidth, y)
	for _, tick := range figure.Ticks(float64(shown.start)/unit, float64(shown.end)/unit, steps) {
		x := d.x(uint64(math.Round(tick.Value * unit)))
		d.StrokeLine2(line, x, y, x, y-4)
		d.FillText(style, vg.Point{X: x, Y: y - 6}, tick.Label)
	}
	d.FillText(style, vg.Point{X: plotLeft + plotWidth/2, Y: y - 20}, name)
}
