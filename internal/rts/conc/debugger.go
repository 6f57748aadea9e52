package conc

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/has"
)

// Breakpoint says where GHCi finds a breakpoint's tick and the types of its variables.
// At an exception it is all zero.
type Breakpoint struct {
	Tick, Types struct{ Module, Unit, Index abi.Addr }
}

// arguments are the first that GHCi's action takes.
func (b Breakpoint) arguments() []abi.Addr {
	switch {
	case !has.BreakpointPlaces:
		return []abi.Addr{b.Tick.Index, b.Tick.Module}
	case abi.Compiler().BreakpointUnits:
		return []abi.Addr{b.Tick.Module, b.Tick.Unit, b.Tick.Index, b.Types.Module, b.Types.Unit, b.Types.Index}
	}
	return []abi.Addr{b.Tick.Module, b.Tick.Index, b.Types.Module, b.Types.Index}
}

// PushDebugger makes the running thread call GHCi's action for breakpoints, and then go
// on with what is on top of its stack now.
func (c *Cap) PushDebugger(at Breakpoint, atException bool, value abi.Closure) {
	s, flag := c.SaveStack().Stack, abi.Sym.False|1
	if atException {
		flag = abi.Sym.True | 2
	}
	s.Push(abi.Addr(value))
	s.Push2(abi.Sym.ApplyPPVFrame, flag)
	for _, argument := range slices.Backward(at.arguments()) {
		s.Push2(abi.Sym.ApplyNFrame, abi.Closure(argument))
	}
	s.Push2(abi.Sym.EnterFrame, c.Set.Collector.Stable.Get(abi.Sym.BreakpointAction.Load()))
	c.LoadStack()
}

// breakBeforeHandler is -fbreak-on-exception. The stack has been unwound, so the thunks
// that GHCi can look at raise the exception instead of being black holes.
func (c *Cap) breakBeforeHandler(handler, exception abi.Closure) abi.Addr {
	*abi.Sym.StopOnException.Uint32() = 0
	t := c.SaveStack()
	if t.Stack.Sp < t.Stack.Limit() {
		c.Grow(t, 0)
	}
	t.Stack.Push2(abi.Sym.ApplyPVFrame, exception)
	t.Stack.Push2(abi.Sym.EnterFrame, handler)
	c.LoadStack()
	c.PushDebugger(Breakpoint{}, true, exception)
	return c.Return()
}
