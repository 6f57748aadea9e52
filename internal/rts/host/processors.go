package host

import (
	"math/bits"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// AllowedProcessors is the size of the affinity mask that the program started
// with. Pinning a thread does not change it.
func AllowedProcessors() int { return runtime.NumCPU() }

var processors atomic.Int32

// Processors is the number of processors that the program can keep busy:
// AllowedProcessors, lowered to its cgroup's quota. The first call reads files.
func Processors() int {
	if processors.Load() == 0 {
		processors.Store(int32(withinQuota(AllowedProcessors(), ReadFile)))
	}
	return int(processors.Load())
}

// Files reads a file of /proc or /sys, and returns "" if it cannot.
type Files func(path string) string

// ReadFile is the Files of the running system.
func ReadFile(path string) string {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer syscall.Close(fd)
	for text := []byte(nil); ; {
		text = slices.Grow(text, 256)
		switch n, err := syscall.Read(fd, text[len(text):cap(text)]); {
		case err == syscall.EINTR:
		case err != nil:
			return ""
		case n == 0:
			return string(text)
		default:
			text = text[:len(text)+n]
		}
	}
}

// withinQuota lowers n to the tightest quota of the process's cgroups.
func withinQuota(n int, read Files) int {
	if n == 1 {
		return 1
	}
	eachGroup(read, "cpu", func(dir string, v1 bool) {
		if quota := readQuota(read, dir, v1); quota > 0 {
			n = min(n, quota)
		}
	})
	return n
}

// readQuota returns one group's quota in processors, rounded up, or 0 for none.
func readQuota(read Files, dir string, v1 bool) int {
	var text string
	if v1 {
		text = read(dir+"/cpu.cfs_quota_us") + " " + read(dir+"/cpu.cfs_period_us")
	} else {
		text = read(dir + "/cpu.max")
	}
	fields := strings.Fields(text)
	if len(fields) != 2 {
		return 0
	}
	quota, _ := strconv.Atoi(fields[0]) // "max" and -1 mean no limit
	period, _ := strconv.Atoi(fields[1])
	if quota <= 0 || period <= 0 {
		return 0
	}
	return (quota-1)/period + 1
}

// Mask is a set of processors or of NUMA nodes in the kernel's format. It is as
// long as its highest member needs.
type Mask []uint64

// Add puts n in the set.
func (m *Mask) Add(n int) {
	for len(*m) <= n/64 {
		*m = append(*m, 0)
	}
	(*m)[n/64] |= 1 << (n % 64)
}

// Has reports whether n is in the set.
func (m Mask) Has(n int) bool { return n/64 < len(m) && m[n/64]>>(n%64)&1 != 0 }

// Members lists the set in ascending order.
func (m Mask) Members() (members []int) {
	for i, word := range m {
		for ; word != 0; word &= word - 1 {
			members = append(members, 64*i+bits.TrailingZeros64(word))
		}
	}
	return members
}

// MaxProcessors is far above what any kernel supports. It only ends searches.
const MaxProcessors = 1 << 20

// Affinity returns the processors that the calling thread may run on.
func Affinity() (Mask, error) {
	// The kernel refuses a mask that is shorter than its own.
	for words := 16; ; words *= 2 {
		m := make(Mask, words)
		if err := affinityCall(syscall.SYS_SCHED_GETAFFINITY, m); err != syscall.EINVAL || 64*words >= MaxProcessors {
			return m, err
		}
	}
}

// SetAffinity confines the calling thread to m.
func SetAffinity(m Mask) error { return affinityCall(syscall.SYS_SCHED_SETAFFINITY, m) }

func affinityCall(call uintptr, m Mask) error {
	if _, _, errno := syscall.RawSyscall(call, 0, uintptr(8*len(m)), uintptr(unsafe.Pointer(unsafe.SliceData(m)))); errno != 0 {
		return errno
	}
	return nil
}

// PreferNode takes the arena's pages from a NUMA node while that has any free.
// It also holds for the part that is mapped later.
func (a *Arena) PreferNode(node int) error {
	a.home = nil
	a.home.Add(node)
	return a.sendHome(0, a.mapped)
}

func (a *Arena) sendHome(from, to abi.Addr) error {
	const preferred, moveExisting = 1, 2
	if a.home == nil {
		return nil
	}
	// The kernel reads one bit fewer than it is told to.
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_MBIND, uintptr(a.Base+from), uintptr(to-from), preferred,
		uintptr(unsafe.Pointer(&a.home[0])), uintptr(64*len(a.home)+1), moveExisting); errno != 0 {
		return errno
	}
	return nil
}
