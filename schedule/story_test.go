package schedule

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var steps = []Step{
	{Thread: 1, At: Finishes},
	{Thread: 5, Label: "tab\t\"and\"\nbreak", At: Commit, Objects: []string{"TVar 4", "TVar 5 written"}, PreemptedFor: 7, Code: []uint64{4096, 1 << 40}},
}

func lineOf(s Step) string { return strings.TrimSuffix(string(s.AppendTo(nil)), "\n") }

func TestStepRoundTrip(t *testing.T) {
	for _, want := range steps {
		assert.NotContains(t, lineOf(want), "\n")
		got, err := ParseStep(lineOf(want))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestParseStepRejects(t *testing.T) {
	for _, line := range []string{"", "1 \"\" fork  0", "x\t\"\"\tfork\t\t0", "1\tbare\tfork\t\t0", "1\t\"\"\tspoon\t\t0", "1\t\"\"\tfork\t\t0\tx"} {
		_, err := ParseStep(line)
		assert.Error(t, err, "%q", line)
	}
}

func FuzzParseStep(f *testing.F) {
	for _, s := range steps {
		f.Add(lineOf(s))
	}
	f.Fuzz(func(t *testing.T, line string) {
		if s, err := ParseStep(line); err == nil {
			again, err := ParseStep(lineOf(s))
			require.NoError(t, err)
			require.Equal(t, s, again)
		}
	})
}
