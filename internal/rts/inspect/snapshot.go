package inspect

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"syscall"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/compact"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/heapgraph"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/report"
)

// snapshot finds what is reachable, and then writes it in the order of addresses. The frames of a stack are
// objects of their own. Static closures are not: each CAF that code can reach is a root.
type snapshot struct {
	names   *names
	marks   marks
	statics map[abi.Closure]bool
	todo    host.List[abi.Closure]
	roots   []root
	// weak is set once all that is strongly reachable has been found.
	weak  bool
	kinds map[shape]int
	index heapgraph.Index
}

type root struct {
	heapgraph.Root
	target abi.Closure
}

type shape struct {
	info  abi.Info
	bytes abi.Addr
	frame bool
}

// resolve skips indirections, and stands a compact region for its objects. It returns zero for a static closure.
func resolve(p abi.Closure) (object, static abi.Closure) {
	for q := p.Untag(); q != 0; q = q.Result().Untag() {
		switch r := compact.Of(q); {
		case r != nil:
			return r.Handle().Closure(), 0
		case !q.InHeap():
			return 0, q
		case q.Type() != abi.BlackHole || q.Result() == 0:
			return q, 0
		}
	}
	return 0, 0
}

// reach returns the object of p, or zero.
func (s *snapshot) reach(p abi.Closure) abi.Closure {
	object, static := resolve(p)
	if object != 0 && s.marks.add(object) {
		s.todo.Add(object)
	} else if static != 0 && static.StaticLink() != 0 && !s.statics[static] {
		s.statics[static] = true
		s.todo.Add(static)
	}
	return object
}

func (s *snapshot) addRoot(p abi.Closure, name string) {
	if object := s.reach(p); object != 0 {
		s.roots = append(s.roots, root{heapgraph.Root{Name: name, Weak: s.weak}, object})
	}
}

func (s *snapshot) drain() {
	slot, srt := func(a abi.Addr) { s.reach(a.Closure()) }, func(c abi.Closure) { s.reach(c) }
	for len(s.todo.Items) > 0 {
		c := s.todo.Items[len(s.todo.Items)-1]
		s.todo.Items = s.todo.Items[:len(s.todo.Items)-1]
		switch {
		case c.InCompact():
			continue
		case c.Type() == abi.IndStatic:
			s.addRoot(c.Indirectee(), "CAF "+s.names.of(abi.Addr(c)).Function)
		case c.Type() == abi.StackType:
			eachFrame(c, func(f abi.Frame) { s.marks.add(abi.Closure(f)) })
		}
		c.EachSlot(slot, srt)
	}
}

func eachFrame(chunk abi.Closure, visit func(abi.Frame)) {
	for f := abi.Frame(chunk.Stack().Sp); abi.Addr(f) < chunk.Stack().End(); f = f.Next() {
		visit(f)
	}
}

type visitor func(abi.Closure)

func (v visitor) Visit(root *abi.Closure) { v(*root) }

func (s *snapshot) trace(collector *gc.Collector, world gc.World) {
	collector.EachThread(func(t *abi.TSO) { s.addRoot(t.Closure(), report.Name(t.ID(), t.Name())) })
	collector.Stable.Lock.Lock()
	collector.Stable.All(visitor(func(c abi.Closure) { s.addRoot(c, "a stable pointer") }))
	collector.Stable.Lock.Unlock()
	for _, caf := range collector.KeptCAFs {
		s.reach(caf)
	}
	s.drain()
	unreached := func(name string) visitor {
		return func(c abi.Closure) {
			if object, _ := resolve(c); object == 0 || !s.marks.has(object) {
				s.addRoot(c, name)
			}
		}
	}
	world.Roots(func(int) gc.Visitor { return unreached("the runtime") }, true)
	s.drain()
	// A key that only such a root keeps may have a weak pointer of its own.
	s.weak = true
	for before, held := -1, unreached("a weak pointer's value or finalizer"); before != len(s.roots); {
		before = len(s.roots)
		collector.EachWeak(func(w abi.Closure) {
			if key, static := resolve(w.Weak().Key); static != 0 || key != 0 && s.marks.has(key) {
				held(w.Weak().Value)
				held(w.Weak().Finalizer)
				s.drain()
			}
		})
	}
}

func (s *snapshot) write(to io.Writer) error {
	if s.marks.close() > heapgraph.MaxObjects {
		return errors.New("the heap has too many objects for a snapshot")
	}
	w, count := heapgraph.NewWriter(to), 0
	var counting bool
	point := func(object abi.Closure) {
		if counting {
			count++
		} else {
			w.Pointer(s.marks.number(object))
		}
	}
	slot := func(a abi.Addr) {
		if object, _ := resolve(a.Closure()); object != 0 {
			point(object)
		}
	}
	frame, noSRT := func(f abi.Frame) { point(abi.Closure(f)) }, func(abi.Closure) {}
	var stackEnd abi.Addr
	s.marks.each(func(c abi.Closure) {
		kind := shape{info: c.Info(), frame: abi.Addr(c) < stackEnd}
		isStack := !kind.frame && kind.info.Type() == abi.StackType
		switch {
		case kind.frame:
			kind.bytes = abi.Addr(abi.Frame(c).Next()) - abi.Addr(c)
		case isStack:
			stackEnd, kind.bytes = c.Stack().End(), c.Stack().Sp-abi.Addr(c)
		case c.InCompact():
			kind.bytes = abi.At[abi.Compact](abi.Addr(c)).Capacity
		default:
			kind.bytes = c.Size(kind.info)
		}
		count = 0
		for _, counting = range [...]bool{true, false} {
			switch {
			case kind.frame:
				abi.Frame(c).EachSlot(slot, noSRT)
			case isStack:
				eachFrame(c, frame)
			case !c.InCompact():
				c.EachSlot(slot, noSRT)
			}
			if counting {
				w.Object(s.kindOf(kind), count)
			}
		}
	})
	for _, r := range s.roots {
		r.Object = s.marks.number(r.target)
		s.index.Roots = append(s.index.Roots, r.Root)
	}
	return w.Finish(s.index)
}

func (s *snapshot) kindOf(kind shape) int {
	at, known := s.kinds[kind]
	if !known {
		at, s.kinds[kind] = len(s.kinds), len(s.kinds)
		s.index.Kinds = append(s.index.Kinds, heapgraph.Kind{Name: s.describe(kind), Bytes: uint64(kind.bytes)})
	}
	return at
}

func (s *snapshot) describe(kind shape) string {
	t := kind.info.Type()
	placed := func(what string) string {
		if place := s.names.of(abi.Addr(kind.info)); !place.plumbing {
			return what + " in " + place.String()
		}
		return what
	}
	switch {
	case kind.frame:
		if name := placed("frame"); name != "frame" {
			return name
		}
		return heapgraph.StackChunk
	case t.IsConstr():
		_, name, _ := strings.Cut(kind.info.ConName(), ":")
		return cmp.Or(name, kind.info.ConName())
	case t.IsFun():
		return placed("function")
	case t.IsThunk():
		return placed("thunk")
	case t.IsArray():
		return "Array#"
	case t.IsSmallArray():
		return "SmallArray#"
	}
	sym := &abi.Sym
	return cmp.Or(map[abi.Info]string{
		sym.MutVarClean: "IORef", sym.MutVarDirty: "IORef", sym.MVarClean: "MVar", sym.MVarDirty: "MVar", sym.TVarClean: "TVar", sym.TVarDirty: "TVar",
		sym.TSO: "thread", sym.Stack: heapgraph.StackChunk, sym.ByteArray: "ByteArray#", sym.PAP: "partial application", sym.Compact: "compact region",
		sym.Weak: "Weak#", sym.Log: "transaction log",
	}[kind.info], abi.TypeNames[t])
}

// limited keeps a write from passing the limit on a file's size, which would end the program.
type limited struct {
	host.File
	room uint64
}

func (l *limited) Write(p []byte) (int, error) {
	if uint64(len(p)) > l.room {
		return 0, syscall.EFBIG
	}
	l.room -= uint64(len(p))
	return l.File.Write(p)
}

// writeSnapshot needs the world stopped, just after a collection.
func (in *Inspector) writeSnapshot(n *names, to host.File) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		return err
	}
	n.Refresh()
	s := &snapshot{names: n, statics: map[abi.Closure]bool{}, kinds: map[shape]int{}}
	defer s.todo.Close()
	s.index = heapgraph.Index{Program: host.ProgramName, Seconds: host.Elapsed().Seconds()}
	s.trace(in.set.Collector, in.driver.Roots())
	return s.write(&limited{to, limit.Cur})
}

// saveAtOverflow saves only the first, since a program that goes on may overflow again and again.
func (in *Inspector) saveAtOverflow(*capability.Task) {
	in.driver.OnOverflow = nil
	name := in.file(in.set.Options.OverflowSnapshot)
	partial := name + ".partial"
	file, err := host.Create(partial)
	if err == nil {
		if err = errors.Join(in.writeSnapshot(&names{provenance: in.names.provenance}, file), file.Close()); err == nil {
			err = syscall.Rename(partial, name)
		}
	}
	if err != nil {
		_ = syscall.Unlink(partial)
		host.Warn("cannot write the snapshot %s: %v", name, err)
		return
	}
	host.Warn("the heap has overflowed; see why with: spindle heap %s", name)
}
