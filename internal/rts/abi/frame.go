package abi

// Frame points to a return address on a Haskell stack.
type Frame Addr

func (f Frame) Info() Info       { return Info(Addr(f).Load()) }
func (f Frame) SetInfo(i Info)   { Addr(f).Store(Addr(i)) }
func (f Frame) Slot(i Addr) Addr { return Addr(f) + i*Word }

// Updatee is the thunk of an update frame.
func (f Frame) Updatee() Closure { return (Addr(f) + HeaderSize).Closure() }

// Slots of the frames that Go and Cmm both read. A RET_FUN frame holds a
// function that was stopped at its entry, with its arguments.
const (
	FunFrameWords, FunFrameFun, FunFrameArgs = 1, 2, 3

	CatchHandler, CatchMask, CatchFrameWords = 1, 2, 3

	AtomicallyCode, AtomicallyFrameWords = 1, 2

	// A nested frame is that of catchRetry# or catchSTM#.
	NestedAlternative, NestedFloor, NestedUndos, NestedFrameWords = 1, 2, 3, 4

	// A retry frame repeats a primop. Each argument is in its pointer slot or
	// its plain slot, and the other is zero.
	RetryPointers, RetryPlain, RetryCode, RetryFrameWords = 1, 5, 11, 12
)

// Next is the frame below f.
func (f Frame) Next() Frame {
	if t := f.Info().Type(); t-RetBig <= RetFun-RetBig || t == RetBCO {
		return f.nextUnusual()
	}
	return f + Word + Frame(f.Info().Layout()&(1<<BitmapShift-1))*Word
}

// SkipPlain returns the first frame from f on that is not RET_SMALL. Every chunk
// ends with one.
func (f Frame) SkipPlain() Frame {
	for {
		info := Addr(f).Load()
		if Type(*(info - infoType).Uint32()) != RetSmall {
			return f
		}
		// In a recursion the next frame is the same, and need not wait for the size to be loaded.
		size := Word + Frame(*(info - infoLayout).Byte()&(1<<BitmapShift-1))*Word
		for f += size; Addr(f).Load() == info; {
			f += size
		}
	}
}

func (f Frame) nextUnusual() Frame {
	switch f.Info().Type() {
	case RetFun:
		return Frame(f.Slot(FunFrameArgs + f.Slot(FunFrameWords).Load()))
	case RetBCO:
		return Frame(f.Slot(BytecodeFrameArgs + f.Slot(BytecodeFrameBCO).Closure().BCO().BitmapWords))
	}
	return Frame(f.Slot(1 + f.Info().LargeBitmap().Words))
}

// Bitmap tells which of a run of words are pointers.
type Bitmap struct {
	Words Addr
	// bits holds the bits if large is zero. A set bit is a non-pointer.
	bits, large Addr
}

// IsPointer reports whether word i is a pointer.
func (b Bitmap) IsPointer(i Addr) bool {
	bits := b.bits
	if b.large != 0 {
		bits = (b.large + i/64*Word).Load()
	}
	return bits>>(i%64)&1 == 0
}

func smallBitmap(w Addr) Bitmap {
	return Bitmap{Words: w & (1<<BitmapShift - 1), bits: w >> BitmapShift}
}
func largeBitmap(a Addr) Bitmap { return Bitmap{Words: a.Load(), large: a + Word} }

// SmallBitmap describes the payload of any frame but RET_BIG, RET_FUN and RET_BCO.
func (i Info) SmallBitmap() Bitmap { return smallBitmap(i.Layout()) }

// LargeBitmap describes the payload of a RET_BIG frame.
func (i Info) LargeBitmap() Bitmap { return largeBitmap(Addr(i).relative(Addr(i) - infoLayout)) }

// ArgBitmap describes the arguments of the function i.
func (i Info) ArgBitmap() Bitmap {
	switch kind := *(Addr(i) - infoArgType).Uint32(); kind {
	case ArgGeneric:
		return smallBitmap((Addr(i) - infoArgBitmap).Load())
	case ArgGenericBig:
		return largeBitmap(Addr(i).relative(Addr(i) - infoArgBitmap))
	default:
		return smallBitmap(patternBitmaps[kind-ArgFirstPattern])
	}
}

// ArgPatterns lists the standard argument patterns in the order of FunTypes.h:
// p pointer, n word, f float, d double, l long, x y z vectors of 16, 32, 64 bytes.
var ArgPatterns = [argLastPattern - ArgFirstPattern + 1]string{
	"", "n", "p", "f", "d", "l", "x", "y", "z", "nn", "np", "pn", "pp",
	"nnn", "nnp", "npn", "npp", "pnn", "pnp", "ppn", "ppp",
	"pppp", "ppppp", "pppppp", "ppppppp", "pppppppp",
}

// ArgWords is the stack space of one argument; v is a void argument.
func ArgWords(kind rune) int {
	switch kind {
	case 'v':
		return 0
	case 'x', 'y', 'z':
		return 2 << (kind - 'x')
	}
	return 1
}

// PatternBitmap is the small-bitmap word for arguments of the given kinds.
func PatternBitmap(pattern string) Addr {
	var words, bits Addr
	for _, kind := range pattern {
		for range ArgWords(kind) {
			if kind != 'p' {
				bits |= 1 << words
			}
			words++
		}
	}
	return bits<<BitmapShift | words
}

var patternBitmaps = func() (table [len(ArgPatterns)]Addr) {
	for i, pattern := range ArgPatterns {
		table[i] = PatternBitmap(pattern)
	}
	return table
}()
