package inspect

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/report"
)

const examples = 3

// census groups threads as it meets them.
type census struct {
	in     *Inspector
	seen   sightings
	groups map[string]*group
	key    []byte
	words  []abi.Addr
	stack  []abi.Addr
}

type group struct {
	report.Group
	stack   []abi.Addr
	foreign abi.Addr
	// rank puts first the groups that are most likely to explain a hang.
	rank int
}

func (in *Inspector) threads(t *capability.Task) *report.Threads {
	c := &census{in: in, seen: in.watch(t), groups: map[string]*group{}}
	in.names.Load() // which takes too long to hold up collections for
	all := &report.Threads{Groups: []report.Group{}}
	var groups []*group
	in.look(t, func() {
		in.seeSleepers(t, c.seen)
		in.set.Collector.EachThread(func(thread *abi.TSO) {
			all.Count++
			c.add(thread)
		})
		groups = c.nameHolders()
	})
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(a.rank-b.rank, b.Count-a.Count, cmp.Compare(a.Examples[0].ID, b.Examples[0].ID))
	})
	for _, g := range groups {
		g.Stack = []report.Place{}
		in.names.eachPlace(slices.DeleteFunc(g.stack, in.names.saysNothing), func(p report.Place) { g.Stack = append(g.Stack, p) })
		if g.foreign != 0 {
			g.Foreign = in.names.of(g.foreign).Function
		}
		all.Groups = append(all.Groups, g.Group)
	}
	return all
}

// saysNothing is true of the runtime's frames, and of the handlers at the bottom of every stack.
func (n *names) saysNothing(code abi.Addr) bool {
	frame := n.of(code)
	return code == inRuntime || frame.plumbing || strings.Contains(frame.Function, "childHandler") || strings.Contains(frame.Function, ".TopHandler")
}

var states = [...]string{
	abi.Runnable: "runnable", abi.Running: "running", abi.TakingMVar: "takeMVar", abi.PuttingMVar: "putMVar", abi.ReadingMVar: "readMVar",
	abi.OnBlackHole: "waits for a thunk", abi.Retrying: "retry", abi.Throwing: "throwTo", abi.Sleeping: "threadDelay",
	abi.AwaitingRead: "waits to read a descriptor", abi.AwaitingWrite: "waits to write a descriptor",
	abi.InForeignCall: "in a foreign call", abi.InInterruptibleCall: "in a foreign call", abi.Finished: "finished", abi.Killed: "finished",
}

func (c *census) add(t *abi.TSO) {
	state, one := t.State, group{rank: 3}
	one.State = states[state]
	active := state == abi.Running || state == abi.InForeignCall || state == abi.InInterruptibleCall
	if s := c.seen[t.ID()]; active && s != nil {
		c.stack, one.foreign, one.NeverYields = append(c.stack[:0], s.stack...), s.foreign, s.tripped >= stuckSamples
		if s.foreign != 0 && s.safe {
			one.State = states[abi.InForeignCall]
		} else if s.foreign != 0 {
			one.State = "in an unsafe foreign call"
		}
	} else {
		c.stack = c.in.names.appendFrames(c.stack[:0], c.topWords(t), c.codeOf)
	}
	waits, holder := waitOf(t, state)
	switch {
	case one.NeverYields:
		one.rank = 0
	case one.State == states[abi.Running], one.State == states[abi.Runnable]:
		one.rank = 1
	case holder != 0 && holder != t.ID():
		one.rank = 2
	}
	label := t.Name()
	c.key = fmt.Appendf(c.key[:0], "%s %d %q", one.State, one.rank, report.WithoutDigits(label))
	for _, frame := range c.stack {
		c.key = binary.LittleEndian.AppendUint64(c.key, uint64(frame))
	}
	g := c.groups[string(c.key)]
	if g == nil {
		g = new(one)
		g.stack, c.groups[string(c.key)] = slices.Clone(c.stack), g
	}
	if g.Count++; len(g.Examples) < examples {
		g.Examples = append(g.Examples, report.Thread{ID: t.ID(), Label: label, Waits: waits(), Holder: holder})
	}
}

// topWords copies the top of a stack, whose thread may start to run meanwhile.
func (c *census) topWords(t *abi.TSO) []abi.Addr {
	const most = len(gate.Sample{}.Stack)
	c.words = c.words[:0]
	for s := t.Stack; s != nil && s.Closure().Info() == abi.Sym.Stack && len(c.words) < most; s = s.Below() {
		sp := s.Sp
		if sp < s.Base() || sp >= s.End() {
			break
		}
		c.words = append(c.words, abi.Slice[abi.Addr](sp, min(int((s.End()-sp)/abi.Word), most-len(c.words)))...)
	}
	return c.words
}

// codeOf is the code of what may be a closure, or zero.
func (c *census) codeOf(p abi.Closure) abi.Addr {
	if q := p.Untag(); q.InHeap() && (c.inNursery(q) || c.in.set.Collector.Heap.Holds(q)) || c.in.names.IsLoaded(uint64(q)) {
		if code := uint64(q.Info()); c.in.names.IsCode(code, code) {
			return abi.Addr(code)
		}
	}
	return 0
}

func (c *census) inNursery(q abi.Closure) bool {
	return slices.ContainsFunc(c.in.set.All(), func(owner *capability.Cap) bool { return abi.Addr(q)-owner.Nursery().Base < owner.NurserySize })
}

// nameHolders completes the examples, and returns the groups.
func (c *census) nameHolders() (groups []*group) {
	names := map[uint64]string{}
	for _, g := range c.groups {
		groups = append(groups, g)
		for _, t := range g.Examples {
			names[t.Holder] = report.Name(t.Holder, "") + ", which has finished"
		}
	}
	c.in.set.Collector.EachThread(func(t *abi.TSO) {
		if _, wanted := names[t.ID()]; wanted {
			names[t.ID()] = report.Name(t.ID(), t.Name())
		}
	})
	for _, g := range groups {
		for i, t := range g.Examples {
			if t.Holder == t.ID {
				g.Examples[i].Waits += "itself"
			} else if t.Holder != 0 {
				g.Examples[i].Waits += names[t.Holder]
			}
		}
	}
	return groups
}
