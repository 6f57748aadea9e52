// Package process wires the runtime's components together, and takes them through start, fork and exit.
package process

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/collect"
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/diagnose"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/inspect"
	"github.com/spindle-rts/spindle/internal/rts/monitor"
	"github.com/spindle-rts/spindle/internal/rts/record"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/seeded"
	"github.com/spindle-rts/spindle/internal/rts/ticks"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

// Runtime is every component of the runtime.
type Runtime struct {
	World     *world.World
	Set       *capability.Set
	Monitor   *monitor.Monitor
	Sampler   *ticks.Sampler
	Reporter  *diagnose.Reporter
	Scheduler *sched.Scheduler
	Threads   *conc.Shared
	Driver    *collect.Driver
	Profiler  *Profiler
	Recorder  *record.Recorder
	Writer    *LogWriter
	Inspector *inspect.Inspector
	// Seeded is nil unless the options ask for it.
	Seeded *seeded.Run

	// outputs are closed when the program ends.
	outputs []func()
	// child is what SeedNextFork has asked for.
	child atomic.Pointer[seededChild]
}

// New returns a runtime that can answer C calls, but has no capabilities until Start.
func New() *Runtime {
	shared, s := gate.Process(), new(sched.Scheduler)
	set := capability.NewSet(s, world.Linux{}, shared, gc.New(heap.New()))
	abi.Sym.StableTable.Store(heap.StableTable + abi.FirstStablePointer*abi.Word)

	rt := &Runtime{
		World: set.World, Set: set, Scheduler: s, Threads: conc.NewShared(set), Monitor: monitor.New(set),
		Sampler: ticks.New(set), Reporter: diagnose.New(set), Profiler: &Profiler{set: set}, Writer: new(LogWriter),
	}
	rt.Driver = collect.New(set, rt.Threads, rt.Reporter, rt.Sampler, rt.Monitor)
	rt.Inspector = inspect.New(set, rt.Driver, &rt.Reporter.Provenance)
	s.Set, s.Threads, s.Driver, s.Monitor, s.Reporter = set, rt.Threads, rt.Driver, rt.Monitor, rt.Reporter
	return rt
}

// AtExit has f called when the program ends.
func (rt *Runtime) AtExit(f func()) { rt.outputs = append(rt.outputs, f) }

// SetCapabilities is setNumCapabilities, for a task that holds one.
func (rt *Runtime) SetCapabilities(t *sched.Task, n int) {
	t.StopWorld()
	rt.Driver.ReloadOptions()
	rt.Set.Options.Capabilities = n
	rt.Set.Options.Store(rtsFlags())
	t.LetGoStop()
	rt.resize(n)
	t.StartWorld()
	t.RunIO(abi.Sym.CapabilitiesChanged)
}

func (rt *Runtime) resize(n int) {
	rt.Driver.ShutOutLookers()
	defer rt.Driver.LetInLookers()
	nursery, limit := rt.Driver.Nursery()
	rt.Set.Resize(n, nursery, limit)
	created := len(rt.Set.All())
	*abi.Sym.EnabledCapabilities.Uint32(), *abi.Sym.Capabilities.Uint32() = uint32(n), uint32(max(created, n))
	rt.World.Go.Fit(created)
}
