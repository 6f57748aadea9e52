package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// StablePointers is the table behind StablePtr. It never moves, since C stubs
// index it without a lock. A free entry holds zero.
type StablePointers struct {
	// Lock guards every method but Get. A collection holds it throughout.
	Lock host.Mutex

	table  host.Arena
	length abi.Addr
	free   []uint32
	// young lists the entries that may point to young objects; listed says
	// which those are, so that reusing an entry does not list it twice.
	young  []uint32
	listed []bool
}

func (s *StablePointers) init() {
	s.table = host.Arena{Base: heap.StableTable, Limit: abi.Word << 32}
	s.length, s.listed = 1, []bool{false} // entry 0 is the null pointer
	s.table.Grow(abi.Word)
}

func (s *StablePointers) entry(i abi.Addr) *abi.Closure {
	return abi.At[abi.Closure](heap.StableTable + i*abi.Word)
}

// Get returns what the stable pointer i refers to.
func (s *StablePointers) Get(i abi.Addr) abi.Closure { return *s.entry(i) }

// New returns a stable pointer to c.
func (s *StablePointers) New(c abi.Closure) abi.Addr {
	i := s.length
	if last := len(s.free) - 1; last >= 0 {
		i, s.free = abi.Addr(s.free[last]), s.free[:last]
	} else {
		s.length++
		s.table.Grow(s.length * abi.Word)
		s.listed = host.Append(s.listed, false)
	}
	*s.entry(i) = c
	s.list(i)
	return i
}

func (s *StablePointers) list(i abi.Addr) {
	if !s.listed[i] {
		s.listed[i], s.young = true, host.Append(s.young, uint32(i))
	}
}

// Free releases a stable pointer. Null and already free ones are ignored.
func (s *StablePointers) Free(i abi.Addr) {
	if i < s.length && *s.entry(i) != 0 {
		*s.entry(i) = 0
		s.free = host.Append(s.free, uint32(i))
	}
}

// All passes every entry to v.
func (s *StablePointers) All(v Visitor) {
	for i := range s.length {
		v.Visit(s.entry(i))
	}
}

func (s *StablePointers) roots(w *worker, major bool) {
	if major {
		for i := range s.length {
			// An old entry turns young when its thunk is replaced by a young value.
			if w.Visit(s.entry(i)); s.entry(i).IsYoung() {
				s.list(i)
			}
		}
	}
	stillYoung := s.young[:0]
	for _, i := range s.young {
		entry := s.entry(abi.Addr(i))
		if w.Visit(entry); entry.IsYoung() {
			stillYoung = append(stillYoung, i)
		} else {
			s.listed[i] = false
		}
	}
	s.young = stillYoung
}

// StableNames gives an object the same name for as long as both live.
type StableNames struct {
	lock abi.Lock
	// A minor collection rebuilds only the young table.
	young, old nameTable
	free       []abi.Addr
	issued     abi.Addr
}

type name struct {
	object, closure abi.Closure // object is zero once it has died
	number          abi.Addr
}

// nameTable is a list with an open-addressed index by object address.
type nameTable struct {
	names []name
	index []uint32 // positions in names, plus one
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
		size := max(2*len(t.index), 64)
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
	t.names, t.index = t.names[:0], t.index[:0]
	return names
}

// Of returns the StableName# of c.
func (s *StableNames) Of(l *heap.Local, c abi.Closure) abi.Closure {
	c = c.Follow().Untag()
	s.lock.Acquire()
	defer s.lock.Release()
	if known := max(s.young.find(c), s.old.find(c)); known != 0 {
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
	var old []name
	if c.plan.Major {
		old = s.old.empty()
	}
	// An old name can turn young when its thunk is replaced by a young value.
	young = host.Extend(young, old)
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

// NewStablePointer returns a stable pointer to object. Any thread may call it.
func (c *Collector) NewStablePointer(object abi.Closure) abi.Addr {
	c.Stable.Lock.Lock()
	p := c.Stable.New(object)
	c.Stable.Lock.Unlock()
	return p
}

// FreeStablePointer releases one.
func (c *Collector) FreeStablePointer(p abi.Addr) {
	c.Stable.Lock.Lock()
	c.Stable.Free(p)
	c.Stable.Lock.Unlock()
}
