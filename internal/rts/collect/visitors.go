package collect

import (
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// This is what the driver does for those who look at the program from outside.

// Errand runs after a collection, while the world is still stopped.
type Errand func(*capability.Task)

// Pauses sums them up. Another task may read it, and find a field out of step.
type Pauses struct {
	Count, Majors  uint64
	LiveAtMajor    uint64
	Total, Longest time.Duration
	// recent has the longest in two seconds of the clock, by their parity.
	recent [2]struct{ second, longest time.Duration }
}

func (p *Pauses) add(start, end time.Duration, outcome *gc.Outcome) {
	p.Count++
	if outcome.Complete {
		p.Majors, p.LiveAtMajor = p.Majors+1, uint64(outcome.Live)
	}
	p.Total, p.Longest = p.Total+end-start, max(p.Longest, end-start)
	second := end / time.Second
	r := &p.recent[second%2]
	if r.second != second {
		r.second, r.longest = second, 0
	}
	r.longest = max(r.longest, end-start)
}

// Recent is the longest in this second and the one before.
func (p *Pauses) Recent() (longest time.Duration) {
	for _, r := range p.recent {
		if r.second+1 >= host.Elapsed()/time.Second {
			longest = max(longest, r.longest)
		}
	}
	return longest
}

// ShutOutLookers waits until no task reads the heap without a capability, and lets none start until
// LetInLookers. The world is stopped.
func (d *Driver) ShutOutLookers() {
	shared := d.set.Shared
	atomic.StoreUint32(&shared.Collecting, 1)
	for tries := 0; atomic.LoadUint32(&shared.Lookers) != 0; tries++ {
		abi.Backoff(tries)
	}
}

// LetInLookers ends that.
func (d *Driver) LetInLookers() { abi.StoreRelease(&d.set.Shared.Collecting, 0) }

// Send leaves an errand for the next collection, and reports false if there is one already.
func (d *Driver) Send(e *Errand) bool { return d.errand.CompareAndSwap(nil, e) }

// Recall takes it back, and reports false if it has begun.
func (d *Driver) Recall(e *Errand) bool { return d.errand.CompareAndSwap(e, nil) }

// Hurry asks for a collection, on behalf of a task that has no capability. It may have to be repeated.
func (d *Driver) Hurry(from *capability.Task) {
	slots, _ := d.set.World.Slots()
	slots[0].Machine.Poke(abi.WantsCollection)
	if d.set.Threaded {
		d.set.World.Activate(from.Seat(), slots[0])
	} else {
		from.CallC(abi.Sym.RouseScheduler, 0, 0, 0)
	}
}

func (d *Driver) runErrand(t *capability.Task) {
	if d.errand.Load() == nil {
		return
	}
	if e := d.errand.Swap(nil); e != nil {
		d.set.Taint("the program was inspected")
		(*e)(t)
	}
}

// Roots are those of the scheduler.
func (d *Driver) Roots() gc.World { return d.roots() }
