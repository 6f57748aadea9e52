// Package costs keeps the tree of cost-centre stacks of a profiled program, and reports
// on it in the formats of GHC's user guide.
package costs

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Tree holds every stack. All descend from MAIN.
type Tree struct {
	mu host.Mutex
	// Go's collector cannot see that compiled code refers to these.
	stacks []*abi.CostStack
	edges  []*abi.CostEdge
}

// Plant puts the runtime's stacks under MAIN, and those of the program's CAFs, which are
// linked through Parent.
func (t *Tree) Plant(static *abi.CostStack) {
	main := abi.MainCosts.Stack()
	t.add(main, nil, main, 0)
	for b := abi.MainCosts + 1; b < abi.NumBuiltins; b++ {
		t.add(b.Stack(), main, main, 1)
	}
	for static != nil {
		next := static.Parent
		t.add(static, main, static, 0)
		static = next
	}
}

func (t *Tree) add(s, parent, root *abi.CostStack, depth abi.Addr) {
	t.stacks = append(t.stacks, s)
	s.ID, s.Parent, s.Root, s.Depth = len(t.stacks), parent, root, depth
	if parent != nil {
		t.link(parent, s, false)
	}
}

// link publishes the edge last, since C reads the list without the lock.
func (t *Tree) link(from, to *abi.CostStack, back bool) {
	edge := &abi.CostEdge{Centre: to.Centre, Stack: to, Next: from.Edges, Back: back}
	t.edges = append(t.edges, edge)
	atomic.StoreUintptr(abi.At[uintptr](abi.AddrOf(&from.Edges)), uintptr(abi.AddrOf(edge)))
}

// Extend returns s with the cost centre pushed. If s has it already the stack is cut back
// to there, so that recursion keeps the tree finite.
func (t *Tree) Extend(s *abi.CostStack, centre *abi.CostCentre) *abi.CostStack {
	t.mu.Lock()
	defer t.mu.Unlock()
	for edge := s.Edges; edge != nil; edge = edge.Next {
		if edge.Centre == centre {
			return edge.Stack // another capability was first
		}
	}
	for ancestor := s; ancestor != nil; ancestor = ancestor.Parent {
		if ancestor.Centre == centre {
			t.link(s, ancestor, true)
			return ancestor
		}
	}
	child := &abi.CostStack{Centre: centre}
	t.add(child, s, s.Root, s.Depth+1)
	return child
}

// Reset forgets all counts.
func (t *Tree) Reset() {
	for _, s := range t.stacks {
		s.Entries, s.Ticks, s.Words = 0, 0, 0
	}
}
