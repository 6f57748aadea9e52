package gc_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

// The property test makes the same random changes to a Haskell heap and to a
// graph of Go values. After each collection the two must have the same shape.

type kind int

const (
	constructor kind = iota
	function
	thunk
	selector
	application
	integer
	mutVar
	mVar
	tVar
	array
	byteArray
	kinds
)

type node struct {
	kind     kind
	label    int // of a selector, the field that it picks
	edges    []*node
	contents []byte
	info     abi.Info // tells one selector from another
	frozen   bool
	value    *node // of an evaluated thunk or selector

	at      abi.Closure
	checked int // the last collection that it was found after
}

func (n *node) follow() *node {
	for n.value != nil {
		n = n.value
	}
	return n
}

type modelRoot struct {
	at   *abi.Closure
	node *node
}

type modelThread struct {
	at     *abi.Closure
	frames []*node // bottom first
}

type modelWeak struct {
	at         *abi.Closure
	key, value *node
}

type model struct {
	t *testing.T
	w *rtstest.World
	r *rand.Rand

	roots   []modelRoot
	threads []modelThread
	weaks   []modelWeak
	// usable has the nodes that the last collection left and all made since.
	usable              []*node
	function            abi.Closure
	collections, cycles int
	owners              map[abi.Closure]*node
}

func newModel(t *testing.T, seed uint64) *model {
	w := rtstest.New(t)
	m := &model{t: t, w: w, r: rand.New(rand.NewPCG(seed, 0)), function: w.Function("pnpp", 0), owners: map[abi.Closure]*node{}}
	if seed%2 == 0 {
		w.Collector.WatchArrays(4)
	}
	first := m.add(&node{kind: integer, at: w.Int(0)})
	for range 32 {
		m.roots = append(m.roots, modelRoot{w.Root(first.at), first})
	}
	for range 3 {
		m.threads = append(m.threads, modelThread{at: w.Root(w.Thread().Closure())})
	}
	return m
}

func (m *model) add(n *node) *node {
	m.usable = append(m.usable, n)
	return n
}

// pick favours recent nodes, so that structures grow deep as well as wide.
func (m *model) pick() *node {
	among := len(m.usable)
	if m.r.IntN(2) == 0 {
		among = min(among, 16)
	}
	return m.usable[len(m.usable)-1-m.r.IntN(among)]
}

// find returns a node of one of the kinds, or nil if none comes up soon.
func (m *model) find(wanted ...kind) *node {
	for range 32 {
		if n := m.pick(); n.value == nil && slices.Contains(wanted, n.kind) {
			return n
		}
	}
	return nil
}

func (m *model) link(n *node, count int) (fields []abi.Closure) {
	for range count {
		to := m.pick()
		n.edges, fields = append(n.edges, to), append(fields, to.at)
	}
	return fields
}

// size is usually small, and now and then up to most.
func (m *model) size(most int) int {
	if m.r.IntN(16) == 0 {
		return m.r.IntN(most)
	}
	return m.r.IntN(4)
}

func (m *model) allocate(k kind) *node {
	w, n := m.w, &node{kind: k, label: m.r.Int()}
	switch k {
	case constructor:
		// Any constructor has the two fields that selectors pick.
		n.at = w.Con(n.label, m.link(n, 2+m.size(80))...)
	case function:
		n.at = w.Object(rtstest.Table{Type: abi.Fun, Args: "p"}, n.label, m.link(n, m.size(80))...) | 1
	case thunk:
		n.at = w.Thunk(n.label, m.link(n, m.size(80))...)
	case selector:
		record := m.find(constructor, thunk)
		if record == nil {
			record = m.allocate(thunk)
		}
		n.label, n.edges = m.r.IntN(2), []*node{record}
		n.at = w.Selector(n.label, record.at)
		n.info = n.at.Info()
	case application:
		// The plain argument looks like a pointer into the nursery.
		args := m.link(n, 2)
		n.at = w.PAP(m.function, args[0], abi.YoungBase, args[1])
	case integer:
		n.label = m.r.IntN(600) - 100
		n.at = w.Int(n.label)
	case mutVar:
		n.at = w.MutVar(m.link(n, 1)[0])
	case mVar:
		v := heap.Make[abi.MVar](&w.Local, abi.Sym.MVarDirty)
		n.at, v.Value = v.Closure(), m.link(n, 1)[0]
	case tVar:
		n.at = w.TVar(m.link(n, 1)[0]).Closure()
	case array:
		element := m.pick()
		n.edges = slices.Repeat([]*node{element}, 1+m.size(3000))
		n.at = w.Array(m.r.IntN(2) == 0, len(n.edges), element.at)
	case byteArray:
		n.contents = bytes.Repeat([]byte{byte(n.label)}, m.size(30_000)+m.r.IntN(200))
		if m.r.IntN(2) == 0 {
			n.at = w.Bytes(n.contents)
		} else {
			n.at = w.PinnedBytes(n.contents, abi.Word<<m.r.IntN(8))
		}
	}
	return m.add(n)
}

func (m *model) write(n, to *node) {
	w, i := m.w, m.r.IntN(len(n.edges))
	switch n.kind {
	case mutVar:
		w.WriteMutVar(n.at, to.at)
	case mVar:
		heap.Store(&w.Local, n.at, &n.at.MVar().Value, to.at)
	case tVar:
		heap.Store(&w.Local, n.at, &n.at.TVar().Value, to.at)
	case array:
		if n.frozen {
			w.ThawArray(n.at)
		}
		rtstest.WriteArray(n.at, i, to.at)
		if n.frozen = m.r.IntN(4) == 0; n.frozen {
			rtstest.FreezeArray(n.at)
		}
	}
	n.edges[i] = to
}

func (m *model) moveStack(t *modelThread) {
	count := 1 + m.size(2500)
	if m.r.IntN(2) == 0 {
		for range min(count, len(t.frames)) {
			m.w.Pop(t.at.TSO())
			t.frames = t.frames[:len(t.frames)-1]
		}
		return
	}
	frame := m.w.Frame("np")
	for range count {
		n := m.pick()
		m.w.Push(t.at.TSO(), frame, abi.YoungBase, n.at)
		t.frames = append(t.frames, n)
	}
}

func (m *model) setRoot(n *node) {
	root := &m.roots[m.r.IntN(len(m.roots))]
	*root.at, root.node = n.at, n
}

func (m *model) mutate() {
	switch dice := m.r.IntN(100); {
	case dice < 55:
		m.allocate(kind(m.r.IntN(int(kinds))))
	case dice < 85:
		if n := m.find(mutVar, mVar, tVar, array); n != nil {
			m.write(n, m.pick())
		}
	case dice < 92:
		if n, value := m.find(thunk), m.find(constructor); n != nil && value != nil {
			m.w.Evaluated(n.at, value.at)
			n.value = value
		}
	case dice < 97:
		m.setRoot(m.pick())
	case dice < 98:
		m.moveStack(&m.threads[m.r.IntN(len(m.threads))])
	default:
		if key, value := m.find(mutVar), m.pick(); key != nil {
			m.weaks = append(m.weaks, modelWeak{m.w.Root(m.w.Weak(key.at, value.at, 0)), key, value})
		}
	}
}

// tree returns enough work, with enough sharing, to be worth a helper.
func (m *model) tree(depth int) *node {
	if depth == 0 {
		return m.allocate(kind(m.r.IntN(int(array))))
	}
	left, right := m.tree(depth-1), m.tree(depth-1)
	return m.add(&node{kind: constructor, edges: []*node{left, right}, at: m.w.Con(0, left.at, right.at)})
}

// expect is require.True at a cost that suits a call for each pointer.
func (m *model) expect(ok bool, n *node, what string) {
	if !ok {
		require.FailNow(m.t, what, "after collection %d, in a node of kind %d last seen at %#x", m.collections, n.kind, n.at)
	}
}

// match checks that p stands for n, and queues n the first time that it is seen.
func (m *model) match(n *node, p abi.Closure) {
	p, n = p.Follow(), n.follow()
	// The collector is free to select, so the model learns here whether it has.
	for n.kind == selector && p.Untag().Info() != n.info {
		record := n.edges[0].follow()
		m.expect(record.kind == constructor, n, "selected from a thunk")
		selected := record.edges[n.label].follow()
		m.expect(selected != n, n, "a selector that selects itself is gone")
		n.value, n = selected, selected
	}
	m.expect(p.Tag() == n.at.Tag(), n, "the tag changed")
	if n.checked == m.collections {
		m.expect(p == n.at || n.kind == integer && rtstest.Label(p) == n.label, n, "one object became two")
		return
	}
	m.expect(m.owners[p] == nil || n.kind == integer, n, "two objects became one")
	m.expect(p == n.at || n.at < abi.PinnedBase, n, "a pinned or large object moved")
	m.owners[p], n.at, n.checked = n, p, m.collections
	m.add(n)
}

var typesOf = [kinds][]abi.Type{
	constructor: {abi.Constr}, function: {abi.Fun}, thunk: {abi.Thunk}, selector: {abi.ThunkSelector},
	application: {abi.PAP}, integer: {abi.Constr01}, byteArray: {abi.ByteArray}, tVar: {abi.TVarType},
	mutVar: {abi.MutVarClean, abi.MutVarDirty}, mVar: {abi.MVarClean, abi.MVarDirty},
	array: {abi.ArrayClean, abi.ArrayDirty, abi.SmallArrayClean, abi.SmallArrayDirty},
}

var frozenTypes = []abi.Type{abi.FrozenArrayClean, abi.FrozenArrayDirty, abi.FrozenSmallArrayClean, abi.FrozenSmallArrayDirty}

func (m *model) compare(n *node) {
	c, types := n.at.Untag(), typesOf[n.kind]
	if n.frozen {
		types = frozenTypes
	}
	m.expect(slices.Contains(types, c.Type()), n, "the type changed")
	var fields []abi.Closure
	switch n.kind {
	case constructor, function, thunk, integer:
		m.expect(rtstest.Label(c) == n.label, n, "the label changed")
		fields = rtstest.Payload(c)
	case selector, mutVar:
		fields = rtstest.Payload(c)
	case application:
		_, first, words := c.Application(abi.PAPHeaderSize)
		args := abi.Slice[abi.Closure](first, int(words))
		m.expect(args[1] == abi.YoungBase, n, "a plain argument changed")
		fields = []abi.Closure{args[0], args[2]}
	case mVar:
		fields = []abi.Closure{c.MVar().Value}
	case tVar:
		fields = []abi.Closure{c.TVar().Value}
	case array:
		fields = c.Elements()
	case byteArray:
		m.expect(bytes.Equal(c.Bytes(), n.contents), n, "the bytes changed")
	}
	m.expect(len(fields) == len(n.edges), n, "the size changed")
	for i, to := range n.edges {
		m.match(to, fields[i])
	}
}

func (m *model) collect(plan gc.Plan) {
	if m.w.Collect(plan).Complete && !plan.Major {
		m.cycles++
	}
	m.collections++
	m.usable = m.usable[:0]
	clear(m.owners)
	for _, root := range m.roots {
		m.match(root.node, *root.at)
	}
	for _, t := range m.threads {
		frames := rtstest.Frames(t.at.TSO())
		require.Equal(m.t, len(t.frames), len(frames))
		for i, n := range t.frames {
			f := frames[len(frames)-1-i]
			m.expect(f.Slot(1).Load() == abi.YoungBase, n, "a plain slot of a frame changed")
			m.match(n, f.Slot(2).Closure())
		}
	}
	keyless := func(weak modelWeak) bool { return weak.key.checked != m.collections }
	for done := 0; done < len(m.usable); {
		for ; done < len(m.usable); done++ {
			m.compare(m.usable[done])
		}
		for _, weak := range m.weaks {
			if !keyless(weak) {
				m.expect(weak.at.Weak().Key == weak.key.at, weak.key, "a weak pointer lost its key")
				m.match(weak.value, weak.at.Weak().Value)
			}
		}
	}
	if plan.Major {
		m.weaks = slices.DeleteFunc(m.weaks, func(weak modelWeak) bool {
			m.expect(keyless(weak) == (weak.at.Weak().Key == 0), weak.key, "a weak pointer outlived its key")
			return keyless(weak)
		})
	}
}

func (m *model) randomPlan(helpers int) gc.Plan {
	return gc.Plan{
		Major: m.r.IntN(4) == 0, Squeeze: m.r.IntN(3) == 0, Tenure: m.r.IntN(6) == 0, Newest: abi.Addr(m.r.IntN(2) << 9),
		Helpers: helpers, Spread: helpers > 0 && m.r.IntN(2) == 0, Leader: m.r.IntN(4),
	}
}

func TestRandomHeaps(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newModel(t, seed)
			if seed%3 == 0 {
				// What does not fit is born old.
				m.w.ResizeNursery(4 << 10)
			}
			for range 60 {
				for range m.r.IntN(1000) {
					m.mutate()
				}
				m.collect(m.randomPlan(0))
			}
		})
	}
}

// stepPlan keeps cycles going, and now and then gives one up.
func (m *model) stepPlan(helpers int, most int) gc.Plan {
	plan := m.randomPlan(helpers)
	plan.Major, plan.Begin, plan.Work, plan.Markers = m.r.IntN(60) == 0, true, gc.Work(m.r.IntN(most)), helpers
	return plan
}

func TestRandomHeapsInSteps(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newModel(t, seed)
			m.w.Collector.Unaided = seed%4 == 1
			if seed%3 == 0 {
				m.w.ResizeNursery(4 << 10)
			}
			for range 250 {
				for range m.r.IntN(150) {
					m.mutate()
				}
				m.collect(m.stepPlan(0, 4000<<(seed%3)))
			}
			assert.Greater(t, m.cycles, 2)
		})
	}
}

func TestRandomHeapsInStepsWithHelpers(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newModel(t, seed)
			for round := range 48 {
				for range m.r.IntN(500) {
					m.mutate()
				}
				if round%16 == 0 {
					m.setRoot(m.tree(13))
				}
				m.collect(m.stepPlan(1+int(seed), 80_000))
			}
			assert.NotZero(t, m.cycles)
		})
	}
}

func TestRandomHeapsWithHelpers(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newModel(t, seed)
			for round := range 16 {
				for range m.r.IntN(2000) {
					m.mutate()
				}
				if round%4 == 0 {
					m.setRoot(m.tree(14))
				}
				m.collect(m.randomPlan(1 + int(seed)))
			}
			assert.NotZero(t, m.w.Recruited, "no collection was large enough to ask for help")
		})
	}
}
