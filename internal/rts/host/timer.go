package host

import (
	"syscall"
	"time"
	"unsafe"
)

// CPUTimer is a timer on the processor time of a thread.
type CPUTimer int32

// SignalEvery sends the thread a signal each time that it has run for so long.
func (t Thread) SignalEvery(period time.Duration, signal int32) (timer CPUTimer, made bool) {
	const toThread = 4 // SIGEV_THREAD_ID
	event := struct {
		value               uint64
		signal, how, thread int32
		_                   [44]byte
	}{signal: signal, how: toThread, thread: int32(t)}
	if _, _, errno := syscall.RawSyscall(syscall.SYS_TIMER_CREATE, uintptr(t.clock()), uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&timer))); errno != 0 {
		return 0, false
	}
	times := [2]syscall.Timespec{syscall.NsecToTimespec(int64(period)), syscall.NsecToTimespec(int64(period))}
	_, _, _ = syscall.RawSyscall6(syscall.SYS_TIMER_SETTIME, uintptr(timer), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0)
	return timer, true
}

// Delete stops it for good.
func (t CPUTimer) Delete() { _, _, _ = syscall.RawSyscall(syscall.SYS_TIMER_DELETE, uintptr(t), 0, 0) }
