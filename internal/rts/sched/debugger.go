package sched

import "github.com/spindle-rts/spindle/internal/rts/abi"

// PushDebugger makes the running thread call GHCi's action for breakpoints, and then go
// on with what is on top of its stack now.
func (c *Cap) PushDebugger(index, module abi.Addr, atException bool, value abi.Closure) {
	s, flag := c.SaveStack().Stack, abi.Sym.False|1
	if atException {
		flag = abi.Sym.True | 2
	}
	s.Push(abi.Addr(value))
	s.Push2(abi.Sym.ApplyPPVFrame, flag)
	s.Push2(abi.Sym.ApplyNFrame, abi.Closure(module))
	s.Push2(abi.Sym.ApplyNFrame, abi.Closure(index))
	s.Push2(abi.Sym.EnterFrame, c.RT.Collector.Stable.Get(abi.Sym.BreakpointAction.Load()))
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
	c.PushDebugger(0, 0, true, exception)
	return c.Return()
}
