package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/compact"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// Survivor returns where the object that p refers to is now, or zero if the
// collection has not found it to be alive.
func (c *Collector) Survivor(p abi.Closure) abi.Closure {
	p, alive := c.leader.locate(p)
	if !alive || c.sweepsAway(p) {
		return 0
	}
	return p
}

// Locate is Survivor that also finds an object that is dead.
func (c *Collector) Locate(p abi.Closure) (_ abi.Closure, alive bool) {
	p, alive = c.leader.locate(p)
	return p, alive && !c.sweepsAway(p)
}

// sweepsAway reports that a cycle has just finished marking, and without p.
func (c *Collector) sweepsAway(p abi.Closure) bool {
	return c.outcome.Complete && !c.plan.Major && !found(p.Untag())
}

// Unreached reports a static closure whose CAFs this collection has not kept.
func (c *Collector) Unreached(q abi.Closure) bool {
	return c.outcome.Complete && !c.keepsEveryCAF() && !q.InHeap() && !c.leader.staticDone(q)
}

// locate follows p through copies and indirections.
func (w *worker) locate(p abi.Closure) (_ abi.Closure, alive bool) {
	for {
		q := p.Untag()
		if zone := q >> heap.ZoneShift; zone != heap.NurseryZone && zone != w.from {
			if f := w.fateOf(q); f == kept || f == static {
				return p, !w.major || !q.InCompact() || compact.Of(q).Marked()
			}
		}
		info := q.Info()
		if info&forwarded != 0 {
			return abi.Closure(info-forwarded) | p.Tag(), true
		}
		if info.Type() != abi.BlackHole || w.resultOf(q) == 0 {
			return p, false
		}
		p = q.Indirectee()
	}
}
