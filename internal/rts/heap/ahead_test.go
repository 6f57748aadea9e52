package heap_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// growTo fills the old space up to size, and returns the end of its last block.
func growTo(h *heap.Heap, size abi.Addr, each func(end abi.Addr)) (end abi.Addr) {
	var cursor heap.Cursor
	for end < abi.OldBase+size {
		end = (cursor.Alloc(&h.Old, heap.MaxMovable) + 1).RoundUp(heap.BlockSize)
		each(end)
	}
	return end
}

func TestPagerIsSentAheadOfTheLastBlock(t *testing.T) {
	h, pager := newHeap(t), &host.Pager{}
	h.Old.Pager = pager
	const size = 160 << 20
	growTo(h, size, func(end abi.Addr) {
		require.GreaterOrEqual(t, pager.From, end)
		require.LessOrEqual(t, pager.From.RoundUp(pager.Step)+pager.Step, pager.To, "it has a step to take")
		require.LessOrEqual(t, pager.To-end, max((end-abi.OldBase)/16, host.HugePageSize))
		require.Equal(t, end-abi.OldBase >= 128<<20, pager.Step == host.HugePageSize)
		require.Zero(t, pager.To.Load(), "the mapping reaches past the order")
	})
	assert.LessOrEqual(t, abi.Addr(pager.Orders), size/abi.Addr(512<<10), "it is woken at most once a step")
}

func TestTrimReleasesWhatThePagerPrepared(t *testing.T) {
	h := newHeap(t)
	h.Old.Pager = &host.Pager{}
	ahead := growTo(h, 8<<20, func(abi.Addr) {})
	ahead.Store(1) // a released page reads as zero
	sweepBlocks(&h.Old)

	h.Trim(heap.Idle{16 << 20}, abi.SpaceSize)
	assert.EqualValues(t, 1, ahead.Load(), "a space that keeps all its blocks may grow again")
	h.Trim(heap.Idle{}, abi.SpaceSize)
	assert.Zero(t, ahead.Load())
}
