package retain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/heapgraph"
	"github.com/spindle-rts/spindle/internal/rts/report"
)

// Analysis is all that is kept of a snapshot.
type Analysis struct {
	Program string  `json:"program"`
	Seconds float64 `json:"seconds"`
	Total   Amount  `json:"total"`
	// Holders and Types are largest first. No object belongs to two holders.
	Holders []*Holder `json:"holders"`
	Types   []Amount  `json:"types"`
}

// Amount is the objects of one type.
type Amount struct {
	Type    string `json:"type,omitempty"`
	Bytes   uint64 `json:"bytes"`
	Objects int    `json:"objects"`
}

// Holder is where memory gathers: an object, or Count small ones of one type that have one dominator.
type Holder struct {
	Type  string `json:"type"`
	Count int    `json:"count"`
	// Retained is the bytes that would be freed without them, and Contents says what those are.
	Retained uint64   `json:"retained"`
	Contents []Amount `json:"contents"`
	// Path is a shortest one from Root to the largest of them.
	Root string `json:"root"`
	Path []Step `json:"path"`

	largest int32 // its node, and later its object
	amounts map[int32]*Amount
}

const (
	// An object is big if it retains one part in bigShare.
	bigShare = 100
	// A type is that of a structure, such as a list or a tree, if it recurs so often within recursWithin steps.
	structureSize, recursWithin = 32, 3
	// The search for a holder goes no deeper.
	deepest = 64
)

// weights is what is known of each node of the dominator tree.
type weights struct {
	*tree
	kinds    []heapgraph.Kind
	names    []string
	typeOf   []int32 // by kind
	kind     []int32
	retained []uint64
	// recurs counts the like nodes below one, and bigPart is the percentage that big children retain.
	recurs, bigPart []uint8
}

// Analyse reads the snapshot three times.
func Analyse(r *heapgraph.Reader) (*Analysis, error) {
	a := &Analysis{Program: r.Program, Seconds: r.Seconds, Holders: []*Holder{}}
	slices.SortStableFunc(r.Roots, func(x, y heapgraph.Root) int { return obscurity(x) - obscurity(y) })
	g, err := readGraph(r)
	if err != nil {
		return nil, err
	}
	t := g.search(r.Roots)
	release()
	t.dominate()
	release()
	w, err := weigh(r, t)
	if err != nil {
		return nil, err
	}
	w.findHolders(a, r.Roots)
	release()
	return a, tracePaths(r, a.Holders)
}

// obscurity puts first the roots whose names tell the most.
func obscurity(root heapgraph.Root) int {
	switch {
	case strings.HasPrefix(root.Name, "CAF "):
		return 0
	case strings.HasSuffix(root.Name, `"`):
		return 1
	}
	return 2
}

func weigh(r *heapgraph.Reader, t *tree) (*weights, error) {
	n := len(t.parent)
	w := &weights{tree: t, kinds: r.Kinds, kind: make([]int32, n), retained: make([]uint64, n), recurs: make([]uint8, n), bigPart: make([]uint8, n)}
	numbers := map[string]int32{}
	for _, kind := range r.Kinds {
		if _, known := numbers[kind.Name]; !known {
			numbers[kind.Name], w.names = int32(len(w.names)), append(w.names, kind.Name)
		}
		w.typeOf = append(w.typeOf, numbers[kind.Name])
	}
	if err := r.Each(func(object, kind int) { w.kind[t.node[object]] = int32(kind) }, nil); err != nil {
		return nil, err
	}
	for v := n - 1; v > 0; v-- {
		w.retained[v] += w.kinds[w.kind[v]].Bytes
		w.retained[t.parent[v]] += w.retained[v]
		for up, steps := t.parent[v], 0; up != 0 && steps < recursWithin; up, steps = t.parent[up], steps+1 {
			if w.typeOf[w.kind[up]] == w.typeOf[w.kind[v]] {
				w.recurs[up] = min(w.recurs[up]+w.recurs[v]+1, structureSize)
				break
			}
		}
	}
	for v := int32(1); v < int32(n); v++ {
		if up := t.parent[v]; w.isBig(v) {
			w.bigPart[up] += uint8(100 * float64(w.retained[v]) / float64(w.retained[up]))
		}
	}
	return w, nil
}

func (w *weights) isBig(v int32) bool { return w.retained[v] > w.retained[0]/bigShare }

// gathers reports whether memory gathers at a big node, and does not just pass through it.
func (w *weights) gathers(v int32) bool {
	return w.bigPart[v] < 50 || w.recurs[v] >= structureSize && w.kinds[w.kind[v]].Name != heapgraph.StackChunk
}

// findHolders goes down from the roots through big nodes, to those where memory gathers.
func (w *weights) findHolders(a *Analysis, roots []heapgraph.Root) {
	type siblings struct {
		parent, of int32
		root       string
	}
	rootOf := map[int32]string{}
	for _, root := range slices.Backward(roots) {
		rootOf[w.node[root.Object]] = report.WithoutDigits(root.Name)
	}
	var holders []*Holder
	groups, types := map[siblings]int32{}, make([]Amount, len(w.names))
	// owner is the position of a node's holder, or the complement of its depth if it has none.
	owner := make([]int32, len(w.parent))
	owner[0] = ^0
	for v := int32(1); v < int32(len(owner)); v++ {
		up, kind, of := w.parent[v], w.kinds[w.kind[v]], w.typeOf[w.kind[v]]
		types[of].add(kind)
		a.Total.add(kind)
		if owner[v] = owner[up]; owner[v] < 0 {
			if w.isBig(v) && !w.gathers(v) && ^owner[v] < deepest {
				owner[v]--
				continue
			}
			key := siblings{up, of, rootOf[v]}
			if w.isBig(v) {
				key = siblings{parent: v, of: -1}
			}
			if _, known := groups[key]; !known {
				groups[key], holders = int32(len(holders)), append(holders, &Holder{Type: kind.Name, largest: v, amounts: map[int32]*Amount{}})
			}
			owner[v] = groups[key]
			h := holders[owner[v]]
			if h.Count, h.Retained = h.Count+1, h.Retained+w.retained[v]; w.retained[v] > w.retained[h.largest] {
				h.largest = v
			}
		}
		amounts := holders[owner[v]].amounts
		amount := amounts[of]
		if amount == nil {
			amount = new(Amount)
			amounts[of] = amount
		}
		amount.add(kind)
	}
	a.Types = largestFirst(types)
	w.keepBig(a, holders)
}

func (a *Amount) add(kind heapgraph.Kind) {
	a.Bytes, a.Objects, a.Type = a.Bytes+kind.Bytes, a.Objects+1, kind.Name
}

func largestFirst(amounts []Amount) []Amount {
	slices.SortFunc(amounts, func(a, b Amount) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Type, b.Type)) })
	return slices.DeleteFunc(amounts, func(a Amount) bool { return a.Objects == 0 })
}

func (w *weights) keepBig(a *Analysis, holders []*Holder) {
	a.Total.Type = ""
	for _, h := range holders {
		if h.Retained <= w.retained[0]/bigShare {
			continue
		}
		for _, amount := range h.amounts {
			h.Contents = append(h.Contents, *amount)
		}
		h.Contents, h.amounts, h.largest = largestFirst(h.Contents), nil, int32(slices.Index(w.node, h.largest))
		a.Holders = append(a.Holders, h)
	}
	slices.SortStableFunc(a.Holders, func(x, y *Holder) int { return cmp.Compare(y.Retained, x.Retained) })
}
