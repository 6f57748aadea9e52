package explore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spindle-rts/spindle/internal/toolchain"
)

const (
	optionsVariable = "SPINDLE_RTS"
	exitOnDeadlock  = "--exit-on-deadlock"
	// exitDeparted is the status of a run that cannot follow its schedule.
	exitDeparted = 125

	keptHead = 1 << 20
	keptTail = 64 << 10
)

// What the runtime says on standard error.
var (
	deadlockLine  = regexp.MustCompile(`(?m)^.+: deadlock: `)
	taintLine     = regexp.MustCompile(`(?m): this run may not repeat: (.*)$`)
	departureLine = regexp.MustCompile(`(?m): ((?:the run departs from|cannot replay) .*)$`)
	farewellLine  = regexp.MustCompile(`(?m)^.*: (?:the seed of this run was \d+;|this run followed the schedule) .*\n`)
)

// locate returns the path of a program, provided that it is linked with Spindle.
func locate(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		if info, missing := os.Stat(program); missing == nil && info.Mode().IsRegular() && !strings.Contains(program, "/") {
			return "", fmt.Errorf("%s is not on PATH; for the file in this folder, write ./%[1]s", program)
		}
		if lookup := new(exec.Error); errors.As(err, &lookup) {
			err = lookup.Err
		}
		return "", fmt.Errorf("cannot run %s: %w", program, err)
	}
	image, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if !bytes.HasPrefix(image, []byte("\x7fELF")) || !toolchain.LinkedWithSpindle(image) {
		return "", fmt.Errorf("%s is not an executable linked with Spindle; build it with spindle ghc", program)
	}
	return path, nil
}

// capture keeps the two ends of a stream of any length, and a digest of it all.
type capture struct {
	head, tail []byte
	size       int64
	digest     hash.Hash
}

func newCapture() *capture { return &capture{digest: sha256.New()} }

func (c *capture) Write(p []byte) (int, error) {
	c.size += int64(len(p))
	n := min(len(p), keptHead-len(c.head))
	c.head = append(c.head, p[:n]...)
	if c.tail = append(c.tail, p[n:]...); len(c.tail) > 2*keptTail {
		c.tail = slices.Delete(c.tail, 0, len(c.tail)-keptTail)
	}
	return c.digest.Write(p)
}

func (c *capture) equal(other *capture) bool {
	return bytes.Equal(c.digest.Sum(nil), other.digest.Sum(nil))
}

func (c *capture) String() string {
	if gap := c.size - int64(len(c.head)+len(c.tail)); gap > 0 {
		return fmt.Sprintf("%s\n[%d bytes left out]\n%s", c.head, gap, c.tail)
	}
	return string(c.head) + string(c.tail)
}

// outcome is what one run did.
type outcome struct {
	Symptom
	stdout *capture
	stderr string
	// taint is what outside the program influenced the run, and departure is why
	// it could not follow its schedule.
	taint, departure string
	// followed is set if the runtime said that a failing run was a replay.
	followed bool
	took     time.Duration
}

// invocation is one way to start the program.
type invocation struct {
	// options go to the runtime through the environment, and prefix comes before
	// the program's own arguments.
	options, prefix []string
	limit           time.Duration
}

// run runs the program with the given runtime options.
func (e *explorer) run(ctx context.Context, options ...string) (*outcome, error) {
	return e.invoke(ctx, invocation{options: append(options, exitOnDeadlock), limit: e.HangLimit})
}

// runSeed is run for a seed. A replay takes its capabilities from the schedule.
func (e *explorer) runSeed(ctx context.Context, seed uint64, options ...string) (*outcome, error) {
	return e.run(ctx, append(e.seedOptions(seed), options...)...)
}

func (e *explorer) seedOptions(seed uint64) []string {
	options := []string{fmt.Sprint("--seed=", seed)}
	if e.Capabilities > 0 {
		options = append(options, fmt.Sprint("-N", e.Capabilities))
	}
	return options
}

// invoke returns an error only if the run could not start or ctx ended it.
func (e *explorer) invoke(ctx context.Context, how invocation) (*outcome, error) {
	stdin, err := os.Open(e.stdin)
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	limited, cancel := context.WithTimeout(ctx, how.limit)
	defer cancel()

	stdout, stderr := newCapture(), newCapture()
	cmd := exec.CommandContext(limited, e.path, slices.Concat(how.prefix, e.Args)...)
	cmd.Args[0] = e.Program
	cmd.Env = append(os.Environ(), optionsVariable+"="+strings.Join(how.options, "\n"))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	killGroup := func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	killed := false
	cmd.Cancel = func() error {
		killed = true
		return killGroup()
	}
	// A child that outlives the program may hold its output open.
	cmd.WaitDelay = time.Second
	start := time.Now()
	err = cmd.Run()
	if cmd.ProcessState != nil {
		_ = killGroup() // usually nothing is left
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if cmd.ProcessState == nil {
		return nil, fmt.Errorf("cannot run %s: %w", e.Program, err)
	}
	o := e.judge(cmd.ProcessState.Sys().(syscall.WaitStatus), killed, stdout, stderr.String())
	o.took = time.Since(start)
	return o, nil
}

func (e *explorer) judge(status syscall.WaitStatus, killed bool, stdout *capture, stderr string) *outcome {
	o := &outcome{stdout: stdout, stderr: farewellLine.ReplaceAllString(stderr, "")}
	o.followed = strings.Contains(stderr, ": this run followed the schedule ")
	if m := taintLine.FindStringSubmatch(stderr); m != nil {
		o.taint = m[1]
	}
	if m := departureLine.FindStringSubmatch(stderr); m != nil && status.ExitStatus() == exitDeparted {
		o.departure = m[1]
	}
	switch {
	case status.Signaled() && killed:
		o.Kind = Hang
	case status.Signaled():
		o.Symptom = Symptom{Kind: Signal, Status: 128 + int(status.Signal())}
	case status.ExitStatus() != 0 && deadlockLine.MatchString(stderr):
		o.Symptom = Symptom{Kind: Deadlock, Status: status.ExitStatus()}
	case status.ExitStatus() != 0:
		o.Symptom = Symptom{Kind: Exit, Status: status.ExitStatus()}
	case e.expected != nil && !e.expected.equal(stdout):
		o.Kind = Output
	}
	return o
}

func (o *outcome) failed() bool { return o.Kind != "" }

// repeats reports whether o failed in the same way as first.
func (o *outcome) repeats(first *outcome) bool {
	return o.Symptom == first.Symptom && o.departure == "" && (o.Kind != Output || o.stdout.equal(first.stdout))
}
