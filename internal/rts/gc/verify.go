package gc

import (
	"fmt"
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/compact"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// Verifier checks the whole heap after a collection.
type Verifier struct {
	walker Walker
	aged   map[abi.Addr]bool
	// pending has the slots and objects that a cycle will come to.
	pending map[abi.Addr]bool
}

// Verify returns the first broken invariant that it finds. Call it after
// Collect and before anything is allocated.
func (v *Verifier) Verify(c *Collector, world World) (err error) {
	if v.aged == nil {
		v.aged, v.pending = map[abi.Addr]bool{}, map[abi.Addr]bool{}
	}
	clear(v.aged)
	for _, w := range c.workers {
		for _, slot := range w.agedSlots {
			v.aged[slot] = true
		}
		for _, stack := range w.agedStacks {
			v.aged[abi.Addr(stack)] = true
		}
	}
	for _, array := range c.arrays.listed.Items {
		v.aged[abi.Addr(array)] = true
	}
	for _, slot := range c.cycle.lastLargeSlots {
		v.aged[slot] = true
	}
	v.listPending(&c.cycle)
	v.walker.check = func(owner abi.Closure, slot abi.Addr, p abi.Closure) bool {
		if problem := v.problem(c, owner, slot, p); problem != "" && err == nil {
			err = fmt.Errorf("pointer %#x in %s %s", p, describe(owner, slot), problem)
		}
		return err == nil
	}
	v.walker.Walk(c, world)
	return err
}

func describe(owner abi.Closure, slot abi.Addr) string {
	if owner == 0 {
		return "a root"
	}
	return fmt.Sprintf("slot %#x of object %#x (info %#x, type %d)", slot, owner, owner.Info(), owner.Type())
}

func (v *Verifier) problem(c *Collector, owner abi.Closure, slot abi.Addr, p abi.Closure) string {
	q := p.Untag()
	if owner.InCompact() && (q.InHeap() || q.InCompact() && compact.Of(q) != compact.Of(owner)) {
		return "leads out of a compact region"
	}
	if slot != 0 && q.IsYoung() && !owner.IsYoung() && !v.aged[slot] && (owner.Type() != abi.StackType || !v.aged[abi.Addr(owner)]) {
		return "leads from old to young and is not remembered"
	}
	if c.cycle.phase == Marking && v.hidden(owner, slot, q) {
		return "leads from a marked object to an unmarked one that the cycle will not find"
	}
	if c.cycle.phase == Sweeping && c.outcome.Complete && q.InHeap() && !found(q) {
		return "leads to an object that the cycle did not mark"
	}
	if v.walker.has(q) {
		return ""
	}
	if q.InHeap() && !c.Heap.Holds(q) || q.InCompact() && !c.Regions.Holds(q) || q < 4096 {
		return "leads to free memory"
	}
	info := q.Info()
	if info&forwarded != 0 || info < 4096 || abi.Closure(info).InHeap() {
		return fmt.Sprintf("leads to header %#x", info)
	}
	switch t := info.Type(); {
	case t == 0 || t >= abi.NumTypes || t == abi.WhiteHole || t >= abi.RetBCO && t <= abi.StopFrame:
		return fmt.Sprintf("leads to closure type %d", t)
	case p.Tag() != 0 && t.IsConstr() && abi.Addr(p.Tag()) != min(info.ConTag()+1, 7) && p.Tag() != 1:
		return "has the wrong tag for " + info.ConName()
	case p.Tag() != 0 && t.IsThunk():
		return "is tagged but leads to a thunk"
	case q.InHeap() && heap.IsOld(q) && (t == abi.MutVarDirty || t == abi.MVarDirty || t == abi.TSOType && q.TSO().Dirty):
		return "leads to an old object that was left dirty"
	case q.InHeap() && heap.IsOld(q) && (t == abi.ArrayClean || t == abi.SmallArrayClean) && !v.aged[abi.Addr(q)] && !c.arrays.has(q):
		return "leads to an old mutable array that is not listed"
	}
	return ""
}

func (v *Verifier) listPending(y *cycle) {
	clear(v.pending)
	slots, pieces := slices.Clone(y.pool.slots), slices.Clone(y.pool.pieces)
	objects := slices.Concat(y.pool.objects, y.later.Items[y.head:])
	for _, w := range y.workers {
		slots, objects, pieces = w.appendSlots(slots), append(objects, w.objects...), append(pieces, w.pieces...)
	}
	for _, array := range y.rewritten {
		pieces = append(pieces, piece{array: array, cardsOnly: true})
	}
	for _, slot := range slots {
		v.pending[slot&^slotFlags] = true
	}
	for _, object := range objects {
		v.pending[abi.Addr(object.Untag())] = true
	}
	for _, p := range pieces {
		for i := p.next; i < p.array.Length(); i++ {
			if !p.cardsOnly || p.array.Cards()[i/cardSlots] == heap.CardWritten {
				v.pending[p.array.FirstElement()+i*abi.Word] = true
			}
		}
	}
}

// hidden reports a pointer that breaks the invariant of Note [Cycles]. A log is read with its thread.
func (v *Verifier) hidden(owner abi.Closure, slot abi.Addr, q abi.Closure) bool {
	if slot == 0 || !owner.InHeap() || owner.IsYoung() || !found(owner) || owner.Type() == abi.LogType {
		return false
	}
	return q.InHeap() && !found(q) && !v.pending[slot] && !v.pending[abi.Addr(owner)] && !v.pending[abi.Addr(q)]
}
