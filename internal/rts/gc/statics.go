package gc

import (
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

func (c *Collector) keepsEveryCAF() bool { return !c.SomeCAFUnkept && len(c.KeptCAFs) > 0 }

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
