package process

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/collect"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

// component is a part of the runtime that has state. AfterFork is called in the child, with
// the world still stopped by its only task, and forgets what belongs to the parent.
type component interface{ AfterFork() }

// components lists every field of Runtime that is set, each after those that it relies on.
func (rt *Runtime) components() []component {
	all := []component{rt.World, rt.Set, rt.Monitor, rt.Sampler, rt.Reporter, rt.Scheduler}
	if rt.Seeded != nil {
		all = append(all, rt.Seeded)
	}
	return append(all, rt.Threads, rt.Driver, rt.Profiler, rt.Writer, rt.Recorder, rt.Inspector)
}

type seededChild struct {
	number uint64
	story  string
}

// SeedNextFork makes a seeded run of the child of the next fork, with its story in that file. It
// refuses in a run that is seeded already.
func (rt *Runtime) SeedNextFork(seed uint64, story string) bool {
	if rt.Seeded == nil {
		rt.child.Store(&seededChild{seed, story})
	}
	return rt.Seeded == nil
}

// Fork forks the process, for a task that holds a capability. It returns what
// fork does, or an error number negated. In the child, which has only this task,
// every Haskell thread is dead.
//
// With the world stopped, any other task is in foreign code, parked in C, or on
// its way to one of those; sp_fork waits for them to arrive. So none of them
// holds a lock of the runtime's or of Go's, and they can be left behind.
func (rt *Runtime) Fork(t *sched.Task) int {
	t.StopWorld()
	t.LetGoStop()
	seed := rt.child.Swap(nil)
	child := int(t.CallC(abi.Sym.Fork, 0, 0, 0))
	if child != 0 {
		t.StartWorld()
		return child
	}
	host.NameThisThread(host.ProgramName) // it may have been a worker
	for _, c := range rt.components() {
		c.AfterFork()
	}
	if seed != nil {
		o := rt.Set.Options
		o.Seed, o.SeedSet, o.Story, o.ExitOnDeadlock = seed.number, true, seed.story, true
		o.Capabilities = 1 // so that a seed means the same on every machine
		rt.configure(o)
		rt.resize(1)
		// Their threads would make the schedule depend on what garbage the parent has.
		rt.Set.Collector.DropFinalizers()
	}
	t.StartWorld()
	if seed != nil {
		// A seeded run has only the first capability, and starts with its nursery empty.
		t.Release()
		t.Acquire(0, world.Only)
		rt.Driver.Collect(&t.Task, collect.Minor)
	}
	rt.Writer.restart(&t.Task)
	rt.startManagers(t)
	return 0
}
