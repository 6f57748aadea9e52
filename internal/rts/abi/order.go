package abi

import (
	"sync/atomic"
	"unsafe"
)

// Note [Memory ordering]
//
// The runtime assumes what x86-64 promises: aligned words are read and written whole, loads
// stay in order, stores stay in order, and only a load may overtake an earlier store to
// another address. It also assumes that Go's compiler keeps the order of stores to memory
// that is not a local variable. So only three things need saying, and each has a name:
//
//	                 Go             C            Cmm
//	publish a value  StoreRelease   PUBLISH      RELEASE_BARRIER, then a store
//	read it          LoadAcquire    LOAD         a load, then ACQUIRE_BARRIER
//	store, then      Fence          STORE        (never needed)
//	  load another
//
// The last is for the protocols in which each side sets its own flag and then reads the
// other's. The operations of sync/atomic that write are fences too. A port to a weaker
// processor starts with these functions. It must also order the fields of a new object
// before the store that shares it, which here needs nothing.

// StoreRelease stores v after all that the thread has stored before.
func StoreRelease[T ~uint8 | ~uint32 | ~uintptr](p *T, v T) { *p = v }

// LoadAcquire loads a word afresh, and before all that the thread loads after it.
func (a Addr) LoadAcquire() Addr { return Addr(atomic.LoadUintptr((*uintptr)(unsafe.Pointer(a)))) }

// Fence keeps the loads after it from overtaking the stores before it.
func Fence() {
	var word uint32
	atomic.AddUint32(&word, 0)
}
