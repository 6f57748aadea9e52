// Package topology knows how the machine's processors are arranged, and places
// capabilities on them for -qa and --numa. docs/placement.md has the rules.
//
// A machine has groups, which are NUMA nodes; a group has cores; a core has one or
// more CPUs, its SMT siblings. Numbers are the kernel's, and may have gaps.
package topology

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Machine is the part of the machine that the program may use.
type Machine struct {
	Groups []Group
	// NUMA is set if the whole machine has several nodes, usable or not.
	NUMA bool
}

// Group is a NUMA node with at least one usable CPU.
type Group struct {
	Node  int
	Cores []Core
}

// Core lists the usable CPUs that share a core.
type Core []int

const sysfs = "/sys/devices/system/"

// Read describes the allowed CPUs that are online. Where sysfs is silent, a CPU
// is a core of its own on the first node.
func Read(read host.Files, allowed host.Mask) Machine {
	usable := allowed.Members()
	if online := parseList(read(sysfs + "cpu/online")); slices.ContainsFunc(usable, online.Has) {
		usable = filter(usable, online.Has)
	}
	nodes := parseList(read(sysfs + "node/online")).Members()
	if len(nodes) == 0 {
		nodes = []int{0}
	}
	nodeOf := make(map[int]int, len(usable)) // an index in nodes
	for i, node := range nodes {
		for _, cpu := range parseList(read(sysfs + "node/node" + strconv.Itoa(node) + "/cpulist")).Members() {
			nodeOf[cpu] = i
		}
	}
	m := Machine{NUMA: len(nodes) > 1}
	for i, node := range nodes {
		if cpus := filter(usable, func(cpu int) bool { return nodeOf[cpu] == i }); len(cpus) > 0 {
			m.Groups = append(m.Groups, Group{node, readCores(read, cpus)})
		}
	}
	return m
}

func readCores(read host.Files, cpus []int) (cores []Core) {
	for len(cpus) > 0 {
		siblings := parseList(read(sysfs + "cpu/cpu" + strconv.Itoa(cpus[0]) + "/topology/thread_siblings_list"))
		siblings.Add(cpus[0])
		cores = append(cores, filter(cpus, siblings.Has))
		cpus = slices.DeleteFunc(cpus, siblings.Has)
	}
	return cores
}

func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, x := range all {
		if keep(x) {
			kept = append(kept, x)
		}
	}
	return kept
}

// parseList reads a list such as "0-3,8". A malformed one is empty.
func parseList(text string) (set host.Mask) {
	for item := range strings.SplitSeq(strings.TrimSpace(text), ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || last >= host.MaxProcessors {
			return nil
		}
		for n := first; n <= last; n++ {
			set.Add(n)
		}
	}
	return set
}
