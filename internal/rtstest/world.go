// Package rtstest builds Haskell heaps in Go, for the tests of the runtime's
// packages. It plays the parts of compiled code and of the scheduler.
//
// The heap has a fixed address and abi.Sym is global, so tests that use this
// package must not run in parallel with one another.
package rtstest

import (
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// MaxNursery is the size that a nursery starts with. It may be made smaller.
const MaxNursery = 8 << 20

// World is a heap, its collector and a first capability. It is a gc.World.
type World struct {
	*Image
	*thread.Context
	Collector *gc.Collector
	// Recruited counts the helpers that collections have asked for.
	Recruited int

	roots    []*abi.Closure
	verifier gc.Verifier
	helpers  sync.WaitGroup
	threads  uint64
}

// New returns an empty world that lasts as long as the test.
func New(t testing.TB) *World {
	h := heap.New()
	w := &World{Image: NewImage(t), Collector: gc.New(h)}
	t.Cleanup(func() {
		w.Collector.Close()
		h.Close()
	})
	w.Context = attach(h, &thread.Config{FirstStack: 1 << 10, Chunk: 32 << 10, Buffer: 1 << 10, Squeeze: true})
	return w
}

func attach(h *heap.Heap, config *thread.Config) *thread.Context {
	c := &thread.Context{Config: config}
	h.Attach(&c.Local, MaxNursery, MaxNursery)
	return c
}

// AddCapability returns another capability, and makes all of them take locks.
func (w *World) AddCapability() *thread.Context {
	c := attach(w.Heap, w.Config)
	for _, l := range w.Heap.Locals {
		l.Mode |= abi.ModeParallel
	}
	return c
}

// Root keeps c alive and its address current. Store zero to let it go.
func (w *World) Root(c abi.Closure) *abi.Closure {
	w.roots = append(w.roots, &c)
	return &c
}

// Roots is part of gc.World. The capabilities' threads are roots too.
func (w *World) Roots(visitor func(int) gc.Visitor, _ bool) {
	for i, root := range w.roots {
		visitor(i).Visit(root)
	}
	for i, l := range w.Heap.Locals {
		gc.VisitThread(visitor(i), &l.TSO)
	}
}

// OldRoots is part of gc.World. Roots leaves none out.
func (w *World) OldRoots(gc.Visitor, int, bool) int { return 0 }

// Traced is part of gc.World.
func (w *World) Traced(*gc.Collector) {}

// Recruit is part of gc.World. The collector asks for one more helper each time.
func (w *World) Recruit(int) {
	w.Recruited++
	w.helpers.Go(func() {
		for w.Collector.Sharing() {
			if !w.Collector.Help(-1) {
				runtime.Gosched()
			}
		}
	})
}

// Verify checks the heap after a collection.
func (w *World) Verify() error { return w.verifier.Verify(w.Collector, w) }

// Collect runs one collection and verifies the heap. It overwrites the
// nurseries, so that a stale pointer cannot pass for a good one.
func (w *World) Collect(plan gc.Plan) *gc.Outcome {
	w.t.Helper()
	outcome := w.Collector.Collect(w, plan)
	w.helpers.Wait()
	require.NoError(w.t, w.Verify(), "after %+v", plan)
	for _, l := range w.Heap.Locals {
		used := l.NurseryUsed()
		clear((l.Hp + abi.Word - used).Bytes(used))
		l.ResetNursery(l.NurserySize)
	}
	return outcome
}

// Minor runs a minor collection.
func (w *World) Minor() *gc.Outcome { return w.Collect(gc.Plan{}) }

// Major runs a major collection.
func (w *World) Major() *gc.Outcome { return w.Collect(gc.Plan{Major: true}) }

// Step runs a minor collection and that much of a cycle, which it begins if need be.
func (w *World) Step(work gc.Work) *gc.Outcome { return w.Collect(gc.Plan{Begin: true, Work: work}) }

// Tenure runs a minor collection that leaves everything old.
func (w *World) Tenure() *gc.Outcome { return w.Collect(gc.Plan{Tenure: true}) }

// Thread returns a thread that has only its stop frame.
func (w *World) Thread() *abi.TSO {
	w.threads++
	return w.Create(w.threads)
}

// Push pushes a frame on t's stack, which grows if it must.
func (w *World) Push(t *abi.TSO, frame abi.Info, slots ...abi.Closure) {
	w.Open(t)
	if size := abi.Addr(1+len(slots)) * abi.Word; t.Stack.Sp < t.Stack.Limit()+size {
		w.Grow(t, size)
	}
	for _, slot := range slices.Backward(slots) {
		t.Stack.Push(abi.Addr(slot))
	}
	t.Stack.Push(abi.Addr(frame))
}

// Pop removes t's top frame, and first the top chunk if that has none left.
func (w *World) Pop(t *abi.TSO) abi.Frame {
	w.Open(t)
	if abi.Frame(t.Stack.Sp).Info() == abi.Sym.UnderflowFrame {
		w.PopChunk(t)
	}
	top := abi.Frame(t.Stack.Sp)
	t.Stack.Sp = abi.Addr(top.Next())
	return top
}

// Frames lists t's frames from the top, without those that end its chunks.
func Frames(t *abi.TSO) (frames []abi.Frame) {
	for s := t.Stack; s != nil; s = s.Below() {
		for f := abi.Frame(s.Sp); abi.Addr(f.Next()) < s.End(); f = f.Next() {
			frames = append(frames, f)
		}
	}
	return frames
}
