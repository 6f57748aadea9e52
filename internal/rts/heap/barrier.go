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
// A seeded run must see every write to an IORef, and the code of newer compilers
// tells only of those to a clean one. So there they all stay clean, and an old one
// is remembered at each write.

// Remember adds c to the remembered set, which always has room for one more.
func (l *Local) Remember(c abi.Closure) {
	l.Remembered.SetClosure(c)
	if l.Remembered += abi.Word; l.Remembered == l.RememberedEnd {
		l.GrowRemembered()
	}
}

// GrowRemembered makes room in the remembered set.
func (l *Local) GrowRemembered() {
	if l.Mode >= abi.ModeSeeded {
		all := l.TakeRemembered()
		slices.Sort(all)
		distinct := len(slices.Compact(all))
		if l.Remembered += abi.Addr(distinct) * abi.Word; distinct < len(all)/2 {
			return
		}
	}
	l.Remembered += l.remembered.Grow()
	l.RememberedEnd = l.remembered.End()
}

// TakeRemembered empties the set. The result is valid until the next Remember.
func (l *Local) TakeRemembered() []abi.Closure {
	n := int(l.Remembered-l.remembered.Base) / abi.Word
	l.Remembered = l.remembered.Base
	return abi.Slice[abi.Closure](l.remembered.Base, n)
}

// Wrote is the barrier for objects without a clean state.
func (l *Local) Wrote(c abi.Closure) {
	if !c.IsYoung() {
		l.Remember(c)
	}
}

// TouchThread is the barrier for threads.
func (l *Local) TouchThread(t *abi.TSO) {
	if !t.Dirty {
		t.Dirty = true
		l.Remember(t.Closure())
	}
}

// TouchStack is the barrier for stack chunks.
func (l *Local) TouchStack(s *abi.Stack) {
	if !s.Dirty {
		s.Dirty = true
		l.Remember(s.Closure())
	}
}

// TouchMVar is the barrier for MVars.
func (l *Local) TouchMVar(m *abi.MVar) {
	if m.Info == abi.Sym.MVarClean {
		m.Info = abi.Sym.MVarDirty
		l.Remember(m.Closure())
	}
}

// TouchTVar is the barrier for TVars.
func (l *Local) TouchTVar(v *abi.TVar) {
	if v.Info == abi.Sym.TVarClean {
		v.Info = abi.Sym.TVarDirty
		l.Remember(v.Closure())
	}
}
