package gc

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// The two inner loops are in drain_amd64.s, since they wait on memory and Go cannot
// prefetch. Each handles constructors, functions, thunks, evaluated thunks and short
// byte arrays, and leaves all else to traceSlot, which could do everything that they do.
//
// Slots go from the stack through a short queue, the window. Their objects are
// prefetched on the way in, so that several cache misses overlap.

const (
	windowSize = 16
	// A wide window mixes the parts of a structure as it copies them.
	copyWindow = 4
	// overshoot is how far past an object copyPlain may read and write.
	overshoot    = 32
	knownStatics = 2048
)

// What the assembly needs of other packages.
const (
	headerSize, bytesHeaderSize            = abi.HeaderSize, abi.ByteArrayHeaderSize
	typeAt, layoutAt, srtAt                = abi.InfoTypeAt, abi.InfoLayoutAt, abi.InfoSRTAt
	firstFunType, bytesType                = int(abi.Fun), int(abi.ByteArray)
	zoneShift, nurseryZone                 = heap.ZoneShift, heap.NurseryZone
	spaceShift, oldSpace, youngSpace       = abi.SpaceShift, abi.OldBase >> abi.SpaceShift, abi.YoungBase >> abi.SpaceShift
	spaces                                 = (abi.HeapEnd - abi.OldBase) >> abi.SpaceShift
	markBias, lineBias, blockBias          = heap.MarkBias, heap.LineBias, heap.BlockBias
	granuleShift, lineShift, blockShift    = heap.GranuleShift, heap.LineShift, heap.BlockShift
	evacuateAt                             = heap.EvacuateAt
	minSmallInt, maxSmallInt, maxSmallChar = abi.MinSmallInt, abi.MaxSmallInt, abi.MaxSmallChar
	maxFastSize                            = maxFastFields * abi.Word
)

// loopState is the part of a worker that only the inner loops use.
type loopState struct {
	window                     [windowSize]abi.Addr
	head, tail                 abi.Addr
	offsets                    [256]uint8
	blackHole, intCon, charCon abi.Info
	smallInts, smallChars      abi.Closure
	// statics caches closures that this major collection has dealt with.
	statics [knownStatics]abi.Closure
}

func (s *loopState) init() {
	s.offsets, s.blackHole, s.intCon, s.charCon = payloadOffset, abi.Sym.BlackHole, abi.Sym.IntCon, abi.Sym.CharCon
	s.smallInts, s.smallChars = abi.Sym.SmallInts, abi.Sym.SmallChars
}

func (s *loopState) know(q abi.Closure) { s.statics[q/abi.Word%knownStatics] = q }

// copyPlain and markPlain empty the stack and the window, or return the first entry
// that they cannot handle.
//
//go:noescape
func copyPlain(w *worker) (entry abi.Addr)

//go:noescape
func markPlain(w *worker) (entry abi.Addr)

//go:noescape
func prefetch(c abi.Closure)

func (w *worker) drain() {
	for w.sp != w.stack.Base || w.loop.head != w.loop.tail {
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
		prefetch(far)
		prefetch(far + 96)
		prefetch(threads[2*lookAhead].Stack.Closure())
		prefetch(abi.Closure(stack.Sp))
		prefetch(abi.Closure(stack.Sp + 64))
	}
}

func prefetchAhead(list []abi.Closure, i int) {
	if i+lookAhead < len(list) {
		prefetch(list[i+lookAhead])
	}
}
