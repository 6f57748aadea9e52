package heapview

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkCommands runs whole commands, and reports their CPU time and peak
// memory, which a busy machine disturbs less than the time on the clock.
func BenchmarkCommands(b *testing.B) {
	dir := b.TempDir()
	spindle := filepath.Join(dir, "spindle")
	out, err := exec.Command("go", "build", "-o", spindle, "../../cmd/spindle").CombinedOutput()
	require.NoError(b, err, "%s", out)
	for name, text := range map[string][]byte{"dense.hp": synthetic(500, 500, 6700), "sparse.hp": synthetic(10_000, 100, 10_000)} {
		b.Logf("%s has %.1f MB", name, float64(len(text))/1e6)
		require.NoError(b, os.WriteFile(filepath.Join(dir, name), text, 0o666))
	}
	for _, line := range []string{
		"hp2ps -c dense.hp", "spindle hp2ps -c dense.hp", "spindle heap dense.hp -o x.svg",
		"spindle heap dense.hp -o x.png", "spindle heap dense.hp -o x.html",
		"spindle heap sparse.hp -o x.svg", "spindle heap sparse.hp -o x.html",
	} {
		b.Run(line, func(b *testing.B) {
			args := strings.Fields(line)
			if args[0] == "spindle" {
				args[0] = spindle
			}
			var cpu, peak float64
			for b.Loop() {
				// A child of this process would inherit its peak; GNU time's does not.
				cmd := exec.Command("time", append([]string{"-f", "%M"}, args...)...)
				cmd.Dir = dir
				out, err := cmd.CombinedOutput()
				require.NoError(b, err, "%s", out)
				kib, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
				require.NoError(b, err)
				cpu, peak = cpu+(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds(), max(peak, kib*1024/1e6)
			}
			b.ReportMetric(cpu/float64(b.N), "cpu-s/op")
			b.ReportMetric(peak, "peak-MB")
		})
	}
}
