package inspect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/collect"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/report"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

const (
	mostClients, longestRequest = 16, 64
	// A client has so long to ask, or to take its answer, and the program so long to stop for a snapshot.
	patience = 10 * time.Second
	// saveEvery is how much of a whole run's profile a kill can lose.
	saveEvery = 10 * time.Second
)

// server never blocks on a client.
type server struct {
	running bool
	// folder is TMPDIR.
	folder   string
	listener socket
	path     string
	cPath    []byte
	clients  []*client
	polled   []host.PollFile
	saved    time.Duration
	// deafUntil keeps a failing accept from spinning.
	deafUntil time.Duration
}

// client asks, waits for its profile or snapshot if it wants one, and takes its answer.
type client struct {
	socket
	deadline time.Duration
	request  []byte
	file     socket // for a snapshot

	profile  *profile
	snapshot *snapshotJob
	answer   []byte
}

type snapshotJob struct {
	errand collect.Errand
	sent   bool
	done   atomic.Bool
	err    error
}

func (s *server) listening() bool { return s.listener.isOpen() }

// close wakes the server's task, which then sees that the world has ended.
func (s *server) close() {
	if s.listening() {
		_ = syscall.Shutdown(int(s.listener.File), syscall.SHUT_RDWR)
	}
	if s.path != "" {
		_ = syscall.Unlink(s.path)
	}
}

func (s *server) disown() {
	s.listener.close()
	for _, c := range s.clients {
		c.close()
		c.file.close()
	}
	*s = server{folder: s.folder}
}

func (in *Inspector) serve(t *capability.Task) {
	host.NameThisThread("hs:inspect")
	s := &in.server
	for in.lock(t); !in.set.World.Ended(); in.lock(t) {
		in.sampler.tend(t)
		in.admit()
		s.clients = slices.DeleteFunc(s.clients, func(c *client) bool { return !in.advance(t, c) })
		if in.whole != nil && host.Elapsed() > s.saved+saveEvery {
			s.saved = host.Elapsed()
			_ = in.saveWhole() // the last attempt says why
			in.tidy(t)
		}
		timeout := in.prepareWait()
		in.unlock()
		t.Gate.Call(abi.Sym.ParkOnFiles, abi.AddrOf(unsafe.SliceData(s.polled)), abi.Addr(len(s.polled)), abi.Addr(timeout), in.set.World.WaitMode())
	}
	s.disown()
	in.unlock()
}

func (in *Inspector) prepareWait() time.Duration {
	s, timeout := &in.server, world.Forever
	if s.polled = s.polled[:0]; s.listening() && host.Elapsed() >= s.deafUntil {
		s.polled = append(s.polled, host.Readable(s.listener.File))
	} else {
		timeout = time.Second
	}
	for _, c := range s.clients {
		switch timeout = drainEvery; {
		case c.answer != nil:
			s.polled = append(s.polled, host.Writable(c.File))
		case c.profile == nil && c.snapshot == nil:
			s.polled = append(s.polled, host.Readable(c.File))
		}
	}
	if in.whole != nil {
		return drainEvery
	}
	return timeout
}

// admit makes room by dropping a client that has yet to ask.
func (in *Inspector) admit() {
	s := &in.server
	if !s.listening() || !host.Poll([]host.PollFile{host.Readable(s.listener.File)}, 0) {
		return
	}
	accepted, err := s.accept()
	if err != nil {
		if err != syscall.EAGAIN {
			s.deafUntil = host.Elapsed() + time.Second
		}
		return
	}
	if len(s.clients) == mostClients {
		idle := slices.IndexFunc(s.clients, func(c *client) bool { return c.profile == nil && c.snapshot == nil })
		if idle < 0 {
			accepted.close()
			return
		}
		in.drop(s.clients[idle])
		s.clients = slices.Delete(s.clients, idle, idle+1)
	}
	s.clients = append(s.clients, &client{socket: accepted, deadline: host.Elapsed() + patience})
}

func (in *Inspector) drop(c *client) {
	if c.profile != nil {
		in.sampler.remove(c.profile)
	}
	c.close()
	c.file.close()
}

// advance does what can be done for a client now, and reports whether there is more.
func (in *Inspector) advance(t *capability.Task, c *client) (more bool) {
	late := host.Elapsed() >= c.deadline
	switch {
	case c.snapshot != nil:
		in.advanceSnapshot(t, c, late || c.gone())
		more = true
	case c.profile != nil && late:
		in.sampler.remove(c.profile)
		c.reply(report.Answer{Profile: c.profile.soFar()})
		more = true
	case c.profile != nil:
		more = !c.gone()
	case late || !c.isOpen():
	case c.answer != nil:
		n, err := syscall.SendmsgN(int(c.File), c.answer, nil, nil, syscall.MSG_NOSIGNAL)
		c.answer = c.answer[max(n, 0):]
		more = len(c.answer) > 0 && (err == nil || err == syscall.EAGAIN)
	default:
		more = in.read(t, c)
	}
	if !more {
		in.drop(c)
		in.tidy(t)
	}
	return more
}

// gone reports a client that has hung up.
func (c *client) gone() bool {
	return !c.isOpen() || host.Poll([]host.PollFile{{File: int32(c.File)}}, 0)
}

func (c *client) reply(answer report.Answer) {
	c.answer, _ = json.Marshal(answer) // it has no value that JSON lacks
	c.answer = append(c.answer, '\n')
	c.profile, c.snapshot, c.deadline = nil, nil, host.Elapsed()+patience
}

func (c *client) refuse(format string, args ...any) {
	c.reply(report.Answer{Error: fmt.Sprintf(format, args...)})
}

func (in *Inspector) read(t *capability.Task, c *client) (more bool) {
	var buffer [longestRequest]byte
	n, files, err := c.receive(buffer[:])
	for _, fd := range files {
		c.file.close()
		c.file, _ = newSocket(fd, nil)
	}
	c.request = append(c.request, buffer[:n]...)
	line, _, whole := bytes.Cut(c.request, []byte("\n"))
	if !whole {
		return err == syscall.EAGAIN || n > 0 && len(c.request) < longestRequest
	}
	verb, argument, _ := strings.Cut(string(line), " ")
	switch milliseconds, _ := strconv.Atoi(argument); {
	case verb == report.AskThreads:
		c.reply(report.Answer{Threads: in.threads(t)})
	case verb == report.AskStats:
		c.reply(report.Answer{Stats: in.stats(t)})
	case verb == report.AskCPU && milliseconds > 0 && milliseconds <= 1000*report.LongestProfile:
		in.names.Load()
		c.profile, c.deadline = newProfile(&in.sampler), host.Elapsed()+time.Duration(milliseconds)*time.Millisecond
		in.sampler.tend(t)
	case verb == report.AskHeap:
		in.beginSnapshot(t, c)
	default:
		c.refuse("the program does not know the request %q", line)
	}
	return true
}

func (in *Inspector) beginSnapshot(t *capability.Task, c *client) {
	// A pipe would let the client keep the world stopped.
	if stat := new(syscall.Stat_t); !c.file.isOpen() || syscall.Fstat(int(c.file.File), stat) != nil || stat.Mode&syscall.S_IFMT != syscall.S_IFREG {
		c.refuse("a snapshot needs a regular file")
		return
	}
	if holdsUp := in.holdsUpCollections(t); holdsUp != 0 {
		c.refuse("a snapshot needs a collection, and thread %d holds those up; see spindle inspect PID threads", holdsUp)
		return
	}
	// The errand runs on another task, so it has names of its own.
	job, file := new(snapshotJob), c.file.File
	if in.snapshotNames == nil {
		in.snapshotNames = &names{provenance: in.names.provenance}
		in.snapshotNames.Load()
	}
	job.errand = func(stopper *capability.Task) {
		job.err = in.writeSnapshot(in.snapshotNames, file)
		in.collectGo(stopper)
		job.done.Store(true)
	}
	c.snapshot, c.deadline = job, host.Elapsed()+patience
}

func (in *Inspector) advanceSnapshot(t *capability.Task, c *client, givesUp bool) {
	switch job := c.snapshot; {
	case job.done.Load() && job.err != nil:
		c.refuse("cannot write the snapshot: %v", job.err)
	case job.done.Load():
		c.reply(report.Answer{})
	case givesUp && (!job.sent || in.driver.Recall(&job.errand)):
		c.refuse("the program has not come to a collection in %v; see spindle inspect PID threads", patience)
	default:
		in.driver.Recall(&in.tidying)
		job.sent = job.sent || in.driver.Send(&job.errand)
		in.driver.Hurry(t)
	}
}

// tidy has Go's collector run if answers have left much garbage, which an idle program would keep.
func (in *Inspector) tidy(t *capability.Task) {
	if in.set.World.Go.Due(0) && in.driver.Send(&in.tidying) && in.holdsUpCollections(t) == 0 {
		in.driver.Hurry(t)
	}
}

func (in *Inspector) collectGo(stopper *capability.Task) {
	stopper.LetGoStop()
	in.set.World.Go.Collect(0)
}
