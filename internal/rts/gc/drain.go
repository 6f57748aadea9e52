package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// The two inner loops are in copy_amd64.s and mark_amd64.s, since they wait on memory and Go cannot
// prefetch. Each handles constructors, functions, thunks, evaluated thunks, short
// byte arrays and most variables, and leaves all else to traceSlot, which could do everything that they do.
//
// Copying is strictly depth-first, so marking the same structure later reads memory in order. A slot
// whose old object lies elsewhere goes from the stack through a short queue, the window. The object is
// prefetched on the way in, so that several cache misses overlap.

const (
	windowSize   = 16
	knownStatics = 2048
	// Objects lie in the order of their making. So the loops also fetch the lines next to a new one,
	// and those at lookAround bytes to each side.
	lookAround = 512
	// An old object is in order if it is within the nearby bytes that start that far behind the last.
	behind, nearby = 256, 1024
	// With no more than starved entries in the window, nothing hides a cache miss, and a step pays missWork for it.
	starved, missWork = 3, 8
)

// What the assembly needs of other packages.
const (
	headerSize, bytesHeaderSize            = abi.HeaderSize, abi.ByteArrayHeaderSize
	typeAt, layoutAt, srtAt                = abi.InfoTypeAt, abi.InfoLayoutAt, abi.InfoSRTAt
	firstFunType, bytesType                = int(abi.Fun), int(abi.ByteArray)
	zoneShift, nurseryZone                 = heap.ZoneShift, heap.NurseryZone
	spaceShift, oldSpace, youngSpace       = abi.SpaceShift, abi.OldBase >> abi.SpaceShift, abi.YoungBase >> abi.SpaceShift
	spaces                                 = (abi.HeapEnd - abi.OldBase) >> abi.SpaceShift
	markBias, blockBias, noticeAt          = heap.MarkBias, heap.BlockBias, heap.NoticeAt
	wordShift, blockShift                  = heap.WordShift, heap.BlockShift
	nextHoleAt, lastHoleAt, smallObject    = heap.NextHoleAt, heap.LastHoleAt, heap.SmallObject
	topsAt, bottomsAt, holesAhead          = heap.TopsAt, heap.BottomsAt, heap.HolesAhead
	minSmallInt, maxSmallInt, maxSmallChar = abi.MinSmallInt, abi.MaxSmallInt, abi.MaxSmallChar
	maxFastSize                            = maxFastFields * abi.Word
)

// loopState is the part of a worker that only the inner loops use.
type loopState struct {
	window     [windowSize]abi.Addr
	head, tail abi.Addr
	// stopAt is the head at which a step must ask for more fuel. See marker.go.
	stopAt  Work
	last    abi.Closure // the last old object that was taken
	limit   abi.Addr    // worker.limit in words
	offsets [256]uint8
	// ones has a bit for each word of an object, by its size.
	ones [maxFastFields + 1]uint64
	// clean has the header that an old copy of a variable gets, and primitive for the runtime's constant objects.
	clean                      [abi.NumTypes]abi.Info
	blackHole, intCon, charCon abi.Info
	smallInts, smallChars      abi.Closure
	// statics caches closures that this major collection has dealt with.
	statics [knownStatics]abi.Closure
}

func (s *loopState) init() {
	for words := range s.ones {
		s.ones[words] = 1<<words - 1
	}
	s.offsets, s.blackHole, s.intCon, s.charCon = payloadOffset, abi.Sym.BlackHole, abi.Sym.IntCon, abi.Sym.CharCon
	s.smallInts, s.smallChars, s.stopAt = abi.Sym.SmallInts, abi.Sym.SmallChars, Unbounded
}

// primitive is no info pointer.
const primitive = 1

func (s *loopState) learnVariables() {
	sym := &abi.Sym
	s.clean[abi.MutVarClean], s.clean[abi.MutVarDirty], s.clean[abi.TVarType] = sym.MutVarClean, sym.MutVarClean, sym.TVarClean
	s.clean[abi.MVarClean], s.clean[abi.MVarDirty] = sym.MVarClean, sym.MVarClean
	s.clean[abi.Prim], s.clean[abi.WeakType] = primitive, primitive
}

// markVariables makes plain what a step need not clean.
func (s *loopState) markVariables() {
	for t, clean := range s.clean {
		if clean != 0 {
			s.offsets[t] = abi.HeaderSize
		}
	}
}

func (s *loopState) know(q abi.Closure) { s.statics[q/abi.Word%knownStatics] = q }

// copyPlain and markPlain empty the stack and the window, or return the first entry
// that they cannot handle. They also return zero when out of fuel.
//
//go:noescape
func copyPlain(w *worker) (entry abi.Addr)

//go:noescape
func markPlain(w *worker) (entry abi.Addr)

//go:noescape
func prefetchCard(slots abi.Addr)

func (w *worker) drain() {
	for w.hasSlots() && w.fuelled() {
		var entry abi.Addr
		switch {
		case w.c.Unaided:
			entry = w.nextEntry()
		case w.major:
			entry = markPlain(w)
		default:
			entry = copyPlain(w)
		}
		if entry != 0 {
			w.traceSlot(entry)
		}
	}
}

// payloadOffset is where the pointers of a plain object start, and zero for
// every other type.
var payloadOffset = func() (table [256]uint8) {
	for t := range abi.NumTypes {
		switch {
		case t.IsConstr(), t.IsFun() && t != abi.FunStatic:
			table[t] = abi.HeaderSize
		case t.IsPlainThunk():
			table[t] = abi.ThunkHeaderSize
		}
	}
	return table
}()

// A copied object's header is its new address plus one.
const forwarded = 1

// lookAhead is how far ahead a walk over a list of objects prefetches.
const lookAhead = 6

// PrefetchThreads prepares for a walk over the stacks of the threads, of which the first is next.
func PrefetchThreads(threads []*abi.TSO) {
	if len(threads) > 3*lookAhead {
		far, stack := threads[3*lookAhead].Closure(), threads[lookAhead].Stack
		abi.Prefetch(far)
		abi.Prefetch(far + 96)
		abi.Prefetch(threads[2*lookAhead].Stack.Closure())
		abi.Prefetch(abi.Closure(stack.Sp))
		abi.Prefetch(abi.Closure(stack.Sp + 64))
	}
}

func prefetchAhead(list []abi.Closure, i int) {
	if i+lookAhead < len(list) {
		abi.Prefetch(list[i+lookAhead])
	}
}
