// Spindle builds and runs Haskell programs on the Spindle runtime.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spindle-rts/spindle/internal/ghc"
	"github.com/spindle-rts/spindle/internal/toolchain"
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "spindle",
		Short:             "Build and run Haskell programs on the Spindle runtime",
		Long:              rootHelp,
		Example:           rootExamples,
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: honourNoColor,
	}
	root.AddCommand(benchCommand(), ghcCommand(), runCommand(), exploreCommand(), storyCommand(), heapCommand(), hp2psCommand(), traceCommand())
	root.AddCommand(cabalCommand(), linkFlagsCommand(), execCommand(), ghciCommand())
	root.AddCommand(inspectCommand(), cpuCommand())
	root.AddCommand(doctorCommand(), prebuildCommand())
	addBuiltInCommands(root)
	return root
}

func main() {
	ctx := cancelOnSignal()
	err := rootCommand().ExecuteContext(ctx)
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	if err != nil {
		os.Exit(explain(err))
	}
}

const rootHelp = `Spindle is a runtime system for programs compiled by GHC. It is linked in
place of GHC's own, and is built and cached on first use.

Environment:
  SPINDLE_GHC    the ghc to use (default: the one on PATH)
  SPINDLE_CACHE  where builds are kept (default: spindle in the user's cache folder)
  NO_COLOR       if not empty, GHC's messages are not coloured`

const rootExamples = `  spindle doctor                     check the set-up
  spindle run Main.hs                build a program and run it
  spindle ghc -O -threaded Main.hs   build it as ./Main
  spindle explore ./Main             search its schedules for a bug`

// completionSetUp is how to install each shell's completion for one user.
var completionSetUp = map[string]string{
	"bash":       "  echo 'source <(spindle completion bash)' >>~/.bashrc",
	"fish":       "  spindle completion fish >~/.config/fish/completions/spindle.fish",
	"powershell": "  spindle completion powershell >>$PROFILE",
	"zsh":        "  echo 'source <(spindle completion zsh)' >>~/.zshrc",
}

// addBuiltInCommands adds Cobra's help and completion, with examples.
func addBuiltInCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  spindle help explore"
		case "completion":
			cmd.Short = "Print the script that completes spindle's arguments in a shell"
			cmd.Long = cmd.Short + "."
			// Cobra checks the arguments only of a command that can run.
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
			var examples []string
			for _, shell := range cmd.Commands() {
				shell.Example = completionSetUp[shell.Name()]
				examples = append(examples, shell.Example)
			}
			cmd.Example = strings.Join(examples, "\n")
		}
	}
}

// honourNoColor covers the commands that hand this process's environment to
// GHC. Spindle itself colours nothing, and the environment of a program that it
// runs must stay as it is.
func honourNoColor(cmd *cobra.Command, _ []string) error {
	for cmd.HasParent() && cmd.Parent().HasParent() {
		cmd = cmd.Parent()
	}
	if name := cmd.Name(); (name == "ghc" || name == "cabal") && ghc.NoColor() {
		return os.Setenv(ghc.ColorsVariable, "never")
	}
	return nil
}

// explain says what went wrong, unless that has been said, and returns the exit
// status.
func explain(err error) int {
	var stop stopped
	if errors.As(err, &stop) {
		return 128 + int(stop.signal)
	}
	var status exitStatus
	if errors.As(err, &status) {
		return int(status)
	}
	var failed *toolchain.GHCError
	if errors.As(err, &failed) {
		return failed.Status
	}
	fmt.Fprintln(os.Stderr, "spindle:", err)
	return 1
}
