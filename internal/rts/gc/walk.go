package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/compact"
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

// EachWeak lists the weak pointers, just after a collection.
func (c *Collector) EachWeak(f func(abi.Closure)) {
	for _, list := range [][]abi.Closure{c.weaks.old.Items, c.weaks.young.Items} {
		for _, p := range list {
			if p != 0 {
				f(p)
			}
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
	c.EachWeak(func(p abi.Closure) {
		k.follow(0, 0, p)
		for _, field := range [...]abi.Closure{p.Weak().Key, p.Weak().Value, p.Weak().Finalizer} {
			k.follow(p, 0, field)
		}
	})
	k.drain()
	for _, page := range k.seen {
		*page = seenPage{}
		k.spare = append(k.spare, page)
	}
	clear(k.seen)
	k.lastPage = nil
}
