package traceview

import (
	"math"
	"math/bits"
)

// precision is how many leading bits of a value choose its bucket, which keeps
// percentiles within 0.2%.
const precision = 10

// histogram gives percentiles of any number of durations in fixed memory.
type histogram struct {
	buckets     []uint64
	n, sum, max uint64
}

func (h *histogram) add(v uint64) {
	shift := max(bits.Len64(v)-precision, 0)
	i := shift<<precision + int(v>>shift)
	if i >= len(h.buckets) {
		h.buckets = append(h.buckets, make([]uint64, i+1-len(h.buckets))...)
	}
	h.buckets[i]++
	h.n, h.sum, h.max = h.n+1, h.sum+v, max(h.max, v)
}

// percentile is by nearest rank.
func (h *histogram) percentile(p float64) uint64 {
	rank, seen := uint64(math.Ceil(p*float64(h.n)/100)), uint64(0)
	for i, n := range h.buckets {
		if seen += n; n > 0 && seen >= rank {
			top := uint64(i&(1<<precision-1)+1)<<(i>>precision) - 1
			return min(top, h.max)
		}
	}
	return 0
}
