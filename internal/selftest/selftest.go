// Package selftest checks, in a few seconds, what a runtime assumes of a compiler and of Go
// and no header can confirm.
package selftest

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/rts/dialect"
)

var (
	//go:embed SelfTest.hs
	program []byte
	//go:embed Interpreted.hs
	interpreted []byte
)

// Subject is a runtime to check.
type Subject struct {
	GHC     *ghc.Compiler
	Dialect dialect.Dialect
	Dir     string   // an empty folder to work in
	Flags   []string // make GHC link with the runtime
	// GHCi, if not nil, has the arguments and environment that start GHC itself on the runtime.
	GHCi *exec.Cmd
}

// checks are the arguments of SelfTest.hs. Each has a process of its own, so that a crash has a name.
var checks = []struct {
	name, options string
	needs         dialect.Feature
}{
	{name: "collector", options: "-DS -A64k"},
	{name: "threads", options: "-N2"},
	{name: "exceptions"},
	{name: "allocation counter"},
	{name: "wrapper arguments"},
	{name: "blocking calls", options: "-N2"},
	{name: "fork", options: "-N2"},
	{name: "flags and statistics", options: "-T -K24m -C0.03"},
	{name: "continuations", needs: dialect.Continuations},
	{name: "source locations", needs: dialect.Provenance},
}

// patience allows for a machine that is far too busy.
const patience = 2 * time.Minute

// Run returns an error that names the first check to fail.
func Run(ctx context.Context, s Subject) error {
	if err := s.build(ctx); err != nil {
		return fmt.Errorf("the self-test does not link: %w", err)
	}
	for _, c := range checks {
		if c.needs != "" && !s.Dialect.Has(c.needs) {
			continue
		}
		command := append([]string{"./SelfTest", c.name, "+RTS"}, strings.Fields(c.options)...)
		if err := s.expect(ctx, c.name, ghc.Environ(), "", "ok\n", command...); err != nil {
			return err
		}
	}
	if s.GHCi == nil {
		return nil
	}
	if err := os.WriteFile(filepath.Join(s.Dir, "Interpreted.hs"), interpreted, 0o666); err != nil {
		return err
	}
	return s.expect(ctx, "GHCi", s.GHCi.Env, ghciScript, ghciAnswers,
		slices.Concat(s.GHCi.Args, []string{"--interactive", "-v0", "-w", "-package-env=-", "-ignore-dot-ghci", "Interpreted.hs"})...)
}

// The answers come last, after what the debugger prints.
const (
	ghciScript = ":break halve\nprint (halve 42)\nprint (n + 1)\n:continue\n" + foreignImport + "print (mixed scale)\n"
	// GHC 9.0 finds no breakpoint in a module that has one of these.
	foreignImport = "foreign import ccall safe \"ldexp\" scale :: Double -> Foreign.C.CInt -> Double\n"
	ghciAnswers   = "43\n21\n(5050,12.0,\"ok\")\n"
)

func (s Subject) build(ctx context.Context) error {
	if err := os.WriteFile(filepath.Join(s.Dir, "SelfTest.hs"), program, 0o666); err != nil {
		return err
	}
	command := slices.Concat([]string{s.GHC.Path, "-v0", "-package-env=-", "-threaded", "-rtsopts", "SelfTest.hs"}, s.Flags)
	for _, f := range dialect.Features() {
		if s.Dialect.Has(f) {
			command = append(command, "-DHAS_"+string(f))
		}
	}
	if s.Dialect.Has(dialect.Provenance) {
		command = append(command, "-finfo-table-map")
	}
	if out, err := s.output(ctx, ghc.Environ(), "", command); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

func (s Subject) expect(ctx context.Context, name string, env []string, input, ending string, command ...string) error {
	out, err := s.output(ctx, env, input, command)
	switch {
	case err != nil:
		return fmt.Errorf("the check %q fails (%w)\n%s", name, err, strings.TrimSpace(out))
	case !strings.HasSuffix(out, ending):
		return fmt.Errorf("the check %q fails\n%s", name, strings.TrimSpace(out))
	}
	return nil
}

func (s Subject) output(ctx context.Context, env []string, input string, command []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = s.Dir, strings.NewReader(input), time.Second
	// SPINDLE_RTS is meant for the user's program.
	cmd.Env = append(slices.Clone(env), "SPINDLE_RTS=")
	out, err := cmd.CombinedOutput()
	return string(out), err
}
