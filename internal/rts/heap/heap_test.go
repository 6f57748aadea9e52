package heap_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

func newHeap(t *testing.T) *heap.Heap {
	h := heap.New()
	t.Cleanup(h.Close)
	return h
}

type span struct{ start, size abi.Addr }

func (s span) mark() { heap.Marks.Set(abi.Closure(s.start), s.size, false) }

func sweepBlocks(s *heap.Blocks) {
	s.BeginSweep()
	s.Sweep(math.MaxInt)
}

func sweepExtents(s *heap.Extents, sizeOf func(abi.Closure) abi.Addr) {
	s.BeginSweep()
	s.Sweep(math.MaxInt, sizeOf)
}

func requireDisjoint(t *testing.T, spans []span) {
	t.Helper()
	sorted := slices.SortedFunc(slices.Values(spans), func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(sorted); i++ {
		if a, b := sorted[i-1], sorted[i]; a.start+a.size > b.start {
			require.FailNow(t, "objects overlap", "%#x and %#x", a, b)
		}
	}
}

func TestExtentsAgainstModel(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s, r := &newHeap(t).Large, rand.New(rand.NewPCG(seed, 0))
			sizes := map[abi.Closure]abi.Addr{}
			sizeOf := func(object abi.Closure) abi.Addr { return sizes[object] }
			lowest := s.MustAlloc(1)
			s.SweepYoung(sizeOf)

			// The first and last byte of each object hold the low byte of its size.
			var old []span
			for range 100 {
				var young []span
				for range r.IntN(30) {
					size, align := abi.Addr(1+r.IntN(1<<(10+r.IntN(10)))), abi.Addr(abi.Word)<<r.IntN(14)
					offset := abi.Addr(abi.ByteArrayHeaderSize)
					if r.IntN(2) == 0 {
						align, offset = abi.Word, 0 // any object but a pinned byte array
					}
					start := abi.Addr(s.Alloc(size, align, offset))
					require.NotZero(t, start)
					require.Zero(t, (start+offset)%align)
					*start.Byte(), *(start + size - 1).Byte() = byte(size), byte(size)
					young = append(young, span{start, size})
				}
				requireDisjoint(t, slices.Concat(old, young))
				major := r.IntN(4) == 0
				if major {
					old, young = nil, append(young, old...)
				}
				for _, object := range young {
					if r.IntN(2) == 0 {
						if heap.Taken.Set(abi.Closure(object.start), object.size, false); major {
							object.mark()
						}
						object.size -= abi.Addr(r.IntN(2) * r.IntN(int(object.size)))
						*object.start.Byte(), *(object.start + object.size - 1).Byte() = byte(object.size), byte(object.size)
						sizes[abi.Closure(object.start)] = object.size
						old = append(old, object)
					}
				}
				if s.SweepYoung(sizeOf); major {
					sweepExtents(s, sizeOf)
				}
				s.Trim(abi.Addr(r.IntN(8 << 20)))
				var live abi.Addr
				for _, o := range old {
					require.Equal(t, [2]byte{byte(o.size), byte(o.size)}, [2]byte{*o.start.Byte(), *(o.start + o.size - 1).Byte()})
					live += o.size
				}
				require.GreaterOrEqual(t, s.Occupied(), live)
				require.LessOrEqual(t, s.Occupied(), live+abi.Addr(len(old))*(64<<10+2*host.PageSize), "shrunk objects give up their pages")
			}

			sweepExtents(s, sizeOf)
			assert.Zero(t, s.Occupied())
			assert.Equal(t, lowest, s.MustAlloc(64<<20), "all free extents have been joined")
		})
	}
}

func TestExtentsJoinFreeNeighbours(t *testing.T) {
	const size = 5 * host.PageSize
	for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}, {0, 2, 1}, {1, 0, 2}} {
		t.Run(fmt.Sprint(order), func(t *testing.T) {
			s := &newHeap(t).Large
			// The fourth stays, so the others are not at the end of the space.
			live := map[int]abi.Closure{}
			for i := range 4 {
				live[i] = s.MustAlloc(size)
				heap.Taken.Set(live[i], size, false)
			}
			sizeOf := func(abi.Closure) abi.Addr { return size }
			s.SweepYoung(sizeOf)
			first := live[0]
			for _, dead := range order {
				delete(live, dead)
				for _, c := range live {
					span{start: abi.Addr(c)}.mark()
				}
				sweepExtents(s, sizeOf)
			}
			assert.Equal(t, first, s.MustAlloc(3*size))
		})
	}
}

func TestExtentsRefuseWhatCannotFit(t *testing.T) {
	s := &newHeap(t).Large
	assert.Zero(t, s.Alloc(abi.SpaceSize, abi.Word, 0))
	assert.Zero(t, s.Alloc(^abi.Addr(0), abi.Word, 0))
	assert.Zero(t, s.Alloc(64, 2*abi.SpaceSize, abi.ByteArrayHeaderSize))
	assert.Zero(t, s.Occupied())
}

func TestBlocksReuseHoles(t *testing.T) {
	// Of the smallest holes, a few may be left.
	const total, left = 32 << 20, 2 << 20
	for _, c := range []struct{ size, stretch abi.Addr }{{32, 64}, {40, 1}, {24, 3}, {104, 1}, {1040, 1}, {5000, 1}} {
		t.Run(fmt.Sprintf("%d of %d bytes", c.stretch, c.size), func(t *testing.T) {
			s := &newHeap(t).Old
			var cursor heap.Cursor
			var live []span
			count := total / c.size
			for i := range count {
				if start := cursor.Alloc(s, c.size); i/c.stretch%2 == 0 {
					live = append(live, span{start, c.size})
				}
			}
			before := s.Occupied()
			for _, object := range live {
				object.mark()
			}
			cursor.Reset()
			sweepBlocks(s)
			assert.Less(t, s.Spent(), before/2+left)
			for range count / 2 {
				live = append(live, span{cursor.Alloc(s, c.size), c.size})
			}
			requireDisjoint(t, live)
			assert.LessOrEqual(t, s.Occupied(), before+left)
		})
	}
}

func TestOnlySweptBlocksAreHandedOut(t *testing.T) {
	const size = 64
	s := &newHeap(t).Old
	var cursor heap.Cursor
	var live []span
	for i := range 200 * heap.BlockSize / size {
		if object := (span{cursor.Alloc(s, size), size}); i%16 < 8 {
			object.mark()
			live = append(live, object)
		}
	}
	cursor.Reset()
	for s.BeginSweep(); s.Sweeping(); s.Sweep(1) {
		for range 1000 {
			live = append(live, span{cursor.Alloc(s, size), size})
		}
	}
	for range 100_000 {
		live = append(live, span{cursor.Alloc(s, size), size})
	}
	requireDisjoint(t, live)
}

func TestBlocksAgainstModel(t *testing.T) {
	s, r := &newHeap(t).Old, rand.New(rand.NewPCG(1, 0))
	var live []span
	for range 50 {
		var cursors [2]heap.Cursor
		for range 1000 {
			most := min(8<<r.IntN(12), heap.MaxMovable-abi.Word) / abi.Word
			size := abi.Addr(2+r.IntN(most)) * abi.Word
			start := cursors[r.IntN(2)].Alloc(s, size)
			require.Equal(t, start/heap.BlockSize, (start+size-1)/heap.BlockSize, "an object lies within one block")
			start.Store(start)
			live = append(live, span{start, size})
		}
		requireDisjoint(t, live)
		live = slices.DeleteFunc(live, func(span) bool { return r.IntN(3) != 0 })
		for _, object := range live {
			object.mark()
		}
		sweepBlocks(s)
		s.Trim(abi.Addr(r.IntN(4)) * heap.BlockSize)
		for _, object := range live {
			require.Equal(t, object.start, object.start.Load())
		}
	}
	sweepBlocks(s)
	assert.Zero(t, s.Occupied())
}

func TestPinnedArraysAtAnyAlignment(t *testing.T) {
	w, r := rtstest.New(t), rand.New(rand.NewPCG(1, 0))
	var arrays []span
	for range 2000 {
		size, align := abi.ByteArrayHeaderSize+abi.Addr(r.IntN(1<<r.IntN(12)))*abi.Word, abi.Addr(abi.Word)<<r.IntN(14)
		start := abi.Addr(w.AllocPinned(size, align))
		require.GreaterOrEqual(t, start, abi.Addr(abi.PinnedBase))
		require.Zero(t, (start+abi.ByteArrayHeaderSize)%align)
		arrays = append(arrays, span{start, size})
	}
	requireDisjoint(t, arrays)
}

func TestFullNurseryAsksForACollectionAndGoesOn(t *testing.T) {
	const count, size = 10_000, 2 * abi.Word
	w := rtstest.New(t)
	w.ResizeNursery(4 << 10)
	last := w.Con(0)
	assert.Zero(t, w.Attention)
	for i := 1; i < count; i++ {
		last = w.Con(i)
	}
	assert.NotZero(t, w.Asked()&abi.WantsCollection)
	assert.False(t, last.IsYoung())
	assert.EqualValues(t, count*size, w.Allocated())
}

func TestRememberedSetGrows(t *testing.T) {
	w := rtstest.New(t)
	want := make([]abi.Closure, 50_000)
	for i := range want {
		want[i] = abi.OldBase + abi.Closure(i)*16
		w.Adopt(want[i])
	}
	assert.Equal(t, want, w.TakeRemembered())
	assert.Empty(t, w.TakeRemembered())
}
