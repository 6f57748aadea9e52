package sched

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// fitPager lets the old space use a pager while there is a processor that no capability needs.
// With placement it does not, since a page belongs to the node that first touches it. The world
// is stopped.
func (t *Task) fitPager() {
	rt, old := t.RT, &t.RT.Heap.Old
	if old.Pager = nil; !old.WantsPager() || rt.placement != nil || rt.enabled >= host.Processors() {
		return
	}
	if rt.pager == nil {
		rt.pager = new(host.Pager)
		t.gate.Call(abi.Sym.StartPager, abi.AddrOf(rt.pager), 0, 0, gate.Hot)
	}
	old.Pager = rt.pager
}
