package runq

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

func threads(n int) (all []*abi.TSO) {
	for range n {
		all = append(all, new(abi.TSO))
	}
	return all
}

func drain(t *testing.T, q *Queue, all []*abi.TSO) (order []int) {
	for left := q.Len(); left > 0; left-- {
		order = append(order, slices.Index(all, q.Pop()))
		require.Equal(t, left-1, q.Len())
	}
	require.Nil(t, q.Pop())
	return order
}

func TestOrder(t *testing.T) {
	for level, want := range map[bool][]int{false: {2, 3, 1, 0}, true: {3, 1, 0, 2}} {
		q, all := &Queue{Level: level}, threads(4)
		q.Push(all[0])
		q.PushInterrupted(all[1])
		q.PushAs(all[2], Urgent)
		q.PushInterrupted(all[3])
		assert.Equal(t, want, drain(t, q, all))
	}
}

func TestUrgentThreadsDoNotStarveTheRest(t *testing.T) {
	q, all := &Queue{}, threads(2*maxStreak)
	q.Push(all[0])
	for _, urgent := range all[1:] {
		q.PushAs(urgent, Urgent)
	}
	assert.Equal(t, maxStreak, slices.Index(drain(t, q, all), 0))
}

func TestTakeKeepsMovedThreadsAmongTheRoots(t *testing.T) {
	q, all := &Queue{}, threads(4)
	for _, each := range all {
		q.Push(each)
	}
	q.Age()
	assert.Same(t, all[2], q.Take(2))
	q.Age()
	roots := visited{}
	q.Roots(roots, false)
	assert.Len(t, roots, 3)
	assert.Equal(t, []int{0, 1, 3}, drain(t, q, all))
}

func TestStealLeavesPinnedThreadsAndHalf(t *testing.T) {
	q, all := &Queue{Shared: true}, threads(6)
	all[1].Flags = abi.Pinned
	q.PushAs(all[0], Urgent)
	for _, each := range all[1:] {
		q.Push(each)
	}
	loot, urgent := q.Steal(nil)
	assert.True(t, slices.Equal([]*abi.TSO{all[0], all[2], all[3], all[4]}, loot))
	assert.Equal(t, 1, urgent)
	assert.Equal(t, []int{1, 5}, drain(t, q, all))
}
