package sched

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/spindle-rts/spindle/internal/rts/gate"
)

// Note [Go's processors]
//
// A task needs one of Go's processors to run Go, and holds it while it runs
// Haskell too. Go's sysmon thread is not started, so nothing takes one back. The
// first restingTasks tasks may therefore keep theirs while they wait, which is the
// fastest way; when there are more, each hands its processor back first. The rest
// are for the owner of each capability, for a helper or a retaken call on each,
// and for tasks on their way to sleep.

const (
	restingTasks = 8
	spareGoProcs = maxStuck + 2
)

func (t *Task) releasedMode() gate.Mode {
	if t.RT.taskCount.Load() > restingTasks || t.RT.goHeld.Load() {
		return gate.Blocking
	}
	return gate.Released
}

// fitGo gives Go enough processors. That stops Go's world, so it waits for a stop
// of ours at which no task holds one in foreign code.
func (rt *Runtime) fitGo() {
	if want := 2*max(len(rt.caps), 1) + restingTasks + spareGoProcs; want > rt.goProcs && rt.goCanStop() {
		runtime.GOMAXPROCS(want)
		rt.goProcs = want
	}
}

func (rt *Runtime) goCanStop() bool {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return rt.stuck == 0 && !rt.goHeld.Load()
}

// collectGo runs Go's own collector, which is otherwise off, once its heap has
// doubled. The runtime allocates there only when a table grows or a task starts.
func (t *Task) collectGo(major bool) {
	rt, k := t.RT, &t.RT.collection
	const floor = 8 << 20
	if rt.fitGo(); k.count%1024 != 0 && (!major || k.count%16 != 0) {
		return
	}
	size := func() uint64 {
		sample := [1]metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample[:])
		return sample[0].Value.Uint64()
	}
	if rt.goCanStop() && size() > k.goLimit+floor {
		debug.FreeOSMemory()
		k.goLimit = 2 * size()
	}
}
