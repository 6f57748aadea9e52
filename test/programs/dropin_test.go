package programs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spindle-rts/spindle/internal/program"
	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

// wayOf reads the way from the program's own flags.
func wayOf(t *testing.T, p *program.Program) program.Way {
	way := program.Way{Runtime: runtimeUnderTest(), Threaded: slices.Contains(p.GHCFlags, "-threaded")}
	switch {
	case slices.Contains(p.GHCFlags, "-prof"):
		way.Variant = profiledVariant(t)
	case slices.Contains(p.GHCFlags, "-dynamic"):
		way.Variant = rtsbuild.Dynamic
	}
	return way
}

// Each of these does something that works on the stock runtime, and exits with zero if it holds.
func TestDropIn(t *testing.T) {
	t.Parallel()
	for _, p := range loadFolder(t, "drop-in") {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			if strings.HasPrefix(p.Name, "seeded-") || strings.HasPrefix(p.Name, "own-") {
				skipOnStock(t)
			}
			command := []string{build(t, p, wayOf(t, p))}
			script := filepath.Join(p.Dir, p.Name+".sh")
			if _, err := os.Stat(script); err == nil {
				command = []string{"env", "PROG=" + command[0], "HERE=" + p.Dir, "sh", script}
			}
			o := run(t, command...)
			assert.Zero(t, o.status, "stdout:\n%s\nstderr:\n%s", clip(o.stdout), clip(o.stderr))
		})
	}
}
