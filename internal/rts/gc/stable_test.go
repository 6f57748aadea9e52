package gc_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

func TestStablePointersAreRootsUntilFreed(t *testing.T) {
	w := rtstest.New(t)
	stable := &w.Collector.Stable
	held := map[abi.Addr]int{}
	r := rand.New(rand.NewPCG(1, 1))
	for round := range 20 {
		for i := range 50 {
			label := 50*round + i
			p := stable.New(w.Con(label))
			require.NotZero(t, p)
			require.NotContains(t, held, p)
			held[p] = label
		}
		for _, p := range slices.Sorted(maps.Keys(held)) {
			if r.IntN(3) == 0 {
				stable.Free(p)
				delete(held, p)
			}
		}
		w.Collect(gc.Plan{Major: round%7 == 6})
		for p, label := range held {
			require.Equal(t, label, rtstest.Label(stable.Get(p)))
		}
	}
	for p := range held {
		stable.Free(p)
	}
	assert.Zero(t, w.Major().Live)
}

func TestStablePointerIsReusedOnlyOnce(t *testing.T) {
	w := rtstest.New(t)
	stable := &w.Collector.Stable
	p := stable.New(w.Con(1))
	stable.Free(p)
	stable.Free(p)
	stable.Free(0)
	assert.Equal(t, p, stable.New(w.Con(2)))
	assert.NotContains(t, []abi.Addr{0, p}, stable.New(w.Con(3)))
}

func nameOf(w *rtstest.World, c abi.Closure) abi.Closure { return w.Collector.Names.Of(&w.Local, c) }

func TestStableNamesOutlastMoves(t *testing.T) {
	w := rtstest.New(t)
	var objects, names []*abi.Closure
	numbers := map[int]bool{}
	for _, plan := range []gc.Plan{{}, {}, {Major: true}, {Tenure: true}, {Major: true}, {Major: true}, {}} {
		for range 100 {
			object := w.Con(0)
			name := nameOf(w, object)
			objects, names = append(objects, w.Root(object)), append(names, w.Root(name))
			numbers[rtstest.Label(name)] = true
		}
		w.Collect(plan)
		for i, object := range objects {
			require.Equal(t, *names[i], nameOf(w, *object))
		}
	}
	assert.Len(t, numbers, len(objects))
}

func TestStableNameLooksThroughTagsAndIndirections(t *testing.T) {
	w := rtstest.New(t)
	value, thunk := w.Con(1), w.Thunk(0)
	w.Evaluated(thunk, value)
	assert.Equal(t, nameOf(w, value), nameOf(w, thunk))
	assert.Equal(t, nameOf(w, value), nameOf(w, value.Untag()))
}

func TestStableNameDoesNotKeepItsObject(t *testing.T) {
	inEachKind(t, func(t *testing.T, w *rtstest.World, plan gc.Plan) {
		name := w.Root(nameOf(w, w.Con(1)))
		number := rtstest.Label(*name)
		assert.Equal(t, name.Size(abi.Sym.StableName), w.Collect(plan).Live)
		// This object has the address that the dead one had.
		other := w.Root(nameOf(w, w.Con(2)))
		assert.NotEqual(t, number, rtstest.Label(*other))

		*name = 0
		w.Collect(plan)
		assert.Equal(t, number, rtstest.Label(nameOf(w, w.Con(3))), "a dead name's number is used again")
	})
}

func TestStablePointerTurnsYoungWithItsThunksValue(t *testing.T) {
	w := rtstest.New(t)
	stable := &w.Collector.Stable
	p := stable.New(w.NewThunk(abi.Sym.RaiseThunk, abi.Sym.Unit))
	w.Tenure()
	w.Evaluated(stable.Get(p), w.Con(7))
	w.Major()
	w.Minor()
	assert.Equal(t, 7, rtstest.Label(stable.Get(p)))
}
