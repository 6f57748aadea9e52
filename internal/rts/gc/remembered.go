package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// traceFromOld starts a minor collection from the old objects that may point to
// young ones. See Note [The write barrier] in package heap.
func (c *Collector) traceFromOld(w *worker) {
	y := &c.cycle
	// Nothing has been aged yet, so none of these needs remembering again.
	for _, slot := range y.lastLargeSlots {
		if slot.Closure()>>heap.ZoneShift == c.from {
			slot.SetClosure(w.evacuate(slot.Closure(), eager))
		}
	}
	y.lastLargeSlots = y.lastLargeSlots[:0]

	for i, last := range c.workers {
		c.traceAged(c.homeOf(i), last)
	}
	for i, l := range c.Heap.Locals {
		c.traceRemembered(c.homeOf(i), l.TakeRemembered())
	}

	c.outcome.FixedWork += c.arrays.rescan(w)
}

// traceAged gives home what the last collection left pointing at survivors.
func (c *Collector) traceAged(home, last *worker) {
	y := &c.cycle
	for _, slot := range last.agedSlots {
		switch {
		case slot.Closure()>>heap.ZoneShift != c.from:
			// It has been written, and the barrier saw it.
		case y.phase == Marking:
			c.postponed = host.Append(c.postponed, slot|inOld)
		default:
			home.push(slot | inOld)
		}
	}
	if y.phase == Marking {
		for _, stack := range last.agedStacks {
			y.written(stack)
		}
	}
	home.objects = host.Extend(home.objects, last.agedStacks)
	last.agedSlots, last.agedStacks = last.agedSlots[:0], last.agedStacks[:0]
}

func (c *Collector) traceRemembered(home *worker, remembered []abi.Closure) {
	for i, object := range remembered {
		if ahead := i + windowSize; ahead < len(remembered) {
			abi.Prefetch(remembered[ahead])
		}
		if !heap.IsOld(object) {
			continue
		}
		marking := c.cycle.phase == Marking
		if marking {
			c.cycle.written(object)
		}
		switch {
		case object.Type() != abi.BlackHole:
			home.rescan(object)
		case marking:
			c.postponed = host.Append(c.postponed, object.Field(0)|inOld|eager)
		case maybeYoung(object.Indirectee()):
			home.push(object.Field(0) | inOld | eager)
		}
	}
}

// tracePostponed traces from the slots that may be the dead past of a lazy stream. See Note [Cycles].
func (c *Collector) tracePostponed(w *worker) {
	if len(c.postponed) == 0 {
		return
	}
	for _, entry := range c.postponed {
		w.push(entry | eager) // a survivor would count as alive, and with it the stream
	}
	c.lead(c.plan.Helpers, false)
	for _, entry := range c.postponed {
		if entry&eager == 0 {
			c.cycle.promotedFrom(entry &^ slotFlags)
		}
	}
	c.postponed = c.postponed[:0]
}
