package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"

	"github.com/spindle-rts/spindle/internal/rts/dialect"
)

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	u := newcomer(t)
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		path := cmd.CommandPath()
		assert.NotEmpty(t, cmd.Short, path)
		assert.Contains(t, cmd.Example, path)
		assert.Contains(t, u.must("spindle", append([]string{"help"}, strings.Fields(path)[1:]...)...), "Examples:\n"+cmd.Example, path)
		for _, sub := range cmd.Commands() {
			if !sub.Hidden {
				visit(sub)
			}
		}
	}
	visit(rootCommand())
}

func TestVersionNamesTheSupportedGHCs(t *testing.T) {
	u := newcomer(t)
	u.env = append(u.env, "PATH=")
	text := u.must("spindle", "--version")
	for _, d := range dialect.All() {
		assert.Contains(t, text, d.Series)
	}
}

func TestCompletion(t *testing.T) {
	u := newcomer(t)
	assert.Contains(t, u.must("spindle", "--help"), "\n  completion ")
	u.write("script", u.must("spindle", "completion", "bash"))
	assert.Contains(t, u.must("bash", "-c", ". ./script && complete -p spindle"), "__start_spindle")
	assert.Contains(t, u.must("spindle", cobra.ShellCompRequestCmd, "exp"), "explore\t")
	assert.Contains(t, u.must("spindle", cobra.ShellCompRequestCmd, "explore", "--sh"), "--shard\t")
	u.refused("csh", "completion", "csh")
}

// onTerminal runs a shell command on a pseudo-terminal, with the command as ./spindle.
func (u *user) onTerminal(command string, env ...string) string {
	u.must("ln", "-sf", u.command("spindle").Path, "spindle")
	cmd := u.command("script", "-qc", command, "/dev/null")
	cmd.Env = append(append(cmd.Env, "TERM=xterm", "SHELL=/bin/sh", "NO_COLOR=", "GHC_COLORS="), env...)
	return strings.ReplaceAll(u.start(cmd)().stdout, "\r\n", "\n")
}

func TestNoColor(t *testing.T) {
	u := regular(t)
	u.write("Wrong.hs", "main = 'x'\n")
	for _, command := range []string{"./spindle ghc -c Wrong.hs", "./spindle ghc Wrong.hs", "./spindle run Wrong.hs"} {
		assert.Contains(t, u.onTerminal(command), "\x1b[", command)
		plain := u.onTerminal(command, "NO_COLOR=1")
		assert.Contains(t, plain, "error", command)
		assert.NotContains(t, plain, "\x1b[", command) // a link to GHC's index of errors is no colour
	}
}

func TestProgressIsDrawnOnlyOnATerminal(t *testing.T) {
	u := regular(t)
	u.write("Main.hs", hello)
	u.must("spindle", "ghc", "Main.hs")
	const command = "./spindle explore --runs 20 ./Main"
	drawn := u.onTerminal(command)
	assert.Contains(t, drawn, "\rExploring")
	assert.NotContains(t, drawn, "\x1b", "the bar has no colour")
	assert.NotContains(t, u.onTerminal(command, "TERM=dumb"), "\r")
	assert.NotContains(t, u.onTerminal(command+" 2>&1 | cat"), "\r")
}
