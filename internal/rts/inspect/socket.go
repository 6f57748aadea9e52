package inspect

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"syscall"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/report"
)

// socket knows its identity, since a program that becomes a daemon may close it and use its number again.
type socket struct {
	host.File
	inode uint64
}

func inodeOf(f host.File) uint64 {
	var stat syscall.Stat_t
	if syscall.Fstat(int(f), &stat) != nil {
		return 0
	}
	return stat.Ino
}

func newSocket(fd int, err error) (socket, error) {
	if err != nil {
		return socket{}, err
	}
	f, err := host.AboveStandard(fd)
	return socket{f, inodeOf(f)}, err
}

func (s socket) isOpen() bool { return s.inode != 0 && inodeOf(s.File) == s.inode }

func (s *socket) close() {
	if s.isOpen() {
		_ = s.Close()
	}
	s.inode = 0
}

const socketFlags = syscall.SOCK_NONBLOCK | syscall.SOCK_CLOEXEC

func (s *server) listen(t *capability.Task) (err error) {
	folder := s.folder
	if !path.IsAbs(folder) {
		folder = "/tmp"
	}
	removeStale(folder)
	name := path.Join(folder, fmt.Sprintf("%s%d-%08x%s", report.SocketPrefix, syscall.Getpid(), rand.Uint32(), report.SocketSuffix))
	if s.listener, err = newSocket(syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|socketFlags, 0)); err != nil {
		return err
	}
	// The file takes its mode from the socket.
	fd := int(s.listener.File)
	if err := cmp.Or(syscall.Fchmod(fd, 0o600), syscall.Bind(fd, &syscall.SockaddrUnix{Name: name}), syscall.Listen(fd, mostClients)); err != nil {
		s.listener.close()
		return fmt.Errorf("cannot listen on %s: %w; set TMPDIR to a short path that can be written", name, err)
	}
	s.path, s.cPath = name, append([]byte(name), 0)
	t.CallC(abi.Sym.RemoveAtExit, abi.AddrOf(&s.cPath[0]), 0, 0)
	return nil
}

// removeStale removes the sockets of this user's programs that were killed.
func removeStale(folder string) {
	for _, name := range host.ListFolder(folder) {
		var pid int
		if _, err := fmt.Sscanf(name, report.SocketPrefix+"%d-", &pid); err != nil || pid < 1 || !strings.HasSuffix(name, report.SocketSuffix) || syscall.Kill(pid, 0) != syscall.ESRCH {
			continue
		}
		var stat syscall.Stat_t
		name = path.Join(folder, name)
		if syscall.Lstat(name, &stat) != nil || stat.Mode&syscall.S_IFMT != syscall.S_IFSOCK || int(stat.Uid) != syscall.Geteuid() {
			continue
		}
		// Its process may have that number in another container.
		if probe, err := newSocket(syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|socketFlags, 0)); err == nil {
			if syscall.Connect(int(probe.File), &syscall.SockaddrUnix{Name: name}) == syscall.ECONNREFUSED {
				_ = syscall.Unlink(name)
			}
			probe.close()
		}
	}
}

// accept returns the next connection of this user's, or of root's.
func (s *server) accept() (socket, error) {
	fd, _, err := syscall.Accept4(int(s.listener.File), socketFlags)
	accepted, err := newSocket(fd, err)
	if err != nil {
		return accepted, err
	}
	peer, err := syscall.GetsockoptUcred(int(accepted.File), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	if err != nil || peer.Uid != 0 && int(peer.Uid) != syscall.Geteuid() {
		accepted.close()
		return accepted, syscall.EAGAIN
	}
	return accepted, nil
}

// receive reads what has come, and any descriptors with it.
func (s socket) receive(into []byte) (n int, files []int, err error) {
	control := make([]byte, syscall.CmsgSpace(4))
	n, controlBytes, _, _, err := syscall.Recvmsg(int(s.File), into, control, syscall.MSG_CMSG_CLOEXEC)
	messages, _ := syscall.ParseSocketControlMessage(control[:max(controlBytes, 0)])
	for _, m := range messages {
		passed, _ := syscall.ParseUnixRights(&m)
		files = append(files, passed...)
	}
	return max(n, 0), files, err
}
