package gc_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

func labels(closures []abi.Closure) (list []int) {
	for _, c := range closures {
		list = append(list, rtstest.Label(c))
	}
	return list
}

func functions(calls []gc.CCall) (list []abi.Addr) {
	for _, call := range calls {
		list = append(list, call.Function)
	}
	return list
}

func TestWeakPointerFollowsItsKey(t *testing.T) {
	w := rtstest.New(t)
	key := w.Root(w.Con(1))
	weak := w.Root(w.Weak(*key, w.Con(2), w.Con(3)))
	for _, plan := range []gc.Plan{{}, {}, {}, {Major: true}, {Major: true}} {
		assert.Empty(t, w.Collect(plan).Finalizers)
		require.Equal(t, *key, weak.Weak().Key)
		assert.Equal(t, 2, rtstest.Label(weak.Weak().Value))
	}
	*key = 0
	assert.Empty(t, w.Minor().Finalizers, "the key is old")
	assert.Equal(t, []int{3}, labels(w.Major().Finalizers))
	assert.Zero(t, weak.Weak().Key)
	assert.Empty(t, w.Major().Finalizers, "a finalizer runs once")
}

func TestValueAndFinalizerDoNotKeepTheKey(t *testing.T) {
	inEachKind(t, func(t *testing.T, w *rtstest.World, plan gc.Plan) {
		key := w.Con(1)
		weak := w.Root(w.Weak(key, w.Con(2, key), w.Con(3, key)))
		finalizers := w.Collect(plan).Finalizers
		assert.Zero(t, weak.Weak().Key)
		require.Equal(t, []int{3}, labels(finalizers))
		assert.Equal(t, 1, rtstest.Label(field(finalizers[0], 0)), "the finalizer can still use it")
	})
}

func TestKeyBehindAnIndirectionLives(t *testing.T) {
	inEachKind(t, func(t *testing.T, w *rtstest.World, plan gc.Plan) {
		thunk, value := w.Thunk(0), w.Root(w.Con(1))
		weak := w.Root(w.Weak(thunk, abi.Sym.Unit, 0))
		w.Evaluated(thunk, *value)
		w.Collect(plan)
		assert.Equal(t, *value, weak.Weak().Key)
	})
}

func TestWeakPointerFinalizedByHandIsForgotten(t *testing.T) {
	w := rtstest.New(t)
	weak := w.Weak(*w.Root(w.Con(1)), w.Con(2), w.Con(3)).Weak()
	*weak = abi.Weak{Header: weak.Header}
	o := w.Minor()
	assert.Empty(t, o.Finalizers)
	assert.EqualValues(t, 2*abi.Word, o.Live)
}

func TestLongChainOfEphemerons(t *testing.T) {
	const links, cut = 5000, 3000
	inEachKind(t, func(t *testing.T, w *rtstest.World, plan gc.Plan) {
		keys := make([]abi.Closure, links+1)
		for i := range keys {
			keys[i] = w.Con(i)
		}
		// The value of each link is the key of the next. Nothing points to the links.
		var beforeCut, afterCut []int
		for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(links) {
			value := w.Con(0, keys[i+1])
			if i == cut-1 {
				value = abi.Sym.Unit
			}
			w.Weak(keys[i], value, w.Con(i, keys[i]))
		}
		for i := range links {
			if i < cut {
				beforeCut = append(beforeCut, i)
			} else {
				afterCut = append(afterCut, i)
			}
		}
		finalized := func(o *gc.Outcome) []int {
			for _, f := range o.Finalizers {
				require.Equal(t, rtstest.Label(f), rtstest.Label(field(f, 0)), "a key is intact for its finalizer")
			}
			return slices.Sorted(slices.Values(labels(o.Finalizers)))
		}
		head := w.Root(keys[0])
		assert.Equal(t, afterCut, finalized(w.Collect(plan)))
		for range 3 {
			assert.Empty(t, finalized(w.Collect(plan)))
		}
		*head = 0
		assert.Equal(t, beforeCut, finalized(w.Major()))
	})
}

func TestCFinalizersRunNewestFirst(t *testing.T) {
	w := rtstest.New(t)
	key := w.Root(w.Con(1))
	weak := w.Root(w.Weak(*key, abi.Sym.Unit, 0))
	for function := range abi.Addr(4) {
		w.AddCFinalizer(*weak, function)
		assert.Empty(t, w.Minor().CFinalizers)
	}
	w.AddCFinalizer(*weak, 4)
	*key = 0
	assert.Equal(t, []abi.Addr{4, 3, 2, 1, 0}, functions(w.Major().CFinalizers))
	assert.Empty(t, w.Collector.TakeCFinalizers())
}

func TestCFinalizersAtExitRunYoungOnesFirst(t *testing.T) {
	w := rtstest.New(t)
	for function := range abi.Addr(5) {
		w.Collect(gc.Plan{Major: function == 3})
		w.AddCFinalizer(w.Weak(*w.Root(w.Con(0)), abi.Sym.Unit, 0), function)
	}
	assert.Equal(t, []abi.Addr{3, 4, 2, 1, 0}, functions(w.Collector.TakeCFinalizers()))
	assert.Empty(t, w.Collector.TakeCFinalizers())
}

// block returns a thread that waits for an MVar of its own, and that MVar.
func block(w *rtstest.World) (*abi.TSO, abi.Closure) {
	blocked, mvar := w.Thread(), heap.Make[abi.MVar](&w.Local, abi.Sym.MVarDirty)
	blocked.State, blocked.WaitsOn = abi.TakingMVar, mvar.Closure()
	w.Enqueue(mvar.Closure(), &mvar.Waiters, blocked)
	return blocked, mvar.Closure()
}

func ids(threads []*abi.TSO) (list []uint64) {
	for _, t := range threads {
		list = append(list, t.ID())
	}
	return list
}

func TestDeadlockedThreadsAreReportedNewestFirst(t *testing.T) {
	inEachKind(t, func(t *testing.T, w *rtstest.World, plan gc.Plan) {
		first, _ := block(w)
		_, reachable := block(w)
		w.Root(reachable)
		w.Thread().State = abi.Finished
		last, _ := block(w)
		want := []uint64{last.ID(), first.ID()}

		deadlocked := w.Collect(plan).Deadlocked
		require.Equal(t, want, ids(deadlocked))
		assert.Same(t, deadlocked[0], deadlocked[0].WaitsOn.MVar().Waiters)
		unfinished := 0
		w.Collector.EachThread(func(*abi.TSO) { unfinished++ })
		assert.Equal(t, 3, unfinished)
	})
}

func TestOldThreadIsFoundDeadlockedByAMajorCollection(t *testing.T) {
	w := rtstest.New(t)
	blocked, mvar := block(w)
	id, root := blocked.ID(), w.Root(mvar)
	w.Tenure()
	*root = 0
	assert.Empty(t, w.Minor().Deadlocked)
	assert.Equal(t, []uint64{id}, ids(w.Major().Deadlocked))
}

func TestDeadlockedThreadKeepsItsWeakPointers(t *testing.T) {
	inEachKind(t, func(t *testing.T, w *rtstest.World, plan gc.Plan) {
		blocked, _ := block(w)
		key := w.Con(1)
		w.Push(blocked, w.Frame("p"), key)
		weak := w.Root(w.Weak(key, abi.Sym.Unit, w.Con(2)))
		o := w.Collect(plan)
		assert.Len(t, o.Deadlocked, 1)
		assert.Empty(t, o.Finalizers)
		assert.NotZero(t, weak.Weak().Key)
	})
}
