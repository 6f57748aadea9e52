// Package retain finds, in a heap snapshot, what is big and why it is alive.
//
// A gigabyte of heap has fifty million objects, so each stage keeps a few arrays of 32 bits, and
// reads the file again rather than keep what a later one needs.
package retain

import (
	"runtime/debug"

	"github.com/spindle-rts/spindle/internal/rts/heapgraph"
)

// graph has the pointers of object i in targets[first[i]:first[i+1]].
type graph struct{ first, targets []int32 }

func readGraph(r *heapgraph.Reader) (*graph, error) {
	g := &graph{make([]int32, r.Objects+1), make([]int32, 0, r.Pointers)}
	err := r.Each(func(number, _ int) { g.first[number] = int32(len(g.targets)) }, func(target int) { g.targets = append(g.targets, int32(target)) })
	g.first[r.Objects] = int32(len(g.targets))
	return g, err
}

// release gives back the arrays of the last stage.
func release() { debug.FreeOSMemory() }

// tree numbers the reachable objects from 1 in depth-first order. Node 0 stands above all the roots.
type tree struct {
	// node is that of each object, or zero.
	node []int32
	// parent is by node. It ends up as the immediate dominator.
	parent []int32
	// others are the pointers that are not the tree's, each as its target's node and then its source's.
	others []uint64
}

func (g *graph) search(roots []heapgraph.Root) *tree {
	objects := len(g.first) - 1
	t := &tree{node: make([]int32, objects), parent: make([]int32, 1, objects+1), others: make([]uint64, 0, len(g.targets)+len(roots))}
	type visit struct{ object, next int32 }
	stack, strong := make([]visit, 0, objects), int32(0)
	arrive := func(from, object int32) {
		switch to := t.node[object]; {
		case to == 0:
			t.node[object], t.parent = int32(len(t.parent)), append(t.parent, from)
			stack = append(stack, visit{object, g.first[object]})
		case to >= strong && t.parent[to] != 0 && t.parent[to] != from:
			t.others = append(t.others, uint64(to)<<32|uint64(from))
		}
	}
	for _, weak := range []bool{false, true} {
		for _, root := range roots {
			if root.Weak == weak {
				arrive(0, int32(root.Object))
			}
			for len(stack) > 0 {
				if top := &stack[len(stack)-1]; top.next < g.first[top.object+1] {
					top.next++
					arrive(t.node[top.object], g.targets[top.next-1])
				} else {
					stack = stack[:len(stack)-1]
				}
			}
		}
		// What only weak pointers hold has no part in keeping the rest alive.
		strong = int32(len(t.parent))
	}
	return t
}

// shortestPaths returns for each object the one before it on such a path, or for a root the
// complement of its position. Of two paths that are as short, that from the earlier root wins.
func (g *graph) shortestPaths(roots []heapgraph.Root) []int32 {
	before, queue := make([]int32, len(g.first)-1), make([]int32, 0, len(g.first)-1)
	for i := range before {
		before[i] = unreached
	}
	arrive := func(from, object int32) {
		if before[object] == unreached {
			before[object], queue = from, append(queue, object)
		}
	}
	next := 0
	for _, weak := range []bool{false, true} {
		for i, root := range roots {
			if root.Weak == weak {
				arrive(^int32(i), int32(root.Object))
			}
		}
		for ; next < len(queue); next++ {
			for _, target := range g.targets[g.first[queue[next]]:g.first[queue[next]+1]] {
				arrive(queue[next], target)
			}
		}
	}
	return before
}

const unreached = heapgraph.MaxObjects + 1
