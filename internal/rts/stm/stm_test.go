package stm_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/stm"
	"github.com/spindle-rts/spindle/internal/rts/thread"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

// begin returns a world in a transaction, and TVars that hold their own index.
func begin(t *testing.T, count int) (*rtstest.World, []*abi.TVar) {
	w := rtstest.New(t)
	vars := make([]*abi.TVar, count)
	for i := range vars {
		vars[i] = w.TVar(w.Int(i))
	}
	w.TSO = w.Thread()
	stm.Begin(&w.Local)
	return w, vars
}

func read(l *heap.Local, v *abi.TVar) int { return rtstest.Label(stm.Read(l, v)) }

func commit(l *heap.Local) bool {
	_, ok := stm.Commit(l, l.TSO.Log, nil)
	return ok
}

// nest starts a nested transaction, as catchRetry# does.
func nest(w *rtstest.World) {
	log := w.TSO.Log
	w.Push(w.TSO, w.Frame("pnn"), abi.Sym.Unit, abi.Closure(log.Floor), abi.Closure(log.Undos))
	log.Floor = log.Count
}

func abandon(w *rtstest.World) { stm.Abandon(w.TSO.Log, w.Pop(w.TSO)) }

// succeed ends a nested transaction as a return to its frame does.
func succeed(w *rtstest.World) { w.TSO.Log.Floor = w.Pop(w.TSO).Slot(abi.NestedFloor).Load() }

func TestWritesShowOnlyAfterCommit(t *testing.T) {
	w, vars := begin(t, 2)
	l := &w.Local
	assert.Equal(t, 1, read(l, vars[1]))
	assert.False(t, stm.Writes(w.TSO.Log))
	stm.Write(l, vars[0], w.Int(7))
	assert.True(t, stm.Writes(w.TSO.Log))
	assert.Equal(t, 7, read(l, vars[0]))
	assert.Equal(t, 0, rtstest.Label(vars[0].Value))
	require.True(t, commit(l))
	assert.Equal(t, 7, rtstest.Label(vars[0].Value))
}

func TestAbandonUndoesWritesAndKeepsReads(t *testing.T) {
	for _, parallel := range []bool{false, true} {
		t.Run(fmt.Sprint("parallel ", parallel), func(t *testing.T) {
			w, vars := begin(t, 3)
			if parallel {
				w.AddCapability()
			}
			l := &w.Local
			stm.Write(l, vars[0], w.Int(10))
			nest(w)
			stm.Write(l, vars[0], w.Int(20))
			stm.Write(l, vars[1], w.Int(21))
			stm.Read(l, vars[2])
			abandon(w)
			assert.Equal(t, 10, read(l, vars[0]))
			assert.Equal(t, 1, read(l, vars[1]))
			assert.True(t, stm.Valid(l, w.TSO.Log))

			vars[2].Value = w.Int(99)
			assert.False(t, stm.Valid(l, w.TSO.Log))
			assert.False(t, commit(l))
			assert.Equal(t, 0, rtstest.Label(vars[0].Value))
			assert.Zero(t, vars[0].Version&1, "no lock is left held")
		})
	}
}

// Logs of every length, nested at random, with collections in between.
func TestTransactionsAgainstModel(t *testing.T) {
	for _, count := range []int{3, 30, 200, 2000} {
		t.Run(fmt.Sprint(count, " variables"), func(t *testing.T) {
			w, vars := begin(t, count)
			l, r := &w.Local, rand.New(rand.NewPCG(uint64(count), 0))
			roots, want := make([]*abi.Closure, count), make([]int, count)
			for i, v := range vars {
				roots[i], want[i] = w.Root(v.Closure()), i
			}
			for range 4 {
				var enclosing [][]int
				touched := map[int]bool{}
				for range 3000 {
					i, last := r.IntN(count), len(enclosing)-1
					switch dice := r.IntN(200); {
					case dice < 80:
						require.Equal(t, want[i], read(l, roots[i].TVar()))
						touched[i] = true
					case dice < 170:
						want[i], touched[i] = r.Int(), true
						stm.Write(l, roots[i].TVar(), w.Int(want[i]))
					case dice < 171:
						w.Collect(gc.Plan{Major: r.IntN(4) == 0})
						w.Open(w.TSO)
					case dice < 183 || last < 0:
						nest(w)
						enclosing = append(enclosing, slices.Clone(want))
					case dice < 191:
						abandon(w)
						want, enclosing = enclosing[last], enclosing[:last]
					default:
						succeed(w)
						enclosing = enclosing[:last]
					}
				}
				for range enclosing {
					succeed(w)
				}
				assert.EqualValues(t, len(touched), w.TSO.Log.Count, "one entry for each TVar")
				require.True(t, commit(l))
				stm.End(l, w.TSO)
				w.Minor()
				for i, root := range roots {
					require.Equal(t, want[i], rtstest.Label(root.TVar().Value))
				}
				w.Open(w.TSO)
				stm.Begin(l)
			}
		})
	}
}

func TestRestartForgetsALongLog(t *testing.T) {
	w, vars := begin(t, 500)
	l := &w.Local
	for _, v := range vars {
		v.ID = 1 // identifiers wrap round, so they may collide
		stm.Write(l, v, w.Int(-1))
	}
	assert.EqualValues(t, len(vars), w.TSO.Log.Count)
	stm.Restart(l, w.TSO)
	for i, v := range slices.Backward(vars) {
		require.Equal(t, i, read(l, v))
	}
}

func TestCommitWakesWatchersOldestFirst(t *testing.T) {
	w, vars := begin(t, 2)
	l, writer := &w.Local, w.TSO
	watch := func(v *abi.TVar) *abi.TSO {
		w.TSO = w.Thread()
		stm.Begin(l)
		stm.Read(l, v)
		require.True(t, stm.Watch(l))
		return w.TSO
	}
	first, left, last := watch(vars[0]), watch(vars[0]), watch(vars[0])
	watch(vars[1])
	stm.Restart(l, left)

	w.TSO = writer
	stm.Write(l, vars[0], w.Int(7))
	stm.Read(l, vars[1])
	woken, ok := stm.Commit(l, writer.Log, nil)
	require.True(t, ok)
	require.Len(t, woken, 2)
	assert.Same(t, first, woken[0])
	assert.Same(t, last, woken[1])

	w.TSO = first
	assert.False(t, stm.Watch(l), "what it read has changed")
}

func TestParallelCommitsConserveASum(t *testing.T) {
	const accounts, transactions = 4, 20_000
	const total = accounts * (accounts - 1) / 2
	w, vars := begin(t, accounts)
	capabilities := []*thread.Context{w.Context, w.AddCapability(), w.AddCapability()}
	moved := make([][accounts]int, len(capabilities))
	var group sync.WaitGroup
	for n, c := range capabilities {
		c.TSO = c.Create(uint64(n))
		group.Go(func() {
			l, r := &c.Local, rand.New(rand.NewPCG(uint64(n), 0))
			add := func(v *abi.TVar, amount int) { stm.Write(l, v, c.Box(abi.Sym.IntCon, abi.Addr(read(l, v)+amount))) }
			for i := range transactions {
				stm.Begin(l)
				if i%4 == 0 {
					sum := 0
					for _, v := range vars {
						sum += read(l, v)
					}
					if commit(l) && !assert.Equal(t, total, sum, "a reader committed with a torn view") {
						return
					}
				} else {
					from, to := r.IntN(accounts), r.IntN(accounts)
					add(vars[from], -1)
					add(vars[to], 1)
					if commit(l) {
						moved[n][from]--
						moved[n][to]++
					}
				}
				stm.End(l, c.TSO)
			}
		})
	}
	group.Wait()
	assert.NotEqual(t, make([][accounts]int, len(capabilities)), moved)
	for i, v := range vars {
		want := i
		for _, by := range moved {
			want += by[i]
		}
		assert.Equal(t, want, rtstest.Label(v.Value))
		assert.Zero(t, v.Version&1, "no lock is left held")
	}
}
