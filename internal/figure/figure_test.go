package figure

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTicksAreRound(t *testing.T) {
	for want, span := range map[string][2]float64{
		"0 20 40 60": {0, 73}, "2.5 2.6 2.7 2.8": {2.5, 2.8}, "100 200 300": {0.3, 347}, "1000.002 1000.004 1000.006": {1000.001, 1000.007}, "": {4, 4},
	} {
		var labels []string
		for _, tick := range Ticks(span[0], span[1], 5) {
			labels = append(labels, tick.Label)
		}
		assert.Equal(t, want, strings.Join(labels, " "))
	}
}

func TestFit(t *testing.T) {
	style, has := Style(10), PNG(1, 1).Repertoire
	assert.Equal(t, `λ\u6f22\x1b`, has.Fit("λ漢\x1b", style, 200))
	assert.LessOrEqual(t, style.Width(has.Fit(strings.Repeat("wide ", 500), style, 100)), 100*Style(1).Font.Size)
}
