// Package sched is the scheduling loop. It runs threads, answers their requests, ends their
// time slices, and finds work for a capability that has none. Which thread is next, and what
// time it is, it asks of a capability.Policy and a capability.Clock.
package sched

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/collect"
	"github.com/spindle-rts/spindle/internal/rts/conc"
	"github.com/spindle-rts/spindle/internal/rts/diagnose"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/monitor"
	"github.com/spindle-rts/spindle/schedule"
)

// Request is one way for Haskell code to leave through the gate.
type Request struct {
	// Symbol names the stub that package gen writes.
	Symbol string
	capability.Signature
	// Handle returns the code to run next, or zero if the thread has left the capability.
	Handle func(*Cap) abi.Addr
	// Primop is set if the thread can be stopped just before the request and make it again later.
	Primop bool
	// Point is set if a policy may switch threads before it, and Kind then says what it is.
	Point bool
	Kind  schedule.Kind
	// Free, if set, reports that Cmm would have done this primop itself, had it been allowed
	// to. The logical clock then does not count it, so the schedule is the same both ways.
	Free func(*Cap) bool
}

// Call is a C function that is answered in Go.
type Call struct {
	Symbol string
	Handle func(t *Task, args [6]abi.Addr) abi.Addr
}

// Scheduler is what the loops of all tasks share.
type Scheduler struct {
	Set      *capability.Set
	Threads  *conc.Shared
	Driver   *collect.Driver
	Monitor  *monitor.Monitor
	Reporter *diagnose.Reporter

	requests []Request
	calls    []Call
	puts     puts
	// closing is set by hs_exit, from when only base's managers may run.
	closing bool
	// checkedAt is the number of switches at the last search for a deadlock without -threaded.
	checkedAt uint64
}

// Cap is a capability as requests see it.
type Cap struct {
	conc.Cap
	Scheduler *Scheduler

	stall       stall
	loot        []*abi.TSO
	putting     []abi.Addr
	inspections []func(*Cap)

	_ [64]byte
	// polled is the epoll instance that its I/O manager sleeps on, or zero.
	polled atomic.Int32
	probe  [1]host.PollFile
}

// Task is an OS thread as C functions see it.
type Task struct {
	capability.Task
	scheduler *Scheduler
	leaving   bool
	poll      poll
}

// Of is the capability that starts with c, and TaskOf the task that starts with t.
func Of(c *capability.Cap) *Cap       { return abi.At[Cap](abi.AddrOf(c)) }
func TaskOf(t *capability.Task) *Task { return abi.At[Task](abi.AddrOf(t)) }

// Held is the capability that the task holds, or nil.
func (t *Task) Held() *Cap { return Of(t.Cap) }

// Route lists what the machine side can ask for. stubs holds each request's address.
func (s *Scheduler) Route(requests []Request, stubs []abi.Addr, calls []Call) {
	for i := range requests {
		requests[i].Stub = stubs[i]
	}
	s.requests, s.calls = requests, calls
}

// AfterFork drops the errands, whose threads are dead.
func (s *Scheduler) AfterFork() {
	s.puts = puts{}
	for _, c := range s.Set.All() {
		Of(c).inspections = nil
		Of(c).polled.Store(0)
	}
}

// Serve is the Go side of one thread after another. g's machine side has made its first
// request, unless the runtime started the thread.
//
// Returning would leave one of Go's processors with the thread for good. So when a thread
// ends, its Go side waits to be adopted by a new one.
func (s *Scheduler) Serve(g *gate.Task) {
	for t := (*capability.Task)(nil); ; g.Resume(0, gate.Blocking) {
		t = s.Set.Arrive(g, t)
		if !t.DoJob() {
			TaskOf(t).answerCalls()
		}
		t.Depart()
	}
}

func (t *Task) answerCalls() {
	t.leaving = false
	for result := t.scheduler.Answer(&t.Task); !t.leaving; result = t.scheduler.Answer(&t.Task) {
		t.Gate.Resume(result, t.Mode())
	}
}

// Leave ends the Go side of a thread that is exiting.
func (t *Task) Leave() {
	t.WillBlock()
	t.leaving = true
}

// NewCap is part of capability.Loop.
func (s *Scheduler) NewCap() *capability.Cap {
	c := &Cap{Scheduler: s}
	s.Threads.Prepare(&c.Cap)
	return c.Core()
}

// NewTask is part of capability.Loop.
func (s *Scheduler) NewTask() *capability.Task { return &(&Task{scheduler: s}).Task }

// Answer is part of capability.Loop.
func (s *Scheduler) Answer(t *capability.Task) abi.Addr {
	return s.calls[t.Gate.Op-gate.FirstCall].Handle(TaskOf(t), t.Gate.Args)
}

// Work is part of capability.Loop. A worker runs unbound threads on whatever it is given.
func (s *Scheduler) Work(t *capability.Task) {
	host.NameThisThread("hs:worker")
	t.AcceptSignals()
	for {
		slot := s.Set.World.AwaitWork(t.Seat(), s.Set.Options.WorkerIdle)
		if slot == nil {
			return
		}
		t.Hold(capability.Of(slot))
		TaskOf(t).schedule(worker)
	}
}
