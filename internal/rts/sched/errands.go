package sched

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/runq"
)

// puts are stable pointers to the MVars of hs_try_putmvar.
type puts struct {
	mu    host.Mutex
	mvars []abi.Addr
}

// take swaps the pending ones for an empty list.
func (p *puts) take(empty []abi.Addr) (mvars []abi.Addr) {
	p.mu.Lock()
	defer p.mu.Unlock()
	mvars, p.mvars = p.mvars, empty[:0]
	return mvars
}

// PutLater is hs_try_putmvar: it never waits for a capability.
func (t *Task) PutLater(on int, mvar abi.Addr) {
	p, w := &t.scheduler.puts, t.Set.World
	p.mu.Lock()
	p.mvars = host.Append(p.mvars, mvar)
	p.mu.Unlock()
	slots, enabled := w.Slots()
	slot := slots[max(on, 0)%enabled]
	slot.Machine.Poke(abi.WantsErrands)
	w.Activate(t.Seat(), slot)
	w.HurryMonitor()
}

func (c *Cap) doPuts() {
	p, collector := &c.Scheduler.puts, c.Set.Collector
	c.putting = p.take(c.putting)
	for _, mvar := range c.putting {
		c.TryPutMVar(collector.Stable.Get(mvar).Untag().MVar(), abi.Sym.Unit|1)
		collector.FreeStablePointer(mvar)
	}
}

// InspectSoon has f called with the world stopped, once the running thread has
// reached its next heap check or request.
func (c *Cap) InspectSoon(f func(*Cap)) {
	c.inspections = append(c.inspections, f)
	c.Poke(abi.WantsErrands)
}

func (c *Cap) inspect() {
	if len(c.inspections) == 0 {
		return
	}
	c.Task().StopWorld()
	for _, f := range c.inspections {
		f(c)
	}
	c.inspections = nil
	c.Task().StartWorld()
}

// startSignalHandlers starts a thread for each signal that has been caught.
func (c *Cap) startSignalHandlers() {
	for {
		info := c.Task().CallC(abi.Sym.NextSignal, 0, 0, 0)
		if info == 0 {
			return
		}
		if c.Set.Shared.Signalled != 0 {
			c.Set.Taint("a signal arrived")
		}
		number := abi.Addr(*info.Uint32()) // si_signo
		c.Spawn(c.Apply(abi.Sym.RunSignalHandlers, c.Box(abi.Sym.PtrCon, info), c.Box(abi.Sym.Int32Con, number)), runq.Urgent)
	}
}
