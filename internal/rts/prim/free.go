package prim

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/stm"
)

// These say when Cmm does a primop without a request. Each must hold exactly then, or
// --no-fast-paths would change the logical clock, and the schedule with it.

// ShortArray is the most elements of an array that Cmm fills. Go's loops are faster for more.
const ShortArray = 64

func fewElements(c *sched.Cap) bool { return c.R[0] <= ShortArray }
func fewCloned(c *sched.Cap) bool   { return c.R[2] <= ShortArray }
func fewBytes(c *sched.Cap) bool {
	return c.R[0] <= abi.LargeByteArray-abi.ByteArrayHeaderSize-abi.Word
}
func fitsPinned(c *sched.Cap) bool { return nextPinned(c) != 0 }

// nextPinned is where the current free run has room for the array, or zero.
func nextPinned(c *sched.Cap) abi.Closure {
	if c.R[1] > heap.PinnedAlignment || c.R[0] > abi.LargeByteArray {
		return 0
	}
	return c.NextPinned(byteArraySize(c.R[0]))
}

func full(c *sched.Cap) bool              { return c.Arg(0).MVar().Value != 0 }
func fullAndUnawaited(c *sched.Cap) bool  { return full(c) && c.Arg(0).MVar().Waiters == nil }
func emptyAndUnawaited(c *sched.Cap) bool { return !full(c) && c.Arg(0).MVar().Waiters == nil }

func hasSpareLog(c *sched.Cap) bool { return c.TSO.Log != nil && !c.TSO.Has(abi.InTransaction) }
func plainRead(c *sched.Cap) bool   { return stm.IsPlain(&c.Local, c.Arg(0).TVar(), false) }
func plainWrite(c *sched.Cap) bool  { return stm.IsPlain(&c.Local, c.Arg(0).TVar(), true) }

func handlerIsNear(c *sched.Cap) bool {
	return !abi.Profiled && *abi.Sym.StopOnException.Uint32() == 0 && abi.Frame(c.Sp).SkipPlain().Info().Type() == abi.CatchFrame
}
