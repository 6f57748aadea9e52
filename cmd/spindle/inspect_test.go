package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/report"
)

// inspected is a run of testdata/inspected, which plants what it is told to.
type inspected struct {
	*user
	cmd          *exec.Cmd
	pid, sockets string
	input        io.WriteCloser
	output       *bufio.Reader
}

func (u *user) startInspected(args ...string) *inspected {
	// The name of a socket must be short.
	sockets, err := os.MkdirTemp("", "")
	require.NoError(u, err)
	u.Cleanup(func() { os.RemoveAll(sockets) })
	p := &inspected{user: u, sockets: sockets, cmd: u.command("env", append([]string{"--default-signal=QUIT", "TMPDIR=" + sockets, "./p"}, args...)...)}
	p.cmd.Stderr, err = os.Create(u.path("stderr"))
	require.NoError(u, err)
	p.input, err = p.cmd.StdinPipe()
	require.NoError(u, err)
	output, err := p.cmd.StdoutPipe()
	require.NoError(u, err)
	require.NoError(u, p.cmd.Start())
	p.pid, p.output = fmt.Sprint(p.cmd.Process.Pid), bufio.NewReader(output)
	require.Equal(u, "ready", p.line())
	return p
}

func (p *inspected) line() string {
	line, err := p.output.ReadString('\n')
	require.NoError(p, err)
	return strings.TrimSpace(line)
}

// tell also shows that the program still serves.
func (p *inspected) tell(trouble string) {
	fmt.Fprintln(p.input, trouble)
	require.Equal(p, trouble, p.line())
}

func (p *inspected) inspect(args ...string) string {
	return p.must("spindle", append([]string{"inspect", p.pid}, args...)...)
}

func (p *inspected) listeners() []string {
	found, err := filepath.Glob(filepath.Join(p.sockets, "*"))
	require.NoError(p, err)
	return found
}

func (p *inspected) end() {
	require.NoError(p, p.input.Close())
	rest, err := io.ReadAll(p.output)
	require.NoError(p, err)
	require.NoError(p, p.cmd.Wait())
	require.NotContains(p, string(rest), "interrupted")
	require.Empty(p, p.listeners())
}

func (p *inspected) quitShows(pattern string) {
	require.NoError(p, p.cmd.Process.Signal(syscall.SIGQUIT))
	require.Eventually(p, func() bool {
		dump, _ := os.ReadFile(p.path("stderr"))
		return regexp.MustCompile(pattern).Match(dump)
	}, time.Minute, 20*time.Millisecond, pattern)
}

func inBothWays(t *testing.T, test func(u *user, threaded bool)) {
	t.Parallel()
	for name, flags := range map[string][]string{"threaded": {"-threaded", "-with-rtsopts=-N2"}, "unthreaded": {"-g", "-optl-Wl,--compress-debug-sections=zlib"}} {
		t.Run(name, func(t *testing.T) {
			u := regular(t)
			u.buildFrom("testdata/inspected/Inspected.hs", nil, flags...)
			test(u, name == "threaded")
		})
	}
}

const stuckTransfer = `"transfer <b>": waits to take MVar \d+, last taken by thread \d+ "auditor"\n +Main\.transfer`

func TestInspectNamesWhatWasPlanted(t *testing.T) {
	inBothWays(t, func(u *user, threaded bool) {
		p := u.startInspected("stuck", "leak", "+RTS", "--inspect", "--cpu-profile=whole.cpu")
		require.Regexp(u, stuckTransfer, p.inspect("threads"))
		p.inspect("heap", "-o", "before.snapshot")
		p.tell("leak")
		p.inspect("heap", "-o", "after.snapshot")
		require.Regexp(u, `(?s)35\.\d MB \(\d+%\) +Data.Map.Internal.Bin\n +alive from CAF Main.sessions\n.*IORef.* 400000 +Main.Session`, u.must("spindle", "heap", "after.snapshot"))
		require.Regexp(u, `\+17\.\d MB \(from 17\.\d MB\) +Data.Map.Internal.Bin`, u.must("spindle", "heap", "after.snapshot", "--compare", "before.snapshot"))

		if p.tell("crowd"); threaded {
			p.tell("foreign")
			require.Eventually(u, func() bool { return strings.Contains(p.inspect("threads"), `"napper": in a foreign call to sleep`) }, time.Minute, 50*time.Millisecond)
		}
		var stats report.Stats
		require.NoError(u, json.Unmarshal([]byte(p.inspect("stats", "--json")), &stats))
		require.InDelta(u, 100_005, stats.Threads, 5)
		require.Greater(u, stats.Live, uint64(35e6))
		threads := p.inspect("threads")
		require.Regexp(u, `\n(100000|9\d{4}) threads, such as:\n  thread \d+ "worker \d+": waits to read MVar`, threads)
		require.Less(u, strings.Count(threads, "\n"), 100)

		p.tell("hot")
		hot := `\d\d\.\d% +Main\.hotSpot`
		if !threaded {
			hot += ` \(.*Inspected.hs:\d+\)`
		}
		require.Regexp(u, `(?s)`+hot+`.*% +cruncher`, p.inspect("cpu", "--seconds", "2"))
		p.inspect("cpu", "--seconds", "1", "-o", "cpu.pb.gz")
		require.Contains(u, u.must("go", "tool", "pprof", "-top", "-tagfocus=thread=cruncher", "cpu.pb.gz"), "Main.hotSpot")
		p.end()
		require.Regexp(u, `(?s)Main\.hotSpot.*`, u.must("spindle", "cpu", "whole.cpu"))
		require.Contains(u, u.must("spindle", "cpu", "whole.cpu"), report.Collector)
	})
}

func TestInspectSeesALoopThatNeverAllocates(t *testing.T) {
	inBothWays(t, func(u *user, _ bool) {
		const advice = `"spinner": running\n.*-fno-omit-yields.\n +Main\.spinForever`
		p := u.startInspected("stuck")
		p.quitShows(stuckTransfer)
		p.tell("goes on")
		u.refused("+RTS --inspect", "inspect", p.pid, "threads")
		p.end()

		p = u.startInspected("+RTS", "--inspect")
		fmt.Fprintln(p.input, "spin")
		require.Eventually(u, func() bool { return regexp.MustCompile(advice).MatchString(p.inspect("threads")) }, time.Minute, 50*time.Millisecond)
		p.quitShows(advice)
		u.refused("holds those up", "inspect", p.pid, "heap", "-o", "none.snapshot")
		require.NoFileExists(u, u.path("none.snapshot"))
		require.NoError(u, p.cmd.Process.Signal(syscall.SIGTERM))
		require.ErrorContains(u, p.cmd.Wait(), "terminated")
		require.Empty(u, p.listeners())
	})
}

func TestInspectionDoesNoHarm(t *testing.T) {
	inBothWays(t, func(u *user, threaded bool) {
		p := u.startInspected("naps", "+RTS", "--inspect")
		socket := p.listeners()[0]
		info, err := os.Stat(socket)
		require.NoError(u, err)
		require.Zero(u, info.Mode().Perm()&0o077)
		for i := range 40 {
			conn, err := net.Dial("unix", socket)
			if err != nil {
				continue // its queue is full
			}
			defer conn.Close()
			_, _ = io.WriteString(conn, []string{"", "thr", strings.Repeat("\xff\x00", 5000), "heap\n", "cpu -1\n", "threads\n", "cpu 3600000\n"}[i%7])
			if i%7 >= 5 {
				conn.Close()
			}
		}
		require.Contains(u, p.inspect("cpu", "--seconds", "1"), "naps")
		p.tell("goes on")

		fmt.Fprintln(p.input, "fork")
		child := strings.Trim(p.line()+p.line(), "fork")
		require.Len(u, p.listeners(), 2)
		require.NotContains(u, u.must("spindle", "inspect", child, "threads"), "naps")
		u.must("sh", "-c", "kill "+child)
		require.Eventually(u, func() bool { return len(p.listeners()) == 1 }, time.Minute, 20*time.Millisecond)
		p.end()

		o := u.try("./p", "leak", "leak", "leak", "leak", "+RTS", "-M40m", "--snapshot-on-overflow=full.snapshot")
		require.Equal(u, 251, o.status)
		require.Contains(u, u.must("spindle", "heap", "full.snapshot"), "Main.Session")
		require.Contains(u, u.try("./p", "+RTS", "-hr").stderr, "spindle inspect")
		if threaded {
			u.refused("there is no process", "inspect", "2147483647", "stats")
			u.refused("is not for threads", "inspect", "1", "threads", "--watch")
			u.refused("must end in .pb.gz", "inspect", "1", "cpu", "-o", "x.svg")
			u.refused("only with a snapshot", "heap", "full.snapshot", "--compare", "p")
		}
	})
}
