// Package host is the runtime's view of Linux: memory, clocks, futexes,
// processors and files. It uses raw system calls, which leave errno and Go's
// scheduler alone.
package host

import (
	"syscall"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

const (
	PageSize     = 4 << 10
	HugePageSize = 2 << 20

	mapFixedNoReplace = 0x100000
	mremapMayMove     = 1
)

func mmap(at, size abi.Addr, flags uintptr) (abi.Addr, syscall.Errno) {
	p, _, errno := syscall.RawSyscall6(syscall.SYS_MMAP, uintptr(at), uintptr(size),
		syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|flags, ^uintptr(0), 0)
	return abi.Addr(p), errno
}

func advise(at, size abi.Addr, advice uintptr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, uintptr(at), uintptr(size), advice)
}

// Release returns whole pages to the kernel. They read as zero afterwards.
func Release(at, size abi.Addr) { advise(at, size, syscall.MADV_DONTNEED) }

// Populate takes the page faults of a range in one go. Linux before 5.14 ignores it.
func Populate(at, size abi.Addr) {
	const populateWrite = 23
	advise(at, size, populateWrite)
}

// Arena is a fixed range of addresses that is mapped as far as it is used. Huge
// pages are left to the system's own setting: in a virtual machine that returns
// free memory to its host, asking for them made first touches 4 times slower.
type Arena struct {
	Base, Limit abi.Addr
	mapped      abi.Addr
	home        Mask // the NUMA node that it prefers, if any
}

// TryGrow maps at least size bytes, and reports whether the kernel agreed.
func (a *Arena) TryGrow(size abi.Addr) bool {
	if size <= a.mapped {
		return true
	}
	if size > a.Limit {
		return false
	}
	// Growing by a fraction keeps the calls few; the exact size is the last resort.
	for _, want := range [...]abi.Addr{size + min(size/4, 64<<20), size} {
		want = min(want.RoundUp(HugePageSize), a.Limit)
		_, errno := mmap(a.Base+a.mapped, want-a.mapped, mapFixedNoReplace)
		if errno == syscall.EEXIST {
			Fail("the Haskell heap needs the addresses from %#x, and another mapping has taken them", a.Base+a.mapped)
		}
		if errno != 0 {
			continue
		}
		_ = a.sendHome(a.mapped, want) // PreferNode has reported a refusal
		a.mapped = want
		return true
	}
	return false
}

// Grow is TryGrow for memory that the program cannot go on without.
func (a *Arena) Grow(size abi.Addr) {
	if !a.TryGrow(size) {
		OutOfMemory()
	}
}

// Mapped is the size of the usable part.
func (a *Arena) Mapped() abi.Addr { return a.mapped }

// Trim returns the memory past size to the kernel; it stays usable.
func (a *Arena) Trim(size abi.Addr) {
	if size = size.RoundUp(PageSize); size < a.mapped {
		Release(a.Base+size, a.mapped-size)
	}
}

// Close unmaps the arena.
func (a *Arena) Close() {
	unmap(a.Base, a.mapped)
	a.mapped = 0
}

func unmap(at, size abi.Addr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_MUNMAP, uintptr(at), uintptr(size), 0)
}

// Buffer is memory that may move when it grows.
type Buffer struct{ Base, Size abi.Addr }

// Grow doubles the buffer and returns how far its contents moved.
func (b *Buffer) Grow() (moved abi.Addr) {
	size := max(2*b.Size, 64<<10)
	var base abi.Addr
	var errno syscall.Errno
	if b.Size == 0 {
		base, errno = mmap(0, size, 0)
	} else {
		var p uintptr
		p, _, errno = syscall.RawSyscall6(syscall.SYS_MREMAP, uintptr(b.Base), uintptr(b.Size), uintptr(size), mremapMayMove, 0, 0)
		base = abi.Addr(p)
	}
	if errno != 0 {
		OutOfMemory()
	}
	moved, b.Base, b.Size = base-b.Base, base, size
	return moved
}

// End is the address past the buffer.
func (b *Buffer) End() abi.Addr { return b.Base + b.Size }

// Close unmaps the buffer.
func (b *Buffer) Close() {
	unmap(b.Base, b.Size)
	*b = Buffer{}
}

// PhysicalMemory is the machine's memory in bytes.
func PhysicalMemory() uint64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return 0
	}
	return info.Totalram * uint64(info.Unit)
}
