package gc_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

// service replaces scattered entries of a table, and collects as a policy says.
type service struct {
	*rtstest.World
	policy gc.Policy
	table  *abi.Closure
	random *rand.Rand

	peak           abi.Addr
	majors, cycles int
}

const entrySize = 10 * abi.Word

func newService(t *testing.T, live abi.Addr, policy gc.Policy) *service {
	policy.MinOld = 1 << 20
	s := &service{World: rtstest.New(t), policy: policy, random: rand.New(rand.NewPCG(1, 0))}
	s.table = s.Root(s.Array(false, int(live/(entrySize+abi.Word)), abi.Sym.Unit))
	s.ResizeNursery(s.policy.Nursery())
	return s
}

// serve fills the table, and then replaces so many times its size. It stops when the heap is exhausted.
func (s *service) serve(rounds int) {
	n, info := int(s.table.Length()), s.Info(rtstest.Table{Type: abi.Constr, Layout: rtstest.Fields(0, entrySize/abi.Word-1)})
	for i := 0; i < (1+rounds)*n && !s.policy.Exhausted(); i++ {
		at := i
		if i >= n {
			at = s.random.IntN(n)
		}
		rtstest.WriteArray(*s.table, at, s.New(info, entrySize)|1)
		for s.Dismiss(abi.WantsCollection).Has(abi.WantsCollection) || s.policy.Pressed() {
			s.collect()
		}
	}
}

func (s *service) collect() {
	plan := s.policy.Next(s.Heap, gc.ForRoom)
	o := s.Collector.Collect(s.World, plan)
	s.peak = max(s.peak, s.Heap.Resident())
	if plan.Major {
		s.majors++
	} else if o.Complete {
		s.cycles++
	}
	s.policy.Learn(s.Heap, plan, o, 1)
	s.Heap.FixedBudget.Store(int64(s.policy.Budget()))
	s.ResetNursery(min(s.policy.Nursery(), rtstest.MaxNursery))
}

func TestLimits(t *testing.T) {
	const live = 32 << 20
	run := func(t *testing.T, policy gc.Policy) *service {
		s := newService(t, live, policy)
		s.serve(6)
		return s
	}
	t.Run("none", func(t *testing.T) {
		s := run(t, gc.Policy{})
		assert.Greater(t, s.peak, abi.Addr(2*live))
		assert.Less(t, s.peak, abi.Addr(6*live))
		assert.NotZero(t, s.cycles)
	})
	for name, policy := range map[string]gc.Policy{"hard": {MaxHeap: live * 3 / 2}, "soft": {SoftLimit: live * 3 / 2}} {
		t.Run(name, func(t *testing.T) {
			s := run(t, policy)
			assert.False(t, s.policy.Exhausted())
			assert.Less(t, s.peak, abi.Addr(live*3/2*11/10))
			assert.Greater(t, s.cycles, 4*s.majors)
		})
	}
	t.Run("hard and too low", func(t *testing.T) {
		s := run(t, gc.Policy{MaxHeap: live / 4 * 3})
		assert.True(t, s.policy.Exhausted())
		assert.Less(t, s.majors+s.cycles, 15, "it gives up rather than collect again and again")
	})
	t.Run("soft and too low", func(t *testing.T) {
		s := run(t, gc.Policy{SoftLimit: live / 2})
		assert.False(t, s.policy.Exhausted())
		assert.Less(t, s.peak, abi.Addr(live*3/2))
		assert.Less(t, s.majors, 6)
	})
}

func TestFreedMemoryGoesBackSlowlyWhileBusy(t *testing.T) {
	const live = 64 << 20
	s := newService(t, live, gc.Policy{Majors: gc.AlwaysWhole})
	s.serve(0)
	*s.table = s.Array(false, 1000, abi.Sym.Unit)
	plan := gc.Plan{Major: true}
	s.policy.Learn(s.Heap, plan, s.Collector.Collect(s.World, plan), 1)
	assert.Greater(t, s.Heap.Idle().Sum(), abi.Addr(live/4*3))

	plan = s.policy.Next(s.Heap, gc.ForMajor)
	s.policy.Learn(s.Heap, plan, s.Collector.Collect(s.World, plan), 1)
	assert.Less(t, s.Heap.Idle().Sum(), abi.Addr(live/4))
}
