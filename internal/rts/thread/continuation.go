package thread

import "github.com/spindle-rts/spindle/internal/rts/abi"

// A continuation is a function of one IO action. It holds a frozen chunk with the
// frames that were above the prompt, and the masking state in which it was captured.
//
// That state is brought back only if the frames had changed it themselves. The
// outermost frame that restores a state, and any catch frame beyond it, knew the
// state at the prompt; they get that of whoever resumes.

// findPrompt returns the size of the frames above the prompt for tag. It reports
// false if there is none, or a thunk or a transaction is in the way.
func findPrompt(t *abi.TSO, tag abi.Closure) (size abi.Addr, found bool) {
	s := t.Stack
	for f := abi.Frame(s.Sp); ; {
		switch f.Info().Type() {
		case abi.UnderflowFrame:
			s = s.Below()
			f = abi.Frame(s.Sp)
			continue
		case abi.UpdateFrame, abi.AtomicallyFrame, abi.CatchRetryFrame, abi.CatchSTMFrame, abi.StopFrame:
			return 0, false
		}
		if f.Info() == abi.Sym.PromptFrame && f.Slot(1).Closure() == tag {
			return size, true
		}
		next := f.Next()
		size, f = size+abi.Addr(next-f), next
	}
}

// Capture pops t's frames up to and with the prompt for tag, and returns them as a
// continuation. It returns zero, and changes nothing, if it cannot.
func (c *Context) Capture(t *abi.TSO, tag abi.Closure) abi.Closure {
	size, found := findPrompt(t, tag)
	if !found {
		return 0
	}
	frozen, mask := c.newFrozen(abi.Sym.FrozenChunk, abi.Sym.Unit, size), t.Mask
	_, to, end := frozen.Frozen()
	f := abi.Frame(t.Stack.Sp)
	for to < end || f.Info() != abi.Sym.PromptFrame {
		if f.Info().Type() == abi.UnderflowFrame {
			f = c.discardChunk(t)
			continue
		}
		next := f.Next()
		restoreMask(t, f.Info())
		abi.Move(to, abi.Addr(f), abi.Addr(next-f))
		to, f = to+abi.Addr(next-f), next
	}
	t.Stack.Sp = abi.Addr(f.Next())

	k := c.New(abi.Sym.Continuation, abi.HeaderSize+2*abi.Word)
	k.Field(0).SetClosure(frozen)
	k.Field(1).Store(abi.Addr(mask))
	const arity = 2
	return k | arity
}

// Reinstate pushes the frames of the continuation k on t's stack.
func (c *Context) Reinstate(t *abi.TSO, k abi.Closure) {
	frozen := k.Field(0).Closure()
	c.Thaw(t, frozen)
	_, from, to := frozen.Frozen()
	end := abi.Frame(t.Stack.Sp + to - from)
	restorers := [...]abi.Info{
		abi.Unmasked: abi.Sym.UnmaskFrame, abi.MaskedInterruptible: abi.Sym.MaskFrame, abi.MaskedUninterruptible: abi.Sym.UninterruptibleFrame,
	}
	outermost, outer := abi.Frame(t.Stack.Sp), t.Mask
	for f := outermost; f < end; f = f.Next() {
		if info := f.Info(); info == abi.Sym.UnmaskFrame || info == abi.Sym.MaskFrame || info == abi.Sym.UninterruptibleFrame {
			outermost, t.Mask = f, abi.Mask(k.Field(1).Load())
		}
	}
	for f := outermost; f < end; f = f.Next() {
		switch info := f.Info(); {
		case info == abi.Sym.UnmaskFrame, info == abi.Sym.MaskFrame, info == abi.Sym.UninterruptibleFrame:
			f.SetInfo(restorers[outer])
		case info.Type() == abi.CatchFrame:
			f.Slot(abi.CatchMask).Store(abi.Addr(outer))
		}
	}
}
