package thread

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/stm"
)

// An asynchronous exception says nothing about the thunks that it interrupts.
// Each is therefore updated with the frames that were above it, and whoever
// enters it next carries on from there.

// freezeTarget says where freezing ends. With no field set, that is the bottom.
type freezeTarget struct {
	exception   abi.Closure // at its handler
	update      abi.Frame   // at this frame, by entering its thunk
	transaction bool        // at the atomically frame, by running it again
}

func (target freezeTarget) reached(f abi.Frame) bool {
	switch f.Info().Type() {
	case abi.CatchFrame:
		return target.exception != 0
	case abi.AtomicallyFrame:
		return target.transaction
	case abi.StopFrame:
		return true
	}
	return f == target.update
}

// Interrupt makes t run the handler of an asynchronous exception when it is
// next resumed. It reports false if t has no handler.
func (c *Context) Interrupt(t *abi.TSO, exception abi.Closure) bool {
	if abi.Frame(t.Stack.Sp).SkipPlain().Info().Type() != abi.CatchFrame {
		c.Claim(t, ClaimOptions{Restart: true})
	}
	return c.freeze(t, freezeTarget{exception: exception})
}

// Abandon unwinds all of t's stack, past any handler.
func (c *Context) Abandon(t *abi.TSO) {
	c.Claim(t, ClaimOptions{Restart: true})
	c.freeze(t, freezeTarget{})
}

// RestartTransaction makes t run its transaction afresh when it is next resumed.
func (c *Context) RestartTransaction(t *abi.TSO) {
	c.Claim(t, ClaimOptions{Restart: true})
	if t.Has(abi.InTransaction) {
		c.freeze(t, freezeTarget{transaction: true})
	}
}

// countOwned counts the thunks that freezing must update. Frames with none
// below them need not be saved.
func countOwned(t *abi.TSO, target freezeTarget) (n int) {
	for s := t.Stack; ; s = s.Below() {
		for f := abi.Frame(s.Sp); abi.Addr(f) < s.End(); f = f.Next() {
			if f = f.SkipPlain(); target.reached(f) {
				return n
			}
			if info := f.Info(); info == abi.Sym.ClaimedUpdateFrame || info == abi.Sym.OwnedUpdateFrame {
				n++
			}
		}
	}
}

func (c *Context) freeze(t *abi.TSO, target freezeTarget) bool {
	c.Open(t)
	if t.Value != 0 {
		t.Stack.Push2(abi.Sym.ReturnPointerFrame, t.Value)
		t.Value = 0
	}
	if abi.Profiled && target.exception != 0 {
		// A handler runs under the cost centres of what was interrupted.
		defer func(s *abi.CostStack) { *c.costsOf(t) = s }(*c.costsOf(t))
	}
	owned := countOwned(t, target)
	// What has been unwound so far is worth entering above and returning to from.
	above, from := abi.Sym.Unit, t.Stack.Sp
	f := abi.Frame(from)
	for !target.reached(f) {
		switch info := f.Info(); info.Type() {
		case abi.UpdateFrame:
			// A thunk that was never claimed can simply be evaluated again.
			if info != abi.Sym.UpdateFrame {
				c.Update(t, f.Updatee(), c.freezeFrames(t, abi.Sym.FrozenStack, above, from, f))
				owned--
			}
			c.restoreCosts(t, f)
			above, from = f.Updatee(), abi.Addr(f.Next())
		case abi.AtomicallyFrame:
			stm.End(&c.Local, t)
			above, from = c.NewThunk(abi.Sym.AtomicallyThunk, f.Slot(abi.AtomicallyCode).Closure()), abi.Addr(f.Next())
		case abi.UnderflowFrame:
			above, f = c.freezeChunk(t, above, from, f, owned > 0)
			from = abi.Addr(f)
			continue
		default:
			restoreMask(t, info)
		}
		f = f.Next()
	}

	s := t.Stack
	s.Sp = abi.Addr(f)
	switch f.Info().Type() {
	case abi.StopFrame:
		return false
	case abi.CatchFrame:
		handler := enterHandler(t, f)
		s.Push2(abi.Sym.ApplyPVFrame, target.exception)
		s.Push2(abi.Sym.EnterFrame, handler)
	case abi.AtomicallyFrame:
		s.Push(abi.Addr(abi.Sym.RerunFrame))
	default:
		c.restoreCosts(t, f)
		s.Sp += abi.UpdateFrameSize
		s.Push2(abi.Sym.EnterFrame, f.Updatee())
	}
	return true
}

// freezeChunk unwinds the rest of t's top chunk, from an address to its last frame, and saves
// those frames if they are needed. It returns what to enter above the next frame, and that frame.
func (c *Context) freezeChunk(t *abi.TSO, above abi.Closure, from abi.Addr, last abi.Frame, needed bool) (abi.Closure, abi.Frame) {
	chunk, size := t.Stack, abi.Addr(last)-from
	if !needed {
		return above, c.discardChunk(t)
	}
	if chunk.Closure() < abi.LargeBase || size <= heap.MaxMovable {
		above = c.freezeFrames(t, abi.Sym.FrozenChunk, above, from, last)
		return above, c.discardChunk(t)
	}
	// The chunk itself becomes the thunk, or a stack that has filled the heap would fill it twice.
	// It has been opened, so the next collection reads it.
	next := c.discardChunk(t)
	if last := len(c.SpareChunks) - 1; last >= 0 && c.SpareChunks[last] == chunk {
		c.SpareChunks = c.SpareChunks[:last]
	}
	frozen := chunk.Closure()
	abi.Move(abi.Addr(frozen)+abi.FrozenStackHeaderSize, from, size)
	frozen.SetInfo(abi.Sym.FrozenChunk)
	frozen.Field(0).Store(0)
	initFrozen(frozen, above, size)
	if abi.Profiled {
		frozen.SetCosts(*c.costsOf(t))
	}
	return frozen, next
}

// costsOf is where t's cost-centre stack is, in a profiled program.
func (c *Context) costsOf(t *abi.TSO) **abi.CostStack {
	if t == c.TSO {
		return &c.CCCS
	}
	return t.Costs()
}

// restoreCosts does what a return through the update frame would.
func (c *Context) restoreCosts(t *abi.TSO, update abi.Frame) {
	if abi.Profiled {
		*c.costsOf(t) = abi.Closure(update).Costs()
	}
}

// freezeFrames is Snapshot for frames that will go on under t's cost-centre stack.
func (c *Context) freezeFrames(t *abi.TSO, info abi.Info, above abi.Closure, from abi.Addr, to abi.Frame) abi.Closure {
	frozen := c.Snapshot(info, above, from, abi.Addr(to))
	if abi.Profiled {
		frozen.SetCosts(*c.costsOf(t))
	}
	return frozen
}

func restoreMask(t *abi.TSO, frame abi.Info) {
	switch frame {
	case abi.Sym.UnmaskFrame:
		t.Mask = abi.Unmasked
	case abi.Sym.MaskFrame:
		t.Mask = abi.MaskedInterruptible
	case abi.Sym.UninterruptibleFrame:
		t.Mask = abi.MaskedUninterruptible
	}
}

// newFrozen leaves size bytes of frames to be filled in.
func (c *Context) newFrozen(info abi.Info, above abi.Closure, size abi.Addr) abi.Closure {
	frozen := c.New(info, abi.FrozenStackHeaderSize+size)
	initFrozen(frozen, above, size)
	return frozen
}

func initFrozen(frozen, above abi.Closure, size abi.Addr) {
	(abi.Addr(frozen) + abi.ThunkHeaderSize).Store(size / abi.Word)
	fun, _, _ := frozen.Frozen()
	fun.SetClosure(above)
}

// Snapshot returns a thunk that enters above and returns to a copy of the frames.
func (c *Context) Snapshot(info abi.Info, above abi.Closure, from, to abi.Addr) abi.Closure {
	frozen := c.newFrozen(info, above, to-from)
	_, frames, _ := frozen.Frozen()
	abi.Move(frames, from, to-from)
	return frozen
}

// Thaw puts the frames of a frozen thunk back on t's stack, and returns the
// closure to enter above them.
func (c *Context) Thaw(t *abi.TSO, frozen abi.Closure) abi.Closure {
	info := frozen.Info()
	if info.Type() != abi.APStack {
		return frozen // another thread was first
	}
	fun, frames, end := frozen.Frozen()
	// The frames' code checked for its stack long ago; GHC bounds what it assumed.
	if need := end - frames + abi.UpdateFrameSize + abi.FrozenStackHeadroom*abi.Word; t.Stack.Sp < t.Stack.Limit()+need {
		c.Grow(t, need)
	}
	s := t.Stack
	// The top of a chunk may return anything, so it has no update frame; only the
	// thunk below it can reach it. That one is claimed at once, since its frames
	// may be part of an IO action.
	if info == abi.Sym.FrozenStack {
		if !c.blackHole(frozen, t.Closure()) {
			return frozen
		}
		s.Sp = PushUpdate(s.Sp, abi.Sym.OwnedUpdateFrame, frozen, c.CCCS)
	}
	s.Sp -= end - frames
	abi.Move(s.Sp, frames, end-frames)
	return fun.Closure()
}
