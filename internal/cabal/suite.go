package cabal

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/kballard/go-shellquote"

	"github.com/spindle-rts/spindle/internal/ghc"
)

// suitesVariable names the folder in which [RecordSuite] leaves its files.
const suitesVariable = "SPINDLE_CABAL_SUITES"

// incidental are the variables that a suite does not take from cabal: those of
// the shell in between, and the one coverage file that parallel runs would share.
var incidental = []string{"_", "PWD", "OLDPWD", "SHLVL", "HPCTIXFILE"}

// Suite is how cabal test starts a test suite.
type Suite struct {
	Dir     string
	Program string
	Args    []string
	// Env is what cabal adds to the environment, such as the place of data files.
	Env []string
}

// BuildSuite builds the one test suite that line names. It learns how to start
// the suite from cabal test itself, whose --test-wrapper records it and runs nothing.
func BuildSuite(ctx context.Context, cabal string, line *CommandLine, shim *Shim, progress io.Writer) (*Suite, error) {
	scratch, err := os.MkdirTemp("", "spindle-cabal-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	env := append(ghc.Environ(), suitesVariable+"="+scratch)
	wrapper := "--test-wrapper=" + shim.testWrapper()

	// The second step is kept quiet, since it would say that the suite has passed.
	var quiet strings.Builder
	if err := run(ctx, cabal, line.argsFor("build", shim, wrapper), env, progress); err != nil {
		return nil, fmt.Errorf("cabal build failed (%w), so there is nothing to explore", err)
	}
	if err := run(ctx, cabal, line.argsFor("test", shim, wrapper, "-v0"), env, &quiet); err != nil {
		fmt.Fprint(progress, quiet.String())
		return nil, fmt.Errorf("cabal test cannot start that target (%w); name a test suite of type exitcode-stdio-1.0", err)
	}
	suite, err := onlySuite(scratch)
	if err != nil {
		return nil, err
	}
	suite.Env = slices.DeleteFunc(suite.Env, func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains(env, v) || slices.Contains(incidental, name)
	})
	slices.Sort(suite.Env)
	return suite, nil
}

func run(ctx context.Context, cabal string, args, env []string, output io.Writer) error {
	cmd := exec.CommandContext(ctx, cabal, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, output, output
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd.Run()
}

// RecordSuite is the work of the test wrapper, which gets the suite's command.
func RecordSuite(command []string) error {
	folder := os.Getenv(suitesVariable)
	if folder == "" || len(command) == 0 {
		return errors.New("this command is only for spindle cabal explore to run")
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(folder, "")
	if err != nil {
		return err
	}
	suite := Suite{Dir: dir, Program: command[0], Args: command[1:], Env: os.Environ()}
	return errors.Join(gob.NewEncoder(file).Encode(suite), file.Close())
}

func onlySuite(folder string) (*Suite, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var suite *Suite
	var names []string
	for _, entry := range entries {
		file, err := os.Open(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		suite = new(Suite)
		if err := errors.Join(gob.NewDecoder(file).Decode(suite), file.Close()); err != nil {
			return nil, err
		}
		names = append(names, filepath.Base(suite.Program))
	}
	slices.Sort(names)
	switch len(names) {
	case 0:
		return nil, errors.New("that target has no test suite; name one from the project's .cabal files")
	case 1:
		return suite, nil
	}
	return nil, fmt.Errorf("that target has several test suites; name one of %s", strings.Join(names, ", "))
}

// Enter gives this process the suite's folder and environment. It returns the
// words that do the same for one command of a shell.
func (s *Suite) Enter() (preamble string, err error) {
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	if here != s.Dir {
		preamble = "cd " + shellquote.Join(s.Dir) + " && "
		if err := errors.Join(os.Chdir(s.Dir), os.Setenv("PWD", s.Dir)); err != nil {
			return "", err
		}
	}
	for _, v := range s.Env {
		name, value, _ := strings.Cut(v, "=")
		// cabal adds folders to search paths, whose old value may be long.
		if before, after, found := strings.Cut(value, os.Getenv(name)); found && os.Getenv(name) != "" {
			preamble += fmt.Sprintf(`%s=%s"$%[1]s"%[3]s `, name, quoteUnlessEmpty(before), quoteUnlessEmpty(after))
		} else {
			preamble += assignment(name, value) + " "
		}
		if err := os.Setenv(name, value); err != nil {
			return "", err
		}
	}
	return preamble, nil
}

func quoteUnlessEmpty(text string) string {
	if text == "" {
		return ""
	}
	return shellquote.Join(text)
}
