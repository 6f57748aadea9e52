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
