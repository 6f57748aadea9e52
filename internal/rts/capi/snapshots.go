package capi

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// Cmm calls these with the heap pointer in a register, so nothing is made in the nursery.

func cloneStack(t *sched.Task, a args) abi.Addr {
	return abi.Addr(t.Cap.CloneStack(abi.At[abi.Stack](a[1])))
}

// cloneStackLater takes a thread, and a stable pointer to the MVar for its snapshot,
// which the caller frees.
func cloneStackLater(t *sched.Task, a args) abi.Addr {
	collector := t.Set.Collector
	target, mvar := collector.NewStablePointer(abi.Closure(a[0])), collector.NewStablePointer(collector.Stable.Get(a[1]))
	t.Held().InspectSoon(func(c *sched.Cap) {
		stable := &collector.Stable
		clone := c.CloneStack(stable.Get(target).TSO().Stack)
		c.TryPutMVar(stable.Get(mvar).Untag().MVar(), c.Box(abi.Sym.SnapshotCon, abi.Addr(clone)))
		collector.FreeStablePointer(target)
		collector.FreeStablePointer(mvar)
	})
	return 0
}

// decodeClone returns a byte array of each frame's info pointer, or else an array with a
// Ptr to each frame's provenance.
func decodeClone(t *sched.Task, a args) abi.Addr {
	c, clone := t.Cap, abi.At[abi.Stack](a[1])
	var frames abi.Addr
	for range thread.Frames(clone) {
		frames++
	}
	if has.RawStackDecoding {
		array := c.NewOutsideNursery(abi.Sym.ByteArray, abi.ByteArrayHeaderSize+frames*abi.Word)
		array.Field(0).Store(frames * abi.Word)
		next := abi.Addr(array) + abi.ByteArrayHeaderSize
		for f := range thread.Frames(clone) {
			next.Store(abi.Addr(f.Info()))
			next += abi.Word
		}
		return abi.Addr(array)
	}
	size := heap.ArraySize(abi.Sym.FrozenArrayDirty, frames)
	array := c.NewOutsideNursery(abi.Sym.FrozenArrayDirty, size)
	heap.InitArray(array, frames, size)
	next := array.FirstElement()
	for f := range thread.Frames(clone) {
		box := c.NewOutsideNursery(abi.Sym.PtrCon, abi.HeaderSize+abi.Word)
		box.Field(0).Store(t.Held().Scheduler.Reporter.Provenance.Answer(f.Info(), 0))
		next.SetClosure(box | 1)
		next += abi.Word
	}
	return abi.Addr(array)
}
