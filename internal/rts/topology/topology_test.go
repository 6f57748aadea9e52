package topology

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/host"
)

// fixture is a sysfs.
type fixture map[string]string

func (f fixture) read(path string) string { return f[path] }

// generate makes nodes of size CPUs each, two to a core. Siblings have adjacent numbers.
func generate(nodes, size int) fixture {
	f := fixture{
		sysfs + "cpu/online":  fmt.Sprintf("0-%d\n", nodes*size-1),
		sysfs + "node/online": fmt.Sprintf("0-%d\n", nodes-1),
	}
	for node := range nodes {
		f[fmt.Sprintf("%snode/node%d/cpulist", sysfs, node)] = fmt.Sprintf("%d-%d\n", node*size, (node+1)*size-1)
	}
	for cpu := range nodes * size {
		f[siblingsFile(cpu)] = fmt.Sprintf("%d-%d\n", cpu&^1, cpu|1)
	}
	return f
}

func siblingsFile(cpu int) string {
	return fmt.Sprintf("%scpu/cpu%d/topology/thread_siblings_list", sysfs, cpu)
}

// kernel records what a Placement asks for.
type kernel struct {
	*Placement
	affinity, nurseries []int
	warnings            []string
	refusal             error
}

func boot(f fixture, allowed string, policy Policy) *kernel {
	k := &kernel{}
	k.Placement = plan(Read(f.read, parseList(allowed)), policy, system{
		setAffinity: func(m host.Mask) error { k.affinity = m.Members(); return k.refusal },
		preferNode:  func(_ *host.Arena, node int) error { k.nurseries = append(k.nurseries, node); return k.refusal },
		warn:        func(format string, args ...any) { k.warnings = append(k.warnings, fmt.Sprintf(format, args...)) },
	})
	return k
}

// start adds n capabilities, and returns their CPUs one after another.
func (k *kernel) start(n int) (cpus []int) {
	for c := range n {
		k.Add(c, nil)
		k.Bind(c)
		cpus = append(cpus, k.affinity...)
	}
	return cpus
}

func TestLargeMachines(t *testing.T) {
	for _, shape := range [][2]int{{2, 44}, {4, 64}, {2, 1024}} {
		for _, numa := range []bool{false, true} {
			nodes, size := shape[0], shape[1]
			t.Run(fmt.Sprintf("%dx%d/numa=%v", nodes, size, numa), func(t *testing.T) {
				n := nodes * size
				k := boot(generate(nodes, size), "0-4095", Policy{Pin: true, NUMA: numa, Nodes: AllNodes})
				cpus := k.start(n)
				require.Len(t, cpus, n)
				var used host.Mask
				for c, cpu := range cpus {
					used.Add(cpu)
					require.Equal(t, c >= n/2, cpu%2 == 1, "whole cores come first")
					if numa {
						require.Equal(t, c%nodes, cpu/size)
						require.Equal(t, c%nodes, k.nurseries[c])
					}
				}
				assert.Len(t, used.Members(), n)
				assert.Equal(t, numa, k.nurseries != nil)
				assert.Empty(t, k.warnings)
			})
		}
	}
}

func TestSparseAndOffline(t *testing.T) {
	f := fixture{
		sysfs + "cpu/online":          "0-2,64-65,1500\n",
		sysfs + "node/online":         "0,2,70\n",
		sysfs + "node/node0/cpulist":  "0-1,64-65\n",
		sysfs + "node/node2/cpulist":  "\n",
		sysfs + "node/node70/cpulist": "2-3,1500\n",
		siblingsFile(0):               "0,64\n",
		siblingsFile(1):               "1,65\n",
		siblingsFile(2):               "2\n",
		siblingsFile(64):              "0,64\n",
	}
	want := Machine{NUMA: true, Groups: []Group{{0, []Core{{1, 65}, {64}}}, {70, []Core{{2}, {1500}}}}}
	assert.Equal(t, want, Read(f.read, parseList("1-2000")))
	assert.Equal(t, []int{1, 64, 2, 1500, 65}, boot(f, "1-2000", Policy{Pin: true}).start(5))

	k := boot(f, "1-2000", Policy{Pin: true, NUMA: true, Nodes: AllNodes})
	assert.Equal(t, []int{1, 2, 64, 1500, 65}, k.start(5))
	assert.Equal(t, []int{0, 70, 0, 70, 0}, k.nurseries)
}

func TestWithoutSysfs(t *testing.T) {
	k := boot(nil, "3,70", Policy{Pin: true, NUMA: true, Nodes: AllNodes})
	assert.Equal(t, []int{3, 70}, k.start(2))
	assert.Empty(t, k.nurseries)
	assert.Empty(t, k.warnings)
}

func TestNodeMask(t *testing.T) {
	k := boot(generate(4, 2), "0-6", Policy{NUMA: true, Nodes: 0b1010})
	assert.Equal(t, []int{2, 3, 6, 2, 3}, k.start(3))
	assert.Equal(t, []int{1, 3, 1}, k.nurseries)
	k.BindToNode(3)
	assert.Equal(t, []int{6}, k.affinity)
	k.Unbind()
	assert.Equal(t, []int{2, 3, 6}, k.affinity)
	assert.Empty(t, k.warnings)

	k = boot(generate(2, 2), "0-3", Policy{NUMA: true, Nodes: 0b100})
	assert.Equal(t, []int{0, 1, 2, 3}, k.start(2))
	require.Len(t, k.warnings, 1)
	assert.Contains(t, k.warnings[0], "--numa=4 names no node")
}

func TestCrowdingWarnsOnce(t *testing.T) {
	k := boot(generate(1, 4), "1-2", Policy{Pin: true})
	assert.Equal(t, []int{1, 2, 1, 2, 1}, k.start(5))
	require.Len(t, k.warnings, 1)
	assert.Contains(t, k.warnings[0], "more capabilities than CPUs")
}

func TestRefusalWarnsOnce(t *testing.T) {
	for _, numa := range []bool{false, true} {
		k := boot(generate(2, 2), "0-3", Policy{Pin: true, NUMA: numa, Nodes: AllNodes})
		k.refusal = syscall.EPERM
		k.start(4)
		assert.Equal(t, []int{0, 1, 2, 3}, k.affinity, "the thread is set free")
		require.Len(t, k.warnings, 1)
		assert.Regexp(t, "refused.*not permitted", k.warnings[0])
	}
}

func TestMalformedListsAreEmpty(t *testing.T) {
	for _, text := range []string{"", "x", "-1", "1-", "3-1", "1--2", "1,,2", "0-99999999999"} {
		assert.Empty(t, parseList(text), text)
	}
}
