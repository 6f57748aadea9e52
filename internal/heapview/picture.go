package heapview

import (
	"io"
	"unicode"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"

	"github.com/spindle-rts/spindle/internal/figure"
)

func (c *Chart) size() (width, height vg.Length) {
	return 12 * vg.Inch, vg.Length(3+3*len(c.Panels)) * vg.Inch
}

func (c *Chart) write(w io.Writer, sheet figure.Sheet) error {
	return sheet.Write(w, painter{Chart: c, Repertoire: sheet.Repertoire, bigTitle: true}.drawAll)
}

// WriteSVG draws the chart as SVG.
func (c *Chart) WriteSVG(w io.Writer) error { return c.write(w, figure.SVG(c.size())) }

// WritePNG draws the chart as PNG.
func (c *Chart) WritePNG(w io.Writer) error { return c.write(w, figure.PNG(c.size())) }

// WritePDF draws the chart as PDF.
func (c *Chart) WritePDF(w io.Writer) error {
	return c.write(w, figure.Sheet{Canvas: pdfCanvas{vgpdf.New(c.size())}, Repertoire: isLatin1})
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
