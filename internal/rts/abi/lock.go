package abi

import (
	"sync/atomic"
	"syscall"
)

// Lock is a spin lock that Cmm and C can take too. Hold it only briefly.
type Lock uint32

// Acquire waits for the lock.
func (l *Lock) Acquire() {
	if !atomic.CompareAndSwapUint32((*uint32)(l), 0, 1) {
		l.contend()
	}
}

func (l *Lock) contend() {
	for tries := 0; ; tries++ {
		if atomic.LoadUint32((*uint32)(l)) == 0 && atomic.CompareAndSwapUint32((*uint32)(l), 0, 1) {
			return
		}
		Backoff(tries)
	}
}

// Release may be called on a lock that was never taken.
func (l *Lock) Release() { StoreRelease(l, 0) }

// Backoff is the body of a loop that waits for another thread. It gives up the
// processor once the wait is long enough to suggest that the other has none.
func Backoff(tries int) {
	if tries > 200 {
		GiveWay()
	}
}

// GiveWay lets another OS thread run. Tests that choose the order of threads replace it.
var GiveWay = func() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }
