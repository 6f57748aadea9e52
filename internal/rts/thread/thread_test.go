package thread_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/thread"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

func running(t *testing.T) *rtstest.World {
	w := rtstest.New(t)
	w.TSO = w.Thread()
	return w
}

// enter pushes an update frame for a new thunk.
func enter(w *rtstest.World) abi.Closure {
	thunk := w.Thunk(0)
	w.Push(w.TSO, abi.Sym.UpdateFrame, thunk)
	return thunk
}

// frame is a frame of one slot.
type frame struct {
	info abi.Info
	slot abi.Closure
}

// stackOf lists t's frames from the bottom.
func stackOf(t *abi.TSO) (frames []frame) {
	for _, f := range slices.Backward(rtstest.Frames(t)) {
		frames = append(frames, frame{f.Info(), f.Slot(1).Closure()})
	}
	return frames
}

func TestClaimAgainstModel(t *testing.T) {
	for name, c := range map[string]struct{ allowed, parallel bool }{
		"squeezing": {true, false}, "squeezing in parallel": {true, true}, "squeezing turned off": {false, false},
	} {
		t.Run(name, func(t *testing.T) {
			w, r := running(t), rand.New(rand.NewPCG(1, 0))
			if w.Config.Squeeze = c.allowed; c.parallel {
				w.AddCapability()
			}
			w.Grow(w.TSO, 1<<20) // frames merge only within a chunk
			var want []frame
			owners := map[abi.Closure]abi.Closure{}
			for range 50 {
				for range r.IntN(20) {
					if r.IntN(3) == 0 {
						plain := frame{w.Frame("n"), abi.Closure(r.Int())}
						w.Push(w.TSO, plain.info, plain.slot)
						want = append(want, plain)
						continue
					}
					thunk, last := enter(w), len(want)-1
					if c.allowed && last >= 0 && want[last].info == abi.Sym.ClaimedUpdateFrame {
						owners[thunk] = want[last].slot
						continue
					}
					owners[thunk] = w.TSO.Closure()
					want = append(want, frame{abi.Sym.ClaimedUpdateFrame, thunk})
				}
				w.Claim(w.TSO, thread.ClaimOptions{})
				require.Equal(t, want, stackOf(w.TSO))
			}
			for thunk, owner := range owners {
				require.Equal(t, abi.Sym.BlackHole, thunk.Info())
				require.Equal(t, owner, thunk.Indirectee())
			}
		})
	}
}

func TestSqueezedThunksShareOneValue(t *testing.T) {
	w := running(t)
	var thunks []*abi.Closure
	for range 10_000 {
		thunks = append(thunks, w.Root(enter(w)))
	}
	require.NotNil(t, w.TSO.Stack.Below(), "the frames fill several chunks")
	assert.True(t, w.WorthSqueezing(w.TSO))
	w.Claim(w.TSO, thread.ClaimOptions{})
	assert.False(t, w.WorthSqueezing(w.TSO))
	w.Minor()

	chunks := 0
	for s := w.TSO.Stack; s != nil; s = s.Below() {
		chunks++
	}
	require.Len(t, stackOf(w.TSO), chunks)
	value := w.Con(7)
	for range chunks {
		w.Update(w.TSO, w.Pop(w.TSO).Updatee(), value)
	}
	for _, thunk := range thunks {
		require.Equal(t, value, thunk.Follow())
	}
}

func TestClaimOfAnotherThreadsThunk(t *testing.T) {
	for _, restart := range []bool{false, true} {
		t.Run(fmt.Sprint("restart ", restart), func(t *testing.T) {
			w := running(t)
			outer, merged, shared, inner := enter(w), enter(w), enter(w), enter(w)
			other := w.Thread()
			w.Push(other, abi.Sym.UpdateFrame, shared)
			w.Claim(other, thread.ClaimOptions{})

			w.Claim(w.TSO, thread.ClaimOptions{Restart: restart})
			want := []frame{{abi.Sym.ClaimedUpdateFrame, outer}, {abi.Sym.UpdateFrame, shared}, {abi.Sym.UpdateFrame, inner}}
			if restart {
				want = []frame{{abi.Sym.ClaimedUpdateFrame, outer}, {abi.Sym.EnterFrame, shared}}
			}
			assert.Equal(t, want, stackOf(w.TSO))
			assert.Equal(t, !restart, w.TSO.Has(abi.Paused))
			assert.Equal(t, outer, merged.Indirectee())
			assert.Equal(t, other.Closure(), shared.Indirectee())
			assert.Equal(t, abi.Thunk, inner.Type())
		})
	}
}

func TestThunkThatNeedsItselfWaitsForItself(t *testing.T) {
	w := running(t)
	loop := enter(w)
	w.Push(w.TSO, abi.Sym.UpdateFrame, loop)
	w.Claim(w.TSO, thread.ClaimOptions{Restart: true})
	assert.Equal(t, []frame{{abi.Sym.ClaimedUpdateFrame, loop}, {abi.Sym.EnterFrame, loop}}, stackOf(w.TSO))
	assert.Equal(t, w.TSO.Closure(), loop.Indirectee())
}

func TestStackGrowsAndShrinksAgainstModel(t *testing.T) {
	for _, chunk := range []abi.Addr{2 << 10, 32 << 10} {
		t.Run(fmt.Sprint("chunks of ", chunk), func(t *testing.T) {
			w, r := running(t), rand.New(rand.NewPCG(uint64(chunk), 0))
			w.Config.Chunk, w.Config.Buffer = chunk, chunk/8
			var want []int
			pop := func() {
				last := len(want) - 1
				require.Equal(t, want[last], rtstest.Label(w.Pop(w.TSO).Slot(1).Closure()))
				want = want[:last]
			}
			for range 60 {
				for range r.IntN(1500) {
					slots := make([]abi.Closure, 1+r.IntN(1+r.IntN(50)))
					want = append(want, r.Int())
					slots[0] = w.Con(want[len(want)-1])
					w.Push(w.TSO, w.Frame("p"+strings.Repeat("n", len(slots)-1)), slots...)
					require.True(t, w.TSO.Stack.Sp >= w.TSO.Stack.Limit())
				}
				for range r.IntN(len(want) + 1) {
					pop()
				}
				if r.IntN(2) == 0 {
					w.Collect(gc.Plan{Major: r.IntN(4) == 0})
				}
				var words uint32
				for s := w.TSO.Stack; s != nil; s = s.Below() {
					words += s.Words
				}
				require.Equal(t, words, w.TSO.StackWords)
			}
			for len(want) > 0 {
				pop()
			}
			assert.Empty(t, stackOf(w.TSO))
		})
	}
}

func TestGrowMakesTheRoomAskedFor(t *testing.T) {
	w := running(t)
	want := []frame{{abi.Sym.UpdateFrame, enter(w)}}
	for _, need := range []abi.Addr{0, 4 << 10, 1 << 20} {
		w.Grow(w.TSO, need)
		assert.GreaterOrEqual(t, w.TSO.Stack.Sp, w.TSO.Stack.Limit()+need)
		assert.Equal(t, want, stackOf(w.TSO))
	}
}

func TestPopChunkCarriesResultsDown(t *testing.T) {
	w := running(t)
	for w.TSO.Stack.Below() == nil {
		enter(w)
	}
	top, below := w.TSO.Stack, w.TSO.Stack.Below()
	for abi.Frame(top.Sp).Info() != abi.Sym.UnderflowFrame {
		w.Pop(w.TSO)
	}
	top.Push(1)
	top.Push(2)
	assert.EqualValues(t, 2*abi.Word, w.PopChunk(w.TSO))
	require.Same(t, below, w.TSO.Stack)
	assert.Equal(t, []abi.Addr{2, 1, abi.Addr(abi.Sym.UpdateFrame)}, abi.Slice[abi.Addr](below.Sp, 3))

	below.Sp += 2 * abi.Word
	w.Grow(w.TSO, 0)
	assert.Same(t, top, w.TSO.Stack, "the chunk is used again")
}

func TestOverflowed(t *testing.T) {
	w := running(t)
	size := abi.Addr(w.TSO.StackWords) * abi.Word
	for limit, want := range map[abi.Addr]bool{0: false, size + abi.Word: false, size: true} {
		w.Config.MaxStack = limit
		assert.Equal(t, want, w.Overflowed(w.TSO), "limit %d", limit)
	}
}

func TestInterruptedThunkResumes(t *testing.T) {
	w := running(t)
	thunk := w.Root(enter(w))
	w.Push(w.TSO, w.Frame("p"), w.Con(7))
	assert.False(t, w.Interrupt(w.TSO, w.Con(0)), "there is no handler")
	assert.Empty(t, stackOf(w.TSO))
	w.Minor()

	require.Equal(t, abi.APStack, thunk.Type())
	assert.Equal(t, abi.Sym.Unit, w.Thaw(w.TSO, *thunk))
	frames := stackOf(w.TSO)
	require.Len(t, frames, 2)
	assert.Equal(t, frame{abi.Sym.OwnedUpdateFrame, *thunk}, frames[0])
	assert.Equal(t, 7, rtstest.Label(frames[1].slot))
}
