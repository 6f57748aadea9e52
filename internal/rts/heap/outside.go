package heap

import "github.com/spindle-rts/spindle/internal/rts/abi"

// ChargeOld accounts for memory outside the heap that only a major collection can free.
func (l *Local) ChargeOld(size abi.Addr) {
	l.Heap.Tenured.Add(uint64(size))
	l.charge(size)
	l.spendFixed(size)
}
