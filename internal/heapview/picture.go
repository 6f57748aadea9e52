package heapview

import (
	"image/color"
	"io"
	"unicode"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

func (c *Chart) size() (width, height vg.Length) {
	return 12 * vg.Inch, vg.Length(3+3*len(c.Panels)) * vg.Inch
}

func (c *Chart) write(w io.Writer, canvas vg.CanvasWriterTo, canShow func(rune) bool) error {
	area := draw.New(canvas)
	// Without a background, black text is lost in a dark viewer.
	area.SetColor(color.White)
	area.Fill(area.Path())
	if err := (painter{Chart: c, canShow: canShow, bigTitle: true}).drawAll(area); err != nil {
		return err
	}
	_, err := canvas.WriteTo(w)
	return err
}

// WriteSVG draws the chart as SVG, whose viewer finds a font for any character.
func (c *Chart) WriteSVG(w io.Writer) error {
	return c.write(w, vgsvg.New(c.size()), unicode.IsGraphic)
}

// WritePNG draws the chart as PNG.
func (c *Chart) WritePNG(w io.Writer) error {
	face := font.DefaultCache.Lookup(sans, 1).Face
	canvas := vgimg.NewWith(vgimg.UseWH(c.size()), vgimg.UseDPI(144))
	return c.write(w, vgimg.PngCanvas{Canvas: canvas}, func(r rune) bool {
		glyph, err := face.GlyphIndex(nil, r)
		return err == nil && glyph != 0
	})
}

// WritePDF draws the chart as PDF.
func (c *Chart) WritePDF(w io.Writer) error {
	return c.write(w, pdfCanvas{vgpdf.New(c.size())}, isLatin1)
}

func isLatin1(r rune) bool { return r <= unicode.MaxLatin1 }

// pdfCanvas encodes text, which vgpdf passes as UTF-8 to a font of 256 codes.
type pdfCanvas struct{ *vgpdf.Canvas }

func (c pdfCanvas) FillString(face font.Face, at vg.Point, s string) {
	var latin1 []byte
	for _, r := range s {
		latin1 = append(latin1, byte(r))
	}
	c.Canvas.FillString(face, at, string(latin1))
}
