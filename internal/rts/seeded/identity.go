package seeded

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/thread"
	"github.com/spindle-rts/spindle/schedule"
)

// objectOf tells apart the variables of operations. One without an ID goes by its address, and
// so seems new after it has moved.
func objectOf(c *capability.Cap, kind schedule.Kind) uint64 {
	switch arg := c.Arg(0); {
	case kind == schedule.Peek && arg.Type() == abi.TVarType:
		return uint64(arg.TVar().ID)
	case kind <= schedule.TryPutMVar, kind == schedule.Peek:
		return uint64(arg.MVar().ID)
	case kind == schedule.Modify:
		return uint64(arg)
	case kind == schedule.Commit && c.TSO.Log.Count > 0:
		return uint64(c.TSO.Log.Entries()[0].TVar.ID)
	}
	return 0
}

// codeID keeps what does not change when code is loaded at another address.
func codeID(code abi.Addr) uint64 { return uint64(code % host.PageSize) }

// siteOf names the place that a thread is at by its top frames, so that a library's
// function is another site for each caller.
func siteOf(t *abi.TSO, sp abi.Addr, kind schedule.Kind) uint64 {
	const frames, spread = 3, 0x9E3779B97F4A7C15
	site, end := uint64(kind), thread.FramesEnd(t.Stack)
	for f, i := abi.Frame(sp), 0; i < frames && abi.Addr(f) < end; f, i = f.Next(), i+1 {
		site = site*spread + codeID(abi.Addr(f.Info()))
	}
	return site
}
