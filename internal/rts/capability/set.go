// Package capability has the two things that a scheduler moves threads between, and the
// moves themselves. A capability (Cap) is the right to run Haskell code: a nursery, a run
// queue and a register table. A task (Task) is an OS thread, which touches the heap only
// while it holds a capability. When to move is for package sched and a [Policy] to decide.
package capability

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/iowait"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/thread"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

// Set is the capabilities of a process, and what they share.
type Set struct {
	Options   *flags.Options
	Threaded  bool
	Shared    *gate.Shared
	World     *world.World
	Collector *gc.Collector
	// Waits is used only without -threaded.
	Waits iowait.Waits
	// Events is nil when nobody observes.
	Events observe.Sink
	// Placement is nil unless capabilities are tied to processors.
	Placement Placement

	Policy Policy
	Clock  Clock
	Rules  Rules

	loop    Loop
	mode    abi.Mode
	threads thread.Config
	slice   abi.Addr // length of a time slice on the logical clock
	lastID  atomic.Uint64
	// tainted is set once real time or the outside world has changed the order of threads.
	tainted  atomic.Bool
	overruns atomic.Uint64
	callers  []*Task
	// observing guards Events against those who hold no capability.
	observing host.Mutex

	// These change only while the world is stopped.
	caps             []*Cap
	enabled, visible int
}

// Loop is the scheduler above the capabilities. Its own Cap and Task start with this package's.
type Loop interface {
	NewCap() *Cap
	NewTask() *Task
	// Work is the life of a worker.
	Work(*Task)
	// Answer handles the C function that the task's machine side has called.
	Answer(*Task) abi.Addr
}

// Placement ties capabilities to processors.
type Placement interface {
	// Bind moves the calling thread to where the capability belongs.
	Bind(capability int)
	// BindToNode moves it to a NUMA node.
	BindToNode(node int)
	// Unbind frees it of the place that it inherited from its creator.
	Unbind()
	// Add is told of each new capability before that allocates.
	Add(capability int, nursery *host.Arena)
}

// NewSet returns a set with no capabilities yet.
func NewSet(loop Loop, os world.OS, shared *gate.Shared, collector *gc.Collector) *Set {
	s := &Set{Threaded: shared.Threaded != 0, Shared: shared, Collector: collector, loop: loop}
	s.World = world.New((*worldHost)(s), os, shared, host.AllowedProcessors())
	s.Waits.Changes = &shared.Changes
	return s
}

// defaultFirstStack is half of stock's. A small stack grows by moving, which is cheap.
const defaultFirstStack = 512

// Configure must come before Resize. mode is added to what the policy asks for.
func (s *Set) Configure(o *flags.Options, policy Policy, clock Clock, mode abi.Mode) {
	s.Options, s.Policy, s.Clock, s.Rules = o, policy, clock, policy.Rules()
	s.mode = mode | s.Rules.Mode
	s.threads = thread.Config{
		FirstStack: defaultFirstStack, Chunk: abi.Addr(o.StackChunk), Buffer: abi.Addr(o.StackChunkBuffer),
		MaxStack: abi.Addr(o.MaxStack), Squeeze: o.Squeeze,
	}
	if o.InitialStackSet {
		s.threads.FirstStack = abi.Addr(o.InitialStack)
	}
	s.slice = sliceOf(o)
}

// Resize makes the program see n capabilities. None is ever destroyed. A new one gets a
// nursery of that size, which can grow to limit. The world is stopped, or has yet to start.
func (s *Set) Resize(n int, nursery, limit abi.Addr) {
	s.visible, n = n, s.Policy.Capabilities(n)
	var added []*world.Slot
	for len(s.caps) < n {
		added = append(added, &s.add(nursery, limit).Slot)
		s.enabled = len(s.caps)
	}
	if len(s.caps) > 1 {
		s.mode |= abi.ModeParallel
	}
	for _, c := range s.caps {
		c.Mode, c.Queue.Shared, c.Queue.Level = s.mode, len(s.caps) > 1, !s.Rules.Urgency
		c.shortcuts = s.allowsShortcuts() && c.No < n
		if c.No < s.enabled && c.No >= n {
			c.Emit(observe.CapabilityDisabled, nil, 0, 0)
		} else if c.No >= s.enabled && c.No < n {
			c.Emit(observe.CapabilityEnabled, nil, 0, 0)
		}
	}
	cpus := s.World.Processors()
	if n > 1 {
		cpus = host.Processors() // one capability is not worth reading the quota for
	}
	s.enabled = n
	s.World.Resize(added, n, cpus)
	for _, c := range s.caps[n:] {
		for moving := c.Queue.Pop(); moving != nil; moving = c.Queue.Pop() {
			s.Home(moving).Queue.Push(moving)
		}
	}
}

func (s *Set) add(nursery, limit abi.Addr) *Cap {
	c := s.loop.NewCap()
	c.Set, c.No, c.Config, c.Waker = s, len(s.caps), &s.threads, c
	c.Slot.No, c.Slot.Machine = c.No, &c.Machine
	c.EagerBlackHole, c.GCEnter, c.GCFun = abi.Sym.EagerBlackHole, abi.Sym.GCEnter, abi.Sym.GCFun
	s.Collector.Heap.Attach(&c.Local, nursery, limit)
	if s.Placement != nil {
		s.Placement.Add(c.No, c.Nursery())
	}
	c.NewSlice()
	c.SetLimit(0)
	s.caps = append(s.caps, c)
	c.Emit(observe.CapabilityCreated, nil, 0, 0)
	return c
}

// All lists the capabilities, and Enabled those that may run threads. The caller holds one.
func (s *Set) All() []*Cap     { return s.caps }
func (s *Set) Enabled() []*Cap { return s.caps[:s.enabled] }

// Visible is the number of capabilities that the program sees.
func (s *Set) Visible() int { return s.visible }

// Home is the capability for a thread that must not migrate.
func (s *Set) Home(t *abi.TSO) *Cap { return s.caps[int(t.Cap)%s.enabled] }

// Migrates reports whether t may run on any capability.
func (s *Set) Migrates(t *abi.TSO) bool { return !t.Has(abi.Pinned) && s.Options.Migrate }

// Allocated is the number of bytes allocated so far. It lags for capabilities that are running.
func (s *Set) Allocated() (total uint64) {
	for _, c := range s.caps {
		total += uint64(c.Allocated())
	}
	return total
}

// NextID is the one that the next thread will get.
func (s *Set) NextID() uint64 { return s.lastID.Load() + 1 }

// Taint records that something outside the program has had a say in the schedule.
func (s *Set) Taint(cause string) {
	if !s.tainted.Swap(true) {
		s.Policy.Tainted(cause)
	}
}

// CountOverrun notes a turn that the clock has ended, and Overruns is their number.
func (s *Set) CountOverrun() {
	s.overruns.Add(1)
	s.Taint("a thread that allocates little was stopped by the clock")
}

func (s *Set) Overruns() uint64 { return s.overruns.Load() }

// Emit reports an event for a caller that may hold no capability.
func (s *Set) Emit(e observe.Event) {
	s.observing.Lock()
	defer s.observing.Unlock()
	if s.Events != nil {
		s.Events.Event(e)
	}
}

// Observe sets Events to what change returns. The world is stopped, or has yet to start.
func (s *Set) Observe(change func() observe.Sink) {
	s.observing.Lock()
	defer s.observing.Unlock()
	s.Events = change()
	for _, c := range s.caps {
		c.shortcuts = s.allowsShortcuts() && c.Enabled()
	}
}

// Tainted reports Taint.
func (s *Set) Tainted() bool { return s.tainted.Load() }

// Threads lists the unfinished threads, oldest first. The caller holds a capability.
func (s *Set) Threads() (threads []abi.Closure) {
	s.Collector.EachThread(func(t *abi.TSO) { threads = host.Append(threads, t.Closure()) })
	slices.SortFunc(threads, func(a, b abi.Closure) int { return cmp.Compare(a.TSO().ID(), b.TSO().ID()) })
	return threads
}

// QueueRoots visits the threads that can run, as gc.World.Roots asks.
func (s *Set) QueueRoots(visitor func(capability int) gc.Visitor, major bool) {
	shared := visitor(-1)
	for _, c := range s.caps {
		c.Queue.Roots(visitor(c.No), major)
		gc.VisitThread(shared, &c.Chosen)
	}
}

// AfterFork forgets what was handed over, and the calls that the forking task would return to.
func (s *Set) AfterFork() {
	survivor := TaskOf(s.World.Stopper())
	survivor.calls, survivor.callIns = nil, nil
	for _, c := range s.caps {
		c.Chosen = nil
	}
	s.Waits.AfterFork()
}

// worldHost is a Set as package world sees it.
type worldHost Set

func (h *worldHost) HasWork(s *world.Slot) bool {
	c := Of(s)
	return h.Clock.NeedsOwner() && c.No == 0 || c.Queue.Len() > 0 || c.Chosen != nil
}

func (h *worldHost) Detach(s *world.Slot, caller *world.Task) { Of(s).Detach(TaskOf(caller)) }

func (h *worldHost) ChosenFor(s *world.Slot) *world.Task {
	if chosen := Of(s).Chosen; chosen != nil {
		return abi.At[world.Task](chosen.Task)
	}
	return nil
}

func (h *worldHost) Unchoose(s *world.Slot) {
	c := Of(s)
	c.Queue.PushInterrupted(c.Chosen)
	c.Chosen = nil
}

func (h *worldHost) StartWorker(from *world.Task) *world.Task {
	return TaskOf(from).Spawn(h.loop.Work).Seat()
}

func (h *worldHost) Help(s *world.Slot) bool {
	if s == nil {
		return h.Collector.Help(-1)
	}
	return h.Collector.Help(s.No)
}

func (h *worldHost) Collecting() bool { return h.Collector.Sharing() }
