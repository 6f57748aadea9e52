package runq

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

type visited map[abi.Closure]bool

func (v visited) Visit(root *abi.Closure) { v[*root] = true }

func TestRingAgainstModel(t *testing.T) {
	type queued struct {
		thread *abi.TSO
		round  int
	}
	r := rand.New(rand.NewPCG(1, 0))
	var q ring
	var want []queued
	// Each round ends with a collection.
	for round := range 300 {
		pushes := 2 + r.IntN(7)
		for range r.IntN(100) {
			if len(want) == 0 || r.IntN(10) < pushes {
				want = append(want, queued{new(abi.TSO), round})
				q.push(want[len(want)-1].thread)
			} else {
				require.Same(t, want[0].thread, q.pop())
				want = want[1:]
			}
			require.Equal(t, len(want), q.len())
		}
		major := r.IntN(4) == 0
		got, roots := visited{}, visited{}
		for _, e := range want {
			if major || round-e.round < 2 {
				roots[e.thread.Closure()] = true
			}
		}
		q.roots(got, major)
		require.Equal(t, roots, got)
		q.age()
	}
}
