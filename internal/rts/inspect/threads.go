package inspect

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/report"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

const (
	examples = 3
	// A thread never yields if so many samples in a row find it at one point of the logical clock, with its heap check tripped.
	stuckSamples = 4
	// longestWatch bounds the wait for those on a machine that is busy.
	longestWatch = time.Second
)

// sighting is the last that was seen of a thread on a processor or in C.
type sighting struct {
	stack   []abi.Addr
	foreign abi.Addr
	safe    bool
	clock   abi.Addr
	samples int
	// tripped counts the last ones in a row.
	tripped int
}

type sightings map[uint64]*sighting

func (all *sightings) hear(s *gate.Sample, stack []abi.Addr, foreign abi.Addr) {
	if s.ID == 0 {
		return
	}
	seen := cmp.Or((*all)[s.ID], new(sighting))
	if seen.samples++; s.Tripped == 0 || s.Clock != seen.clock {
		seen.tripped = 0
	}
	seen.tripped += int(s.Tripped)
	seen.stack, seen.foreign, seen.safe, seen.clock = append(seen.stack[:0], stack...), foreign, s.Safe != 0, s.Clock
	(*all)[s.ID] = seen
}

// watch samples the running threads for long enough to tell those that never yield.
func (in *Inspector) watch(t *capability.Task) sightings {
	seen := &sightings{}
	in.sampler.add(seen)
	defer in.sampler.remove(seen)
	for start, undecided := host.Elapsed(), true; undecided && host.Elapsed()-start < longestWatch; {
		in.sampler.tend(t)
		undecided = false
		in.look(t, func() {
			for _, c := range in.set.All() {
				running, owner := c.TSO, c.Slot.Owner()
				if running == nil || owner == nil {
					continue
				}
				// The limit is put back at the next check, and nothing else comes of it.
				c.Trip()
				s := cmp.Or((*seen)[running.ID()], new(sighting))
				asleep, _ := host.Thread(owner.Gate.Thread).Asleep()
				moves := s.samples > s.tripped+1 || host.Elapsed()-start > longestWatch/5 && s.tripped == 0
				undecided = undecided || !asleep && !moves && s.tripped < stuckSamples
			}
		})
		if undecided {
			in.sleep(t, period)
		}
	}
	return *seen
}

// holdsUpCollections returns a thread that never yields, or zero.
func (in *Inspector) holdsUpCollections(t *capability.Task) uint64 {
	seen := in.watch(t)
	in.look(t, func() { in.seeSleepers(t, seen) })
	for id, s := range seen {
		if s.tripped >= stuckSamples {
			return id
		}
	}
	return 0
}

// seeSleepers adds the threads that are in C and use no processor.
func (in *Inspector) seeSleepers(t *capability.Task, seen sightings) {
	if in.sampler.spare == nil {
		in.sampler.spare = new(gate.Sample)
	}
	sample := in.sampler.spare
	in.set.World.EachTask(func(other *world.Task) {
		g := other.Gate
		if other == t.Seat() || g.MachineSP == 0 {
			return
		}
		if asleep, _ := host.Thread(g.Thread).Asleep(); asleep || g.Foreign != 0 {
			t.Gate.Call(abi.Sym.LookAt, abi.AddrOf(sample), abi.AddrOf(g), 0, gate.Hot)
			stack, foreign := in.names.unwind(nil, sample)
			if sample.ID != 0 && (foreign != 0 || seen[sample.ID] == nil) {
				seen[sample.ID] = &sighting{stack: stack, foreign: foreign, safe: sample.Safe != 0}
				if foreign != 0 && sample.Safe == 0 {
					seen[sample.ID].tripped = stuckSamples
				}
			}
		}
	})
}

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
		// The innermost frame of a thread that waits is of no interest.
		in.names.eachPlace(slices.DeleteFunc(g.stack, func(a abi.Addr) bool { return a == inRuntime || in.names.of(a).plumbing }),
			func(p report.Place) { g.Stack = append(g.Stack, p) })
		if g.foreign != 0 {
			g.Foreign = in.names.of(g.foreign).Function
		}
		all.Groups = append(all.Groups, g.Group)
	}
	return all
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
		c.stack = c.in.names.appendFrames(c.stack[:0], c.topWords(t))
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

// waitOf says what a thread waits for, on request. Where there is a holder, its name is to follow.
func waitOf(t *abi.TSO, state abi.State) (words func() string, holder uint64) {
	on := t.WaitsOn
	is := func(infos ...abi.Info) bool { return on != 0 && slices.Contains(infos, on.Untag().Info()) }
	say := func(text string) func() string { return func() string { return text } }
	switch {
	case state >= abi.TakingMVar && state <= abi.ReadingMVar && is(abi.Sym.MVarClean, abi.Sym.MVarDirty):
		if holder = on.MVar().Taker; state == abi.PuttingMVar {
			holder = 0
		}
		return func() string {
			text := fmt.Sprintf("waits to %s MVar %d", [...]string{"take", "put", "read"}[state-abi.TakingMVar], on.MVar().ID)
			if holder != 0 {
				text += ", last taken by "
			}
			return text
		}, holder
	case state == abi.OnBlackHole && is(abi.Sym.BlockingQueue) && on.Queue().Owner != nil:
		return say("waits for a thunk under evaluation by "), on.Queue().Owner.ID()
	case state == abi.Throwing && is(abi.Sym.TSO):
		return say("waits to throw to the masked "), on.TSO().ID()
	case state == abi.Retrying && t.Log != nil:
		return func() string { return describeRetry(t.Log) }, 0
	}
	return say(""), 0
}

func describeRetry(log *abi.Log) string {
	const most = 8
	text, entries := "retries until a change to", log.Entries()
	for _, e := range entries[:min(len(entries), most)] {
		if v := e.TVar; v != nil {
			text += fmt.Sprint(" TVar ", v.ID)
		}
	}
	switch {
	case len(entries) == 0:
		return "retries a transaction that read no TVar"
	case len(entries) > most:
		return fmt.Sprint(text, " or ", len(entries)-most, " more")
	}
	return text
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
