// Package capi answers the C functions of the runtime that need Go. Each comes
// through the gate from whatever thread called it, holding a capability or not.
package capi

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/collect"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/process"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/stats"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

type (
	args    = [6]abi.Addr
	handler = func(*sched.Task, args) abi.Addr
)

// api is the runtime, and the state that only the C functions use.
type api struct {
	rt    *process.Runtime
	locks fileLocks
}

// Calls lists every C function; its index is its number. One whose name starts
// with sp_ is called only from the runtime's own C.
func Calls(rt *process.Runtime) []sched.Call {
	api := &api{rt: rt}
	return slices.Concat([]sched.Call{
		gate.Nothing - gate.FirstCall: {Symbol: "sp_nothing", Handle: void(func(*sched.Task) {})},
		{Symbol: "sp_init", Handle: do(func(t *sched.Task, a args) { rt.Start(t, abi.At[process.Startup](a[0])) })},
		{Symbol: "sp_end", Handle: api.end},
		{Symbol: "sp_dump_threads", Handle: void(func(t *sched.Task) { rt.Inspector.DumpThreads(&t.Task) })},
		{Symbol: "sp_start_log", Handle: func(t *sched.Task, a args) abi.Addr { return fromBool(rt.StartLog(t, a[0])) }},
		{Symbol: "sp_end_log", Handle: void(func(t *sched.Task) { rt.EndLog(t) })},
		{Symbol: "sp_is_logging", Handle: func(*sched.Task, args) abi.Addr { return fromBool(rt.Recorder != nil && rt.Recorder.Logging()) }},
		{Symbol: "closure_sizeW_", Handle: func(_ *sched.Task, a args) abi.Addr {
			object := abi.Closure(a[0])
			return object.Size(object.Info()) / abi.Word
		}},
		{Symbol: "sp_allocate_raw", Handle: allocateRaw},
		{Symbol: "sp_start_coverage", Handle: api.startCoverage},
		{Symbol: "sp_extend_stack", Handle: api.extendStack},
		{Symbol: "sp_leave", Handle: void((*sched.Task).Leave)},
		{Symbol: "sp_suspend", Handle: func(t *sched.Task, _ args) abi.Addr { return fromBool(t.Suspend()) }},
		{Symbol: "sp_resume", Handle: func(t *sched.Task, a args) abi.Addr { return abi.AddrOf(t.Resume(a[0] != 0)) }},
		{Symbol: "sp_will_block", Handle: void((*sched.Task).WillBlock)},
		{Symbol: "sp_will_poll", Handle: func(t *sched.Task, a args) abi.Addr { return fromBool(t.WillPoll(host.File(int32(a[0])))) }},
		{Symbol: "sp_lock", Handle: func(t *sched.Task, _ args) abi.Addr { return abi.AddrOf(t.Lock()) }},
		{Symbol: "sp_unlock", Handle: void((*sched.Task).Unlock)},
		{Symbol: "sp_eval", Handle: eval},
		{Symbol: "sp_allocate", Handle: func(t *sched.Task, a args) abi.Addr { return abi.Addr(t.Cap.New(abi.Info(a[0]), a[1])) }},
		{Symbol: "sp_grow_remembered", Handle: void(func(t *sched.Task) { t.Cap.GrowRemembered() })},
		{Symbol: "sp_wake_thief", Handle: void(func(t *sched.Task) { t.Set.World.WakeThief(t.Seat()) })},
		{Symbol: "sp_collect", Handle: api.collect},
		{Symbol: "sp_set_capabilities", Handle: do(func(t *sched.Task, a args) { rt.SetCapabilities(t, int(a[0])) })},
		{Symbol: "sp_fork_process", Handle: api.forkProcess},
		{Symbol: "sp_awaits", Handle: do(func(t *sched.Task, a args) { t.Set.Clock.Awaits(int(int32(a[0]))) })},
		{Symbol: "sp_start_bound", Handle: do(func(t *sched.Task, a args) { t.StartBound(t.Set.Collector.Stable.Get(a[0])) })},
		{Symbol: "rts_unsafeGetMyCapability", Handle: func(t *sched.Task, _ args) abi.Addr { return abi.AddrOf(t.Cap) }},
		{Symbol: "newCAF", Handle: newCAF},
		{Symbol: "getStablePtr", Handle: func(t *sched.Task, a args) abi.Addr { return t.Set.Collector.NewStablePointer(abi.Closure(a[0])) }},
		{Symbol: "hs_free_stable_ptr", Handle: do(func(t *sched.Task, a args) { t.Set.Collector.FreeStablePointer(a[0]) })},
		{Symbol: "hs_try_putmvar", Handle: do(func(t *sched.Task, a args) { t.PutLater(int(int32(a[0])), a[1]) })},
		{Symbol: "rts_setInCallCapability", Handle: do(func(t *sched.Task, a args) { t.Preferred = int(int32(a[0])) })},
		{Symbol: "rts_pinThreadToNumaNode", Handle: do(pinToNode)},
		{Symbol: "rts_setMainThread", Handle: do(func(_ *sched.Task, a args) { rt.Driver.SetMainThread(abi.Closure(a[0])) })},
		{Symbol: "getNumberOfProcessors", Handle: processors},
		{Symbol: "getAllocations", Handle: func(t *sched.Task, _ args) abi.Addr { return abi.Addr(t.Set.Allocated()) }},
		{Symbol: "getRTSStats", Handle: do(api.getStats)},
		{Symbol: "lockFile", Handle: api.locks.lock},
		{Symbol: "unlockFile", Handle: api.locks.unlock},
	}, api.seeded(), api.optional())
}

// do makes the handler of a function with no result, and void of one with no arguments either.
func do(f func(*sched.Task, args)) handler {
	return func(t *sched.Task, a args) abi.Addr {
		f(t, a)
		return 0
	}
}

func void(f func(*sched.Task)) handler { return do(func(t *sched.Task, _ args) { f(t) }) }

func fromBool(b bool) abi.Addr {
	if b {
		return 1
	}
	return 0
}

// Ways to evaluate, as sp_eval numbers them.
const (
	EvalPure = iota
	EvalLazyIO
	EvalStrictIO
	// EvalMaskedIO is strict too. The action unmasks once it has its handlers.
	EvalMaskedIO
)

// eval takes the way, where to keep the capability, the closure and where to put
// the result. It returns the status.
func eval(t *sched.Task, a args) abi.Addr {
	result, status := t.Run(func(bound *abi.TSO) {
		if a[0] == EvalMaskedIO {
			bound.Mask = abi.MaskedInterruptible
		}
		if a[0] >= EvalStrictIO {
			bound.Stack.Push(abi.Addr(abi.Sym.ForceFrame))
		}
		if a[0] == EvalPure {
			bound.Stack.Push2(abi.Sym.EnterFrame, abi.Closure(a[2]))
		} else {
			thread.PushAction(bound, abi.Closure(a[2]))
		}
	})
	a[1].Store(abi.AddrOf(t.Cap))
	if a[3] != 0 {
		a[3].SetClosure(result)
	}
	return abi.Addr(status)
}

// end reports whether it was called from within Haskell.
func (api *api) end(t *sched.Task, a args) abi.Addr {
	api.rt.End(t, a[0] != 0)
	return fromBool(t.Caller() != nil)
}

func processors(t *sched.Task, _ args) abi.Addr {
	if !t.Set.Threaded {
		return 1
	}
	return abi.Addr(host.Processors())
}

// allocateRaw takes a number of words, and if the object must not move, an alignment and the
// offset that it is for. Until the caller has written its own header, it is a byte array.
func allocateRaw(t *sched.Task, a args) abi.Addr {
	c, words, align, offset := t.Cap, a[0], a[1], a[2]
	if limit := t.Set.Options.MaxHeap; words >= abi.SpaceSize/abi.Word || limit != 0 && uint64(words*abi.Word) >= limit {
		return 0
	}
	size := max(words*abi.Word, abi.ByteArrayHeaderSize)
	var object abi.Closure
	switch {
	case align == 0 && size <= heap.MaxMovable:
		object = c.AllocOld(size)
	case align != 0 && offset == abi.ByteArrayHeaderSize:
		object = c.AllocPinned(size, max(align, abi.Word))
	default:
		object = c.TryLarge(size, max(align, abi.Word), offset)
	}
	if object != 0 {
		object.SetInfo(abi.Sym.ByteArray)
		object.Field(0).Store(size - abi.ByteArrayHeaderSize)
	}
	return abi.Addr(object)
}

// collect is called between rts_lock and rts_unlock.
func (api *api) collect(t *sched.Task, a args) abi.Addr {
	kind := collect.Minor
	if a[0] != 0 {
		kind = collect.Major
	}
	api.rt.Driver.Collect(&t.Task, kind)
	return 0
}

// forkProcess takes where to keep the capability.
func (api *api) forkProcess(t *sched.Task, a args) abi.Addr {
	child := api.rt.Fork(t)
	a[0].Store(abi.AddrOf(t.Cap))
	return abi.Addr(child)
}

func (api *api) extendStack(_ *sched.Task, a args) abi.Addr {
	return abi.AddrOf(api.rt.Profiler.Tree.Extend(abi.At[abi.CostStack](a[0]), abi.At[abi.CostCentre](a[1])))
}

func pinToNode(t *sched.Task, a args) {
	if t.Set.Placement != nil {
		t.Set.Placement.BindToNode(int(int32(a[0])))
	}
}

func newCAF(t *sched.Task, a args) abi.Addr {
	caf := abi.Closure(a[1])
	hole := t.Cap.EnterCAF(caf)
	if hole != 0 {
		t.Set.Collector.EnteredCAF(caf, *abi.Sym.KeepCAFs.Byte() != 0)
	}
	return abi.Addr(hole)
}

func (api *api) getStats(_ *sched.Task, a args) {
	api.rt.Driver.WithStats(func(r *stats.Recorder) { r.StoreRTSStats(a[0].Bytes(stats.RTSStatsSize), collect.Now()) })
}
