// Package remote asks a program that was started with +RTS --inspect.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/report"
	"github.com/spindle-rts/spindle/internal/text"
)

// Program is a process of this machine's, perhaps in a container.
type Program struct{ PID int }

func (p Program) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", p.PID, name) }

// sockets lists those that the process may be listening on, as paths from its own root.
func (p Program) sockets() (paths []string, err error) {
	open, err := os.ReadDir(p.proc("fd"))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no process %d", p.PID)
	case err != nil:
		return nil, fmt.Errorf("process %d belongs to another user", p.PID)
	}
	own := map[string]bool{}
	for _, file := range open {
		target, _ := os.Readlink(p.proc("fd/" + file.Name()))
		own[target] = true
	}
	table, err := os.ReadFile(p.proc("net/unix"))
	for line := range strings.Lines(string(table)) {
		const inode = 6
		numbers, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if fields := strings.Fields(numbers); len(fields) > inode && own["socket:["+fields[inode]+"]"] && strings.HasPrefix(filepath.Base(path), report.SocketPrefix) {
			paths = append(paths, "/"+path)
		}
	}
	return paths, err
}

func (p Program) connect() (*net.UnixConn, error) {
	paths, err := p.sockets()
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("process %d does not listen; start it with +RTS --inspect. For its threads alone, SIGQUIT serves without that", p.PID)
	}
	// A path through a descriptor is short enough for a socket's address.
	folder, err := os.Open(p.proc("root" + filepath.Dir(paths[0])))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), filepath.Base(paths[0]))})
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return nil, fmt.Errorf("cannot reach process %d at %s: %w", p.PID, text.Printable(paths[0]), errno)
	}
	return conn, err
}

// slack is how long an answer may take beyond the work that was asked for.
const slack = 30 * time.Second

// ask waits without limit if work is negative. file may be nil.
func (p Program) ask(ctx context.Context, request string, file *os.File, work time.Duration) (answer report.Answer, err error) {
	conn, err := p.connect()
	if err != nil {
		return answer, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if work >= 0 {
		err = conn.SetDeadline(time.Now().Add(work + slack))
	}
	var rights []byte
	if file != nil {
		rights = syscall.UnixRights(int(file.Fd()))
	}
	if err == nil {
		_, _, err = conn.WriteMsgUnix([]byte(request+"\n"), rights, nil)
	}
	if err == nil {
		err = json.NewDecoder(conn).Decode(&answer)
	}
	switch {
	case ctx.Err() != nil:
		return answer, ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return answer, fmt.Errorf("process %d has not answered in %v; it may be stopped", p.PID, work+slack)
	case err != nil:
		return answer, fmt.Errorf("process %d hung up without an answer; it may have ended", p.PID)
	case answer.Error != "":
		return answer, errors.New(text.Printable(answer.Error))
	}
	return answer, nil
}

func present[T any](part *T, err error) (*T, error) {
	if part == nil && err == nil {
		err = errors.New("the program's answer is not of this release of Spindle")
	}
	return part, err
}

// Threads lists them.
func (p Program) Threads(ctx context.Context) (*report.Threads, error) {
	answer, err := p.ask(ctx, report.AskThreads, nil, 0)
	return present(answer.Threads, err)
}

// Stats reads the counters.
func (p Program) Stats(ctx context.Context) (*report.Stats, error) {
	answer, err := p.ask(ctx, report.AskStats, nil, 0)
	return present(answer.Stats, err)
}

// Profile samples stacks for so long.
func (p Program) Profile(ctx context.Context, length time.Duration) (*report.Profile, error) {
	answer, err := p.ask(ctx, fmt.Sprint(report.AskCPU, " ", length.Milliseconds()), nil, length)
	return present(answer.Profile, err)
}

// Snapshot has the program write its heap to a regular file.
func (p Program) Snapshot(ctx context.Context, to *os.File) error {
	_, err := p.ask(ctx, report.AskHeap, to, -1)
	return err
}
