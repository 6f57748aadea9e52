package traceview

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/spindle-rts/spindle/internal/figure"
)

const (
	markRows      = 3
	markTick      = 6
	marksHeight   = markRows*markRowHeight + markTick
	markRowHeight = 12
	markNameWidth = 190
	markSpacing   = 24 // between those that are named, whose lines would hide the lanes
)

func (m mark) colour() color.Color {
	if m.Error {
		return color.RGBA{0xcc, 0x11, 0x11, 0xff}
	}
	return color.Gray{0x33}
}

// drawMarkNames gives every mark a tick, and names those that have room in some row.
// Errors choose first. It returns those that it named.
func (d *painter) drawMarkNames(marks []mark) (named []mark) {
	if len(marks) == 0 {
		return nil
	}
	area, style := d.take(marksHeight), figure.Style(9)
	type extent struct{ left, right vg.Length }
	var rows [markRows][]extent
	for _, m := range slices.Concat(d.errors, d.markers) {
		x, line := d.x(m.Time), draw.LineStyle{Color: m.colour(), Width: 0.6}
		d.StrokeLine2(line, x, area.Min.Y, x, area.Min.Y+markTick)
		if len(marks) > plotWidth/markSpacing && slices.ContainsFunc(named, func(n mark) bool { return max(x-d.x(n.Time), d.x(n.Time)-x) < markSpacing }) {
			continue
		}
		name := d.Fit(m.Text, style, markNameWidth)
		left, right := x+3, x+3+figure.Width(style, name)
		if right > pictureWidth-4 {
			left, right = x-3-figure.Width(style, name), x-3
		}
		for r, row := range rows {
			if !slices.ContainsFunc(row, func(e extent) bool { return e.left < right+8 && left < e.right+8 }) {
				y := area.Min.Y + vg.Length(r)*markRowHeight + markTick + 1
				style.Color = m.colour()
				d.StrokeLine2(line, x, y, x, y+markRowHeight-1)
				d.FillText(style, vg.Point{X: left, Y: y}, name)
				rows[r], named = append(row, extent{left, right}), append(named, m)
				break
			}
		}
	}
	return named
}

func (d *painter) drawMarkLines(marks []mark) {
	for _, m := range marks {
		for _, panel := range d.panels {
			d.StrokeLine2(draw.LineStyle{Color: m.colour(), Width: 0.6, Dashes: []vg.Length{3, 3}}, d.x(m.Time), panel.Min.Y, d.x(m.Time), panel.Max.Y)
		}
	}
}
