package heapview

import (
	"crypto/sha256"
	"fmt"
	"image/color"

	"gonum.org/v1/plot/palette"
)

var otherColour = color.Gray{Y: 0xc8}

// Colour depends on the band's name alone, so that it is the same in every run.
// A fixed palette would give two of twenty bands the same colour most times.
func Colour(label string) color.Color {
	h := sha256.Sum256([]byte(bareName(label)))
	return palette.HSVA{
		H: float64(h[0]) / 256,
		S: 0.35 + 0.45*float64(h[1])/255,
		V: 0.62 + 0.33*float64(h[2])/255,
		A: 1,
	}
}

func hex(c color.Color) string {
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
