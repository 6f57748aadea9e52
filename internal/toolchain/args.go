package toolchain

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

// modesWithoutLink are the flags with which GHC never reaches the linker.
var modesWithoutLink = strings.Fields(`
	-c -S -C -E -M -e --interactive --frontend --abi-hash --show-iface --show-packages
	-? --help -V --version --numeric-version --info --show-options
	--supported-languages --supported-extensions`)

// flagsWithValue may take the next argument as their value, which must then
// not be read as a flag or a file: consider -with-rtsopts -S, or -optl -shared.
var flagsWithValue = strings.Fields(`
	-o -dyno -ohi -osuf -dynosuf -hcsuf -hisuf -hiesuf -dynhisuf
	-odir -hidir -hiedir -stubdir -dumpdir -outputdir -tmpdir -ddump-file-prefix -hpcdir
	-e -x -main-is -with-rtsopts -dynload -dylib-install-name -framework -framework-path
	-package -package-id -package-key -package-name -package-db -package-conf -package-env
	-plugin-package -plugin-package-id -hide-package -ignore-package -trust -distrust
	-this-unit-id -this-package-key -this-component-id -instantiated-with
	-dep-suffix -dep-makefile -exclude-module -ghcversion-file -ghci-script -interactive-print
	-fplugin -fplugin-opt -haddock-opts -H --frontend --show-iface
	-optL -optP -optF -optc -optcxx -opta -optl -optlm -optlo -optlc -opti -optwindres
	-pgmL -pgmP -pgmF -pgmc -pgms -pgma -pgml -pgmlm -pgmlo -pgmlc -pgmi -pgmdll
	-pgmwindres -pgmlibtool -pgmotool -pgminstall_name_tool -pgmar -pgmranlib`)

// CommandLine is the arguments of one run of GHC, with what Spindle needs to
// know about them.
type CommandLine struct {
	Args []string // with response files expanded

	modeWithoutLink   bool
	product           string // the last of -no-link, -shared and their like
	profiled, dynamic bool
	output            string // the value of -o
	inputs            []string
	importDirs        []string
}

// ParseCommandLine reads the arguments of ghc. It judges only what bears on
// linking, and leaves every other complaint to GHC.
func ParseCommandLine(args []string) (*CommandLine, error) {
	args, err := expandResponseFiles(args)
	if err != nil {
		return nil, err
	}
	c := &CommandLine{Args: args, importDirs: []string{"."}}
	rest := withoutRTSOptions(args)
	for len(rest) > 0 {
		arg, value := rest[0], ""
		rest = rest[1:]
		if slices.Contains(flagsWithValue, arg) && len(rest) > 0 {
			value, rest = rest[0], rest[1:]
		}
		c.note(arg, value)
	}
	return c, nil
}

func (c *CommandLine) note(arg, value string) {
	switch {
	case slices.Contains(modesWithoutLink, arg), strings.HasPrefix(arg, "--print-"):
		c.modeWithoutLink = true
	case arg == "-no-link", arg == "-fno-code", arg == "-shared", arg == "-staticlib":
		c.product = arg
	case arg == "-prof":
		c.profiled = true
	case arg == "-dynamic", arg == "-static":
		c.dynamic = arg == "-dynamic"
	case arg == "-o":
		c.output = value
	case strings.HasPrefix(arg, "-i"):
		c.importDirs = append(c.importDirs, filepath.SplitList(arg[len("-i"):])...)
	case !strings.HasPrefix(arg, "-"):
		c.inputs = append(c.inputs, arg)
	}
}

// withoutRTSOptions drops the options that are for GHC's own runtime.
func withoutRTSOptions(args []string) []string {
	var kept []string
	inside := false
	for i, arg := range args {
		switch {
		case arg == "--RTS":
			return append(kept, args[i+1:]...)
		case arg == "+RTS", arg == "-RTS":
			inside = arg == "+RTS"
		case !inside:
			kept = append(kept, arg)
		}
	}
	return kept
}

// MayLink reports whether GHC might run the linker. It may still find that
// there is no Main module.
func (c *CommandLine) MayLink() bool {
	if c.modeWithoutLink || c.product == "-no-link" || c.product == "-fno-code" {
		return false
	}
	return len(c.inputs) > 0 || c.output != ""
}

// Executable is the executable that -o names. It is empty if there is no -o, or
// if GHC is to make something else.
func (c *CommandLine) Executable() string {
	if c.modeWithoutLink || c.product != "" {
		return ""
	}
	return c.output
}

// refusal is the sentence for a link that Spindle cannot make, or empty.
func (c *CommandLine) refusal() string {
	if c.product == "-staticlib" {
		return "static libraries are not supported yet; build an executable or a shared library, or link with plain ghc"
	}
	return ""
}

// Variant is the runtime that the link needs.
func (c *CommandLine) Variant() (v rtsbuild.Variant) {
	if c.dynamic || c.product == "-shared" {
		v = rtsbuild.Dynamic
	}
	if c.profiled {
		v = v.With(rtsbuild.Profiled)
	}
	return v
}

// possibleOutputs lists where the executable may appear. Without -o, GHC names
// it after the source file that turns out to hold Main.
func (c *CommandLine) possibleOutputs() []string {
	if c.output != "" {
		return []string{c.output}
	}
	paths := []string{"a.out"}
	for _, input := range c.inputs {
		paths = append(paths, strings.TrimSuffix(input, filepath.Ext(input)))
		for _, dir := range c.importDirs {
			paths = append(paths, filepath.Join(dir, strings.ReplaceAll(input, ".", "/")))
		}
	}
	return paths
}
