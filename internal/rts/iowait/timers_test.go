package iowait

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTimerHeapAgainstModel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var h timerHeap
	var want []timer // in order of deadline, then of arrival
	for range 20_000 {
		ticket := uint32(r.IntN(300))
		switch at := slices.IndexFunc(want, func(e timer) bool { return e.ticket == ticket }); {
		case at < 0:
			deadline := time.Duration(r.IntN(40))
			h.add(ticket, deadline)
			want = append(want, timer{deadline: deadline, ticket: ticket})
			slices.SortStableFunc(want, func(a, b timer) int { return cmp.Compare(a.deadline, b.deadline) })
		case r.IntN(2) == 0:
			h.remove(ticket)
			want = slices.Delete(want, at, at+1)
		default:
			require.Equal(t, want[0].deadline, h.next())
			require.Equal(t, want[0].ticket, h.pop())
			want = want[1:]
		}
		require.Equal(t, len(want), h.len())
	}
	for _, e := range want {
		require.Equal(t, e.ticket, h.pop())
	}
}
