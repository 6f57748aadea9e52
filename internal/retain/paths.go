package retain

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/heapgraph"
)

// Step is one object on a path, or a few that follow each other so many times.
type Step struct {
	Types []string `json:"types"`
	Times int      `json:"times"`
}

func tracePaths(r *heapgraph.Reader, holders []*Holder) error {
	g, err := readGraph(r)
	if err != nil {
		return err
	}
	before := g.shortestPaths(r.Roots)
	kinds := g.first // the graph has served
	if err := r.Each(func(object, kind int) { kinds[object] = int32(kind) }, nil); err != nil {
		return err
	}
	for _, h := range holders {
		path, at := g.targets[:0], h.largest
		for ; at >= 0; at = before[at] {
			if name := r.Kinds[kinds[at]].Name; name != heapgraph.StackChunk && name != "thread" {
				path = append(path, kinds[at])
			}
		}
		slices.Reverse(path)
		h.Root, h.Path = r.Roots[^at].Name, fold(len(path), func(i int) string { return r.Kinds[path[i]].Name })
	}
	return nil
}

// fold joins what repeats, and then cuts out the middle of a path that is still long.
func fold(length int, name func(int) string) []Step {
	const longestPattern, keptAtEachEnd = 4, 12
	steps, skipped := []Step{}, 0
	for at := 0; at < length; {
		size, times := 1, 1
		for pattern := 1; pattern <= longestPattern; pattern++ {
			end := at + pattern
			for end < length && name(end) == name(end-pattern) {
				end++
			}
			if repeats := (end - at) / pattern; repeats > 1 && repeats*pattern > size*times {
				size, times = pattern, repeats
			}
		}
		step := Step{Times: times}
		for i := range size {
			step.Types = append(step.Types, name(at+i))
		}
		if steps, at = append(steps, step), at+size*times; len(steps) > 2*keptAtEachEnd {
			skipped += steps[keptAtEachEnd].Times * len(steps[keptAtEachEnd].Types)
			steps = slices.Delete(steps, keptAtEachEnd, keptAtEachEnd+1)
		}
	}
	if skipped > 0 {
		steps = slices.Insert(steps, keptAtEachEnd, Step{[]string{"other objects"}, skipped})
	}
	return steps
}
