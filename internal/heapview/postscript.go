package heapview

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgeps"

	"github.com/spindle-rts/spindle/internal/figure"
	"github.com/spindle-rts/spindle/internal/text"
)

// Page holds hp2ps's choices of layout.
type Page struct {
	EPSWidth  float64 // in points; 0 is for a sheet of paper
	Upright   bool    // not turned to landscape
	KeyApart  bool    // the key on pages of its own, which EPS cannot have
	BigTitle  bool
	HideMarks bool
}

// KeyRows is how many series hp2ps puts in the key of one page.
const KeyRows = 20

// The area that hp2ps draws in, in points.
const pageWidth, pageHeight = 648, 432

// fontSetup defines the library's font as Helvetica in Latin-1, which every
// printer has. PostScript's own Latin-1 differs from ASCII in three places.
const fontSetup = `/%s /Helvetica findfont dup length dict begin
{1 index /FID ne {def} {pop pop} ifelse} forall
/Encoding ISOLatin1Encoding 256 array copy
dup 39 /quotesingle put dup 45 /hyphen put dup 96 /grave put def
currentdict end definefont pop
`

// WritePostScript draws the chart where hp2ps would put it on the page.
func (c *Chart) WritePostScript(w io.Writer, page Page) error {
	p := painter{c, isLatin1, page.HideMarks, page.BigTitle}
	pages := []func(draw.Canvas) error{p.drawAll}
	if page.KeyApart && page.EPSWidth == 0 {
		pages = nil
		for series := range slices.Chunk(c.Series, KeyRows) {
			pages = append(pages, func(c draw.Canvas) error { p.drawKey(c, series, false); return nil })
		}
		slices.Reverse(pages) // The top of the stack is listed first.
		pages = append(pages, p.drawPanels)
	}

	version, box, place := "", "0 0 595 842", "-90 rotate -756 72 translate"
	if page.EPSWidth > 0 {
		factor := page.EPSWidth / pageWidth
		version, place = " EPSF-3.0", fmt.Sprintf("%f dup scale", factor)
		box = fmt.Sprintf("0 0 %.0f %.0f", math.Round(page.EPSWidth), math.Round(factor*pageHeight))
	} else if page.Upright {
		box, place = "72 108 720 540", "72 108 translate"
	}
	var b bytes.Buffer
	fmt.Fprintf(&b, "%%!PS-Adobe-3.0%s\n%%%%Title: (%s)\n", version, psEscape(text.SpellOut(text.Shorten(text.Label(c.Panels[0].Job), 60), isLatin1)))
	fmt.Fprintf(&b, "%%%%Creator: spindle\n%%%%BoundingBox: %s\n%%%%Pages: %d\n%%%%EndComments\n", box, len(pages))
	face := font.DefaultCache.Lookup(figure.Sans, 1)
	fmt.Fprintf(&b, "%%%%BeginProlog\n"+fontSetup+"%%%%EndProlog\n", face.Name())
	for i, paint := range pages {
		body, err := psBody(paint)
		if err != nil {
			return err
		}
		fmt.Fprintf(&b, "%%%%Page: %d %[1]d\ngsave\n%s\n%sgrestore\nshowpage\n", i+1, place, body)
	}
	b.WriteString("%%EOF\n")
	_, err := b.WriteTo(w)
	return err
}

// psBody returns the library's drawing without its frame, which suits only a
// single encapsulated page.
func psBody(paint func(draw.Canvas) error) (string, error) {
	canvas := psCanvas{vgeps.New(pageWidth, pageHeight)}
	if err := paint(draw.New(canvas)); err != nil {
		return "", err
	}
	var b strings.Builder
	if _, err := canvas.WriteTo(&b); err != nil {
		return "", err
	}
	_, body, begun := strings.Cut(b.String(), "%%EndComments\n")
	body, ended := strings.CutSuffix(body, "showpage\n")
	if !begun || !ended {
		return "", errors.New("the plotting library's PostScript has an unexpected frame; this is a bug in Spindle")
	}
	return body, nil
}

// psCanvas escapes text. vgeps does not, so a label with ")" would run as code.
type psCanvas struct{ *vgeps.Canvas }

func (c psCanvas) FillString(face font.Face, at vg.Point, s string) {
	c.Canvas.FillString(face, at, psEscape(s))
}

// psEscape writes Latin-1 text as the inside of a PostScript string.
func psEscape(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '(' || r == ')' || r == '\\':
			b.WriteString(`\` + string(r))
		case r < ' ' || r > '~':
			fmt.Fprintf(&b, `\%03o`, byte(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
