package main

import (
	"context"
	"debug/elf"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/program"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

// TestMain makes the test binary be the command when it is run by that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "spindle" {
		main()
		return
	}
	m.Run()
}

const hello = "main :: IO ()\nmain = putStrLn \"hello\"\n"

// user is someone in a folder of their own, outside the checkout, with a cache
// of their own.
type user struct {
	*testing.T
	dir   string
	cache string
	env   []string
	tc    *toolchain.Toolchain
}

// newcomer has not yet built the runtime. Both folders have awkward names.
func newcomer(t *testing.T) *user {
	t.Parallel()
	tc, err := toolchain.Find()
	require.NoError(t, err)
	u := &user{T: t, tc: tc, dir: filepath.Join(t.TempDir(), "my $work's: é"), cache: filepath.Join(t.TempDir(), `a "cache": é,*`)}
	u.env = []string{toolchain.CacheVariable + "=" + u.cache}
	require.NoError(t, os.Mkdir(u.dir, 0o777))
	return u
}

// regular borrows the runtime from the real cache, to save building it again.
func regular(t *testing.T) *user {
	u := newcomer(t)
	dir, err := u.tc.LinkDir(t.Context())
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(u.cache, 0o777))
	require.NoError(t, os.Symlink(filepath.Dir(dir), filepath.Join(u.cache, "runtime")))
	return u
}

func (u *user) path(name string) string { return filepath.Join(u.dir, name) }

func (u *user) write(name, text string) {
	require.NoError(u, os.MkdirAll(filepath.Dir(u.path(name)), 0o777))
	require.NoError(u, os.WriteFile(u.path(name), []byte(text), 0o777))
}

func (u *user) modified(path string) time.Time {
	info, err := os.Stat(path)
	require.NoError(u, err)
	return info.ModTime()
}

// command understands "spindle" and "ghc", and paths from the user's folder.
func (u *user) command(name string, args ...string) *exec.Cmd {
	path := name
	switch name {
	case "spindle":
		var err error
		path, err = os.Executable()
		require.NoError(u, err)
	case "ghc":
		path = u.tc.GHC.Path
	}
	ctx, cancel := context.WithTimeout(u.Context(), 5*time.Minute)
	u.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Args[0], cmd.Dir, cmd.Env = name, u.dir, slices.Concat(ghc.Environ(), u.env)
	return cmd
}

type outcome struct {
	stdout, stderr string
	status         int
}

// start starts cmd and returns the function that waits for it.
func (u *user) start(cmd *exec.Cmd) (wait func() outcome) {
	var stdout, stderr strings.Builder
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	cmd.Stderr = &stderr
	require.NoError(u, cmd.Start())
	return func() outcome {
		if err, exit := cmd.Wait(), new(exec.ExitError); !errors.As(err, &exit) {
			require.NoError(u, err)
		}
		return outcome{stdout.String(), stderr.String(), program.Status(cmd.ProcessState.Sys().(syscall.WaitStatus))}
	}
}

func (u *user) try(name string, args ...string) outcome {
	return u.start(u.command(name, args...))()
}

// must runs a command that has to succeed, and returns its output.
func (u *user) must(name string, args ...string) string {
	u.Helper()
	o := u.try(name, args...)
	require.Zero(u, o.status, "%s %q\n%s%s", name, args, o.stdout, o.stderr)
	return o.stdout
}

// refused checks that spindle fails with one line that contains advice.
func (u *user) refused(advice string, args ...string) {
	u.Helper()
	o := u.try("spindle", args...)
	require.Equal(u, 1, o.status, "%q\n%s", args, o.stderr)
	require.Regexp(u, `\Aspindle: [^\n]*\n\z`, o.stderr)
	require.Contains(u, o.stderr, advice)
}

// isSpindle reports whether the executable defines the runtime's symbol.
func (u *user) isSpindle(name string) bool {
	f, err := elf.Open(u.path(name))
	require.NoError(u, err)
	defer f.Close()
	symbols, err := f.Symbols()
	require.NoError(u, err)
	return slices.ContainsFunc(symbols, func(s elf.Symbol) bool {
		return s.Name == "spindle_runtime_id" && s.Section != elf.SHN_UNDEF
	})
}
