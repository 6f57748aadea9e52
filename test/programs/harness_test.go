// Package programs runs whole Haskell programs on the runtime.
// testdata/README.md says how to run some of them and how to add one.
package programs

import (
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/program"
	"github.com/spindle-rts/spindle/internal/rts/dialect"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

const root = "../.."

var (
	onStock    = flag.Bool("stock", false, "run on the stock runtime, to check the expectations themselves")
	capsFlag   = flag.String("caps", "1,2,8", "capability counts to run at; the first also with heap verification")
	linkedAs   = flag.String("variant", "", "link the programs as dynamic or as profiled")
	extraFlags = flag.String("rts", "", "more RTS flags for every run, after the program's own")
	hangLimit  = flag.Duration("hang", 3*time.Minute, "kill a program that runs longer than this")
)

func runtimeUnderTest() program.Runtime {
	if *onStock {
		return program.Stock
	}
	return program.Spindle
}

// builder builds the runtime first, so that a failure to do so happens once.
var builder = sync.OnceValues(func() (*program.Builder, error) {
	tc, err := toolchain.Find()
	if err != nil {
		return nil, err
	}
	if !*onStock {
		if _, err := tc.LinkDir(context.Background()); err != nil {
			return nil, err
		}
	}
	dir, err := filepath.Abs(filepath.Join(root, "build", "test", tc.GHC.Version))
	return &program.Builder{Toolchain: tc, Dir: dir, Optimization: "-O"}, err
})

func build(t *testing.T, p *program.Program, way program.Way) string {
	t.Helper()
	b, err := builder()
	require.NoError(t, err)
	exe, err := b.Build(t.Context(), p, way)
	require.NoError(t, err)
	return exe
}

func load(t *testing.T, folder, name string) *program.Program {
	t.Helper()
	p, err := program.Load(filepath.Join(root, "testdata", folder), name)
	require.NoError(t, err)
	if need := unmet(t, p); need != "" {
		t.Skipf("%s needs %s", name, need)
	}
	return p
}

func compiler(t *testing.T) *toolchain.Toolchain {
	b, err := builder()
	require.NoError(t, err)
	return b.Toolchain
}

// unmet returns something that the program needs and this GHC or processor lacks, or "".
func unmet(t *testing.T, p *program.Program) string {
	for _, need := range p.Needs {
		if flag, ofProcessor := strings.CutPrefix(need, "cpu:"); ofProcessor {
			if !slices.Contains(strings.Fields(readFile(t, "/proc/cpuinfo")), flag) {
				return need
			}
			continue
		}
		require.Contains(t, dialect.Features(), dialect.Feature(need), p.Name)
		if !compiler(t).Dialect.Has(dialect.Feature(need)) {
			return need
		}
	}
	return ""
}

// loadFolder returns the programs in it that can run here.
func loadFolder(t *testing.T, folder string) []*program.Program {
	programs, err := program.LoadDir(filepath.Join(root, "testdata", folder))
	require.NoError(t, err)
	require.NotEmpty(t, programs)
	return slices.DeleteFunc(programs, func(p *program.Program) bool { return unmet(t, p) != "" })
}

type outcome struct {
	stdout, stderr string
	status         int
	hung           bool
}

// run logs a command and executes it. A hang ends the test.
func run(t *testing.T, command ...string) outcome {
	t.Helper()
	t.Log(strings.Join(command, " "))
	o := execute(t, command)
	if o.hung {
		t.Fatalf("killed after %v\nstdout:\n%s\nstderr:\n%s", *hangLimit, clip(o.stdout), clip(o.stderr))
	}
	return o
}

// execute runs a command in an empty folder, with no input.
func execute(t *testing.T, command []string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), *hangLimit)
	defer cancel()

	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), &stdout, &stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GHCRTS=") })
	// Programs start children, which must not outlive a hang or hold its pipes.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 10 * time.Second

	err := cmd.Run()
	require.NotNil(t, cmd.ProcessState, "cannot start %s: %v", command[0], err)
	// A child that keeps the pipes open after the program has ended hangs too.
	hung := ctx.Err() != nil || errors.Is(err, exec.ErrWaitDelay)
	if exit := new(exec.ExitError); !hung && !errors.As(err, &exit) {
		require.NoError(t, err)
	}
	if err != nil {
		_ = cmd.Cancel() // a failed program may leave children
	}
	return outcome{stdout.String(), stderr.String(), program.Status(cmd.ProcessState.Sys().(syscall.WaitStatus)), hung}
}

// clip keeps the start of a long text, which is where a crash says why.
func clip(text string) string {
	const limit = 3000
	if len(text) > limit {
		return text[:limit] + "\n[...]"
	}
	return text
}
