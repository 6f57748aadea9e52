package host

import (
	"io"
	"strconv"
	"syscall"
)

// File is a descriptor. Unlike os.File it never involves Go's poller.
type File int

const (
	Stdout File = 1
	Stderr File = 2
)

// Create opens path for writing, empty.
func Create(path string) (File, error) {
	fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_TRUNC|syscall.O_CLOEXEC, 0o666)
	if err != nil {
		return -1, err
	}
	return AboveStandard(fd)
}

// AboveStandard moves fd out of the place of a closed standard stream.
func AboveStandard(fd int) (File, error) {
	if fd > int(Stderr) {
		return File(fd), nil
	}
	moved, _, errno := syscall.RawSyscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_DUPFD_CLOEXEC, uintptr(Stderr)+1)
	_ = syscall.Close(fd)
	if errno != 0 {
		return -1, errno
	}
	return File(moved), nil
}

// NewEpoll creates an epoll instance.
func NewEpoll() (File, error) {
	fd, err := syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	if err != nil {
		return -1, err
	}
	return AboveStandard(fd)
}

// Write writes all of p.
func (f File) Write(p []byte) (int, error) {
	done := 0
	for done < len(p) {
		n, err := syscall.Write(int(f), p[done:])
		switch err {
		case nil:
			done += n
		case syscall.EINTR:
		default:
			return done, err
		}
	}
	return done, nil
}

// Close closes the descriptor.
func (f File) Close() error { return syscall.Close(int(f)) }

// ReadInto reads the start of a small file, such as one in /proc.
func ReadInto(path string, buf []byte) ([]byte, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	n, err := syscall.Read(fd, buf)
	_ = syscall.Close(fd)
	return buf[:max(n, 0)], err
}

// DescribeFile returns what /proc says that f is.
func DescribeFile(f File) (string, error) {
	var buf [64]byte
	n, err := syscall.Readlink("/proc/self/fd/"+strconv.Itoa(int(f)), buf[:])
	return string(buf[:max(n, 0)]), err
}

// Open opens path for reading.
func Open(path string) (File, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	return File(fd), err
}

// Read makes File an io.Reader.
func (f File) Read(p []byte) (int, error) {
	for {
		switch n, err := syscall.Read(int(f), p); {
		case err == syscall.EINTR:
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}
