package sched

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

// managerPatience is how long base's managers get to end.
const managerPatience = 2 * time.Second

// EndManagers has base's managers close their descriptors and end. Any other thread would fail
// without them, so none runs again. The task holds a capability before and after.
func (t *Task) EndManagers() {
	t.StopWorld()
	t.scheduler.closing = true
	t.StartWorld()
	t.CallC(abi.Sym.EndManagers, 0, 0, 0)
	for end := host.Elapsed() + managerPatience; t.managersLive() && host.Elapsed() < end; {
		t.Release()
		t.Set.World.Sleep(t.Seat(), 200*time.Microsecond)
		t.Acquire(0, world.Any)
	}
}

func (t *Task) managersLive() (live bool) {
	t.Set.Collector.EachThread(func(other *abi.TSO) { live = live || isManager(other) })
	return live
}

func (s *Scheduler) shutsOut(t *abi.TSO) bool { return s.closing && !isManager(t) }

// stayOut is for a task whose safe call has returned too late. hs_exit ends its OS thread.
func (t *Task) stayOut() {
	t.Release()
	for {
		t.Set.World.Sleep(t.Seat(), world.Forever)
	}
}

// MarkCallsOut sets gate.Task.CallsOut of the other tasks. The world has stopped for good.
func (t *Task) MarkCallsOut() {
	t.Set.World.EachTask(func(seat *world.Task) {
		if caller := capability.TaskOf(seat).Caller(); seat != t.Seat() && caller != nil && !isManager(caller) {
			seat.Gate.CallsOut = 1
		}
	})
}
