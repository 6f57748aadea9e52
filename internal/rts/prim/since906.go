package prim

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// versioned lists the requests that depend on the version of GHC.
func versioned() []sched.Request {
	if !abi.Since906 {
		return []sched.Request{
			primop("stg_newArrayArrayzh", "n", newArrayArray),
			primop("stg_labelThreadzh", "pn", func(c *sched.Cap) abi.Addr { return labelThread(c, c.R[1].CBytes()) }),
		}
	}
	return []sched.Request{
		primop("stg_labelThreadzh", "pp", func(c *sched.Cap) abi.Addr { return labelThread(c, c.Arg(1).Bytes()) }),
		primop("stg_threadLabelzh", "p", func(c *sched.Cap) abi.Addr { return returnMaybe(c, c.Arg(0).TSO().Label) }),
		primop("stg_listThreadszh", "", listThreads),
		primop("stg_whereFromzh", "p", whereFrom),
		primop("stg_control0zh", "pp", control0),
		primop("sp_reinstate", "pp", reinstate),
	}
}

func listThreads(c *sched.Cap) abi.Addr {
	threads := c.RT.Threads()
	array := allocArray(c, abi.Sym.FrozenArrayDirty, abi.Addr(len(threads)))
	if array != 0 {
		copy(array.Elements(), threads)
	}
	return returnAllocated(c, array)
}

func whereFrom(c *sched.Cap) abi.Addr {
	return returnWord(c, abi.AddrOf(c.RT.Provenance.Lookup(c.Arg(0).Untag().Info())))
}

func control0(c *sched.Cap) abi.Addr {
	t := c.SaveStack()
	k := c.Capture(t, c.Arg(0))
	if k == 0 {
		return c.Raise(abi.Sym.NoPrompt)
	}
	t.Stack.Push2(abi.Sym.ApplyPVFrame, k)
	t.Stack.Push2(abi.Sym.EnterFrame, c.Arg(1))
	return c.GoOn()
}

func reinstate(c *sched.Cap) abi.Addr {
	t := c.SaveStack()
	c.Reinstate(t, c.Arg(0).Untag())
	thread.PushAction(t, c.Arg(1))
	return c.GoOn()
}
