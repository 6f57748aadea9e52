// Package gohost holds what Spindle knows of Go's own runtime. native/gohost has the rest,
// and internal/rtsbuild checks the assumptions.
package gohost

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"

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
//
// A safe call that stays out of Go holds its processor even if it blocks. Such a task
// is stuck: Go cannot stop its own world until it is back, or has been released by
// sp_release_callers. While maxStuck are, every safe call goes through Go.

const (
	procsPerCapability = 2
	restingTasks       = 8
	maxStuck           = 2
	spareProcs         = maxStuck + 2
	// Each processor adds to the time of a start. Without -threaded there are few tasks, and none gets stuck.
	restingUnthreaded, spareUnthreaded = 2, 1
)

// Go starts with enough processors for one capability, with and without -threaded.
const (
	FirstProcs           = procsPerCapability + restingTasks + spareProcs
	FirstProcsUnthreaded = procsPerCapability + restingUnthreaded + spareUnthreaded
)

// HeapBase is where Go's heap starts, as internal/rtsbuild compiles it.
const HeapBase = 0xc0 << 32

// Runtime keeps Go's supplied with processors, and runs its collector.
type Runtime struct {
	// EnableCollector is called before the first collection, if Go's start has left that out.
	EnableCollector func()

	crowded               *uint32 // gate.Shared.Crowded
	wary                  bool    // no safe call may stay out of Go
	procs, resting, spare int
	stuck                 atomic.Int32
	heapLimit             uint64
}

// New returns the one Runtime.
func New(shared *gate.Shared) *Runtime {
	r := &Runtime{crowded: &shared.Crowded, procs: runtime.GOMAXPROCS(0), resting: restingTasks, spare: spareProcs}
	if shared.Threaded == 0 {
		r.resting, r.spare = restingUnthreaded, spareUnthreaded
	}
	return r
}

// WaitMode is how a task switches to code that may block, when there are that many tasks.
func (r *Runtime) WaitMode(tasks int) gate.Mode {
	if tasks > r.resting {
		return gate.Blocking
	}
	return gate.Released
}

// CountStuck adds to the number of stuck tasks. Calls must not overlap.
func (r *Runtime) CountStuck(n int32) {
	var crowded uint32
	if r.stuck.Add(n) >= maxStuck || r.wary {
		crowded = 1
	}
	atomic.StoreUint32(r.crowded, crowded)
}

// ReleaseEveryCall sends all safe calls through Go from now on.
func (r *Runtime) ReleaseEveryCall() {
	r.wary = true
	r.CountStuck(0)
}

// CanStop reports that no task is stuck. That stays so while Haskell's world is stopped.
func (r *Runtime) CanStop() bool { return r.stuck.Load() == 0 }

// Fit gives Go enough processors for that many capabilities. That stops Go's world, as do
// Collect and AfterFork, so Haskell's must be stopped with no task stuck.
func (r *Runtime) Fit(capabilities int) {
	want := procsPerCapability*max(capabilities, 1) + r.resting + r.spare
	if want > r.procs {
		runtime.GOMAXPROCS(want)
		r.procs = want
	}
}

// Collect runs Go's collector, which is otherwise off, if its heap has doubled and grown by
// slack more. The runtime allocates there only when a table grows or a task starts.
func (r *Runtime) Collect(slack uint64) {
	if !r.Due(slack) {
		return
	}
	if r.EnableCollector != nil {
		r.EnableCollector()
		r.EnableCollector = nil
	}
	debug.FreeOSMemory()
	r.heapLimit = 2 * heapSize()
}

// Due reports whether Collect would.
func (r *Runtime) Due(slack uint64) bool {
	const floor = 4 << 20
	return heapSize() > r.heapLimit+floor+slack
}

func heapSize() uint64 {
	sample := [1]metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample[:])
	return sample[0].Value.Uint64()
}

// AfterFork takes back the processors that sleeping tasks kept.
func (r *Runtime) AfterFork() { runtime.ReadMemStats(new(runtime.MemStats)) }
