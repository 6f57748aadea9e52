package capi

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rts/record"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

// optional lists the C functions that only some series of GHC have.
func (api *api) optional() (calls []sched.Call) {
	add := func(wanted bool, symbol string, handle handler) {
		if wanted {
			calls = append(calls, sched.Call{Symbol: symbol, Handle: handle})
		}
	}
	recorder := func(f func(*record.Recorder)) handler {
		return void(func(*sched.Task) { f(api.rt.Recorder) })
	}
	add(has.Provenance, "lookupIPE", func(t *sched.Task, a args) abi.Addr { return api.rt.Reporter.Provenance.Answer(abi.Info(a[0]), a[1]) })
	add(has.StackSnapshots, "cloneStack", cloneStack)
	add(has.StackSnapshots, "sendCloneStackMessage", cloneStackLater)
	add(has.StackSnapshots, "decodeClonedStack", decodeClone)
	add(has.Pausing, "sp_hold_world", void(holdWorld))
	add(has.Pausing, "sp_release_world", void(releaseWorld))
	add(has.Pausing, "rts_listThreads", func(t *sched.Task, a args) abi.Addr { return callForEach(t, a, t.Set.Threads()) })
	add(has.Pausing, "rts_listMiscRoots", listRoots)
	add(has.Pausing, "sp_flush_eventlog", void(func(t *sched.Task) { api.rt.FlushLog(t) }))
	add(has.CensusControl, "sp_request_census", recorder((*record.Recorder).RequestCensus))
	add(has.CensusControl, "startHeapProfTimer", recorder(func(r *record.Recorder) { r.SampleByTime(true) }))
	add(has.CensusControl, "stopHeapProfTimer", recorder(func(r *record.Recorder) { r.SampleByTime(false) }))
	return calls
}

// holdWorld is rts_pause: the world stays stopped, through any collection that the task
// makes, until releaseWorld.
func holdWorld(t *sched.Task) {
	t.StopWorld()
	t.SetHoldsWorld(true)
}

func releaseWorld(t *sched.Task) {
	t.SetHoldsWorld(false)
	t.StartWorld()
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
	stable := &t.Set.Collector.Stable
	stable.Lock.Lock()
	stable.All(&roots)
	stable.Lock.Unlock()
	return callForEach(t, a, roots)
}
