package cabal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// verbs are the commands that keep what they link in the build folder. Others,
// such as install, would put it in the store under the hash of a stock build.
var verbs = []string{"build", "run", "test", "bench", "exec", "list-bin", "clean"}

// globalFlagsWithValue may come before the verb, with the value as the next word.
var globalFlagsWithValue = []string{
	"--config-file", "--store-dir", "--active-repositories", "--http-transport", "--logs-dir", "--remote-repo-cache",
}

// CommandLine is the arguments of one run of cabal.
type CommandLine struct {
	global []string // before the verb
	verb   string
	rest   []string // without the flags that choose a compiler

	compiler    string
	buildDir    string
	projectFile string
	projectDir  string
	help        bool
}

// ParseCommandLine reads the arguments of cabal. It judges only the verb, and
// leaves every other complaint to cabal.
func ParseCommandLine(args []string) (*CommandLine, error) {
	at := 0
	for ; at < len(args) && strings.HasPrefix(args[at], "-"); at++ {
		if slices.Contains(globalFlagsWithValue, args[at]) {
			at++
		}
	}
	if at >= len(args) {
		return nil, errors.New("name what cabal should do: spindle cabal build|run|test|explore [ARGS...]")
	}
	c := &CommandLine{global: args[:at], verb: strings.TrimPrefix(strings.TrimPrefix(args[at], "v2-"), "new-")}
	if !slices.Contains(verbs, c.verb) {
		return nil, fmt.Errorf("%q is not one of %s or explore; use plain cabal for the rest", args[at], strings.Join(verbs, ", "))
	}
	for rest := args[at+1:]; len(rest) > 0; {
		used, kept := c.note(rest)
		if kept {
			c.rest = append(c.rest, rest[:used]...)
		}
		rest = rest[used:]
	}
	return c, nil
}

// note reads the first option of args, which takes up used words.
func (c *CommandLine) note(args []string) (used int, kept bool) {
	name, value, joined := strings.Cut(args[0], "=")
	if strings.HasPrefix(args[0], "-w") && args[0] != "-w" {
		name, value, joined = "-w", args[0][len("-w"):], true
	}
	if used = 1; !joined && len(args) > 1 {
		used, value = 2, args[1]
	}
	// cabal takes any start of a long flag that no other flag shares.
	abbreviates := func(flag, least string) bool { return strings.HasPrefix(name, least) && strings.HasPrefix(flag, name) }
	switch {
	case args[0] == "--":
		return len(args), true
	case name == "-w", name == "--with-ghc", abbreviates("--with-compiler", "--with-co"):
		c.compiler = value
		return used, value == ""
	case abbreviates("--builddir", "--buildd"), name == "--distdir", name == "--distpref":
		c.buildDir = value
	case abbreviates("--project-file", "--project-f"):
		c.projectFile = value
	case abbreviates("--project-dir", "--project-d"):
		c.projectDir = value
	case strings.HasPrefix(name, "--") && (strings.HasSuffix(name, "-option") || strings.HasSuffix(name, "-options")):
		// The value is another program's flag, as in --ghc-options -w.
	default:
		c.help = c.help || name == "-h" || name == "--help"
		return 1, true
	}
	return used, true
}

// Builds reports whether cabal will need a compiler.
func (c *CommandLine) Builds() bool { return c.verb != "clean" && !c.help }

// Compiler is the compiler that a flag names, or empty.
func (c *CommandLine) Compiler() string { return c.compiler }

// project finds the project's folder and file as cabal does: the nearest one
// upwards, short of the home folder. The file need not exist.
func (c *CommandLine) project() (root, file string) {
	name := c.projectFile
	if name == "" {
		name = "cabal.project"
	}
	if filepath.IsAbs(name) {
		return filepath.Dir(name), name
	}
	if c.projectDir != "" {
		return c.projectDir, filepath.Join(c.projectDir, name)
	}
	home, _ := os.UserHomeDir()
	dir, _ := os.Getwd()
	for ; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return dir, filepath.Join(dir, name)
		}
	}
	return ".", name
}

var withCompiler = regexp.MustCompile(`(?mi)^with-compiler\s*:\s*"?([^"\r\n]*[^"\s])`)

// ProjectCompiler is the compiler that the project's files name, or empty.
func (c *CommandLine) ProjectCompiler() string {
	_, file := c.project()
	for _, path := range []string{file + ".local", file} {
		text, _ := os.ReadFile(path) // cabal reports a file that it cannot read
		if found := withCompiler.FindAllSubmatch(text, -1); found != nil {
			return string(found[len(found)-1][1])
		}
	}
	return ""
}

// Args returns the arguments for cabal. The shim is nil unless cabal builds.
func (c *CommandLine) Args(shim *Shim) []string {
	return c.argsFor(c.verb, shim)
}

func (c *CommandLine) argsFor(verb string, shim *Shim, extra ...string) []string {
	ours := []string{verb}
	if c.buildDir == "" {
		ours = append(ours, "--builddir="+BuildDir)
	}
	if shim != nil {
		// The second flag overrides a ghc-location in the project or the user's settings.
		ours = append(ours, "--with-compiler="+shim.ghc(), "--with-ghc="+shim.ghc())
	}
	return slices.Concat(c.global, ours, extra, c.rest)
}

// HideBuildDir keeps the build folder out of git status, since the project's
// own .gitignore does not know it. The build does not depend on this.
func (c *CommandLine) HideBuildDir() {
	root, file := c.project()
	entries, _ := os.ReadDir(root)
	isProject := slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return e.Name() == filepath.Base(file) || !e.IsDir() && filepath.Ext(e.Name()) == ".cabal"
	})
	if dir := filepath.Join(root, BuildDir); isProject && c.buildDir == "" && os.Mkdir(dir, 0o777) == nil {
		_ = os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o666)
	}
}
