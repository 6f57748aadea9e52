package host

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMemoryLimit(t *testing.T) {
	const (
		v1 = "30 24 0:26 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
		v2 = "29 24 0:25 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"
	)
	for name, c := range map[string]struct {
		groups, mounts string
		files          map[string]string
		want           uint64
	}{
		"no cgroups":                  {},
		"version 2":                   {"0::/\n", v2, map[string]string{"memory.max": "536870912\n", "memory.high": "max\n"}, 512 << 20},
		"version 2, throttled first":  {"0::/a\n", v2, map[string]string{"a/memory.max": "2000\n", "a/memory.high": "1000\n"}, 1000},
		"version 2, a tighter parent": {"0::/a/b\n", v2, map[string]string{"a/b/memory.max": "max\n", "a/memory.max": "3000\n"}, 3000},
		"version 1 beside version 2": {
			"4:memory:/a\n1:cpu:/\n0::/\n", v2 + v1, map[string]string{"memory/a/memory.limit_in_bytes": "4096\n", "memory.max": "1\n"}, 4096,
		},
		"version 1, no limit": {"4:memory:/\n", v1, map[string]string{"memory/memory.limit_in_bytes": "9223372036854771712\n"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, MemoryLimit(func(path string) string {
				switch path {
				case "/proc/self/cgroup":
					return c.groups
				case "/proc/self/mountinfo":
					return c.mounts
				}
				return c.files[strings.TrimPrefix(path, "/sys/fs/cgroup/")]
			}))
		})
	}
}
