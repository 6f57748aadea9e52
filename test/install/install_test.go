// Package install tests the two ways to install Spindle, as a user meets them.
package install

import (
	"context"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/ghc"
)

const (
	checkout = "../.."
	nobody   = 65534
)

var ofNobody = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}

// machine is a folder with a user's home, and a PATH that has all but Go.
type machine struct {
	*testing.T
	root, home string
	ghc        *ghc.Compiler
	// asNobody is set if the test runs as root, unless only root can reach the compiler.
	asNobody bool
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	c, err := ghc.Find()
	require.NoError(t, err)
	// Only its owner can enter a t.TempDir.
	root, err := os.MkdirTemp("", "spindle install ")
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, exec.Command("chmod", "-R", "u+w", root).Run())
		assert.NoError(t, os.RemoveAll(root))
	})
	m := &machine{T: t, root: root, home: filepath.Join(root, "home"), ghc: c}
	trial := m.command("/", c.Path, "--version")
	trial.SysProcAttr = ofNobody
	m.asNobody = os.Getuid() == 0 && trial.Run() == nil
	m.admin(root, "mkdir", "home", "path", "opt")
	m.admin(root, "chmod", "755", ".", "home", "path", "opt")
	m.admin(checkout, "cp", "examples/Tickets.hs", m.home)
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name := entry.Name(); name != "go" && name != "spindle" {
				_ = os.Symlink(filepath.Join(dir, name), filepath.Join(root, "path", name)) // the first of a name wins
			}
		}
	}
	m.giveHomeToUser()
	return m
}

func (m *machine) giveHomeToUser() {
	if m.asNobody {
		m.admin(m.root, "chown", "-hR", strconv.Itoa(nobody), m.home)
	}
}

func (m *machine) command(dir string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(m.Context(), 10*time.Minute)
	m.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = dir
	return cmd
}

// admin runs a command as whoever runs the test, who has Go and its caches.
func (m *machine) admin(dir string, args ...string) {
	m.Helper()
	out, err := m.command(dir, args...).CombinedOutput()
	require.NoError(m, err, "%q\n%s", args, out)
}

// user runs a shell command as an ordinary user, and returns its output.
func (m *machine) user(status int, line string) string {
	m.Helper()
	cmd := m.command(m.home, "/bin/sh", "-c", line)
	cmd.Env = []string{"HOME=" + m.home, "PATH=" + filepath.Join(m.root, "path"), ghc.PathVariable + "=" + m.ghc.Path}
	if m.asNobody {
		cmd.SysProcAttr = ofNobody
	}
	out, err := cmd.CombinedOutput()
	require.Equal(m, status, cmd.ProcessState.ExitCode(), "%s: %v\n%s", line, err, out)
	return string(out)
}

// copyCheckout leaves out hidden files and what has been built. Reading the
// source in this process also tells go test that its result depends on it.
func (m *machine) copyCheckout(to string) {
	require.NoError(m, os.Mkdir(to, 0o777))
	entries, err := os.ReadDir(checkout)
	require.NoError(m, err)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name[0] == '.' || name == "build" || name == "dist" || name == "spindle":
		case entry.IsDir():
			require.NoError(m, os.CopyFS(filepath.Join(to, name), os.DirFS(filepath.Join(checkout, name))))
		default:
			m.admin(checkout, "cp", name, to)
		}
	}
}

// publish makes what is installed read-only, and links to it from PATH.
func (m *machine) publish(command string) {
	m.admin(m.root, "chmod", "-R", "a-w,a+rX", "opt")
	require.NoError(m, os.Symlink(command, filepath.Join(m.root, "path", "spindle")))
	m.user(0, `! command -v go`)
	if m.asNobody {
		m.user(0, `test "$(id -u)" != 0`)
	}
}

func (m *machine) findTheRace() {
	assert.Contains(m, m.user(0, "spindle run Tickets.hs +RTS --info"), `("RTS implementation", "spindle")`)
	m.user(0, "spindle ghc -O -threaded -rtsopts Tickets.hs")
	assert.Contains(m, m.user(1, "spindle explore ./Tickets"), "sold 2 times")
	assert.Contains(m, m.user(1, "./Tickets +RTS --replay=Tickets.schedule"), "sold 2 times")
}

func TestInstall(t *testing.T) {
	t.Run("tarball", func(t *testing.T) {
		m := newMachine(t)
		const name = "spindle-1.2.3-linux-amd64"
		m.admin(checkout, "env", "VERSION=1.2.3", "DIST_DIR="+m.root, "scripts/dist", m.ghc.Path)
		m.admin(m.root, "tar", "-xf", name+".tar.gz", "-C", "opt")
		release := filepath.Join(m.root, "opt", name)
		for _, file := range []string{"LICENSE", "docs/install.md", "licenses/github.com/spf13/cobra/LICENSE.txt"} {
			assert.FileExists(t, filepath.Join(release, file))
		}
		command := filepath.Join(release, "bin", "spindle")
		image, err := elf.Open(command)
		require.NoError(t, err)
		defer image.Close()
		assert.Nil(t, image.Section(".interp"), "the command is linked statically")

		m.publish(command)
		assert.True(t, strings.HasPrefix(m.user(0, "spindle --version"), "spindle version 1.2.3,"))
		assert.Contains(t, m.user(0, "spindle doctor"), "prebuilt in "+release)
		m.findTheRace()
	})

	t.Run("go install", func(t *testing.T) {
		m := newMachine(t)
		clone, command := filepath.Join(m.root, "clone"), filepath.Join(m.root, "opt", "spindle")
		m.copyCheckout(clone)
		m.admin(clone, "env", "GOBIN="+filepath.Dir(command), "go", "install", "./cmd/spindle")
		require.NoError(t, os.RemoveAll(clone))

		m.publish(command)
		assert.Contains(t, m.user(1, "spindle run Tickets.hs"), "install Go")
		assert.Regexp(t, `PROBLEM +Go .*install Go`, m.user(1, "spindle doctor"))
		// The user would have to compile Go's own library first, so the one
		// step that needs Go is done for them.
		m.admin(m.home, "env", "SPINDLE_CACHE="+filepath.Join(m.home, ".cache", "spindle"), command, "doctor")
		m.giveHomeToUser()
		m.findTheRace()
	})
}
