package programs

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/program"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Placement is Spindle's own promise, so -stock does not apply.
func buildForPlacement(t *testing.T, folder, name string) string {
	t.Helper()
	p, err := program.Load(filepath.Join(root, "testdata", folder), name)
	require.NoError(t, err)
	return build(t, p, program.Way{Runtime: program.Spindle, Threaded: true})
}

const crowded = `\A[^\n]*more capabilities than CPUs[^\n]*\n\z`

func TestPlacementPinsEveryCapability(t *testing.T) {
	t.Parallel()
	exe := buildForPlacement(t, "tickets", "ManyCaps")
	allowed, err := host.Affinity()
	require.NoError(t, err)
	cpus, usable := allowed.Members(), host.Processors()
	n, last := len(cpus), cpus[len(cpus)-1]

	for _, c := range []struct {
		prefix, flags  string
		caps, distinct int
		stderr         string
	}{
		{"", "-N -qa", usable, usable, `\A\z`},
		{"", "-N -qa --numa", usable, usable, `\A\z`},
		{"", fmt.Sprintf("-N%d -qa", n+3), n + 3, n, crowded},
		{fmt.Sprintf("taskset -c %d", last), "-N -qa", 1, 1, `\A\z`},
	} {
		o := run(t, append(append(strings.Fields(c.prefix), exe, "+RTS"), strings.Fields(c.flags)...)...)
		assert.Zero(t, o.status)
		assert.Equal(t, fmt.Sprintf("capabilities %d pinned %[1]d distinct %d\n", c.caps, c.distinct), o.stdout)
		assert.Regexp(t, c.stderr, o.stderr)
	}
}

func TestPlacementFollowsGrowthAndSparesTheMonitor(t *testing.T) {
	t.Parallel()
	n := host.AllowedProcessors()
	o := run(t, buildForPlacement(t, "placement", "Grow"), fmt.Sprint(n+1), "+RTS", "-qa")
	assert.Zero(t, o.status)
	assert.Equal(t, fmt.Sprintf("processors %d\npinned %d distinct %d\nmonitor %[3]d\n", host.Processors(), n+1, n), o.stdout)
	assert.Regexp(t, crowded, o.stderr)
}
