package bytecode

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/has"
)

// armed reports whether GHCi has set a module's breakpoint.
func armed(flags abi.Closure, index abi.Addr) bool {
	first := abi.Addr(flags) + abi.ByteArrayHeaderSize
	if !has.CountedBreakpoints {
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

func (a *activation) places() (p conc.Breakpoint) {
	if !has.BreakpointPlaces {
		p.Tick.Index, p.Tick.Module = a.small(), a.literal().Load()
		return p
	}
	p.Tick.Module, p.Types.Module = a.literal().Load(), a.literal().Load()
	if abi.Compiler().BreakpointUnits {
		p.Tick.Unit, p.Types.Unit = a.literal().Load(), a.literal().Load()
	}
	p.Tick.Index, p.Types.Index = a.small(), a.small()
	return p
}

// atBreakpoint comes first in its BCO. It reports whether the thread is now to call GHCi,
// which gets a thunk for the rest of the BCO. That is _result, and holds the variables.
func (a *activation) atBreakpoint(bco *abi.BCO, resumed bool) bool {
	c := a.c
	flags, places := a.pointer(), a.places()
	a.operand() // a cost centre
	stepping := abi.Sym.StopAtNextBreakpoint.Uint32()
	if resumed || !armed(flags, places.Tick.Index) && *stepping == 0 {
		return false
	}
	*stepping = 0
	c.Push(abi.Addr(bco.Closure()))
	c.Push(abi.Addr(abi.Sym.CallBytecodeFrame))
	frame := abi.Frame(c.Sp)
	rest := c.Snapshot(abi.Sym.FrozenStack, abi.Sym.Unit, c.Sp, abi.Addr(frame.Next()))
	frame.SetInfo(abi.Sym.ResumeBytecodeFrame)
	c.PushDebugger(places, false, rest)
	return true
}
