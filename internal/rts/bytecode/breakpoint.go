package bytecode

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// armed reports whether GHCi has set a module's breakpoint.
func armed(flags abi.Closure, index abi.Addr) bool {
	first := abi.Addr(flags) + abi.ByteArrayHeaderSize
	if !abi.Since906 {
		return *(first + index).Byte() != 0
	}
	// A count of the times to pass it by, or negative if it is off.
	passes := abi.At[int](first + index*abi.Word)
	if *passes > 0 {
		*passes--
		return false
	}
	return *passes == 0
}

// atBreakpoint comes first in its BCO. It reports whether the thread is now to call GHCi,
// which gets a thunk for the rest of the BCO. That is _result, and holds the variables.
func (a *activation) atBreakpoint(bco *abi.BCO, resumed bool) bool {
	c := a.c
	flags, index, module := a.pointer(), a.small(), a.literal().Load()
	a.operand() // a cost centre
	stepping := abi.Sym.StopAtNextBreakpoint.Uint32()
	if resumed || !armed(flags, index) && *stepping == 0 {
		return false
	}
	*stepping = 0
	c.Push(abi.Addr(bco.Closure()))
	c.Push(abi.Addr(abi.Sym.CallBytecodeFrame))
	frame := abi.Frame(c.Sp)
	rest := c.Snapshot(abi.Sym.FrozenStack, abi.Sym.Unit, c.Sp, abi.Addr(frame.Next()))
	frame.SetInfo(abi.Sym.ResumeBytecodeFrame)
	c.PushDebugger(index, module, false, rest)
	return true
}
