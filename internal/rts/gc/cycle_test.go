package gc_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

// verdicts is all that the steps of some cycles have found.
type verdicts struct {
	steps      int
	finalizers []int
	deadlocked []uint64
}

// stepUntil takes steps of that size until done holds after one.
func stepUntil(t *testing.T, w *rtstest.World, work gc.Work, done func(*gc.Outcome) bool) (v verdicts) {
	t.Helper()
	for ; v.steps < 100_000; v.steps++ {
		o := w.Step(work)
		v.finalizers, v.deadlocked = append(v.finalizers, labels(o.Finalizers)...), append(v.deadlocked, ids(o.Deadlocked)...)
		if done(o) {
			return v
		}
	}
	require.FailNow(t, "the cycle does not end")
	return v
}

func finishCycle(t *testing.T, w *rtstest.World, work gc.Work) verdicts {
	t.Helper()
	return stepUntil(t, w, work, func(o *gc.Outcome) bool { return o.After == gc.Resting })
}

// longList keeps a cycle busy for many steps. Its last cell holds end.
func longList(w *rtstest.World, n int, end abi.Closure) abi.Closure {
	for i := range n {
		end = w.Con(i, end)
	}
	return end
}

func TestCycleFreesWhatIsDeadAndCountsWhatIsLive(t *testing.T) {
	const cells, cellSize = 20_000, 3 * abi.Word
	w := rtstest.New(t)
	w.Root(longList(w, cells, abi.Sym.Unit))
	w.Tenure()
	dead := w.Root(w.Con(0, longList(w, cells, abi.Sym.Unit), w.PinnedBytes(make([]byte, 100), 16), w.Bytes(make([]byte, 1<<20))))
	w.Tenure()
	before := w.Heap.Old.Occupied()
	*dead = 0
	assert.Greater(t, finishCycle(t, w, 1000).steps, cells/1000-1)
	assert.EqualValues(t, cells*cellSize, w.Minor().Live)
	assert.Less(t, w.Heap.Old.Occupied(), before*6/10)
	assert.Zero(t, w.Heap.Large.Occupied()+w.Heap.Pinned.Occupied())
}

func TestNoStepGrowsWithTheHeap(t *testing.T) {
	const n, work = 20_000, 2000
	for name, build := range map[string]func(w *rtstest.World){
		"one array": func(w *rtstest.World) {
			array := *w.Root(w.Array(false, n, abi.Sym.Unit))
			for i := range n {
				rtstest.WriteArray(array, i, w.Con(i))
			}
		},
		"stable pointers": func(w *rtstest.World) {
			for i := range n {
				w.Collector.NewStablePointer(w.Con(i))
			}
		},
		"stable names": func(w *rtstest.World) {
			for i := range n {
				w.Collector.Names.Of(&w.Local, w.Con(i))
			}
		},
		"weak pointers that die": func(w *rtstest.World) {
			keys := w.Root(abi.Sym.Unit)
			for i := range n {
				*keys = w.Con(i, *keys)
				w.Weak(*keys, abi.Sym.Unit, w.Con(i))
			}
			w.Tenure()
			*keys = 0
		},
		"a deep stack": func(w *rtstest.World) {
			thread := w.Root(w.Thread().Closure())
			for i := range n {
				w.Push(thread.TSO(), w.Frame("p"), w.Con(i))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := rtstest.New(t)
			build(w)
			w.Tenure()
			stepUntil(t, w, work, func(o *gc.Outcome) bool {
				// A step finishes the batch or the stack chunk that it has begun.
				require.Less(t, o.Work, gc.Work(work+10_000))
				return o.After == gc.Resting
			})
		})
	}
}

func TestPointerMovedBehindTheMarkerIsFound(t *testing.T) {
	type holder struct {
		make  func(w *rtstest.World) abi.Closure
		write func(w *rtstest.World, holder, value abi.Closure)
	}
	array := func(small bool, n int) holder {
		return holder{
			func(w *rtstest.World) abi.Closure { return w.Array(small, n, abi.Sym.Unit) },
			func(_ *rtstest.World, array, value abi.Closure) { rtstest.WriteArray(array, n/2, value) },
		}
	}
	for name, h := range map[string]holder{
		"variable": {func(w *rtstest.World) abi.Closure { return w.MutVar(abi.Sym.Unit) }, (*rtstest.World).WriteMutVar},
		"thunk":    {func(w *rtstest.World) abi.Closure { return w.Thunk(0) }, (*rtstest.World).Evaluated},
		"stack": {
			func(w *rtstest.World) abi.Closure { return w.Thread().Closure() },
			func(w *rtstest.World, thread, value abi.Closure) { w.Push(thread.TSO(), w.Frame("p"), value) },
		},
		"small array": array(true, 4), "array": array(false, 300), "large array": array(false, 50_000), "large small array": array(true, 5000),
	} {
		for _, throughYoung := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " ", throughYoung), func(t *testing.T) {
				w := rtstest.New(t)
				// The last root is marked first.
				list := w.Root(longList(w, 40_000, w.MutVar(w.Con(7, w.Bytes(make([]byte, 1<<20))))))
				black := w.Root(h.make(w))
				w.Tenure()
				large := w.Heap.Large.Occupied()
				stepUntil(t, w, 2000, func(*gc.Outcome) bool { return heap.Marks.Has(list.Untag()) })
				require.True(t, heap.Marks.Has(*black))
				variable := *list
				for variable.Tag() != 0 {
					variable = rtstest.Payload(variable)[0]
				}
				white := rtstest.Payload(variable)[0]
				require.False(t, heap.Marks.Has(white.Untag()))
				if throughYoung {
					white = w.Con(0, white)
				}
				h.write(w, *black, white)
				w.WriteMutVar(variable, abi.Sym.Unit)
				finishCycle(t, w, 20_000)
				assert.Equal(t, large, w.Heap.Large.Occupied())
			})
		}
	}
}

func TestVerifierCatchesAWriteThatACycleMissed(t *testing.T) {
	w := rtstest.New(t)
	list, black := w.Root(longList(w, 10_000, w.Con(7))), w.Root(w.MutVar(abi.Sym.Unit))
	w.Tenure()
	w.Step(1000)
	white := *list
	for len(rtstest.Payload(white)) > 0 {
		white = rtstest.Payload(white)[0]
	}
	black.Field(0).SetClosure(white)
	assert.ErrorContains(t, w.Verify(), "the cycle will not find")
}

func TestCycleDecidesWeakPointers(t *testing.T) {
	const links = 3000
	w := rtstest.New(t)
	// Each key is reached only through the value of the next weak pointer in the list.
	key := w.Con(0)
	first := w.Root(w.Weak(key, abi.Sym.Unit, w.Con(-1)))
	for i := range links {
		next := w.Con(i)
		w.Weak(next, key, w.Con(i))
		key = next
	}
	head := w.Root(key)
	w.Tenure()
	assert.Empty(t, finishCycle(t, w, 2000).finalizers)
	assert.Equal(t, abi.Sym.Weak, first.Info())
	assert.NotZero(t, first.Weak().Key)

	*head = 0
	assert.Len(t, finishCycle(t, w, 2000).finalizers, links+1)
	assert.Zero(t, first.Weak().Key)
	assert.Empty(t, finishCycle(t, w, 2000).finalizers)
}

// manyDeadKeys returns the first and the last of enough weak pointers to need several steps.
func manyDeadKeys(w *rtstest.World, n int) (first, last *abi.Closure) {
	keys := w.Root(abi.Sym.Unit)
	for i := range n {
		key := w.Con(i)
		*keys = w.Con(0, key, *keys)
		if weak := w.Weak(key, key, w.Con(i)); i == 0 {
			first = w.Root(weak)
		} else if i == n-1 {
			last = w.Root(weak)
		}
	}
	w.Tenure()
	*keys = 0
	return first, last
}

func TestKeyInDoubtComesBackThroughItsWeakPointer(t *testing.T) {
	const n = 3000
	w := rtstest.New(t)
	first, _ := manyDeadKeys(w, n)
	stepUntil(t, w, 2000, func(*gc.Outcome) bool { return first.Info() == abi.Sym.DoubtedWeak })
	require.False(t, w.Collector.Doomed())
	w.Root(first.Weak().Value)
	finalizers := finishCycle(t, w, 2000).finalizers
	assert.Len(t, finalizers, n-1)
	assert.NotContains(t, finalizers, 0)
}

func TestKeyInDoubtLivesOnInItsValue(t *testing.T) {
	w := rtstest.New(t)
	thunk := w.Root(w.Thunk(0))
	weak := w.Root(w.Weak(*thunk, *thunk, w.Con(-1)))
	manyDeadKeys(w, 3000)
	*thunk = 0
	stepUntil(t, w, 2000, func(*gc.Outcome) bool { return weak.Info() == abi.Sym.DoubtedWeak })
	w.Evaluated(weak.Weak().Value, *w.Root(w.Con(1)))
	assert.NotContains(t, finishCycle(t, w, 2000).finalizers, -1)
}

func TestDoomedWeakPointersDieTogether(t *testing.T) {
	const n = 3000
	for _, givenUp := range []bool{false, true} {
		t.Run(fmt.Sprint("given up: ", givenUp), func(t *testing.T) {
			w := rtstest.New(t)
			first, last := manyDeadKeys(w, n)
			finalizers := stepUntil(t, w, 2000, func(*gc.Outcome) bool { return first.Weak().Key == 0 }).finalizers
			require.NotZero(t, last.Weak().Key)
			assert.Equal(t, abi.Sym.DoubtedWeak, last.Info())
			assert.True(t, w.Collector.Doomed())
			// As a finalizer may.
			w.Root(last.Weak().Key)
			if givenUp {
				finalizers = append(finalizers, labels(w.Major().Finalizers)...)
			} else {
				finalizers = append(finalizers, finishCycle(t, w, 2000).finalizers...)
			}
			assert.Len(t, finalizers, n)
			assert.Zero(t, last.Weak().Key)
		})
	}
}

func TestCycleFindsDeadlocksBeforeWeakPointersDie(t *testing.T) {
	w := rtstest.New(t)
	first, firstVariable := block(w)
	key := w.Con(1)
	w.Push(first, w.Frame("p"), key)
	weak := w.Root(w.Weak(key, abi.Sym.Unit, w.Con(2)))
	for range 2000 {
		_, reachable := block(w)
		w.Root(reachable)
	}
	last, lastVariable := block(w)
	want, both := []uint64{last.ID(), first.ID()}, w.Root(w.Con(0, firstVariable, lastVariable))
	w.Tenure()
	*both = 0
	stepUntil(t, w, 5000, func(o *gc.Outcome) bool {
		if len(o.Deadlocked) > 0 {
			assert.Equal(t, want, ids(o.Deadlocked))
			want = nil
		}
		return o.After == gc.Resting
	})
	assert.Nil(t, want)
	assert.NotZero(t, weak.Weak().Key)
}

func TestCycleSelectsAndDropsIndirections(t *testing.T) {
	w := rtstest.New(t)
	record := w.Root(w.Thunk(0))
	holder := w.Root(w.Con(0, w.Selector(0, *record), w.Thunk(1)))
	w.Tenure()
	w.Evaluated(*record, w.Con(0, w.Con(7), w.Bytes(make([]byte, 1<<20))))
	w.Evaluated(rtstest.Payload(*holder)[1], w.Con(8))
	*record = 0
	w.Tenure()
	finishCycle(t, w, 100)
	assert.Zero(t, w.Heap.Large.Occupied())
	for i, field := range rtstest.Payload(*holder) {
		assert.NotZero(t, field.Tag())
		assert.Equal(t, 7+i, rtstest.Label(field))
	}
}

func TestCAFEnteredAfterItWasMarkedIsKept(t *testing.T) {
	w := rtstest.New(t)
	w.TSO = w.Thread()
	caf := w.CAF(0)
	w.Root(caf)
	w.Root(longList(w, 10_000, abi.Sym.Unit))
	w.Tenure()
	w.Step(2000)
	w.Update(w.TSO, w.EnterCAF(caf), w.Con(7, w.Bytes(make([]byte, 1<<20))))
	finishCycle(t, w, 2000)
	assert.NotZero(t, w.Heap.Large.Occupied())
}

func TestCycleKeepsTheNamesOfLiveObjects(t *testing.T) {
	w := rtstest.New(t)
	live, dead := w.Root(w.Con(1)), w.Root(w.Con(2))
	liveName, deadName := w.Root(w.Collector.Names.Of(&w.Local, *live)), w.Root(w.Collector.Names.Of(&w.Local, *dead))
	w.Tenure()
	place := *dead
	*dead = 0
	finishCycle(t, w, 100)
	assert.Equal(t, *liveName, w.Collector.Names.Of(&w.Local, *live))
	assert.NotEqual(t, *deadName, w.Collector.Names.Of(&w.Local, place), "the next object at that address is another")
}

func TestCycleFreesAStreamFromTheOldSpace(t *testing.T) {
	w := rtstest.New(t)
	w.Root(longList(w, 10_000, abi.Sym.Unit))
	tail := w.Root(w.Thunk(0))
	w.Tenure()
	consume := func() {
		for i := range 100 {
			next := w.Thunk(i)
			w.Evaluated(*tail, w.Con(i, next))
			*tail = next
		}
	}
	survived := func() abi.Addr {
		consume()
		return w.Minor().Survived
	}
	survived()
	require.Greater(t, survived(), abi.Addr(100*abi.Word))
	consume()
	stepUntil(t, w, 2000, func(o *gc.Outcome) bool {
		assert.Less(t, o.Aged, abi.Addr(10*abi.Word), "a dead cell among the survivors would count as alive")
		consume()
		return o.After == gc.Resting
	})
	assert.Less(t, survived(), abi.Addr(10*abi.Word))
}

func TestSqueezeFillsHolesWithLittleNewMemory(t *testing.T) {
	const n = 100_000
	w := rtstest.New(t)
	array := w.Root(w.Array(false, n, abi.Sym.Unit))
	for i := range n {
		rtstest.WriteArray(*array, i, w.Con(i, abi.Sym.Unit, abi.Sym.Unit))
	}
	w.Tenure()
	for i := range n {
		if i%100 >= 60 {
			rtstest.WriteArray(*array, i, abi.Sym.Unit)
		}
	}
	w.Major()
	before, resident := w.Heap.Old.Occupied(), w.Heap.Resident()
	w.Collect(gc.Plan{Major: true, Squeeze: true, Room: heap.BlockSize})
	assert.Less(t, w.Heap.Old.Occupied(), before*3/4)
	assert.Less(t, w.Heap.Resident(), resident+4*heap.BlockSize)
}
