package prim

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

func makeWeak(c *sched.Cap, finalizer abi.Closure) abi.Addr {
	weak := heap.Make[abi.Weak](&c.Local, abi.Sym.Weak)
	c.Stamp(weak.Closure(), abi.StockWeakSize)
	weak.Key, weak.Value, weak.Finalizer = c.Arg(0), c.Arg(1), finalizer
	c.NewWeaks = host.Append(c.NewWeaks, weak.Closure())
	return c.ReturnValue(weak.Closure())
}

// deRefDoubtedWeak is deRefWeak# while a cycle has yet to find the key.
func deRefDoubtedWeak(c *sched.Cap) abi.Addr {
	if c.Set.Collector.Doomed() {
		return returnMaybe(c, 0)
	}
	return returnMaybe(c, c.Arg(0).Weak().Value)
}

// addCFinalizer takes the function, its argument, whether it has an environment,
// the environment and the weak pointer. It reports whether that was still alive.
func addCFinalizer(c *sched.Cap) abi.Addr {
	weak, f := c.Arg(4).Weak(), heap.Make[abi.CFinalizer](&c.Local, abi.Sym.CFinalizer)
	c.Stamp(f.Closure(), abi.StockFinalizerSize)
	if f.Function, f.First = c.R[0], c.R[1]; c.R[2] != 0 {
		f.First, f.Second = c.R[3], c.R[1]
	}
	c.Acquire(&c.Set.Collector.WeakLock)
	alive := weak.Key != 0
	if alive {
		f.Next = weak.CFinalizers
		heap.Store(&c.Local, weak.Closure(), &weak.CFinalizers, f)
	}
	c.Set.Collector.WeakLock.Release()
	return returnBool(c, alive)
}

// finalizeWeak runs the C finalizers, and returns the Haskell one.
func finalizeWeak(c *sched.Cap) abi.Addr {
	weak := c.Arg(0).Weak()
	c.Acquire(&c.Set.Collector.WeakLock)
	finalizer, first := weak.Finalizer, weak.CFinalizers
	*weak = abi.Weak{Header: weak.Header}
	c.Set.Collector.WeakLock.Release()
	for f := first; f != nil; f = f.Next {
		c.Task().CallC(f.Function, f.First, f.Second, 0)
	}
	return returnMaybe(c, finalizer)
}
