package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/dialect"
)

func TestGHCiAgreesWithStock(t *testing.T) {
	for script, proof := range map[string]string{"debugger": "_result = ([0,3,1],[])", "machine": "80000200000", "tuples": "(100000,50000.0,6,5)"} {
		t.Run(script, func(t *testing.T) {
			u := sharing(t)
			u.copyTestdata("ghci")
			play := func(name string, args ...string) outcome {
				input, err := os.Open(u.path(script + ".ghci"))
				require.NoError(t, err)
				defer input.Close()
				cmd := u.command(name, append(args, "-v0", "-ignore-dot-ghci")...)
				cmd.Stdin = input
				return u.start(cmd)()
			}
			want := play("ghc", "--interactive")
			require.Contains(t, want.stdout, proof)
			assert.Equal(t, want, play("spindle", "ghci"))
			assert.Equal(t, want, play("spindle", "ghci", "+RTS", "-N2", "-A64k", "-DS", "-RTS"))
		})
	}
}

// session is a GHCi that is driven a line at a time.
type session struct {
	*user
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
}

func (u *user) startGHCi(args ...string) *session {
	s := &session{user: u, cmd: u.command("spindle", append([]string{"ghci", "-v0", "-ignore-dot-ghci"}, args...)...)}
	output, err := s.cmd.StdoutPipe()
	require.NoError(u, err)
	s.input, err = s.cmd.StdinPipe()
	require.NoError(u, err)
	s.cmd.Stderr, s.output = s.cmd.Stdout, bufio.NewReader(output)
	require.NoError(u, s.cmd.Start())
	u.Cleanup(func() { _ = s.cmd.Wait() })
	return s
}

func (s *session) line() string {
	line, err := s.output.ReadString('\n')
	require.NoError(s, err)
	return strings.TrimSpace(line)
}

func (s *session) ask(text string) string {
	fmt.Fprintln(s.input, text)
	return s.line()
}

func TestGHCiIsInterruptedAndReloads(t *testing.T) {
	u := sharing(t)
	u.write("A.hs", "module A where\nanswer :: Int\nanswer = 1\nspin :: () -> ()\nspin x = spin x\n")
	s := u.startGHCi("A.hs")
	assert.Equal(t, "spinning", s.ask(`putStrLn "spinning" >> print (spin ())`))
	require.NoError(t, s.cmd.Process.Signal(syscall.SIGINT))
	assert.Equal(t, "Interrupted.", s.line())
	assert.Equal(t, "1", s.ask("answer"))

	u.write("A.hs", "module A where\nanswer :: Int\nanswer = 2\n")
	u.must("touch", "-d", "1 minute", "A.hs")
	assert.Equal(t, "2", s.ask(":reload\nanswer"))
	assert.Equal(t, "4", s.ask(":set -fobject-code\n:load A.hs\nanswer * 2"))
}

// These are the steps of GHC's ticket 10587.
func TestSuspendingGHCiLosesNoThread(t *testing.T) {
	s := sharing(t).startGHCi("-j40")
	require.Equal(t, "2", s.ask("1 + 1"))
	threads := func() (ids []string) {
		entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", s.cmd.Process.Pid))
		require.NoError(t, err)
		for _, entry := range entries {
			ids = append(ids, entry.Name())
		}
		return ids
	}
	before := threads()
	require.Greater(t, len(before), 3, "newer compilers start no more capabilities than there are processors")
	for range 10 {
		require.NoError(t, s.cmd.Process.Signal(syscall.SIGSTOP))
		_, err := syscall.Wait4(s.cmd.Process.Pid, nil, syscall.WUNTRACED, nil)
		require.NoError(t, err)
		require.NoError(t, s.cmd.Process.Signal(syscall.SIGCONT))
		require.Equal(t, "2", s.ask("1 + 1"))
		now := threads()
		require.Subset(t, now, before)
		before = now
	}
}

// Each element takes a word of the stack, and no 16-bit operand can reach past them all.
func TestGHCiRunsWideBytecode(t *testing.T) {
	u := sharing(t)
	if !u.tc.Dialect.Has(dialect.WideBytecodeOffsets) {
		t.Skip("this GHC cannot compile such code")
	}
	u.write("Wide.hs", "xs :: [Int]\nxs = [1"+strings.Repeat(",1", 35999)+"]\nmain :: IO ()\nmain = print (sum xs)\n")
	assert.Equal(t, "36000\n", u.must("spindle", "exec", "ghc", "-v0", "-e", "main", "Wide.hs"))
}

// unix may name libraries that glibc has only as empty archives.
func TestGHCiLoadsPackages(t *testing.T) {
	s := sharing(t).startGHCi("-package", "directory")
	assert.Equal(t, "True", s.ask(`System.Directory.doesDirectoryExist "."`))
}

func TestStaticObjectsAreRefused(t *testing.T) {
	s := sharing(t).startGHCi("-package", "ghci")
	assert.Contains(t, s.ask(`GHCi.ObjLink.loadObj "any.o"`), "any.o is a static object")
}
