package prim

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/thread"
)

// optional lists the requests that only some series of GHC make.
func optional() (requests []sched.Request) {
	add := func(wanted bool, more ...sched.Request) {
		if wanted {
			requests = append(requests, more...)
		}
	}
	add(has.ArraysOfArrays, primop("stg_newArrayArrayzh", "n", newArrayArray))
	add(!has.ThreadLabels, primop("stg_labelThreadzh", "pn", func(c *sched.Cap) abi.Addr { return labelThread(c, c.R[1].CBytes()) }))
	add(has.ThreadLabels,
		primop("stg_labelThreadzh", "pp", func(c *sched.Cap) abi.Addr { return labelThread(c, c.Arg(1).Bytes()) }),
		primop("stg_threadLabelzh", "p", func(c *sched.Cap) abi.Addr { return returnMaybe(c, c.Arg(0).TSO().Label) }),
		primop("stg_listThreadszh", "", listThreads))
	add(has.Provenance, primop("stg_whereFromzh", "pn", whereFrom))
	add(has.Continuations, primop("stg_control0zh", "pp", control0), primop("sp_reinstate", "pp", reinstate))
	return requests
}

func listThreads(c *sched.Cap) abi.Addr {
	threads := c.Set.Threads()
	array := allocArray(c, abi.Sym.FrozenArrayDirty, abi.Addr(len(threads)))
	if array != 0 {
		copy(array.Elements(), threads)
	}
	return returnAllocated(c, array)
}

func whereFrom(c *sched.Cap) abi.Addr {
	return returnWord(c, c.Scheduler.Reporter.Provenance.Answer(c.Arg(0).Untag().Info(), c.R[1]))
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
