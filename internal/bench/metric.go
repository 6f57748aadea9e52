package bench

import (
	"math"
	"slices"
	"strconv"

	"github.com/aclements/go-moremath/stats"
)

// metric is one number that can be read from a sample.
type metric struct {
	name     string
	decimals int
	unit     string  // in benchstat's input
	scale    float64 // from the metric's own unit to that one
	of       func(Sample) float64
}

var (
	wallTime   = metric{"wall time, s", 3, "ns/op", 1e9, func(s Sample) float64 { return s.Seconds }}
	cpuTime    = metric{"CPU time, s", 3, "cpu-ns/op", 1e9, func(s Sample) float64 { return s.CPUSeconds }}
	peakMemory = metric{"peak memory, MB", 1, "peak-B", 1 << 20, func(s Sample) float64 { return s.PeakMB }}

	// costs come from the kernel, and every sample has them.
	costs = []metric{wallTime, cpuTime, peakMemory}

	// phases and counters come from the runtime, and need Sample.Stats.
	phases = []metric{
		{"mutator CPU, s", 3, "mut-ns/op", 1e9, func(s Sample) float64 { return s.Stats.MutatorSeconds }},
		{"collector CPU, s", 3, "gc-ns/op", 1e9, func(s Sample) float64 { return s.Stats.GCSeconds }},
	}
	counters = []metric{
		{"bytes allocated", 0, "B/op", 1, func(s Sample) float64 { return s.Stats.Allocated }},
		{"bytes copied", 0, "copied-B/op", 1, func(s Sample) float64 { return s.Stats.Copied }},
		{"maximum residency", 0, "residency-B", 1, func(s Sample) float64 { return s.Stats.MaxResidency }},
		{"collections", 0, "collections/op", 1, func(s Sample) float64 { return float64(len(s.Stats.Collections)) }},
	}
)

func (m metric) values(samples []Sample) []float64 {
	xs := make([]float64, len(samples))
	for i, s := range samples {
		xs[i] = m.of(s)
	}
	return xs
}

// format writes x with the digits of a whole number in groups of three.
func (m metric) format(x float64) string {
	s := strconv.FormatFloat(x, 'f', m.decimals, 64)
	for i := len(s) - 3; m.decimals == 0 && i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

func median(xs []float64) float64 {
	return stats.Sample{Xs: xs}.Quantile(0.5)
}

func varies(xs []float64) bool { return slices.Min(xs) != slices.Max(xs) }

// confidence is the level of the intervals around ratios.
const confidence = 0.95

// pairedRatio estimates xs/ys, where xs[i] and ys[i] were measured in the same
// turn. It returns the geometric mean of the turns' ratios, and Student's t
// interval for their logarithms. One turn gives bounds of NaN, and a zero in
// either list gives NaN throughout.
func pairedRatio(xs, ys []float64) (ratio, low, high float64) {
	nan := math.NaN()
	logs := make([]float64, len(xs))
	for i := range logs {
		if xs[i] <= 0 || ys[i] <= 0 {
			return nan, nan, nan
		}
		logs[i] = math.Log(xs[i] / ys[i])
	}
	mean, n := stats.Mean(logs), float64(len(logs))
	if n < 2 {
		return math.Exp(mean), nan, nan
	}
	margin := stats.InvCDF(stats.TDist{V: n - 1})((1+confidence)/2) * stats.StdDev(logs) / math.Sqrt(n)
	return math.Exp(mean), math.Exp(mean - margin), math.Exp(mean + margin)
}
