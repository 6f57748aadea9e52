package thread

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/stm"
)

// Unwound says where unwinding has left a thread.
type Unwound uint8

const (
	// AtHandler: apply the returned closure to the exception.
	AtHandler Unwound = iota
	// AtAlternative: run the returned STM action.
	AtAlternative
	// AtTransaction: the atomically frame is on top.
	AtTransaction
	// AtBottom: nothing caught the exception.
	AtBottom
)

// Raise unwinds t for a synchronous exception. Each thunk on the way will raise
// the same exception if it is entered again.
func (c *Context) Raise(t *abi.TSO, exception abi.Closure) (Unwound, abi.Closure) {
	var raiser abi.Closure
	for f := abi.Frame(t.Stack.Sp); ; {
		switch f = f.SkipPlain(); f.Info().Type() {
		case abi.UpdateFrame:
			if raiser == 0 {
				raiser = c.NewThunk(abi.Sym.RaiseThunk, exception)
			}
			c.setResult(t, f, raiser)
			f += abi.UpdateFrameSize
			continue
		case abi.CatchFrame:
			return AtHandler, enterHandler(t, f)
		case abi.CatchRetryFrame:
			stm.Abandon(t.Log, f)
		case abi.CatchSTMFrame:
			return AtHandler, leaveNested(t, f)
		case abi.AtomicallyFrame:
			// An exception that came of an inconsistent view must not escape.
			if !stm.Valid(&c.Local, t.Log) {
				t.Stack.Sp = abi.Addr(f)
				return AtTransaction, 0
			}
			stm.End(&c.Local, t)
		case abi.UnderflowFrame:
			f = c.discardChunk(t)
			continue
		case abi.StopFrame:
			t.Stack.Sp = abi.Addr(f)
			return AtBottom, 0
		}
		f = f.Next()
	}
}

// Retry unwinds t for retry#.
func (c *Context) Retry(t *abi.TSO) (Unwound, abi.Closure) {
	for f := abi.Frame(t.Stack.Sp); ; {
		switch f = f.SkipPlain(); f.Info().Type() {
		case abi.CatchRetryFrame:
			return AtAlternative, leaveNested(t, f)
		case abi.CatchSTMFrame:
			stm.Abandon(t.Log, f)
		case abi.AtomicallyFrame:
			t.Stack.Sp = abi.Addr(f)
			return AtTransaction, 0
		case abi.UnderflowFrame:
			f = c.discardChunk(t)
			continue
		case abi.StopFrame:
			return AtBottom, 0
		}
		f = f.Next()
	}
}

// leaveNested pops a nested frame. What runs in its place needs no frame of its
// own: if it retries or throws, the enclosing transaction is abandoned too.
func leaveNested(t *abi.TSO, f abi.Frame) abi.Closure {
	stm.Abandon(t.Log, f)
	t.Stack.Sp = f.Slot(abi.NestedFrameWords)
	return f.Slot(abi.NestedAlternative).Closure()
}

// enterHandler pops a catch frame and masks t for its handler.
func enterHandler(t *abi.TSO, f abi.Frame) abi.Closure {
	handler := f.Slot(abi.CatchHandler).Closure()
	t.Mask = abi.Mask(f.Slot(abi.CatchMask).Load())
	t.Stack.Sp = f.Slot(abi.CatchFrameWords)
	if t.Mask == abi.Unmasked {
		t.Mask = abi.MaskedInterruptible
		if abi.Frame(t.Stack.Sp).Info() != abi.Sym.UnmaskFrame {
			t.Stack.Push(abi.Addr(abi.Sym.UnmaskFrame))
		}
	}
	return handler
}
