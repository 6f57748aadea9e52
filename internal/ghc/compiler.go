// Package ghc finds the installed GHC and answers questions about it.
package ghc

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// PathVariable names the environment variable that picks a compiler other
// than the ghc on PATH.
const PathVariable = "SPINDLE_GHC"

// Compiler is one installation of GHC.
type Compiler struct {
	Path        string   // absolute path of the ghc program
	Version     string   // such as "9.0.2"
	Target      string   // such as "x86_64-unknown-linux"
	LibDir      string   // what ghc --print-libdir prints
	PackageDB   string   // the global package database
	CC          string   // the C compiler that GHC itself calls
	IncludeDirs []string // where Rts.h, Cmm.h and DerivedConstants.h are

	// Info holds every field of ghc --info.
	Info map[string]string
}

// Find returns the compiler that $SPINDLE_GHC names, or else the ghc on PATH.
// It runs the compiler once, which takes tens of milliseconds.
func Find() (*Compiler, error) {
	path, err := locate()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, "--info")
	cmd.Env = Environ()
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s --info failed (%s); repair that GHC or set %s to another", path, failure(err), PathVariable)
	}
	info := parseInfo(string(out))
	c := &Compiler{
		Path:      path,
		Version:   info["Project version"],
		Target:    info["Target platform"],
		LibDir:    info["LibDir"],
		PackageDB: info["Global Package DB"],
		CC:        info["C compiler command"],
		Info:      info,
	}
	if c.Version == "" || c.PackageDB == "" {
		return nil, fmt.Errorf("%s does not answer --info as GHC does; set %s to a real ghc", path, PathVariable)
	}
	rts, err := c.Package("rts")
	if err != nil {
		return nil, err
	}
	c.IncludeDirs = rts.IncludeDirs
	return c, nil
}

// Executable returns the program behind Path, which is usually a script, and the
// arguments that such a script adds.
func (c *Compiler) Executable() (path string, args []string, err error) {
	for _, place := range []string{"bin/ghc", "../bin/ghc-" + c.Version, "../bin/ghc"} {
		path = filepath.Join(c.LibDir, place)
		if file, err := elf.Open(path); err == nil {
			return path, []string{"-B" + c.LibDir}, file.Close()
		}
	}
	return "", nil, fmt.Errorf("the executable behind %s is not in or beside %s; name it to spindle exec", c.Path, c.LibDir)
}

// Environ is the environment for runs of GHC that the user did not ask for.
// It lacks GHCRTS, which is meant for the user's program but which GHC would
// obey too. Its locale lets GHC handle paths that are not ASCII.
func Environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GHCRTS=") })
	if NoColor() {
		env = append(env, ColorsVariable+"=never")
	}
	return append(env, "LC_ALL=C.UTF-8")
}

// ColorsVariable names the environment variable that sets GHC's colours.
const ColorsVariable = "GHC_COLORS"

// NoColor reports whether $NO_COLOR, which GHC ignores, should turn off its
// colours. A setting of GHC's own comes first.
func NoColor() bool { return os.Getenv("NO_COLOR") != "" && os.Getenv(ColorsVariable) == "" }

func locate() (string, error) {
	name := os.Getenv(PathVariable)
	if name == "" {
		path, err := exec.LookPath("ghc")
		if err != nil {
			return "", fmt.Errorf("there is no ghc on PATH; install GHC (on Debian: sudo apt-get install ghc) or set %s to its path", PathVariable)
		}
		return filepath.Abs(path)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is %q, which is not a program; set it to the path of ghc, or unset it", PathVariable, name)
	}
	return filepath.Abs(path)
}

// failure describes a failed command by its own first words where it has any.
func failure(err error) string {
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		if line, _, _ := strings.Cut(strings.TrimSpace(string(exit.Stderr)), "\n"); line != "" {
			return line
		}
	}
	return err.Error()
}

const haskellString = `"((?:[^"\\]|\\.)*)"`

var (
	infoPair      = regexp.MustCompile(`\(` + haskellString + `,` + haskellString + `\)`)
	haskellEscape = regexp.MustCompile(`\\([0-9]+|.)`)
)

// parseInfo reads the output of ghc --info, a Haskell list of pairs of strings.
func parseInfo(text string) map[string]string {
	info := map[string]string{}
	for _, pair := range infoPair.FindAllStringSubmatch(text, -1) {
		info[unescape(pair[1])] = unescape(pair[2])
	}
	return info
}

// unescape undoes Haskell's show for the characters that occur in paths.
func unescape(s string) string {
	return haskellEscape.ReplaceAllStringFunc(s, func(escape string) string {
		code, err := strconv.Atoi(escape[1:])
		switch {
		case escape == `\&`:
			return ""
		case escape == `\t`:
			return "\t"
		case escape == `\n`:
			return "\n"
		case err != nil:
			return escape[1:]
		case 0xDC80 <= code && code <= 0xDCFF:
			// GHC's stand-in for a byte that its locale cannot decode.
			return string([]byte{byte(code)})
		}
		return string(rune(code))
	})
}
