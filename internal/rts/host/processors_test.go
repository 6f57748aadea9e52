package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuota(t *testing.T) {
	const (
		other  = "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
		v2     = other + "30 22 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
		cpuset = "31 22 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
		v1     = cpuset + "32 22 0:28 / /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
	)
	type files = map[string]string
	for name, c := range map[string]struct {
		groups, mounts string
		files          files
		want           int
	}{
		"no /proc":          {"", "", nil, 88},
		"not mounted":       {"0::/a\n", other, files{"/cg/a/cpu.max": "100000 100000\n"}, 88},
		"v2 unlimited":      {"0::/a\n", v2, files{"/cg/a/cpu.max": "max 100000\n"}, 88},
		"v2 rounds up":      {"0::/a\n", v2, files{"/cg/a/cpu.max": "250000 100000\n"}, 3},
		"v2 under one":      {"0::/a\n", v2, files{"/cg/a/cpu.max": "1000 100000\n"}, 1},
		"v2 above the mask": {"0::/a\n", v2, files{"/cg/a/cpu.max": "9900000 100000\n"}, 88},
		"v2 malformed":      {"0::/a\n", v2, files{"/cg/a/cpu.max": "5 0\n", "/cg/cpu.max": "7"}, 88},
		"v2 namespace root": {"0::/\n", v2, files{"/cg/cpu.max": "200000 100000\n"}, 2},
		"v2 outside":        {"0::/../b\n", v2, files{"/cg/cpu.max": "200000 100000\n"}, 88},
		"v2 nested": {"0::/a/b:c/d\n", v2, files{
			"/cg/a/cpu.max": "800000 100000\n", "/cg/a/b:c/cpu.max": "200000 50000\n", "/cg/a/b:c/d/cpu.max": "600000 100000\n"}, 4},
		"escaped mount": {"0::/a\n", `1 1 0:1 / /c\040g rw - cgroup2 none rw`, files{"/c g/a/cpu.max": "2 1\n"}, 2},
		"other subtree": {"0::/ab\n", "1 1 0:1 /a /cg rw - cgroup2 none rw\n", files{"/cg/cpu.max": "2 1\n"}, 88},
		"v1 nested": {"5:cpuset:/x\n4:cpu,cpuacct:/a/b\n", v1, files{
			"/cg/cpu/a/b/cpu.cfs_quota_us": "-1\n", "/cg/cpu/a/b/cpu.cfs_period_us": "100000\n",
			"/cg/cpu/a/cpu.cfs_quota_us": "500000\n", "/cg/cpu/a/cpu.cfs_period_us": "100000\n"}, 5},
		"v1 container": {"4:cpu:/docker/f00\n", "1 1 0:1 /docker/f00 /cg ro - cgroup cgroup rw,cpu\n", files{
			"/cg/cpu.cfs_quota_us": "150000\n", "/cg/cpu.cfs_period_us": "100000\n"}, 2},
		"hybrid": {"0::/a\n4:cpu,cpuacct:/\n", v2 + v1, files{
			"/cg/a/cpu.max": "1 1\n", "/cg/cpu/cpu.cfs_quota_us": "6\n", "/cg/cpu/cpu.cfs_period_us": "1\n"}, 6},
	} {
		t.Run(name, func(t *testing.T) {
			proc := files{"/proc/self/cgroup": c.groups, "/proc/self/mountinfo": c.mounts}
			assert.Equal(t, c.want, withinQuota(88, func(path string) string { return proc[path] + c.files[path] }))
		})
	}
}

func TestReadFileReadsToTheEnd(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "list"), strings.Repeat("1023,", 5000)
	assert.Empty(t, ReadFile(path))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	assert.Equal(t, text, ReadFile(path))
}

func TestAffinityAgreesWithGo(t *testing.T) {
	mask, err := Affinity()
	require.NoError(t, err)
	assert.Len(t, mask.Members(), AllowedProcessors())
}

func TestPreferredNodeCoversGrowth(t *testing.T) {
	a := Arena{Base: 0x7100_0000_0000 >> 4, Limit: 8 * HugePageSize}
	defer a.Close()
	a.Grow(HugePageSize)
	if err := a.PreferNode(0); err != nil {
		t.Skipf("no memory policies here: %v", err)
	}
	a.Grow(a.Limit)
	// The kernel merges the two mappings only if their policies agree.
	assert.Contains(t, ReadFile("/proc/self/maps"), "71000000000-71001000000 ")
	assert.Contains(t, ReadFile("/proc/self/numa_maps"), "71000000000 prefer:0")
}

func BenchmarkQuota(b *testing.B) {
	for b.Loop() {
		withinQuota(88, ReadFile)
	}
}
