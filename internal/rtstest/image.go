package rtstest

import (
	"reflect"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// Image stands in for an executable: it holds info tables and static closures.
type Image struct {
	t         testing.TB
	free, end abi.Addr
	tables    map[Table]abi.Info
}

// Table describes an info table.
type Table struct {
	Type   abi.Type
	Layout abi.Addr    // from Fields or abi.PatternBitmap, or the field that a selector picks
	SRT    abi.Closure // not for constructors
	Args   string      // a function's arguments, as for abi.PatternBitmap
}

// table is what GHC puts in front of a function's code. Other tables are a
// suffix of it.
type table struct {
	argBitmap      abi.Addr
	argType, arity uint32
	layout         abi.Addr
	closureType    abi.Type
	srt            int32
}

// Fields is the layout of an object with that many pointers and other words.
func Fields(pointers, others int) abi.Addr { return abi.Addr(others)<<32 | abi.Addr(pointers) }

// NewImage maps an image for the length of the test, and points abi.Sym into it.
func NewImage(t testing.TB) *Image {
	// Like an executable, it lies below the heap.
	memory, err := syscall.Mmap(-1, 0, 4<<20, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_32BIT)
	require.NoError(t, err)
	t.Cleanup(func() {
		abi.Sym = abi.Symbols{}
		require.NoError(t, syscall.Munmap(memory))
	})
	start := abi.AddrOf(&memory[0])
	m := &Image{t, start, start + abi.Addr(len(memory)), map[Table]abi.Info{}}
	m.defineObjects(&abi.Sym)
	m.defineFrames(&abi.Sym)
	m.defineValues(&abi.Sym)
	return m
}

func (m *Image) reserve(size abi.Addr) abi.Addr {
	if m.free += size; m.free > m.end {
		m.t.Fatal("the image is full")
	}
	return m.free - size
}

// NewInfo returns an info table that differs from every other.
func (m *Image) NewInfo(d Table) abi.Info {
	at := m.reserve(abi.SizeOf[table]() + abi.Word)
	code := at + abi.SizeOf[table]()
	fields := abi.At[table](at)
	*fields = table{abi.PatternBitmap(d.Args), abi.ArgGeneric, uint32(len(d.Args)), d.Layout, d.Type, 0}
	if d.SRT != 0 {
		fields.srt = int32(abi.Addr(d.SRT) - code)
	}
	return abi.Info(code)
}

// Info returns the same info table for the same description.
func (m *Image) Info(d Table) abi.Info {
	if m.tables[d] == 0 {
		m.tables[d] = m.NewInfo(d)
	}
	return m.tables[d]
}

// Frame returns the info table of a frame with slots as for abi.PatternBitmap.
func (m *Image) Frame(slots string) abi.Info {
	return m.Info(Table{Type: abi.RetSmall, Layout: abi.PatternBitmap(slots)})
}

// Static returns a static closure with the given words after its header.
func (m *Image) Static(info abi.Info, words ...abi.Closure) abi.Closure {
	c := abi.Closure(m.reserve(abi.HeaderSize + abi.Addr(len(words))*abi.Word))
	c.SetInfo(info)
	copy(abi.Slice[abi.Closure](c.Field(0), len(words)), words)
	return c
}

// CAF returns a top-level thunk whose code refers to srt, which may be zero.
func (m *Image) CAF(srt abi.Closure) abi.Closure {
	return m.Static(m.Info(Table{Type: abi.ThunkStatic, SRT: srt}), 0, 0, 0)
}

// SRT returns a static reference table.
func (m *Image) SRT(entries ...abi.Closure) abi.Closure {
	const link = 0
	return m.Static(m.Info(Table{Type: abi.Constr, Layout: Fields(len(entries), 0)}), append(entries, link)...)
}

// Function returns a top-level function whose code refers to srt, which may be zero.
func (m *Image) Function(args string, srt abi.Closure) abi.Closure {
	return m.Static(m.Info(Table{Type: abi.FunStatic, Args: args, SRT: srt}), 0)
}

// layoutOf is the layout of one of the runtime's own objects.
func layoutOf[T any]() abi.Addr {
	pointers := 0
	for field := range reflect.TypeFor[T]().Fields() {
		if field.Type.Kind() == reflect.Pointer || field.Type == reflect.TypeFor[abi.Closure]() {
			pointers++
		}
	}
	return Fields(pointers, int((abi.SizeOf[T]()-abi.HeaderSize)/abi.Word)-pointers)
}

// defineObjects follows native/stg/closures.cmm.
func (m *Image) defineObjects(s *abi.Symbols) {
	define := func(t abi.Type, layout abi.Addr, infos ...*abi.Info) {
		for _, info := range infos {
			*info = m.NewInfo(Table{Type: t, Layout: layout})
		}
	}
	define(abi.BlackHole, Fields(1, 0), &s.BlackHole, &s.CAFBlackHole, &s.EagerBlackHole)
	define(abi.WhiteHole, 0, &s.WhiteHole, &s.Watched)
	define(abi.IndStatic, Fields(1, 0), &s.IndStatic)
	define(abi.BlockingQueue, layoutOf[abi.Queue](), &s.BlockingQueue)
	define(abi.TSOType, layoutOf[abi.TSO](), &s.TSO)
	define(abi.StackType, 0, &s.Stack)
	define(abi.APStack, 0, &s.FrozenStack, &s.FrozenChunk)
	define(abi.Thunk, Fields(1, 0), &s.RaiseThunk, &s.AtomicallyThunk)
	define(abi.Thunk, Fields(2, 0), &s.Apply2Thunk)
	define(abi.ByteArray, 0, &s.ByteArray, &s.UnpinnedByteArray)
	define(abi.Prim, layoutOf[abi.Compact](), &s.Compact)
	define(abi.WeakType, Fields(1, 3), &s.Weak, &s.DoubtedWeak)
	define(abi.Prim, layoutOf[abi.CFinalizer](), &s.CFinalizer)
	define(abi.Prim, Fields(0, 1), &s.StableName)
	define(abi.LogType, layoutOf[abi.Log](), &s.Log)
	define(abi.Prim, layoutOf[abi.Undo](), &s.Undo)
	define(abi.MutPrim, layoutOf[abi.Watch](), &s.Watch)
	define(abi.MutVarClean, Fields(1, 0), &s.MutVarClean)
	define(abi.MutVarDirty, Fields(1, 0), &s.MutVarDirty)
	define(abi.MVarClean, layoutOf[abi.MVar](), &s.MVarClean)
	define(abi.MVarDirty, layoutOf[abi.MVar](), &s.MVarDirty)
	define(abi.TVarType, layoutOf[abi.TVar](), &s.TVarClean, &s.TVarDirty)
	define(abi.ArrayClean, 0, &s.ArrayClean)
	define(abi.ArrayDirty, 0, &s.ArrayDirty)
	define(abi.FrozenArrayClean, 0, &s.FrozenArrayClean)
	define(abi.FrozenArrayDirty, 0, &s.FrozenArrayDirty)
	define(abi.SmallArrayClean, 0, &s.SmallArrayClean)
	define(abi.SmallArrayDirty, 0, &s.SmallArrayDirty)
	define(abi.FrozenSmallArrayClean, 0, &s.FrozenSmallArrayClean)
	define(abi.FrozenSmallArrayDirty, 0, &s.FrozenSmallArrayDirty)
	define(abi.Constr01, Fields(0, 1), &s.IntCon, &s.CharCon, &s.PtrCon, &s.Int32Con)
}

func (m *Image) defineFrames(s *abi.Symbols) {
	define := func(t abi.Type, slots string, infos ...*abi.Info) {
		for _, info := range infos {
			*info = m.NewInfo(Table{Type: t, Layout: abi.PatternBitmap(slots)})
		}
	}
	define(abi.UpdateFrame, "p", &s.UpdateFrame, &s.OwnedUpdateFrame, &s.ClaimedUpdateFrame)
	define(abi.StopFrame, "n", &s.StopFrame)
	define(abi.UnderflowFrame, "p", &s.UnderflowFrame)
	define(abi.AtomicallyFrame, "p", &s.AtomicallyFrame)
	define(abi.RetSmall, "p", &s.EnterFrame, &s.ReturnPointerFrame, &s.ApplyPVFrame)
	define(abi.RetSmall, "ppppnnnnnnn", &s.RetryFrame)
	define(abi.RetSmall, "", &s.ForceFrame, &s.AfterCallFrame, &s.ApplyVFrame, &s.RerunFrame,
		&s.UnmaskFrame, &s.MaskFrame, &s.UninterruptibleFrame)
}

func (m *Image) defineValues(s *abi.Symbols) {
	boxes := func(con abi.Info, least, most int) abi.Closure {
		first := abi.Closure(m.free)
		for i := least; i <= most; i++ {
			m.Static(con, abi.Closure(i))
		}
		return first
	}
	s.SmallInts = boxes(s.IntCon, abi.MinSmallInt, abi.MaxSmallInt)
	s.SmallChars = boxes(s.CharCon, 0, abi.MaxSmallChar)
	s.Unit = m.Static(m.Info(Table{Type: abi.ConstrNoCAF}))
}
