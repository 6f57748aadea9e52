package bench

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/program"
)

// measure runs a shell script in place of a program that should print "ok".
func measure(t *testing.T, script string) (Sample, error) {
	dir := t.TempDir()
	for name, text := range map[string]string{"p.hs": "", "p.stdout": "ok\n", "p": "#!/bin/sh\n" + script} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o777))
	}
	p, err := program.Load(dir, "p")
	require.NoError(t, err)
	m, err := NewMeter(t.Context(), "gcc", dir, time.Minute)
	require.NoError(t, err)
	return m.Run(t.Context(), p, filepath.Join(dir, "p"), nil)
}

func TestPeakMemoryIsTheProgramsOwn(t *testing.T) {
	ballast := bytes.Repeat([]byte{1}, 200<<20)
	small, err := measure(t, "echo ok")
	require.NoError(t, err)
	assert.Less(t, small.PeakMB, 20.0, "the size of this process must not show")
	runtime.KeepAlive(ballast)

	large, err := measure(t, "echo ok; exec dd if=/dev/zero of=/dev/null bs=64M count=1")
	require.NoError(t, err)
	assert.InDelta(t, 64, large.PeakMB, 20)
}

func TestWrongRunsAreErrors(t *testing.T) {
	_, err := measure(t, "echo no")
	assert.ErrorContains(t, err, "line 1 of stdout differs")
	_, err = measure(t, "echo ok; kill -TERM $$")
	assert.ErrorContains(t, err, "exit status 143")
}

func TestMedian(t *testing.T) {
	assert.Equal(t, 2.0, median([]float64{9, 1, 2}))
	assert.Equal(t, 2.5, median([]float64{3, 9, 1, 2}))
}

func TestTable(t *testing.T) {
	var out strings.Builder
	table := NewTable(&out, []Contender{{Name: "stock"}, {Name: "spindle"}}, false)
	table.Add("a", []Sample{{Seconds: 1, PeakMB: 10}, {Seconds: 2, PeakMB: 10}})
	table.Add("b", []Sample{{Seconds: 4, PeakMB: 10}, {Seconds: 2, PeakMB: 40}})
	table.Summarize()
	assert.Equal(t, `
                              wall time, s |           peak memory, MB
program              stock   spindle ratio |     stock   spindle ratio
a                    1.000     2.000  2.00 |      10.0      10.0  1.00
b                    4.000     2.000  0.50 |      10.0      40.0  4.00
geometric mean                        1.00 |                      2.00
worst                                 2.00 |                      4.00
`, "\n"+out.String())
}
