package gc

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// staticDone reports that the static closure q needs no more work.
func (w *worker) staticDone(q abi.Closure) bool {
	info := q.Info()
	switch t := info.Type(); {
	case t == abi.ConstrNoCAF, t == abi.Constr01:
		return true
	case t == abi.IndStatic, t == abi.ThunkStatic:
		return q.Field(1).Load() == w.epoch
	case t == abi.FunStatic && !info.HasSRT(), t == abi.Constr02:
		return info.Ptrs() == 0
	}
	link := q.Field(info.Ptrs() + info.NonPtrs()).Load()
	return link == w.epoch || link&3 == 3
}

// enteredCAFs lists those that are not among KeptCAFs. Static closures lead to the heap only
// through CAFs, and with little live data, tracing them is most of a major collection.
type enteredCAFs struct {
	list []abi.Closure
	// some says that there has ever been one, and stale that a cycle may have freed the values of some.
	some, stale bool
}

// EnteredCAF is told of each CAF as it gets its black hole.
func (c *Collector) EnteredCAF(caf abi.Closure, keep bool) {
	c.Stable.Lock.Lock()
	if keep {
		c.KeptCAFs = append(c.KeptCAFs, caf)
	} else {
		c.cafs.list, c.cafs.some = append(c.cafs.list, caf), true
	}
	c.Stable.Lock.Unlock()
}

func (c *Collector) keepsEveryCAF() bool {
	return c.plan.SkipStatics || !c.cafs.some && len(c.KeptCAFs) > 0
}

func (c *Collector) traceCAFs(w *worker) {
	for _, caf := range c.KeptCAFs {
		w.keepCAF(caf)
	}
	if c.plan.SkipStatics {
		for _, caf := range c.cafs.list {
			w.push(caf.Field(0) | inOld | eager)
		}
	}
}

func (c *Collector) forgetDeadCAFs() {
	if !c.plan.SkipStatics {
		c.cafs.list, c.cafs.stale = slices.DeleteFunc(c.cafs.list, c.Unreached), false
	}
}

// markStatic keeps the CAFs that q can reach. Two workers may both scan q,
// which does no harm.
func (w *worker) markStatic(q abi.Closure) {
	if w.loop.know(q); w.c.keepsEveryCAF() {
		return
	}
	if link := q.StaticLink(); link != 0 && link.Load() != w.epoch {
		link.Store(w.epoch)
		w.objects = host.Append(w.objects, q)
	}
}

// keepCAF traces from one of KeptCAFs.
func (w *worker) keepCAF(caf abi.Closure) {
	if w.c.keepsEveryCAF() {
		w.scanStatic(caf, caf.Info())
	} else {
		w.markStatic(caf)
	}
}
