package gc

import (
	"math/bits"
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// StableNames gives an object the same name for as long as both live.
type StableNames struct {
	lock   abi.Lock
	young  nameTable // which each collection rebuilds
	old    oldNames
	free   []abi.Addr
	issued abi.Addr
}

type name struct {
	object, closure abi.Closure // object is zero once it has died
	number          abi.Addr
}

// nameTable is a list with an open-addressed index by object address.
type nameTable struct {
	names []name
	index []uint32 // positions in names, plus one
	// expected is how many names there were at the last collection. It spares rebuilding the index as it grows.
	expected int
}

func (t *nameTable) probe(object abi.Closure) *uint32 {
	mask := uint64(len(t.index) - 1)
	for i := uint64(object) * 0x9E3779B97F4A7C15 >> 32; ; i++ {
		if at := &t.index[i&mask]; *at == 0 || t.names[*at-1].object == object {
			return at
		}
	}
}

func (t *nameTable) find(object abi.Closure) abi.Closure {
	if len(t.names) > 0 {
		if at := *t.probe(object); at != 0 {
			return t.names[at-1].closure
		}
	}
	return 0
}

func (t *nameTable) add(n name) {
	t.names = host.Append(t.names, n)
	first := len(t.names) - 1
	if 2*len(t.names) > len(t.index) {
		size := max(2*len(t.index), 2<<bits.Len(uint(t.expected)), 64)
		if size > cap(t.index) {
			host.Discard(t.index)
			t.index = make([]uint32, size)
		}
		t.index, first = t.index[:size], 0
		clear(t.index)
	}
	for i := first; i < len(t.names); i++ {
		if object := t.names[i].object; object != 0 {
			*t.probe(object) = uint32(i + 1)
		}
	}
}

// empty returns the names, which add may overwrite one for each that is read.
func (t *nameTable) empty() []name {
	names := t.names
	t.names, t.index, t.expected = t.names[:0], t.index[:0], len(names)
	return names
}

// oldNames grows and is sifted a little at a time. During a cycle its list may hold zeros.
type oldNames struct {
	names host.List[name]
	index map[abi.Closure]abi.Closure // from an object to its StableName#
	sieve sieve[name]
}

// wordsPerName is about what an old name takes in the list and the index.
const wordsPerName = 7

func (t *oldNames) add(n name) {
	if t.names.Add(n); n.object == 0 {
		return
	}
	if t.index == nil {
		t.index = map[abi.Closure]abi.Closure{}
	}
	t.index[n.object] = n.closure
}

// Of returns the StableName# of c.
func (s *StableNames) Of(l *heap.Local, c abi.Closure) abi.Closure {
	c = c.Follow().Untag()
	l.Acquire(&s.lock)
	defer s.lock.Release()
	known := s.young.find(c)
	if known == 0 && !c.IsYoung() {
		known = s.old.index[c]
	}
	if known != 0 {
		return known
	}
	n := name{object: c, closure: l.New(abi.Sym.StableName, abi.HeaderSize+abi.Word)}
	if last := len(s.free) - 1; last >= 0 {
		n.number, s.free = s.free[last], s.free[:last]
	} else {
		s.issued++
		n.number = s.issued
	}
	n.closure.Field(0).Store(n.number)
	s.young.add(n)
	return n.closure
}

func (s *StableNames) update(c *Collector) {
	young := s.young.empty()
	if c.plan.Major {
		// Those that have moved or died go the way of the young ones. An old name can also
		// turn young, when its thunk is replaced by a young value.
		s.old.names.Items = slices.DeleteFunc(s.old.names.Items, func(n name) bool {
			changed := c.Survivor(n.closure) != n.closure || n.object != 0 && c.Survivor(n.object) != n.object
			if changed {
				delete(s.old.index, n.object)
				young = host.Append(young, n)
			}
			return changed
		})
	}
	s.young.names = young[:0]
	for _, n := range young {
		if n.closure = c.Survivor(n.closure); n.closure == 0 {
			s.free = host.Append(s.free, n.number)
			continue
		}
		if n.object != 0 {
			n.object = c.Survivor(n.object).Untag()
		}
		if n.object.IsYoung() || n.closure.IsYoung() {
			s.young.add(n)
		} else {
			s.old.add(n)
		}
	}
}

// sift forgets what is unmarked among the next n old names, and returns how many it looked at.
// All that can be reached must be marked.
func (s *StableNames) sift(n int) int {
	return s.old.sieve.advance(&s.old.names, n, func(entry *name, _ name) bool {
		named := found(entry.closure)
		if entry.object != 0 && (!named || !found(entry.object)) {
			delete(s.old.index, entry.object)
			entry.object = 0
		}
		if !named {
			s.free = host.Append(s.free, entry.number)
		}
		return named
	})
}
