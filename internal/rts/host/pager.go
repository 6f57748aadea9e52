package host

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// Pager gives orders to the thread in native/libc/pager.c, which takes page faults so that
// others need not. It never changes what memory holds, so an order may be late or lost.
type Pager struct {
	// It goes from From to To in aligned steps, and never goes back.
	From, To, Step abi.Addr
	// Orders counts the calls of Order. The thread sleeps on it.
	Orders uint32
}

// Order replaces the last order. With a step of HugePageSize it asks for huge pages.
func (p *Pager) Order(from, to, step abi.Addr) {
	atomic.StoreUint64(abi.AddrOf(&p.Step).Uint64(), uint64(step))
	atomic.StoreUint64(abi.AddrOf(&p.From).Uint64(), uint64(from))
	if to &^= step - 1; to != p.To {
		atomic.StoreUint64(abi.AddrOf(&p.To).Uint64(), uint64(to))
		atomic.AddUint32(&p.Orders, 1)
		FutexWake(&p.Orders)
	}
}
