package retain

import "slices"

// dominate turns parents into immediate dominators, by Semi-NCA (Georgiadis, 2005).
func (t *tree) dominate() {
	slices.Sort(t.others)
	n := len(t.parent)
	semi := make([]int32, n)
	// A node that is done has an ancestor, and least is the lowest semidominator on the way there.
	ancestor, least := slices.Clone(t.parent), make([]int32, n)
	path := make([]int32, 0, n)
	lowest := func(v, done int32) int32 {
		if v < done {
			return v
		}
		for at := v; ancestor[at] >= done; at = ancestor[at] {
			path = append(path, at)
		}
		for _, at := range slices.Backward(path) {
			least[at], ancestor[at] = min(least[at], least[ancestor[at]]), ancestor[ancestor[at]]
		}
		path = path[:0]
		return least[v]
	}
	others := t.others
	for w := int32(n - 1); w > 0; w-- {
		semi[w] = t.parent[w]
		for ; len(others) > 0 && int32(others[len(others)-1]>>32) == w; others = others[:len(others)-1] {
			semi[w] = min(semi[w], lowest(int32(others[len(others)-1]), w+1))
		}
		least[w] = semi[w]
	}
	// Many nodes may share a long way up, so each keeps a jump towards the top (Myers, 1983).
	depth, jump := least, ancestor
	depth[0], jump[0] = 0, 0
	for w := 1; w < n; w++ {
		up := t.parent[w]
		for up > semi[w] {
			if jump[up] > semi[w] {
				up = jump[up]
			} else {
				up = t.parent[up]
			}
		}
		t.parent[w], depth[w], jump[w] = up, depth[up]+1, up
		if far := jump[up]; depth[up]-depth[far] == depth[far]-depth[jump[far]] {
			jump[w] = jump[far]
		}
	}
	t.others = nil
}
