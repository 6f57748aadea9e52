package gc

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// The program extends a list that the marker is following, by far more than the last cycle suggested.
func TestMarkerGainsOnAGrowingStream(t *testing.T) {
	const live, runway, nursery, growth, cell = 8 << 20, 4 << 20, 4 << 20, 2 << 20, 3 * abi.Word
	p := pacer{density: 1.0 / 1000}
	p.begin(live, runway)
	for behind := Work(live / cell); behind > 0 && p.grown < 1<<30; {
		step := p.next(false, false, false, nursery)
		behind += growth/cell - step
		p.learn(&Outcome{Before: Marking, After: Marking, Work: step, Live: live + p.grown}, growth, 1, nursery)
	}
	assert.Less(t, p.grown, abi.Addr(8*runway))
}
