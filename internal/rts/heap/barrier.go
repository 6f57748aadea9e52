package heap

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// Note [The write barrier]
//
// A minor collection finds pointers from old objects to young ones through each
// capability's remembered set. Objects that are written often carry a clean
// state that only the collector sets, and only on old objects; the first write
// makes them dirty and remembers them. Objects that are written once or twice,
// such as thunks, are remembered at each write. Compiled code writes boxed
// arrays without telling anyone, so the collector keeps a list of the old ones.
//
// Go stores a pointer with Store, Swap or Overwrite, which apply the barrier. A plain
// store is right only of nil, into an object that was made since the last request, or
// into a thread or chunk that has been opened.
//
// A seeded run must see every write to an IORef, and the code of newer compilers
// tells only of those to a clean one. So there they all stay clean, and an old one
// is remembered at each write.

// Pointer is the type of a field that the collector follows.
type Pointer interface {
	abi.Closure | *abi.TSO | *abi.Queue | *abi.Watch | *abi.CFinalizer
}

// Store sets a field of the object owner.
func Store[P Pointer](l *Local, owner abi.Closure, field *P, value P) {
	*field = value
	if !owner.IsYoung() {
		l.wroteOld(owner)
	}
}

// StoreValue is Store for a TVar's value, and StoreInThread for a field of a thread. They are
// hot enough for the general test of the owner to show.
func (l *Local) StoreValue(v *abi.TVar, value abi.Closure) {
	v.Value = value
	if v.Info == abi.Sym.TVarClean {
		l.wroteOld(v.Closure())
	}
}

func StoreInThread[P Pointer](l *Local, t *abi.TSO, field *P, value P) {
	*field = value
	if !t.Dirty {
		l.wroteOld(t.Closure())
	}
}

// Swap replaces what a black hole points to, if that is still old.
func (l *Local) Swap(hole, old, value abi.Closure) bool {
	swapped := hole.Field(0).CAS(abi.Addr(old), abi.Addr(value))
	if swapped {
		l.Adopt(hole)
	}
	return swapped
}

// Overwrite turns a thunk into a black hole that points to its value or its owner.
func (l *Local) Overwrite(thunk, target abi.Closure) {
	thunk.Field(0).SetClosure(target)
	abi.StoreRelease(abi.At[abi.Info](abi.Addr(thunk)), abi.Sym.BlackHole)
	l.Adopt(thunk)
}

// Adopt applies the barrier to a black hole that compiled code has written without one.
func (l *Local) Adopt(hole abi.Closure) {
	if !hole.IsYoung() {
		l.remember(hole)
	}
}

// Open lets a thread and its top chunk be written freely until the next collection.
func (l *Local) Open(t *abi.TSO) {
	l.dirty(&t.Dirty, t.Closure())
	l.OpenChunk(t.Stack)
}

// OpenChunk does the same for any chunk.
func (l *Local) OpenChunk(s *abi.Stack) { l.dirty(&s.Dirty, s.Closure()) }

func (l *Local) dirty(flag *bool, c abi.Closure) {
	if !*flag {
		*flag = true
		l.remember(c)
	}
}

func (l *Local) wroteOld(c abi.Closure) {
	switch sym := &abi.Sym; c.Info() {
	case sym.TSO:
		l.dirty(&c.TSO().Dirty, c)
		return
	case sym.TVarDirty, sym.MVarDirty, sym.MutVarDirty:
		return
	case sym.TVarClean:
		c.SetInfo(sym.TVarDirty)
	case sym.MVarClean:
		c.SetInfo(sym.MVarDirty)
	case sym.MutVarClean:
		if !l.Mode.Has(abi.ModePoints) {
			c.SetInfo(sym.MutVarDirty)
		}
	}
	l.remember(c)
}

// remember adds c to the remembered set, which always has room for one more.
func (l *Local) remember(c abi.Closure) {
	l.Remembered.SetClosure(c)
	if l.Remembered += abi.Word; l.Remembered == l.RememberedEnd {
		l.GrowRemembered()
	}
}

// fewRemembered is how many objects may be written between short pauses. The set always has room for them.
const fewRemembered = 8 << 10

// GrowRemembered makes room in the remembered set.
func (l *Local) GrowRemembered() {
	if l.Heap.ShortPauses {
		l.RequestCollection()
	}
	if l.RememberedEnd < l.remembered.End() {
		l.RememberedEnd = l.remembered.End()
		return
	}
	if l.Mode.Has(abi.ModePoints) {
		all := l.TakeRemembered()
		slices.Sort(all)
		distinct := len(slices.Compact(all))
		l.RememberedEnd = l.remembered.End()
		if l.Remembered += abi.Addr(distinct) * abi.Word; distinct < len(all)/2 {
			return
		}
	}
	l.Remembered += l.remembered.Grow()
	l.RememberedEnd = l.remembered.End()
}

// TakeRemembered empties the set. The result is valid until the next store.
func (l *Local) TakeRemembered() []abi.Closure {
	n := int(l.Remembered-l.remembered.Base) / abi.Word
	l.Remembered = l.remembered.Base
	if l.RememberedEnd = l.remembered.End(); l.Heap.ShortPauses {
		l.RememberedEnd = l.remembered.Base + fewRemembered*abi.Word
	}
	return abi.Slice[abi.Closure](l.remembered.Base, n)
}
