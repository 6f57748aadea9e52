package abi

import "sync/atomic"

// Attention is a set of things that a capability has been asked to do between threads.
type Attention uint32

const (
	// WantsCollection is set by the allocator. Allocation in Go never collects and never fails
	// for want of a collection, so the runtime's code can keep heap pointers in local variables.
	WantsCollection Attention = 1 << iota
	// WantsMajor is set by an unsafe call of performGC.
	WantsMajor
	WantsIdleCollection
	// WantsStop says that another task is stopping the world.
	WantsStop
	// WantsHandOver says that a task waits for the capability.
	WantsHandOver
	// WantsErrands is for hs_try_putmvar and the like.
	WantsErrands
	// WantsLook says that a thread has an exception to receive, or that an urgent one is queued.
	WantsLook
	// WantsSignals is set by the signal handler.
	WantsSignals
	// WantsBackstop asks whether the thread spins without advancing the clock.
	WantsBackstop
)

// Has reports whether any of the bits is set.
func (a Attention) Has(bits Attention) bool { return a&bits != 0 }

// Asked leaves out WantsBackstop, which must change nothing for a thread that is not spinning.
func (m *Machine) Asked() Attention {
	return Attention(atomic.LoadUint32(&m.Attention)) &^ WantsBackstop
}

// Ask sets bits, which the capability sees at its next request. It is a fence.
func (m *Machine) Ask(bits Attention) { atomic.OrUint32(&m.Attention, uint32(bits)) }

// Dismiss clears bits, and returns all that were set.
func (m *Machine) Dismiss(bits Attention) Attention {
	return Attention(atomic.AndUint32(&m.Attention, ^uint32(bits)))
}

// Trip makes the next heap check fail. The owner may overwrite the limit at the same
// moment, so whoever waits for the effect trips it again.
func (m *Machine) Trip() { StoreRelease(&m.HpLim, 0) }

// Poke makes the capability's thread stop at its next heap check or request.
func (m *Machine) Poke(bits Attention) {
	m.Ask(bits)
	m.Trip()
}

// PublishLimit sets the heap limit without undoing a poke.
func (m *Machine) PublishLimit(limit Addr) {
	StoreRelease(&m.HpLim, limit)
	Fence()
	if m.Asked() != 0 {
		m.Trip()
	}
}

// InSafeCall reports that a task keeps the capability while it is in C.
func (m *Machine) InSafeCall() bool { return AddrOf(&m.Caller).LoadAcquire() != 0 }
