package footprint

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCurveKeepsSpikesInAnyOrder(t *testing.T) {
	const n = 100_000
	point := func(i int) Point {
		return Point{uint64(i) * 1000, 50 + map[int]uint64{4321: 900}[i] - map[int]uint64{4322: 49}[i]}
	}
	var ordered, shuffled Curve
	for i, j := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
		ordered.Add(point(i))
		shuffled.Add(point(j))
	}
	points := ordered.Points()
	assert.LessOrEqual(t, len(points), 2*mostStretches)
	assert.Subset(t, points, []Point{{0, 50}, {4321e3, 950}, {4322e3, 1}, point(n - 1)})
	assert.Equal(t, points, shuffled.Points())
}
