package monitor

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Note [Fairness]
//
// Time slices end on the logical clock, which a thread that allocates little hardly moves. So
// the monitor ends a slice once the processor time for which no ready thread has had a turn
// reaches a limit. That makes the run unrepeatable, so the limit is far more than an ordinary
// slice takes. In a run that real time has steered already there is nothing to lose, and it
// is short: the threads that wait may then be what a timer or a descriptor has woken.
//
// An urgent thread does not wait for either limit, but only for the next backstop.

// turn is how long a capability's queue has stood still.
type turn struct {
	number         int64
	spent          time.Duration
	seenAt, seenOn time.Duration // real and processor time; zero if nothing was waiting
}

func (m *Monitor) keepFair(c *capability.Cap, t *turn, now time.Duration) {
	if m.set.Waits.Len() > 0 {
		c.Poke(abi.WantsBackstop) // it polls them
	}
	if c.Queue.Len() == 0 {
		*t = turn{}
		return
	}
	last := *t
	*t = turn{number: c.Queue.Turns(), seenAt: now, seenOn: host.ProcessCPU()}
	if last.seenAt == 0 || last.number != t.number {
		return
	}
	t.spent = last.spent
	if m.set.World.Stopper() == nil {
		t.spent += min(t.seenAt-last.seenAt, t.seenOn-last.seenOn, MaxTick)
	}
	if t.spent >= m.patience() {
		c.Overdue.Store(t.number + 1)
		c.Poke(abi.WantsBackstop)
	}
}

// patience leaves room for the ticks before and after, within two slices and within five.
func (m *Monitor) patience() time.Duration {
	slice := max(m.set.Options.TimeSlice, 2*MaxTick)
	if m.set.Tainted() {
		return slice * 2 / 5
	}
	return 3 * slice
}
