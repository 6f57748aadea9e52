package capi

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/record"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

// versioned lists the C functions that depend on the version of GHC.
func (api *API) versioned() []sched.Call {
	if !abi.Since906 {
		return nil
	}
	recorder := func(f func(*record.Recorder)) func(*sched.Task, args) abi.Addr {
		return void(func(*sched.Task) {
			if api.recorder != nil {
				f(api.recorder)
			}
		})
	}
	return []sched.Call{
		{Symbol: "lookupIPE", Handle: func(t *sched.Task, a args) abi.Addr { return abi.AddrOf(t.RT.Provenance.Lookup(abi.Info(a[0]))) }},
		{Symbol: "cloneStack", Handle: func(t *sched.Task, a args) abi.Addr { return abi.Addr(snapshot(t.Cap, abi.At[abi.Stack](a[1]))) }},
		{Symbol: "sendCloneStackMessage", Handle: snapshotLater},
		{Symbol: "decodeClonedStack", Handle: decodeSnapshot},
		{Symbol: "sp_hold_world", Handle: void((*sched.Task).HoldWorld)},
		{Symbol: "sp_release_world", Handle: void((*sched.Task).ReleaseWorld)},
		{Symbol: "rts_listThreads", Handle: func(t *sched.Task, a args) abi.Addr { return callForEach(t, a, t.RT.Threads()) }},
		{Symbol: "rts_listMiscRoots", Handle: listRoots},
		{Symbol: "sp_flush_eventlog", Handle: recorder((*record.Recorder).Flush)},
		{Symbol: "sp_request_census", Handle: recorder((*record.Recorder).RequestCensus)},
		{Symbol: "startHeapProfTimer", Handle: recorder(func(r *record.Recorder) { r.SampleByTime(true) })},
		{Symbol: "stopHeapProfTimer", Handle: recorder(func(r *record.Recorder) { r.SampleByTime(false) })},
	}
}

// snapshot returns a StackSnapshot#. A program can only decode one, so it is a byte
// array of the frames' info pointers, and keeps nothing alive. It is pinned because
// the caller may have the heap pointer in a register.
func snapshot(c *sched.Cap, top *abi.Stack) abi.Closure {
	var frames []abi.Info
	for s := top; s != nil; s = s.Below() {
		for f := abi.Frame(s.Sp); abi.Addr(f) < s.End(); f = f.Next() {
			frames = host.Append(frames, f.Info())
		}
	}
	size := abi.Addr(len(frames)) * abi.Word
	array := c.AllocPinned(abi.ByteArrayHeaderSize+size, abi.Word)
	if array == 0 {
		host.OutOfMemory()
	}
	array.SetInfo(abi.Sym.ByteArray)
	array.Field(0).Store(size)
	copy(framesOf(array), frames)
	return array
}

func framesOf(snapshot abi.Closure) []abi.Info {
	return abi.Slice[abi.Info](abi.Addr(snapshot)+abi.ByteArrayHeaderSize, int(snapshot.Length()/abi.Word))
}

// snapshotLater takes a thread, and a stable pointer to the MVar for its snapshot,
// which the caller frees.
func snapshotLater(t *sched.Task, a args) abi.Addr {
	rt := t.RT
	target, mvar := rt.NewStablePointer(abi.Closure(a[0])), rt.NewStablePointer(rt.Collector.Stable.Get(a[1]))
	t.Cap.InspectSoon(func(c *sched.Cap) {
		stable := &rt.Collector.Stable
		c.TryPutMVar(stable.Get(mvar).Untag().MVar(), c.Box(abi.Sym.SnapshotCon, abi.Addr(snapshot(c, stable.Get(target).TSO().Stack))))
		rt.FreeStablePointer(target)
		rt.FreeStablePointer(mvar)
	})
	return 0
}

// decodeSnapshot returns an array with a Ptr to each frame's provenance. All of it is
// born outside the nursery, for the same reason as a snapshot.
func decodeSnapshot(t *sched.Task, a args) abi.Addr {
	c, frames := t.Cap, framesOf(abi.Closure(a[1]))
	size := heap.ArraySize(abi.Sym.FrozenArrayDirty, abi.Addr(len(frames)))
	var array abi.Closure
	if size <= heap.MaxMovable {
		array = c.AllocOld(size)
	} else if array = c.TryLarge(size, abi.Word, 0); array == 0 {
		host.OutOfMemory()
	}
	array.SetInfo(abi.Sym.FrozenArrayDirty)
	heap.InitArray(array, abi.Addr(len(frames)), size)
	for i, info := range frames {
		box := c.AllocOld(abi.HeaderSize + abi.Word)
		box.SetInfo(abi.Sym.PtrCon)
		box.Field(0).Store(abi.AddrOf(t.RT.Provenance.Lookup(info)))
		array.Elements()[i] = box | 1
	}
	return abi.Addr(array)
}

// callForEach takes a C function and its first argument.
func callForEach(t *sched.Task, a args, objects []abi.Closure) abi.Addr {
	for _, object := range objects {
		t.CallC(a[0], a[1], abi.Addr(object), 0)
	}
	return 0
}

type rootList []abi.Closure

func (l *rootList) Visit(root *abi.Closure) {
	if *root != 0 {
		*l = append(*l, *root)
	}
}

func listRoots(t *sched.Task, a args) abi.Addr {
	var roots rootList
	stable := &t.RT.Collector.Stable
	stable.Lock.Lock()
	stable.All(&roots)
	stable.Lock.Unlock()
	return callForEach(t, a, roots)
}
