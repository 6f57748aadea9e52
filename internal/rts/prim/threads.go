package prim

import (
	"io"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/costs"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

func raise(c *sched.Cap) abi.Addr {
	if abi.Profiled && c.Set.Options.TraceExceptions {
		_, _ = io.WriteString(host.Stderr, costs.Trace(c.SaveStack(), c.CCCS, c.Arg(0)))
	}
	return c.Raise(c.Arg(0))
}

func tryPutMVar(c *sched.Cap) abi.Addr {
	return returnBool(c, c.TryPutMVar(c.Arg(0).MVar(), c.Arg(1)))
}

// An IOPort is an MVar that only one thread may wait for.
func readIOPort(c *sched.Cap) abi.Addr {
	port := c.Arg(0).MVar()
	if port.Waiters != nil {
		return c.Raise(abi.Sym.DoubleRead)
	}
	return c.TakeMVar(port)
}

func forkOn(c *sched.Cap) abi.Addr {
	// Taken as unsigned, like stock's, so a negative number names some capability too.
	return c.ReturnValue(c.Fork(c.Arg(1), int(uint32(c.R[0]))).Closure())
}

func threadStatus(c *sched.Cap) abi.Addr {
	t := c.Arg(0).TSO()
	state, capability := c.Set.Describe(t)
	c.R[1], c.R[2] = abi.Addr(capability), 0
	if t.Has(abi.Pinned) {
		c.R[2] = 1
	}
	return returnWord(c, abi.Addr(state.Status()))
}

func labelThread(c *sched.Cap, text []byte) abi.Addr {
	t := c.Arg(0).TSO()
	if label := allocBytes(c, abi.Addr(len(text)), 0); label != 0 {
		copy(label.Bytes(), text)
		heap.Store(&c.Local, t.Closure(), &t.Label, label)
		c.Scheduler.Reporter.Labelled(t)
	}
	c.EmitText(observe.ThreadLabelled, t, text)
	return c.Return()
}

func setAllocCounter(c *sched.Cap) abi.Addr {
	c.SetAllocCounter(int64(c.R[0]))
	return c.Return()
}

func traceText(kind observe.Kind) handler {
	return func(c *sched.Cap) abi.Addr {
		if c.Set.Events != nil {
			c.EmitText(kind, c.TSO, c.R[0].CBytes())
		}
		return c.Return()
	}
}

func traceBinary(c *sched.Cap) abi.Addr {
	c.EmitText(observe.BinaryMessage, c.TSO, c.R[0].Bytes(c.R[1]))
	return c.Return()
}
