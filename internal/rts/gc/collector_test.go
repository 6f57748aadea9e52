package gc_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

// inEachKind runs a test once for a minor and once for a major collection.
func inEachKind(t *testing.T, test func(*testing.T, *rtstest.World, gc.Plan)) {
	t.Run("minor", func(t *testing.T) { test(t, rtstest.New(t), gc.Plan{}) })
	t.Run("major", func(t *testing.T) { test(t, rtstest.New(t), gc.Plan{Major: true}) })
}

func field(c abi.Closure, i int) abi.Closure { return rtstest.Payload(c)[i] }

func TestObjectsAgeBeforeTheyArePromoted(t *testing.T) {
	w := rtstest.New(t)
	root := w.Root(w.Con(1, w.Con(2)))
	w.Con(3, *root)
	const size = 5 * abi.Word

	o := w.Minor()
	assert.True(t, root.IsYoung())
	assert.EqualValues(t, size, o.Copied, "garbage is not copied")
	assert.EqualValues(t, size, o.Aged)

	o = w.Minor()
	assert.False(t, root.IsYoung())
	assert.EqualValues(t, size, o.Live)
	assert.Zero(t, o.Aged)

	promoted := *root
	assert.Zero(t, w.Minor().Copied)
	assert.Equal(t, promoted, *root)
	assert.EqualValues(t, 1, root.Tag())
	assert.Equal(t, 2, rtstest.Label(field(*root, 0)))

	assert.EqualValues(t, size, w.Major().Live)
	*root = 0
	assert.Zero(t, w.Major().Live)
	assert.Zero(t, w.Heap.Old.Occupied())
}

func TestTenureSparesTheNewestObjects(t *testing.T) {
	for _, unaided := range []bool{false, true} {
		t.Run(fmt.Sprint("unaided ", unaided), func(t *testing.T) {
			w := rtstest.New(t)
			w.Collector.Unaided = unaided
			older := w.Con(1, abi.Sym.Unit)
			before := w.NurseryUsed()
			root := w.Root(w.Con(2, older, w.Con(3, abi.Sym.Unit)))
			w.Collect(gc.Plan{Tenure: true, Newest: w.NurseryUsed() - before})
			pair := root.Untag()
			assert.True(t, pair.IsYoung())
			assert.False(t, pair.Field(0).Closure().IsYoung())
			assert.True(t, pair.Field(1).Closure().IsYoung())
		})
	}
}

func TestTenurePromotesAtOnce(t *testing.T) {
	w := rtstest.New(t)
	root := w.Root(w.Con(1, w.Con(2)))
	assert.Zero(t, w.Tenure().Aged)
	assert.False(t, root.IsYoung())
	assert.False(t, field(*root, 0).IsYoung())
}

func TestOldObjectsKeepYoungOnes(t *testing.T) {
	w := rtstest.New(t)
	variable, thunk := w.Root(w.MutVar(abi.Sym.Unit)), w.Root(w.Thunk(0))
	w.Tenure()
	w.WriteMutVar(*variable, w.Con(1))
	w.Evaluated(*thunk, w.Con(2))

	w.Minor()
	assert.True(t, field(*variable, 0).IsYoung(), "a variable may soon be overwritten")
	assert.False(t, thunk.Follow().IsYoung(), "a thunk's value lives as long as it does")

	w.Minor()
	assert.False(t, field(*variable, 0).IsYoung())
	assert.Equal(t, 1, rtstest.Label(field(*variable, 0)))
	assert.Equal(t, 2, rtstest.Label(*thunk))
}

func TestIndirectionsAreDropped(t *testing.T) {
	inEachKind(t, func(t *testing.T, w *rtstest.World, plan gc.Plan) {
		outer, inner, value := w.Thunk(1, w.Con(4)), w.Thunk(2), w.Root(w.Con(3))
		w.Evaluated(outer, inner)
		w.Evaluated(inner, *value)
		direct, holder := w.Root(outer), w.Root(w.Con(0, outer))
		assert.EqualValues(t, 5*abi.Word, w.Collect(plan).Live)
		assert.Equal(t, *value, *direct)
		assert.Equal(t, *value, field(*holder, 0))
	})
}

func TestBlackHoleUnderEvaluationStays(t *testing.T) {
	inEachKind(t, func(t *testing.T, w *rtstest.World, plan gc.Plan) {
		w.TSO = w.Thread()
		hole := w.Root(w.Thunk(1))
		w.Evaluated(*hole, w.TSO.Closure())
		w.Collect(plan)
		require.Equal(t, abi.BlackHole, hole.Type())
		assert.Equal(t, w.TSO.Closure(), hole.Indirectee())
	})
}

func TestSmallValuesBecomeStatic(t *testing.T) {
	inEachKind(t, func(t *testing.T, w *rtstest.World, plan gc.Plan) {
		values := []int{abi.MinSmallInt - 1, abi.MinSmallInt, 0, abi.MaxSmallInt, abi.MaxSmallInt + 1}
		var boxes []abi.Closure
		for _, n := range values {
			boxes = append(boxes, w.Int(n))
		}
		root := w.Root(w.Con(0, boxes...))
		w.Collect(plan)
		for i, n := range values {
			assert.Equal(t, n, rtstest.Label(field(*root, i)))
			assert.Equal(t, n < abi.MinSmallInt || n > abi.MaxSmallInt, field(*root, i).InHeap(), n)
		}
	})
}

func TestSelectorFreesItsRecord(t *testing.T) {
	inEachKind(t, func(t *testing.T, w *rtstest.World, plan gc.Plan) {
		record := w.Thunk(0)
		root := w.Root(w.Selector(1, record))
		w.Evaluated(record, w.Con(0, w.Con(1), w.Con(2)))
		assert.EqualValues(t, 2*abi.Word, w.Collect(plan).Live)
		assert.Equal(t, 2, rtstest.Label(*root))
	})
}

func TestSelectorOfUnevaluatedRecordStays(t *testing.T) {
	inEachKind(t, func(t *testing.T, w *rtstest.World, plan gc.Plan) {
		root := w.Root(w.Selector(0, w.Thunk(7)))
		w.Collect(plan)
		require.Equal(t, abi.ThunkSelector, root.Type())
		assert.Equal(t, 7, rtstest.Label(field(*root, 0)))
	})
}

func TestChainOfSelectedSelectors(t *testing.T) {
	inEachKind(t, func(t *testing.T, w *rtstest.World, plan gc.Plan) {
		chain := w.Con(7)
		for range 10_000 {
			chain = w.Selector(0, w.Con(0, chain))
		}
		root := w.Root(chain)
		assert.EqualValues(t, 2*abi.Word, w.Collect(plan).Live)
		assert.Equal(t, 7, rtstest.Label(*root))
	})
}

func TestNestOfSelectorsUnravels(t *testing.T) {
	const depth = 300
	w := rtstest.New(t)
	nest := w.Con(7)
	for range depth {
		nest = w.Con(0, nest)
	}
	for range depth {
		nest = w.Selector(0, nest)
	}
	root := w.Root(nest)
	for i := 0; i < depth && root.Tag() == 0; i++ {
		w.Major()
	}
	assert.Equal(t, 7, rtstest.Label(*root))
	assert.EqualValues(t, 2*abi.Word, w.Major().Live)
}

func TestCycleOfSelectorsStaysAThunk(t *testing.T) {
	for _, length := range []int{1, 2, 5} {
		t.Run(fmt.Sprint(length), func(t *testing.T) {
			inEachKind(t, func(t *testing.T, w *rtstest.World, plan gc.Plan) {
				// Each selects the next from one record.
				record, fields := w.Thunk(0), make([]abi.Closure, length)
				for i := range fields {
					fields[i] = w.Selector((i+1)%length, record)
				}
				w.Evaluated(record, w.Con(0, fields...))
				selected := w.Root(fields[0])

				// Each is the record of the next.
				knot := w.Thunk(0)
				nest := knot
				for range length {
					nest = w.Selector(0, nest)
				}
				w.Evaluated(knot, nest)
				nested := w.Root(nest)

				for range 3 {
					w.Collect(plan)
					assert.Equal(t, abi.ThunkSelector, selected.Follow().Type())
					assert.Equal(t, abi.ThunkSelector, nested.Follow().Type())
				}
			})
		})
	}
}

var arrayShapes = map[string]struct {
	small  bool
	length int
}{
	"movable": {false, 300}, "large": {false, 5001}, "small": {true, 11}, "small and large": {true, 5001},
}

func TestWritesToOldArraysAreFound(t *testing.T) {
	for name, shape := range arrayShapes {
		t.Run(name, func(t *testing.T) {
			w := rtstest.New(t)
			array := w.Root(w.Array(shape.small, shape.length, abi.Sym.Unit))
			w.Tenure()
			written := []int{0, shape.length / 2, shape.length - 1}
			for _, i := range written {
				rtstest.WriteArray(*array, i, w.Con(i))
			}
			for range 3 {
				w.Minor()
				assert.Contains(t, []abi.Type{abi.ArrayClean, abi.SmallArrayClean}, array.Type())
				if !shape.small {
					assert.NotContains(t, array.Cards(), byte(1))
				}
				for _, i := range written {
					assert.Equal(t, i, rtstest.Label(array.Elements()[i]))
				}
			}
		})
	}
}

func TestOnlyMarkedCardsAreScanned(t *testing.T) {
	w := rtstest.New(t)
	array := w.Root(w.Array(false, 3<<abi.CardBits, abi.Sym.Unit))
	w.Tenure()
	rtstest.WriteArray(*array, 0, w.Con(1))
	unmarked := w.Con(2)
	array.Elements()[1<<abi.CardBits] = unmarked
	w.Collector.Collect(w, gc.Plan{})
	assert.Equal(t, 1, rtstest.Label(array.Elements()[0]))
	assert.Equal(t, unmarked, array.Elements()[1<<abi.CardBits])
}

func TestFreezeAndThaw(t *testing.T) {
	for name, shape := range arrayShapes {
		t.Run(name, func(t *testing.T) {
			w := rtstest.New(t)
			array := w.Root(w.Array(shape.small, shape.length, abi.Sym.Unit))
			w.Tenure()
			for round := range 3 {
				rtstest.WriteArray(*array, round, w.Con(round))
				rtstest.FreezeArray(*array)
				w.Minor()
				assert.Contains(t, []abi.Type{abi.FrozenArrayClean, abi.FrozenSmallArrayClean}, array.Type())
				w.Minor()
				assert.Equal(t, round, rtstest.Label(array.Elements()[round]))
				w.ThawArray(*array)
			}
		})
	}
}

func TestFixedObjectsStayPutAndAreFreed(t *testing.T) {
	for name, size := range map[string]int{"pinned": 100, "large": 100_000} {
		t.Run(name, func(t *testing.T) {
			w := rtstest.New(t)
			occupied := func() abi.Addr { return w.Heap.Pinned.Occupied() + w.Heap.Large.Occupied() }
			contents := bytes.Repeat([]byte{0xa5}, size)

			w.PinnedBytes(contents, 64)
			require.NotZero(t, occupied())
			w.Minor()
			assert.Zero(t, occupied(), "a minor collection frees a young one")

			array := w.PinnedBytes(contents, 64)
			root := w.Root(array)
			for _, plan := range []gc.Plan{{}, {}, {Major: true}, {}} {
				w.PinnedBytes(make([]byte, size), 64)
				w.Collect(plan)
				require.Equal(t, array, *root)
				assert.Equal(t, contents, root.Bytes())
			}

			*root = 0
			w.Minor()
			assert.NotZero(t, occupied(), "an old one waits for a major collection")
			w.Major()
			assert.Zero(t, occupied())
		})
	}
}

func TestMajorCollectionsCompactSparseBlocks(t *testing.T) {
	const count = 20_000
	w := rtstest.New(t)
	array := w.Root(w.Array(false, count, abi.Sym.Unit))
	for i := range count {
		rtstest.WriteArray(*array, i, w.Con(i))
	}
	w.Tenure()
	before := w.Heap.Old.Occupied()
	for i := range count {
		if i%100 != 0 {
			rtstest.WriteArray(*array, i, abi.Sym.Unit)
		}
	}
	w.Major()
	w.Major()
	assert.Less(t, w.Heap.Old.Occupied(), before/2)
	for i := 0; i < count; i += 100 {
		assert.Equal(t, i, rtstest.Label(array.Elements()[i]))
	}
}

// evaluatedCAF returns a CAF whose value is a byte array in the large space.
func evaluatedCAF(w *rtstest.World) abi.Closure {
	caf := w.CAF(0)
	w.Update(w.TSO, w.EnterCAF(caf), w.Con(7, w.Bytes(make([]byte, 2*heap.MaxMovable))))
	return caf
}

func TestCAFsLiveWhileCodeCanReachThem(t *testing.T) {
	for name, holder := range map[string]func(w *rtstest.World, caf abi.Closure) abi.Closure{
		"field": func(w *rtstest.World, caf abi.Closure) abi.Closure { return w.Con(0, caf) },
		"thunk": func(w *rtstest.World, caf abi.Closure) abi.Closure {
			return w.Object(rtstest.Table{Type: abi.Thunk, SRT: caf}, 0)
		},
		"function": func(w *rtstest.World, caf abi.Closure) abi.Closure {
			return w.Con(0, w.Object(rtstest.Table{Type: abi.Fun, SRT: w.SRT(abi.Sym.Unit, caf)}, 0))
		},
		"static function": func(w *rtstest.World, caf abi.Closure) abi.Closure { return w.Function("p", w.SRT(caf)) },
		"unevaluated CAF": func(w *rtstest.World, caf abi.Closure) abi.Closure { return w.CAF(caf) },
		"cyclic tables": func(w *rtstest.World, caf abi.Closure) abi.Closure {
			inner := w.SRT(abi.Sym.Unit, caf)
			outer := w.SRT(inner)
			inner.Field(0).SetClosure(outer)
			return w.Function("p", outer)
		},
		"frame": func(w *rtstest.World, caf abi.Closure) abi.Closure {
			holder := w.Thread()
			holder.State = abi.Finished // or dropping it would be a deadlock
			w.Push(holder, w.Info(rtstest.Table{Type: abi.RetSmall, SRT: caf}))
			return holder.Closure()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := rtstest.New(t)
			w.TSO = w.Thread()
			caf := evaluatedCAF(w)
			root := w.Root(holder(w, caf))
			for _, plan := range []gc.Plan{{}, {Major: true}, {Major: true}, {}, {Major: true}, {Major: true}} {
				w.Collect(plan)
				require.NotZero(t, w.Heap.Large.Occupied())
				assert.Equal(t, 7, rtstest.Label(caf))
			}
			*root = 0
			w.Major()
			assert.Zero(t, w.Heap.Large.Occupied())
		})
	}
}

func TestSkippingStaticsKeepsTheCAFsOfTheLastTrace(t *testing.T) {
	quick := gc.Plan{Major: true, SkipStatics: true}
	start := func(t *testing.T) (*rtstest.World, abi.Closure) {
		w := rtstest.New(t)
		w.TSO = w.Thread()
		caf := evaluatedCAF(w)
		w.Collector.EnteredCAF(caf, false)
		return w, caf
	}
	t.Run("until the next", func(t *testing.T) {
		w, caf := start(t)
		for range 3 {
			w.Collect(quick)
			require.NotZero(t, w.Heap.Large.Occupied())
			assert.Equal(t, 7, rtstest.Label(caf))
		}
		w.Major()
		w.Collect(quick)
		assert.Zero(t, w.Heap.Large.Occupied())
		quickly := w.Collect(quick).Live
		assert.Equal(t, w.Major().Live, quickly)
	})
	t.Run("but not one that a cycle has freed", func(t *testing.T) {
		w, _ := start(t)
		w.Tenure()
		for w.Step(gc.Unbounded).After != gc.Resting {
			continue
		}
		require.Zero(t, w.Heap.Large.Occupied())
		quickly := w.Collect(quick).Live
		assert.Equal(t, w.Major().Live, quickly)
	})
}

func TestKeptCAFsAreRoots(t *testing.T) {
	w := rtstest.New(t)
	w.TSO = w.Thread()
	caf := evaluatedCAF(w)
	w.Collector.KeptCAFs = append(w.Collector.KeptCAFs, caf)
	w.Major()
	w.Major()
	require.NotZero(t, w.Heap.Large.Occupied())
	assert.Equal(t, 7, rtstest.Label(caf))
}

func TestVerifierCatchesAMissedBarrier(t *testing.T) {
	w := rtstest.New(t)
	variable := w.Root(w.MutVar(abi.Sym.Unit))
	w.Tenure()
	variable.Field(0).SetClosure(w.Con(1))
	w.Collector.Collect(w, gc.Plan{})
	assert.ErrorContains(t, w.Verify(), "is not remembered")
}

func TestVerifierCatchesADanglingPointer(t *testing.T) {
	for name, allocate := range map[string]func(*rtstest.World) abi.Closure{
		"young":  func(w *rtstest.World) abi.Closure { return w.Con(1) },
		"old":    func(w *rtstest.World) abi.Closure { return w.AllocOld(2 * abi.Word) },
		"pinned": func(w *rtstest.World) abi.Closure { return w.PinnedBytes(nil, abi.Word) },
		"large":  func(w *rtstest.World) abi.Closure { return w.Bytes(make([]byte, 2*heap.MaxMovable)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := rtstest.New(t)
			dead := allocate(w)
			w.Major()
			w.Root(dead)
			assert.ErrorContains(t, w.Verify(), "leads to free memory")
		})
	}
}

func TestVerifierCatchesATaggedThunk(t *testing.T) {
	w := rtstest.New(t)
	root := w.Root(w.Thunk(1))
	w.Minor()
	*root |= 1
	assert.ErrorContains(t, w.Verify(), "is tagged but leads to a thunk")
}
