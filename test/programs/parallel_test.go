package programs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParallelFlags(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"smp-blackholes", "smp-sparks", "smp-stm", "smp-throwto"} {
		for _, option := range []string{"-qm", "-qg", "-qg1", "-qn1", "-qn3"} {
			t.Run(name+"/"+option[1:], func(t *testing.T) {
				t.Parallel()
				check(t, load(t, "conformance", name), variant{"N4", true, []string{"-N4", "-A128k", option}})
			})
		}
	}
}

func TestSparkStatisticsAddUp(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"-N1", "-N2", "-N8 -A64k", "-N2 -e16"} {
		t.Run(flags, func(t *testing.T) {
			overflows := strings.Contains(flags, "-e")
			if overflows && *onStock {
				t.Skip("the stock runtime loses count of sparks when a pool overflows")
			}
			o := runScript(t, load(t, "conformance", "smp-sparks"), true, `exec "$0" +RTS -s `+flags)
			require.Zero(t, o.status, clip(o.stderr))
			_, line, _ := strings.Cut(o.stderr, "SPARKS:")
			line, _, _ = strings.Cut(line, "\n")
			var total, converted, overflowed, dud, collected, fizzled int
			_, err := fmt.Sscanf(line, "%d (%d converted, %d overflowed, %d dud, %d GC'd, %d fizzled)",
				&total, &converted, &overflowed, &dud, &collected, &fizzled)
			require.NoError(t, err, o.stderr)
			assert.Equal(t, 4000, total, line)
			assert.Equal(t, total, converted+overflowed+dud+collected+fizzled, line)
			assert.GreaterOrEqual(t, dud, 1000, line)
			if overflows {
				assert.Positive(t, overflowed, line)
			}
		})
	}
}
