package programs

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/program"
)

var soakCount = flag.Int("soak", 0, "run TestSoak, with this many runs of each program at each capability count")

var concurrentName = regexp.MustCompile(`^(conc|smp|fork)-|^ffi-(bound|c-handlers|foreign|interruptible|safe|try)|^os-(fork|pipes|sig)|^SqueezeMT$`)

func isConcurrent(p *program.Program) bool {
	return concurrentName.MatchString(p.Name) || filepath.Base(p.Dir) == "races"
}

func TestSoak(t *testing.T) {
	if *soakCount <= 0 {
		t.Skip("make soak runs this")
	}
	for _, p := range loadPrograms(t) {
		if isConcurrent(p) {
			t.Run(p.Name, func(t *testing.T) { soak(t, p, *soakCount) })
		}
	}
	for _, long := range []struct{ test, program, arguments string }{
		{"fork-1000", "fork-children", "1000"},
		{"fork-100-generations", "fork-chain", "100"},
		{"heap-model-long", "smp-heap-model", fmt.Sprint(*soakCount, " 8 ", 200**soakCount, " 2000")},
	} {
		t.Run(long.test, func(t *testing.T) {
			p := load(t, "conformance", long.program)
			p.Runs = [][]string{strings.Fields(long.arguments)}
			soak(t, p, 1)
		})
	}
}

// soak runs a program count times at -N2 and at -N8, each up to its first failure.
func soak(t *testing.T, p *program.Program, count int) {
	t.Parallel()
	nurseries := [][]string{cycleFlags("-A32k"), cycleFlags(verifyFlags()...), cycleFlags("-A16k"), {"-A128k"}}
	for _, caps := range []string{"N2", "N8"} {
		t.Run(caps, func(t *testing.T) {
			for i := range count {
				commands := prepare(t, p, variant{caps, true, slices.Concat([]string{"-" + caps}, nurseries[i%len(nurseries)])})
				if o, err := attempt(t, p, commands); err != nil {
					var script strings.Builder
					for _, command := range commands {
						fmt.Fprintln(&script, strings.Join(command, " "))
					}
					t.Fatalf("run %d of %d: %v\n%soutput kept in %s\nstderr:\n%s",
						i+1, count, err, &script, keep(t, p.Name+"-"+caps, script.String(), o), clip(o.stderr))
				}
			}
		})
	}
}

// attempt returns the joint output of a program's runs, and what is wrong with them.
func attempt(t *testing.T, p *program.Program, commands [][]string) (outcome, error) {
	var all outcome
	for _, command := range commands {
		o := execute(t, command)
		all.stdout, all.stderr = all.stdout+o.stdout, all.stderr+o.stderr
		if o.hung {
			return all, errors.New("hung")
		}
		if err := p.CheckStatus(o.status); err != nil {
			return all, err
		}
	}
	return all, p.CheckStdout(all.stdout)
}

// keep saves a failure in a new folder, which it returns.
func keep(t *testing.T, name, script string, o outcome) string {
	parent, err := filepath.Abs(filepath.Join(root, "build", "soak"))
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(parent, 0o777))
	dir, err := os.MkdirTemp(parent, name+"-")
	require.NoError(t, err)
	for file, text := range map[string]string{"command": script, "stdout": o.stdout, "stderr": o.stderr} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o666))
	}
	return dir
}
