package gc_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

func TestNurseryFollowsBehaviour(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		outcome func(nursery abi.Addr, tenure bool) gc.Outcome
		want    abi.Addr
	}{
		"nothing survives": {func(abi.Addr, bool) gc.Outcome { return gc.Outcome{} }, mib},
		"a working set that dies young": {
			func(abi.Addr, bool) gc.Outcome { return gc.Outcome{Survived: mib / 4, Aged: mib / 4} }, 4 * mib,
		},
		"the same beside much live data": {
			func(abi.Addr, bool) gc.Outcome { return gc.Outcome{Survived: mib / 4, Aged: mib / 4, Live: 20 * mib} }, 10 * mib,
		},
		"a structure is being built": {func(nursery abi.Addr, tenure bool) gc.Outcome {
			if tenure {
				return gc.Outcome{Survived: nursery / 16, Live: 40 * mib}
			}
			return gc.Outcome{Survived: nursery / 8, Aged: nursery / 16, SurvivedTwice: nursery / 16, Live: 40 * mib}
		}, mib},
		"a large heap keeps changing": {func(nursery abi.Addr, _ bool) gc.Outcome {
			return gc.Outcome{Survived: nursery / 3, Aged: nursery / 4, Live: 400 * mib}
		}, mib},
		"many old arrays": {func(abi.Addr, bool) gc.Outcome { return gc.Outcome{FixedWork: mib, Live: 400 * mib} }, gc.MaxNursery},
	} {
		t.Run(name, func(t *testing.T) {
			h, policy := rtstest.New(t).Heap, gc.Policy{MinOld: mib}
			for range 100 {
				h.FixedBudget.Store(int64(policy.Budget()))
				plan := policy.Next(h, gc.ForRoom)
				outcome := c.outcome(policy.Nursery(), plan.Tenure)
				policy.Learn(h, plan, &outcome, 1)
			}
			assert.Equal(t, c.want, policy.Nursery())
		})
	}
}

// Minor collections cannot tell a dragged stream from a list that is kept.
func TestNurseryGrowsOnlyIfWhatIsPromotedDies(t *testing.T) {
	const mib = 1 << 20
	h := rtstest.New(t).Heap
	for found, want := range map[abi.Addr]abi.Addr{10 * mib: 4 * mib, 40 * mib: mib} {
		policy := gc.Policy{MinOld: mib}
		learn := func(o gc.Outcome) {
			h.FixedBudget.Store(int64(policy.Budget()))
			h.Tenured.Store(uint64(o.Live))
			policy.Learn(h, gc.Plan{Major: o.Complete}, &o, 1)
		}
		learn(gc.Outcome{Live: 40 * mib})
		learn(gc.Outcome{Live: found, Complete: true})
		for range 100 {
			learn(gc.Outcome{Survived: policy.Nursery() / 8, Live: found})
		}
		assert.Equal(t, want, policy.Nursery(), "with %d bytes found alive", found)
	}
}

func TestPinnedObjectsShareTheCacheWithTheNursery(t *testing.T) {
	h, policy := rtstest.New(t).Heap, gc.Policy{}
	for range 100 {
		h.FixedBudget.Store(0)
		policy.Learn(h, gc.Plan{}, &gc.Outcome{Survived: 256 << 10, Aged: 256 << 10}, 1)
	}
	assert.EqualValues(t, 2<<20, policy.Nursery())
}
