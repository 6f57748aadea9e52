package host

import (
	"bytes"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

const (
	futexWait = 0 | 128 // private to the process
	futexWake = 1 | 128

	clockProcessCPU = 2
)

// FutexWake wakes one thread that sleeps on word.
func FutexWake(word *uint32) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, 1)
}

// Mutex spins briefly and then sleeps in the kernel. A sync.Mutex would put a
// task through Go's scheduler, which costs two more context switches.
type Mutex struct{ state uint32 } // 0 free, 1 held, 2 held and wanted

// Lock waits for the mutex.
func (m *Mutex) Lock() {
	for range 200 {
		if atomic.LoadUint32(&m.state) == 0 && atomic.CompareAndSwapUint32(&m.state, 0, 1) {
			return
		}
	}
	for atomic.SwapUint32(&m.state, 2) != 0 {
		_, _, _ = syscall.Syscall6(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(&m.state)), futexWait, 2, 0, 0, 0)
	}
}

// Unlock releases the mutex. Any thread may call it.
func (m *Mutex) Unlock() {
	if atomic.SwapUint32(&m.state, 0) == 2 {
		FutexWake(&m.state)
	}
}

var started = time.Now()

// Elapsed is the real time since the runtime was loaded.
func Elapsed() time.Duration { return time.Since(started) }

func readClock(id int) time.Duration {
	var ts syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, uintptr(id), uintptr(unsafe.Pointer(&ts)), 0)
	return time.Duration(ts.Nano())
}

// ProcessCPU is the processor time that all threads have used.
func ProcessCPU() time.Duration { return readClock(clockProcessCPU) }

// Thread is the kernel's id of a thread of this process.
type Thread int32

// CPU is the processor time that the thread has used.
func (t Thread) CPU() time.Duration { return readClock(t.clock()) }

func (t Thread) clock() int {
	const perThreadSchedulerClock = 6 // the encoding that pthread_getcpuclockid uses
	return ^int(t)<<3 | perThreadSchedulerClock
}

// Asleep reports whether the thread waits in the kernel for an event. Waiting
// for a processor or a disk does not count. known is false without /proc.
func (t Thread) Asleep() (asleep, known bool) {
	// The monitor may ask for ever in a program that never collects, so this makes no garbage.
	var buf [128]byte
	name := append(strconv.AppendInt(append(buf[:0], "/proc/self/task/"...), int64(t), 10), "/stat\x00"...)
	fd, _, errno := syscall.RawSyscall(syscall.SYS_OPEN, uintptr(unsafe.Pointer(&name[0])), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if errno != 0 {
		return false, false
	}
	n, _ := syscall.Read(int(fd), buf[:])
	_ = syscall.Close(int(fd))
	stat := buf[:max(n, 0)]
	nameEnd := bytes.LastIndexByte(stat, ')')
	if nameEnd < 0 || nameEnd+2 >= len(stat) {
		return false, false
	}
	return stat[nameEnd+2] == 'S', true
}

// Interrupt makes a system call of the thread fail with EINTR. GHC's user guide
// promises SIGPIPE for this.
func (t Thread) Interrupt() { _ = syscall.Tgkill(syscall.Getpid(), int(t), syscall.SIGPIPE) }

// SetSignalMask sets the calling thread's.
func SetSignalMask(mask uint64) {
	const set = 2
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, set, uintptr(unsafe.Pointer(&mask)), 0, unsafe.Sizeof(mask), 0, 0)
}

// HasChildren reports a child process that has not been waited for.
func HasChildren() bool {
	const anyChild = 0
	_, _, errno := syscall.RawSyscall6(syscall.SYS_WAITID, anyChild, 0, 0, syscall.WEXITED|syscall.WNOHANG|syscall.WNOWAIT|syscall.WALL, 0, 0)
	return errno == 0
}

// NameThisThread sets the name that ps and pidstat show.
func NameThisThread(name string) {
	var buf [16]byte
	copy(buf[:len(buf)-1], name)
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_NAME, uintptr(unsafe.Pointer(&buf)), 0)
}
