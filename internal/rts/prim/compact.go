package prim

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/compact"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

func compactNew(c *sched.Cap) abi.Addr {
	r := c.Set.Collector.Regions.New(&c.Local, c.R[0])
	if r == nil {
		return c.Raise(abi.Sym.HeapOverflow)
	}
	return c.ReturnValue(r.Handle().Closure())
}

func compactResize(c *sched.Cap) abi.Addr {
	if !compact.Of(c.Arg(0)).Resize(&c.Local, c.R[1]) {
		return c.Raise(abi.Sym.HeapOverflow)
	}
	return c.Return()
}

func compactSize(c *sched.Cap) abi.Addr { return returnWord(c, compact.Of(c.Arg(0)).Handle().Capacity) }

func compactContains(c *sched.Cap) abi.Addr {
	return returnBool(c, compact.Of(c.Arg(1).Follow()) == compact.Of(c.Arg(0)))
}

func compactContainsAny(c *sched.Cap) abi.Addr { return returnBool(c, c.Arg(0).Follow().InCompact()) }

func compactAdvance(c *sched.Cap) abi.Addr {
	switch compact.Advance(&c.Local) {
	case compact.Evaluate:
		return abi.Sym.Evaluate
	case compact.Raise:
		return c.Raise(c.Arg(0))
	}
	return c.Return()
}

func compactFirstBlock(c *sched.Cap) abi.Addr {
	c.R[0], c.R[1] = compact.Of(c.Arg(0)).BlockAfter(0)
	return c.Return()
}

func compactNextBlock(c *sched.Cap) abi.Addr {
	c.R[0], c.R[1] = compact.Of(c.Arg(0)).BlockAfter(c.R[1])
	return c.Return()
}

// compactAllocateBlock takes a size and the previous block.
func compactAllocateBlock(c *sched.Cap) abi.Addr {
	return returnAllocated(c, abi.Closure(c.Set.Collector.Regions.ImportBlock(&c.Local, c.R[0], c.R[1])))
}

// compactFixUp takes the first block and the old root. It returns the region and the new
// root, or null for that. The collector may see the first result either way.
func compactFixUp(c *sched.Cap) abi.Addr {
	r := compact.Of(c.Arg(0))
	if c.R[1] = abi.Addr(r.FixUp(c.Arg(1))); c.R[1] == 0 {
		return c.ReturnValue(abi.Sym.Unit)
	}
	return c.ReturnValue(r.Handle().Closure())
}
