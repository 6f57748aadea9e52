package capability

import (
	"maps"
	"unsafe"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/runq"
)

// Note [Shortcuts]
//
// A program that mostly hands MVars back and forth spends over nine tenths of its time
// in the gate and the scheduler. So native/stg/shortcut.c does three things itself: it wakes
// the first waiter of an MVar onto this capability, and it blocks on an MVar or yields
// when the head of the ready queue can simply run next. In the same way native/stg/stm.cmm
// commits a short transaction that wakes nobody.
//
// It decides nothing. It does what Go would, with the same locks and the same count on the
// logical clock. If anything is out of the ordinary, such as a write barrier, a pending
// exception or a lock that is held, it changes nothing and makes the request.
// --no-fast-paths turns it off with all its kin, and a test holds the two ways to agree.

func (s *Set) allowsShortcuts() bool {
	return !abi.Profiled && s.Events == nil && !s.mode.Has(abi.ModeObserved) && s.Options.Migrate
}

// Layout is what C needs to know of a Cap.
func Layout() map[string]uintptr {
	var c Cap
	layout := runq.Layout(unsafe.Offsetof(c.Queue))
	maps.Copy(layout, map[string]uintptr{
		"FUSE_LENGTH": fuseLength, "ORDER_FACTOR": orderFactor,
		"CAP_SHORTCUTS": unsafe.Offsetof(c.shortcuts), "CAP_NO": unsafe.Offsetof(c.No), "CAP_SWITCHES": unsafe.Offsetof(c.switches),
		"CAP_FUSE_LIT": unsafe.Offsetof(c.fuseLit), "CAP_ORDER": unsafe.Offsetof(c.order), "CAP_LAST_THREAD": unsafe.Offsetof(c.lastThread),
	})
	return layout
}
