package gc

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

type objectList = host.List[abi.Closure]

// generations lists objects without keeping them alive. During a cycle, old may hold zeros.
type generations struct {
	young, old objectList
	sieve      sieve[abi.Closure]
}

// take returns the objects that a collection must look at, for refiling.
func (g *generations) take(major bool) []abi.Closure {
	if major {
		g.old.Extend(g.young.Items)
		g.young, g.old = g.old, g.young
		g.old.Clear()
	}
	list := g.young.Items
	g.young.Clear()
	return list
}

// file may be called while the result of take is being read, once for each
// element read.
func (g *generations) file(c abi.Closure, young bool) {
	if young {
		g.young.Add(c)
	} else {
		g.old.Add(c)
	}
}

func (g *generations) close() {
	g.young.Close()
	g.old.Close()
}

// sieve filters a list a few items at a time, in order, while more may be added to it.
// The items between kept and read are zero.
type sieve[T comparable] struct{ kept, read int }

// advance looks at up to n more items, and returns how many there were. keep may change its item.
func (s *sieve[T]) advance(list *host.List[T], n int, keep func(item *T, ahead T) bool) int {
	var zero T
	items := list.Items
	n = min(n, len(items)-s.read)
	for end := s.read + n; s.read < end; s.read++ {
		item := &items[s.read]
		wanted := keep(item, items[min(s.read+lookAhead, len(items)-1)])
		value := *item
		if *item = zero; wanted {
			items[s.kept] = value
			s.kept++
		}
	}
	if s.read == len(items) {
		list.Items, s.read = items[:s.kept], s.kept
	}
	return n
}

// rewind closes the gap, and starts again.
func (s *sieve[T]) rewind(list *host.List[T]) {
	list.Items = slices.Delete(list.Items, s.kept, s.read)
	*s = sieve[T]{}
}
