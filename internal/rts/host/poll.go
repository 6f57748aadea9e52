package host

import (
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

// PollFile is C's struct pollfd.
type PollFile struct {
	File           int32
	Events, Result int16
}

// Readable asks whether f can be read.
func Readable(f File) PollFile { return PollFile{File: int32(f), Events: 1} }

// Writable asks whether f can be written.
func Writable(f File) PollFile { return PollFile{File: int32(f), Events: 4} }

// Ready reports the answer.
func (p PollFile) Ready() bool { return p.Result != 0 }

// Poll waits for at most timeout, and reports whether any file is ready.
func Poll(files []PollFile, timeout time.Duration) bool {
	for i := range files {
		files[i].Result = 0
	}
	limit := syscall.NsecToTimespec(int64(timeout))
	n, _, errno := syscall.RawSyscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(unsafe.SliceData(files))), uintptr(len(files)), uintptr(unsafe.Pointer(&limit)), 0, 0, 0)
	return errno == 0 && n > 0
}

// ListFolder returns the names in one, or nil if it cannot be read.
func ListFolder(path string) (names []string) {
	dir, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.Close(dir) }()
	for buf := make([]byte, 4096); ; {
		n, _ := syscall.ReadDirent(dir, buf)
		if n <= 0 {
			return names
		}
		_, _, names = syscall.ParseDirent(buf[:n], -1, names)
	}
}

// OpenFiles lists the process's descriptors, and one that has just been closed.
func OpenFiles() (fds []int) {
	for _, name := range ListFolder("/proc/self/fd") {
		if fd, err := strconv.Atoi(name); err == nil {
			fds = append(fds, fd)
		}
	}
	if fds == nil {
		return []int{0, 1, 2}
	}
	return fds
}

// Inherited is the set of files that were open when the program started.
type Inherited map[[2]uint64]bool

// FindInherited must be called before the program opens anything.
func FindInherited() Inherited {
	set := Inherited{}
	for _, fd := range OpenFiles() {
		// Only pipes and sockets have identities of their own.
		if stat := new(syscall.Stat_t); syscall.Fstat(fd, stat) == nil && stat.Mode&syscall.S_IFMT != 0 {
			set[[2]uint64{stat.Dev, stat.Ino}] = true
		}
	}
	return set
}

// Has reports whether something outside the process can make fd ready: it was
// inherited, or it is a device, a named pipe or a datagram socket. A connection
// is judged when it is made.
func (set Inherited) Has(fd int) bool {
	var stat syscall.Stat_t
	if syscall.Fstat(fd, &stat) != nil {
		return false
	}
	switch stat.Mode & syscall.S_IFMT {
	case syscall.S_IFREG, syscall.S_IFDIR:
		return false
	case syscall.S_IFIFO:
		if name, _ := DescribeFile(File(fd)); len(name) > 0 && name[0] == '/' {
			return true
		}
	case syscall.S_IFSOCK:
		if kind, _ := syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_TYPE); kind != syscall.SOCK_STREAM {
			return true
		}
	case 0:
		name, _ := DescribeFile(File(fd))
		return name != "anon_inode:[eventfd]" && name != "anon_inode:[eventpoll]"
	default:
		return true
	}
	return set[[2]uint64{stat.Dev, stat.Ino}]
}

// ListensTo reports whether this process listens on address, which is a C sockaddr.
func ListensTo(address []byte) bool {
	const familySize, portEnd = 2, 4
	if len(address) < portEnd {
		return false
	}
	family, port := int(address[0]), int(address[2])<<8|int(address[3])
	for _, fd := range OpenFiles() {
		if listening, _ := syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_ACCEPTCONN); listening == 0 {
			continue
		}
		own, _ := syscall.Getsockname(fd)
		switch own := own.(type) {
		case *syscall.SockaddrInet4:
			if own.Port == port && isLoopback(family, address) {
				return true
			}
		case *syscall.SockaddrInet6:
			if own.Port == port && isLoopback(family, address) {
				return true
			}
		case *syscall.SockaddrUnix:
			if path := address[familySize:]; family == syscall.AF_UNIX && len(path) >= len(own.Name) && string(path[1:len(own.Name)]) == own.Name[1:] {
				return true
			}
		}
	}
	return false
}

func isLoopback(family int, address []byte) bool {
	switch {
	case family == syscall.AF_INET && len(address) >= syscall.SizeofSockaddrInet4:
		return address[4] == 127 || [4]byte(address[4:8]) == [4]byte{}
	case family == syscall.AF_INET6 && len(address) >= syscall.SizeofSockaddrInet6:
		return [16]byte(address[8:24]) == [16]byte{15: 1}
	}
	return false
}
