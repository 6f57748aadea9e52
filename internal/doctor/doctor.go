// Package doctor checks a user's set-up, and says what a GHC that is not
// supported needs from Spindle.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

// oldestGo is the oldest Go that can build the runtime.
const oldestGo = "go1.26"

// patience is how long a program that should answer at once may take.
const patience = time.Minute

// checkup prints each finding as it is made, since the later ones take time.
type checkup struct {
	ctx      context.Context
	out      io.Writer
	problems int
}

// Run writes a report to out, and returns whether Spindle is ready for use.
func Run(ctx context.Context, out io.Writer) bool {
	k := &checkup{ctx: ctx, out: out}
	k.platform()
	c := k.compiler()
	cc := "gcc"
	if c != nil {
		cc = c.CC
	}
	k.tool("C compiler", cc, true, "install gcc and the C library's headers")
	k.tool("ld", "ld", true, "install binutils")
	k.cache()

	var t *toolchain.Toolchain
	if c != nil && toolchain.CheckPlatform(c) == nil {
		t, _ = toolchain.Trial(c) // each reason for an error has been reported
	}
	mustBuild := t != nil && k.runtime(t)
	k.tool("objcopy", "objcopy", mustBuild, "install binutils to build the runtime")
	k.golang(mustBuild)
	k.tool("cabal", "cabal", false, "only cabal projects need it")
	switch {
	case t != nil && toolchain.CheckSupported(c) != nil:
		k.unsupported(t)
	case t != nil && k.problems == 0:
		k.check("self-test", "passes", selfTest(ctx, t))
	default:
		k.say("note", "self-test", "not tried")
	}

	switch {
	case ctx.Err() != nil:
		return false
	case k.problems == 0:
		fmt.Fprintln(out, "\nSpindle is ready.")
	default:
		fmt.Fprintf(out, "\nProblems found: %d.\n", k.problems)
	}
	return k.problems == 0
}

func (k *checkup) say(verdict, subject, text string) {
	if k.ctx.Err() == nil { // an interrupted check has found nothing
		fmt.Fprintf(k.out, "%-7s  %-12s  %s\n", verdict, subject, strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    "))
	}
}

func (k *checkup) check(subject, text string, err error) {
	if err != nil {
		k.problems++
		k.say("PROBLEM", subject, err.Error())
	} else {
		k.say("ok", subject, text)
	}
}

func (k *checkup) platform() {
	var err error
	name := runtime.GOOS + "/" + runtime.GOARCH
	if name != "linux/amd64" {
		err = fmt.Errorf("%s is not supported yet; use Linux on x86-64", name)
	}
	k.check("platform", name, err)
}

// compiler returns nil if there is no GHC that answers.
func (k *checkup) compiler() *ghc.Compiler {
	c, err := ghc.Find()
	if err != nil {
		k.check("ghc", "", err)
		return nil
	}
	k.check("ghc", c.Version+" at "+c.Path, toolchain.CheckSupported(c))
	return c
}

func (k *checkup) tool(subject, program string, needed bool, advice string) {
	answer, err := output(k.ctx, program, "--version")
	switch {
	case err == nil:
		line, _, _ := strings.Cut(answer, "\n")
		k.say("ok", subject, line)
	case needed:
		k.check(subject, "", fmt.Errorf("%w; %s", err, advice))
	default:
		k.say("note", subject, fmt.Sprintf("%v; %s", err, advice))
	}
}

func (k *checkup) cache() {
	dir, err := toolchain.CacheDir()
	if err == nil {
		var scratch string
		if scratch, err = scratchIn(dir); err == nil {
			err = os.Remove(scratch)
		}
	}
	k.check("cache", dir, err)
}

func scratchIn(cache string) (dir string, err error) {
	if err = os.MkdirAll(cache, 0o777); err == nil {
		dir, err = os.MkdirTemp(cache, "doctor")
	}
	if err != nil {
		return "", fmt.Errorf("%s cannot be written (%w); set %s to a folder that can", cache, err, toolchain.CacheVariable)
	}
	return dir, nil
}

// runtime says where the runtime will come from.
func (k *checkup) runtime(t *toolchain.Toolchain) (mustBuild bool) {
	prebuilt, unusable := t.Prebuilt(k.ctx)
	switch {
	case unusable == nil:
		k.say("ok", "runtime", "prebuilt in "+prebuilt.Dir)
	case t.Cached():
		k.say("ok", "runtime", "in the cache")
	default:
		k.say("note", "runtime", "has to be built: "+unusable.Error())
		return true
	}
	return false
}

func (k *checkup) golang(needed bool) {
	found, err := output(k.ctx, "go", "env", "GOVERSION")
	switch number, _, _ := strings.Cut(found, " "); {
	case err != nil && needed:
		k.check("Go", "", fmt.Errorf("%w; install Go %s or later, or use a release tarball that has a runtime for this GHC", err, oldestGo[2:]))
	case err != nil:
		k.say("note", "Go", err.Error()+"; only building the runtime needs it")
	case version.IsValid(number) && version.Compare(number, oldestGo) < 0:
		// It may fetch a newer one by itself, which the build will show.
		k.say("note", "Go", found+"; building the runtime needs "+oldestGo)
	default:
		k.say("ok", "Go", found)
	}
}

// selfTest builds the runtime first, if that has yet to be done.
func selfTest(ctx context.Context, t *toolchain.Toolchain) error {
	dir, err := t.LinkDir(ctx)
	if err != nil {
		return err
	}
	return t.SelfTest(ctx, dir)
}

// output runs a program and returns what it prints.
func output(ctx context.Context, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.WaitDelay = ghc.Environ(), time.Second
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("there is no %s on PATH", program)
	} else if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", errors.New(strings.TrimSpace(fmt.Sprintf("%s failed (%v)\n%s", program, err, exit.Stderr)))
	}
	return strings.TrimSpace(string(out)), err
}
