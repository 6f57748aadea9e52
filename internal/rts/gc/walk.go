package gc

import (
	"fmt"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/compact"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Walker visits everything reachable without changing the heap. It shares no
// code with the trace, so that it can check it.
type Walker struct {
	// Object, if set, sees each heap object once, and the handle of each compact region.
	Object func(c abi.Closure)
	// check, if set, sees each pointer before it is followed. slot is zero for a root.
	check func(owner abi.Closure, slot abi.Addr, p abi.Closure) bool

	seen     map[abi.Closure]*seenPage
	spare    []*seenPage
	lastKey  abi.Closure
	lastPage *seenPage
	todo     []abi.Closure
}

const seenShift = 16

type seenPage [1 << seenShift / abi.Word / 64]uint64

func (k *Walker) bit(q abi.Closure) (*uint64, uint64) {
	if key := q >> seenShift; key != k.lastKey || k.lastPage == nil {
		page := k.seen[key]
		if page == nil {
			if last := len(k.spare) - 1; last >= 0 {
				page, k.spare = k.spare[last], k.spare[:last]
			} else {
				page = new(seenPage)
			}
			k.seen[key] = page
		}
		k.lastKey, k.lastPage = key, page
	}
	word := q & (1<<seenShift - 1) / abi.Word
	return &k.lastPage[word/64], 1 << (word % 64)
}

func (k *Walker) has(p abi.Closure) bool {
	word, bit := k.bit(p.Untag())
	return *word&bit != 0
}

func (k *Walker) follow(owner abi.Closure, slot abi.Addr, p abi.Closure) {
	if p == 0 || k.check != nil && !k.check(owner, slot, p) {
		return
	}
	if word, bit := k.bit(p.Untag()); *word&bit == 0 {
		*word |= bit
		k.todo = host.Append(k.todo, p.Untag())
	}
}

// Visit makes Walker a Visitor.
func (k *Walker) Visit(root *abi.Closure) { k.follow(0, 0, *root) }

func (k *Walker) drain() {
	var c abi.Closure
	slot := func(a abi.Addr) { k.follow(c, a, a.Closure()) }
	srt := func(p abi.Closure) { k.follow(c, 0, p) }
	for len(k.todo) > 0 {
		c, k.todo = k.todo[len(k.todo)-1], k.todo[:len(k.todo)-1]
		if r := compact.Of(c); r != nil {
			if handle := r.Handle().Closure(); c != handle {
				k.follow(c, 0, handle)
			} else if k.Object != nil {
				k.Object(c)
			}
			if k.check != nil {
				c.EachSlot(slot, srt)
			}
			continue
		}
		if c.InHeap() && k.Object != nil {
			k.Object(c)
		}
		if c.InHeap() || c.StaticLink() != 0 {
			c.EachSlot(slot, srt)
		}
	}
}

// Walk visits the heap of a stopped world.
func (k *Walker) Walk(c *Collector, world World) {
	if k.seen == nil {
		k.seen = map[abi.Closure]*seenPage{}
	}
	world.Roots(func(int) Visitor { return k }, true)
	c.Stable.Lock.Lock()
	c.Stable.All(k)
	c.Stable.Lock.Unlock()
	for i := range c.KeptCAFs {
		k.Visit(&c.KeptCAFs[i])
	}
	c.EachThread(func(t *abi.TSO) { k.follow(0, 0, t.Closure()) })
	// A listed weak pointer keeps its key until a collection finds the key dead.
	for _, list := range [][]abi.Closure{c.weaks.old, c.weaks.young} {
		for _, p := range list {
			k.follow(0, 0, p)
			for _, field := range [...]abi.Closure{p.Weak().Key, p.Weak().Value, p.Weak().Finalizer} {
				k.follow(p, 0, field)
			}
		}
	}
	k.drain()
	for _, page := range k.seen {
		*page = seenPage{}
		k.spare = append(k.spare, page)
	}
	clear(k.seen)
	k.lastPage = nil
}

// Verifier checks the whole heap after a collection.
type Verifier struct {
	walker Walker
	aged   map[abi.Addr]bool
}

// Verify returns the first broken invariant that it finds. Call it after
// Collect and before anything is allocated.
func (v *Verifier) Verify(c *Collector, world World) (err error) {
	if v.aged == nil {
		v.aged = map[abi.Addr]bool{}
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
	for _, array := range c.arrays {
		v.aged[abi.Addr(array)] = true
	}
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
	case q.InHeap() && heap.IsOld(q) && (t == abi.ArrayClean || t == abi.SmallArrayClean) && !v.aged[abi.Addr(q)]:
		return "leads to an old mutable array that is not listed"
	}
	return ""
}
