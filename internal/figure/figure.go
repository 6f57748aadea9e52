// Package figure has what the pictures of heaps and of traces share: the font, text
// that fits, round ticks and the SVG and PNG canvases.
package figure

import (
	"image/color"
	"io"
	"math"
	"strconv"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/spindle-rts/spindle/internal/text"
)

// Sans has the metrics of Helvetica and Arial, which viewers put in its place.
var Sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

// Style is black text of a size.
func Style(size vg.Length) draw.TextStyle {
	return draw.TextStyle{Color: color.Black, Font: font.From(Sans, size), Handler: plot.DefaultTextHandler}
}

// Width is the room that s needs. A character that the font lacks is given a full
// square, as an SVG's viewer will draw an ideograph or an emoji there.
func Width(style draw.TextStyle, s string) vg.Length {
	return faceWidth(font.DefaultCache.Lookup(style.Font, style.Font.Size), s)
}

func faceWidth(face font.Face, s string) vg.Length {
	width := face.Width(s)
	for _, r := range s {
		if r > unicode.MaxASCII && !hasGlyph(face, r) {
			width += face.Font.Size - face.Width(string(r))
		}
	}
	return width
}

// Repertoire tells the characters that a format has from those to spell out.
type Repertoire func(rune) bool

// Fit makes s safe to draw and no wider than width, down to eight characters.
func (has Repertoire) Fit(s string, style draw.TextStyle, width vg.Length) string {
	s = text.SpellOut(text.Label(s), has)
	fitted := text.Shorten(s, 300)
	for most := len([]rune(fitted)); most > 8 && Width(style, fitted) > width; {
		most -= 1 + most/20
		fitted = text.Shorten(s, most)
	}
	return fitted
}

// Sheet is an empty picture in some format.
type Sheet struct {
	Canvas vg.CanvasWriterTo
	Repertoire
}

// SVG leaves it to the viewer to find a font for any character.
func SVG(width, height vg.Length) Sheet {
	return Sheet{&svgCanvas{Canvas: vgsvg.New(width, height)}, unicode.IsGraphic}
}

// PNG has two pixels to a point.
func PNG(width, height vg.Length) Sheet {
	face := font.DefaultCache.Lookup(Sans, 1)
	canvas := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(144))
	return Sheet{vgimg.PngCanvas{Canvas: canvas}, func(r rune) bool { return hasGlyph(face, r) }}
}

func hasGlyph(face font.Face, r rune) bool {
	glyph, err := face.Face.GlyphIndex(nil, r)
	return err == nil && glyph != 0
}

// Write paints the sheet and writes it out.
func (s Sheet) Write(w io.Writer, paint func(draw.Canvas) error) error {
	area := draw.New(s.Canvas)
	// Without a background, black text is lost in a dark viewer.
	area.SetColor(color.White)
	area.Fill(area.Path())
	if err := paint(area); err != nil {
		return err
	}
	_, err := s.Canvas.WriteTo(w)
	return err
}

// Ticks divides a range, from 0 up, into at most so many steps of 1, 2 or 5 times a power of ten.
// The library's own ticks may step by 3 or 7, and start anywhere.
func Ticks(low, high float64, most int) (ticks []plot.Tick) {
	least := (high - low) / float64(most)
	if !(least > 0) {
		return nil
	}
	step := math.Pow10(int(math.Floor(math.Log10(least))))
	for _, multiple := range []float64{1, 2, 5, 10} {
		if step*multiple >= least {
			step *= multiple
			break
		}
	}
	const slack = 1e-9 // for rounding
	decimals := max(0, int(math.Ceil(-math.Log10(step)-slack)))
	for i := range most + 1 {
		if value := (max(0, math.Ceil(low/step-slack)) + float64(i)) * step; value <= high+step*slack {
			ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'f', decimals, 64)})
		}
	}
	return ticks
}
