// Package program loads and builds the Haskell programs of the test suite and
// the benchmarks. testdata/README.md describes the files that make up one.
package program

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Program is NAME.hs and the files beside it.
type Program struct {
	Name     string
	Dir      string
	GHCFlags []string
	RTSFlags []string
	// Needs lists features of package dialect, and flags of /proc/cpuinfo after "cpu:".
	Needs []string
	Runs  [][]string // the arguments of each run; there is at least one

	haskell, c string // the text of the sources
	stdout     string
	pattern    *regexp.Regexp // if not nil, stands in for stdout
	statuses   []int
}

// LoadDir loads every program in dir, in order of name.
func LoadDir(dir string) ([]*Program, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var programs []*Program
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".hs"); ok {
			p, err := Load(dir, name)
			if err != nil {
				return nil, err
			}
			programs = append(programs, p)
		}
	}
	return programs, nil
}

// Load loads dir/name.hs.
func Load(dir, name string) (*Program, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, ext := range []string{"hs", "c", "flags", "rts", "args", "stdout", "match", "exit", "needs"} {
		text, err := os.ReadFile(filepath.Join(dir, name+"."+ext))
		if err != nil && (ext == "hs" || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
		files[ext] = string(text)
	}

	p := &Program{
		Name:     name,
		Dir:      dir,
		GHCFlags: strings.Fields(files["flags"]),
		RTSFlags: strings.Fields(files["rts"]),
		Needs:    strings.Fields(files["needs"]),
		haskell:  files["hs"],
		c:        files["c"],
		stdout:   files["stdout"],
	}
	for line := range strings.SplitSeq(strings.TrimSpace(files["args"]), "\n") {
		p.Runs = append(p.Runs, strings.Fields(line))
	}
	if files["match"] != "" {
		if p.pattern, err = regexp.Compile(`\A` + files["match"] + `\z`); err != nil {
			return nil, fmt.Errorf("%s.match: %w", name, err)
		}
	}
	for word := range strings.FieldsSeq(files["exit"]) {
		status, err := strconv.Atoi(word)
		if err != nil {
			return nil, fmt.Errorf("%s.exit: %w", name, err)
		}
		p.statuses = append(p.statuses, status)
	}
	if p.statuses == nil {
		p.statuses = []int{0}
	}
	return p, nil
}

// Sources names the program's source files, from its folder.
func (p *Program) Sources() []string {
	if p.c == "" {
		return []string{p.Name + ".hs"}
	}
	return []string{p.Name + ".hs", p.Name + ".c"}
}

// CheckStatus reports an exit status that the program should not end with.
func (p *Program) CheckStatus(status int) error {
	if !slices.Contains(p.statuses, status) {
		return fmt.Errorf("exit status %d, want %s", status, strings.Trim(fmt.Sprint(p.statuses), "[]"))
	}
	return nil
}

// CheckStdout reports the first wrong line in the output of all the runs.
func (p *Program) CheckStdout(stdout string) error {
	if p.pattern != nil {
		if !p.pattern.MatchString(stdout) {
			return fmt.Errorf("stdout %q does not match %q", stdout, p.pattern)
		}
		return nil
	}
	got, want := strings.SplitAfter(stdout, "\n"), strings.SplitAfter(p.stdout, "\n")
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Errorf("line %d of stdout differs:\n got %q\nwant %q", i+1, got[i], want[i])
		}
	}
	return nil
}

// Status is an exit status as a shell reports it: 128+n for signal n.
func Status(ws syscall.WaitStatus) int {
	if ws.Signaled() {
		return 128 + int(ws.Signal())
	}
	return ws.ExitStatus()
}
