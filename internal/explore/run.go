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
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spindle-rts/spindle/internal/toolchain"
	"github.com/spindle-rts/spindle/schedule"
)

const (
	optionsVariable = "SPINDLE_RTS"
	exitOnDeadlock  = "--exit-on-deadlock"
	// exitDeparted is the status of a run that cannot follow its schedule.
	exitDeparted = 125

	keptHead = 1 << 20
	keptTail = 64 << 10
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
	if e.Faults != schedule.DefaultFaults {
		options = append(options, fmt.Sprint("--faults=", e.Faults))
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
