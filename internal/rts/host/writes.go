package host

import (
	"strings"
	"syscall"
	"unsafe"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// WriteWatch tells which pages have been written, by userfaultfd's asynchronous write protection
// and the PAGEMAP_SCAN of /proc/self/pagemap. Linux has both from 6.7. The kernel settles each
// fault itself, so there is no signal, and no system call fails.
type WriteWatch struct {
	faults, pagemap File
	found           [256]struct{ from, to, categories abi.Addr }
}

// From linux/userfaultfd.h and linux/fs.h.
const (
	sysUserfaultfd, userModeOnly          = 323, 1
	uffdAPI, uffdRegister, pagemapScan    = 0xc018aa3f, 0xc020aa00, 0xc0606610
	uffdVersion, uffdProtect              = 0xaa, 2
	protectUnpopulated, protectAsync      = 1 << 13, 1 << 15
	scanProtects, scanChecks, pageWritten = 1, 2, 2
)

type scanRequest struct {
	size, flags, from, to, stoppedAt, found, room abi.Addr
	_, _                                          abi.Addr // the most pages, and the categories to invert
	wanted, _, returned                           abi.Addr
}

func ioctl[T any](f File, request uintptr, argument *T) (n int, ok bool) {
	r, _, errno := syscall.RawSyscall(syscall.SYS_IOCTL, uintptr(f), request, uintptr(unsafe.Pointer(argument)))
	return int(r), errno == 0
}

// NewWriteWatch returns nil if the system has no such thing. It does not ask under a seccomp
// filter, which may answer by killing the process.
func NewWriteWatch() *WriteWatch {
	if !strings.Contains(ReadFile("/proc/self/status"), "\nSeccomp:\t0\n") {
		return nil
	}
	fd, _, errno := syscall.RawSyscall(sysUserfaultfd, syscall.O_CLOEXEC|userModeOnly, 0, 0)
	if errno != 0 {
		return nil
	}
	w := &WriteWatch{pagemap: -1}
	w.faults, _ = AboveStandard(int(fd))
	if pagemap, err := Open("/proc/self/pagemap"); err == nil {
		w.pagemap, _ = AboveStandard(int(pagemap))
	}
	if _, ok := ioctl(w.faults, uffdAPI, &[3]uint64{uffdVersion, protectUnpopulated | protectAsync}); !ok || w.pagemap < 0 {
		w.Close()
		return nil
	}
	return w
}

// Close ends the watch. The child of a fork must do so, since both files are about its parent.
func (w *WriteWatch) Close() {
	// The program may have closed them, and opened others in their place.
	if name, _ := DescribeFile(w.faults); name == "anon_inode:[userfaultfd]" {
		_ = w.faults.Close()
	}
	if name, _ := DescribeFile(w.pagemap); strings.HasSuffix(name, "/pagemap") {
		_ = w.pagemap.Close()
	}
}

// Add watches a mapped range, all of which counts as written. If that fails, it always does.
func (w *WriteWatch) Add(from, to abi.Addr) {
	ioctl(w.faults, uffdRegister, &[4]abi.Addr{from, to - from, uffdProtect})
}

// Written calls f for the ranges that may have been written since Forget, in order.
func (w *WriteWatch) Written(from, to abi.Addr, f func(from, to abi.Addr)) {
	for from < to {
		request := scanRequest{
			size: abi.SizeOf[scanRequest](), flags: scanChecks, from: from, to: to,
			found: abi.AddrOf(&w.found), room: abi.Addr(len(w.found)), wanted: pageWritten, returned: pageWritten,
		}
		n, ok := ioctl(w.pagemap, pagemapScan, &request)
		if !ok {
			f(from, to)
			return
		}
		for _, r := range w.found[:n] {
			f(r.from, r.to)
		}
		from = request.stoppedAt
	}
}

// Forget makes a range count as not written. The next write to each page then takes a fault.
func (w *WriteWatch) Forget(from, to abi.Addr) {
	ioctl(w.pagemap, pagemapScan, &scanRequest{
		size: abi.SizeOf[scanRequest](), flags: scanProtects | scanChecks, from: from, to: to, wanted: pageWritten, returned: pageWritten,
	})
}
