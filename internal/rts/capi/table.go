// Package capi answers the C functions of the runtime that need Go. Each comes
// through the gate from whatever thread called it, holding a capability or not.
package capi

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/record"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/stats"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

type args = [6]abi.Addr

// API holds the state that only the C functions use.
type API struct {
	locks    fileLocks
	run      seededRun
	profiler profiler
	recorder *record.Recorder // nil unless something is recorded
	// outputs are closed when the program ends.
	outputs []func()
}

// Calls lists every C function; its index is its number. One whose name starts
// with sp_ is called only from the runtime's own C.
func (api *API) Calls() []sched.Call {
	return append([]sched.Call{
		{Symbol: "sp_init", Handle: api.initialise},
		{Symbol: "sp_end", Handle: api.end},
		{Symbol: "sp_start_coverage", Handle: api.startCoverage},
		{Symbol: "sp_extend_stack", Handle: api.profiler.extendStack},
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
		{Symbol: "sp_wake_thief", Handle: void(func(t *sched.Task) { t.RT.WakeThief(t) })},
		{Symbol: "sp_collect", Handle: collect},
		{Symbol: "sp_set_capabilities", Handle: setCapabilities},
		{Symbol: "sp_fork_process", Handle: forkProcess},
		{Symbol: "sp_wrote", Handle: func(t *sched.Task, a args) abi.Addr { t.Wrote(abi.Closure(a[0]), abi.Closure(a[1])); return 0 }},
		{Symbol: "sp_await_virtually", Handle: awaitVirtually},
		{Symbol: "sp_awaits", Handle: func(t *sched.Task, a args) abi.Addr { t.Awaits(int(int32(a[0]))); return 0 }},
		{Symbol: "sp_connects", Handle: connects},
		{Symbol: "sp_meets_outside", Handle: func(t *sched.Task, a args) abi.Addr { t.MeetsOutside(a[0].CString()); return 0 }},
		{Symbol: "sp_start_bound", Handle: func(t *sched.Task, a args) abi.Addr { t.StartBound(a[0]); return 0 }},
		{Symbol: "sp_seeded_run_ends", Handle: api.run.finish},
		{Symbol: "sp_file_closed", Handle: func(t *sched.Task, a args) abi.Addr { t.FileClosed(int32(a[0])); return 0 }},
		{Symbol: "rts_unsafeGetMyCapability", Handle: func(t *sched.Task, _ args) abi.Addr { return abi.AddrOf(t.Cap) }},
		{Symbol: "newCAF", Handle: newCAF},
		{Symbol: "getStablePtr", Handle: func(t *sched.Task, a args) abi.Addr { return t.RT.NewStablePointer(abi.Closure(a[0])) }},
		{Symbol: "hs_free_stable_ptr", Handle: func(t *sched.Task, a args) abi.Addr { t.RT.FreeStablePointer(a[0]); return 0 }},
		{Symbol: "hs_try_putmvar", Handle: func(t *sched.Task, a args) abi.Addr { t.PutLater(int(int32(a[0])), a[1]); return 0 }},
		{Symbol: "rts_setInCallCapability", Handle: func(t *sched.Task, a args) abi.Addr { t.Preferred = int(int32(a[0])); return 0 }},
		{Symbol: "rts_pinThreadToNumaNode", Handle: func(t *sched.Task, a args) abi.Addr { t.BindToNode(int(int32(a[0]))); return 0 }},
		{Symbol: "rts_setMainThread", Handle: setMainThread},
		{Symbol: "getNumberOfProcessors", Handle: func(t *sched.Task, _ args) abi.Addr { return abi.Addr(t.RT.Processors()) }},
		{Symbol: "getAllocations", Handle: func(t *sched.Task, _ args) abi.Addr { return abi.Addr(t.RT.Allocated()) }},
		{Symbol: "getRTSStats", Handle: getStats},
		{Symbol: "lockFile", Handle: api.locks.lock},
		{Symbol: "unlockFile", Handle: api.locks.unlock},
	}, api.optional()...)
}

func void(f func(*sched.Task)) func(*sched.Task, args) abi.Addr {
	return func(t *sched.Task, _ args) abi.Addr {
		f(t)
		return 0
	}
}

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

// collect and setCapabilities are called between rts_lock and rts_unlock.
func collect(t *sched.Task, a args) abi.Addr {
	t.Collect(a[0] != 0, true)
	return 0
}

func setCapabilities(t *sched.Task, a args) abi.Addr {
	t.SetCapabilities(int(a[0]))
	t.RunIO(abi.Sym.CapabilitiesChanged)
	return 0
}

func newCAF(t *sched.Task, a args) abi.Addr {
	caf := abi.Closure(a[1])
	hole := t.Cap.EnterCAF(caf)
	if collector := t.RT.Collector; hole != 0 && *abi.Sym.KeepCAFs.Byte() != 0 {
		collector.Stable.Lock.Lock()
		collector.KeptCAFs = append(collector.KeptCAFs, caf)
		collector.Stable.Lock.Unlock()
	} else if hole != 0 {
		collector.SomeCAFUnkept = true
	}
	return abi.Addr(hole)
}

func setMainThread(t *sched.Task, a args) abi.Addr {
	t.RT.FreeStablePointer(t.RT.MainThread)
	t.RT.MainThread = t.RT.NewStablePointer(abi.Closure(a[0]))
	return 0
}

func getStats(t *sched.Task, a args) abi.Addr {
	t.RT.WithStats(func(r *stats.Recorder) { r.StoreRTSStats(a[0].Bytes(stats.RTSStatsSize), sched.Now()) })
	return 0
}
