package sched

import (
	"unsafe"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// Note [Shortcuts]
//
// A program that mostly hands MVars back and forth spends over nine tenths of its time
// in the gate and the scheduler. So native/shortcut.c does three things itself: it wakes
// the first waiter of an MVar onto this capability, and it blocks on an MVar or yields
// when the head of the ready queue can simply run next.
//
// It decides nothing. It does what this package would, with the same locks and the same
// count on the logical clock. If anything is out of the ordinary, such as a write barrier,
// a pending exception or a lock that is held, it changes nothing and makes the request.

func (c *Cap) allowShortcuts() {
	rt := c.RT
	c.shortcuts = !abi.Profiled && rt.Events == nil && c.Mode <= abi.ModeParallel && c.No < rt.enabled && rt.Options.Migrate
}

// ShortcutLayout is what native/shortcut.c needs to know of this package.
func ShortcutLayout() map[string]uint64 {
	var c Cap
	queue := unsafe.Offsetof(c.queue)
	layout := map[string]uint64{"FUSE_LENGTH": fuseLength}
	for name, offset := range map[string]uintptr{
		"CAP_SHORTCUTS": unsafe.Offsetof(c.shortcuts), "CAP_NO": unsafe.Offsetof(c.No), "CAP_SWITCHES": unsafe.Offsetof(c.switches),
		"CAP_FUSE_LIT": unsafe.Offsetof(c.fuseLit), "CAP_URGENT_STREAK": unsafe.Offsetof(c.urgentStreak),
		"CAP_QUEUE_LOCK": queue + unsafe.Offsetof(c.queue.lock), "CAP_READY": queue + unsafe.Offsetof(c.queue.ready),
		"RING_HEAD": unsafe.Offsetof(c.queue.ready.head), "RING_TAIL": unsafe.Offsetof(c.queue.ready.tail), "RING_FRESH": unsafe.Offsetof(c.queue.ready.fresh),
	} {
		layout[name] = uint64(offset)
	}
	return layout
}
