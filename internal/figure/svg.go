package figure

import (
	"bytes"
	"fmt"
	"io"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// svgCanvas holds each text to the width that was laid out for it. The library names
// one font, and a viewer that lacks it takes another, whose wider labels would overprint.
// Embedding the font would add half a megabyte to every picture.
type svgCanvas struct {
	*vgsvg.Canvas
	widths []vg.Length
}

func (c *svgCanvas) FillString(face font.Face, at vg.Point, s string) {
	c.widths = append(c.widths, faceWidth(face, s))
	c.Canvas.FillString(face, at, s)
}

func (c *svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var plain, out bytes.Buffer
	if _, err := c.Canvas.WriteTo(&plain); err != nil {
		return 0, err
	}
	// Neither pattern can be in a label, whose quotes and brackets are escaped.
	const family = `style="font-family:Liberation Sans`
	parts := bytes.Split(bytes.ReplaceAll(plain.Bytes(), []byte(family), []byte(family+",Arial,Helvetica,sans-serif")), []byte("<text "))
	out.Write(parts[0])
	for i, part := range parts[1:] {
		fmt.Fprintf(&out, `<text textLength="%.1f" lengthAdjust="spacingAndGlyphs" %s`, c.widths[i], part)
	}
	return out.WriteTo(w)
}
