package collect

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/gc"
)

// IdleShare keeps idle collections to one part in so many of the time, unless -I or -Iw is given.
// Otherwise a service that wakes once a second would trace its heap once a second. The wait ends
// when the program has allocated as much as is live, since it is then not nearly idle.
const IdleShare = 64

// A major collection of less than cheapMajor bytes may be repeated at every pause.
const cheapMajor = 4 << 20

type idleState struct {
	phase gc.Phase
	// unfinished says that an idle cycle has begun, and spent what it has taken so far.
	unfinished bool
	spent      time.Duration
	// busyAt is the allocation at which the program no longer counts as nearly idle, or zero.
	busyAt uint64
}

// CollectIdle runs finalizers and finds deadlocks in a program that is waiting. A large heap is
// collected in steps for as long as nothing else wants to run, and the rest when it next waits.
func (d *Driver) CollectIdle(t *capability.Task) {
	d.set.Taint("a collection started while the program was idle")
	// A cycle that began earlier may have marked what has died since.
	fresh := false
	for {
		kind := idleStep
		if !d.idle.unfinished && d.idle.phase == gc.Resting {
			kind, fresh, d.idle.unfinished = idleStart, true, true
		}
		d.Collect(t, kind)
		if d.idle.unfinished && !d.policy.Busy() {
			break
		}
		if d.wanted(t.Cap) {
			d.monitor.OweIdleCollection()
			return
		}
	}
	d.monitor.PutOffIdleCollection(d.set.Options.IdleGCWait)
	d.spareIdleness(d.idle.spent)
	if d.idle.unfinished, d.idle.spent = false, 0; !fresh {
		d.monitor.OweIdleCollection()
	}
}

// wanted reports that the program is no longer idle.
func (d *Driver) wanted(c *capability.Cap) bool {
	return c.Asked() != 0 || c.Queue.Len() > 0 || d.set.World.Busy() > 1
}

// paceIdleness is told of each collection, while the world is stopped.
func (d *Driver) paceIdleness(kind Kind, outcome *gc.Outcome, took time.Duration) {
	s := &d.idle
	s.phase = outcome.After
	switch {
	case kind >= idleStart:
		s.spent += took
	case kind == Major:
		s.unfinished = false
		d.spareIdleness(took)
	case s.busyAt != 0 && d.books.allocated >= s.busyAt:
		s.busyAt = 0
		d.monitor.SpareIdleness(0)
	case outcome.Complete:
		s.unfinished = false
	}
}

func (d *Driver) spareIdleness(cost time.Duration) {
	if d.Thrifty() {
		d.idle.busyAt = d.books.allocated + d.Live()
		d.monitor.SpareIdleness(cost * IdleShare)
	}
}

// Thrifty reports whether IdleShare applies.
func (d *Driver) Thrifty() bool { return !d.set.Options.IdleGCSet && d.Live() > cheapMajor }
