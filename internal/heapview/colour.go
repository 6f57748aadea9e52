package heapview

import (
	"crypto/sha256"
	"image/color"
	"math"

	"gonum.org/v1/plot/palette"
)

var otherColour = color.Gray{Y: 0xc8}

// Distances between colours, in Oklab, where 0.02 can just be seen.
const (
	touchingApart = 0.16 // from the band above
	nearbyApart   = 0.08 // from the others that share a key with it
	nearby        = 14
)

// Colour is the band's first choice, which depends on its name alone, so that it is
// the same in every run. A fixed palette would give two of twenty bands the same
// colour most times.
func Colour(label string) color.Color { return choice(label, 0) }

func choice(label string, n int) palette.HSVA {
	h := sha256.Sum256([]byte(bareName(label)))
	for range n {
		h = sha256.Sum256(h[:])
	}
	return palette.HSVA{H: float64(h[0]) / 256, S: 0.35 + 0.45*float64(h[1])/255, V: 0.62 + 0.33*float64(h[2])/255, A: 1}
}

// colourApart gives each series, from the top down, the first of its choices that
// stands apart from those above it, or else the one that comes nearest to doing so.
func colourApart(series []Series) {
	const choices = 24
	var above []oklab
	for i := range series {
		best := -1.0
		for n := 0; n < choices && best < 1; n++ {
			c := choice(series[i].Label, n)
			lab, room := toOklab(c), math.Inf(1)
			for j, other := range above {
				if j == len(above)-1 {
					// Cubed, so that when nothing meets both needs this one gives least.
					room = min(room, math.Pow(lab.distance(other)/touchingApart, 3))
				} else {
					room = min(room, lab.distance(other)/nearbyApart)
				}
			}
			if room > best {
				best, series[i].Colour = room, c
			}
		}
		above = append(above[max(0, len(above)+1-nearby):], toOklab(series[i].Colour))
	}
}

// spare is far from c in lightness. The page falls back on it when a search or a
// hidden band brings two like colours together.
func spare(c color.Color) color.Color {
	hue := palette.HSVAModel.Convert(c).(palette.HSVA).H
	if toOklab(c)[0] > 0.62 {
		return palette.HSVA{H: hue, S: 0.7, V: 0.33, A: 1}
	}
	return palette.HSVA{H: hue, S: 0.17, V: 1, A: 1}
}

// oklab is a colour in Björn Ottosson's space, in which distance follows the eye.
type oklab [3]float64

func toOklab(c color.Color) oklab {
	linear := func(v uint32) float64 { return math.Pow(float64(v)/0xffff, 2.2) }
	red, green, blue, _ := c.RGBA()
	r, g, b := linear(red), linear(green), linear(blue)
	l := math.Cbrt(0.4122*r + 0.5363*g + 0.0514*b)
	m := math.Cbrt(0.2119*r + 0.6807*g + 0.1074*b)
	s := math.Cbrt(0.0883*r + 0.2817*g + 0.6300*b)
	return oklab{0.2105*l + 0.7936*m - 0.0041*s, 1.9780*l - 2.4286*m + 0.4506*s, 0.0259*l + 0.7828*m - 0.8087*s}
}

func (a oklab) distance(b oklab) float64 {
	return math.Hypot(a[0]-b[0], math.Hypot(a[1]-b[1], a[2]-b[2]))
}
