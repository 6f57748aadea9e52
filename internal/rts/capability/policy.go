package capability

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/schedule"
)

// A scheduler asks a Policy who runs, and a Clock what time it is. An ordinary run has those
// of sched/plain.go, and a seeded run those of package seeded. No other code knows which.

// Policy decides the order of threads. The caller holds the capability.
type Policy interface {
	Rules() Rules
	// Capabilities is how many real ones stand for the n that the program sees.
	Capabilities(n int) int
	// Slice is the length of the next time slice, given the one that the options ask for.
	Slice(usual abi.Addr) abi.Addr
	// Place numbers the capability of a new thread.
	Place(c *Cap, t *abi.TSO) uint32

	// Pick returns the next thread, or nil if the capability should be released.
	Pick(c *Cap) *abi.TSO
	// AtPoint decides before a synchronising primop. It is asked only in abi.ModePoints.
	AtPoint(c *Cap, kind schedule.Kind) Choice
	// AtCheck decides when the running thread has stopped at a heap check.
	AtCheck(c *Cap) Choice
	// Requeue queues a thread that has left in the middle of its slice.
	Requeue(c *Cap, t *abi.TSO)

	// Enters and Leaves follow a thread on and off the capability.
	Enters(c *Cap, t *abi.TSO)
	Leaves(c *Cap, t *abi.TSO, why observe.Stop)
	// Runs may put something before the code that the thread goes on with, in abi.ModePoints.
	Runs(c *Cap, code abi.Addr) abi.Addr
	// Requests follows each request's saving of the registers, in abi.ModePoints. Calls
	// follows that of a safe call which enters Go.
	Requests(c *Cap)
	Calls(c *Cap)
	// Returns is told of a safe call that had to wait for a capability, and whether it had
	// gone on in real time.
	Returns(c *Cap, wasReal bool)
	// CallsIn is told of an OS thread that asks for a capability from outside Haskell.
	CallsIn()
	// BeforeStop may run other threads before t stops the world.
	BeforeStop(t *Task)
	// Tainted is told, once, what first made the run unrepeatable.
	Tainted(cause string)
}

// Choice is a policy's answer to what happens next.
type Choice struct {
	Action Action
	// Thread is the one to switch to. It has been taken out of the queue.
	Thread *abi.TSO
}

// Action is a kind of choice.
type Action uint8

const (
	// Proceed leaves the running thread alone.
	Proceed Action = iota
	// Switch preempts it.
	Switch
	// Hold preempts it, and leaves it to the policy to queue it again.
	Hold
)

// Rules are the answers of a policy that never change, so that hot paths need not ask.
type Rules struct {
	Mode abi.Mode
	// Urgency lets a thread that an outside event woke go ahead of others.
	Urgency bool
	// EagerCalls lets a call from a site that has blocked give up its capability at once.
	EagerCalls bool
	// KeepsAfterCallIn leaves a capability with a task that has called Haskell from outside.
	KeepsAfterCallIn bool
	// ForkGrace, unless zero, is the most bytes that a slice lasts after a fork#.
	ForkGrace abi.Addr
	// PollStep, unless zero, is how often a busy program looks at Set.Waits, in bytes.
	PollStep abi.Addr
	// CheckStep, unless zero, is the most bytes between two heap checks that fail.
	CheckStep abi.Addr

	// CallLimit is the processor time after which a safe call yields to waiting threads, and
	// CallPatience the time for which one may be asleep.
	CallLimit, CallPatience time.Duration
	// Strict says that the run counts on never being steered by real time. The monitor then
	// reports each step that it takes, and looks for spinning threads even if none waits.
	Strict bool
}

// Clock is the time that timers follow.
type Clock interface {
	// Now is the time since the start. Busy leaves out the time spent waiting.
	Now() time.Duration
	Busy() time.Duration
	// Wall is the time of day.
	Wall() time.Time
	// Real reports that the clock is the kernel's.
	Real() bool

	// Collected follows a collection, and Stalled a thread that has spun for d.
	Collected(c *Cap)
	Stalled(c *Cap, d time.Duration)
	// Sample is a chance to give the ticks that have passed to a profiled thread.
	Sample(c *Cap)

	// NeedsOwner says that time passes only while a capability has an owner.
	NeedsOwner() bool
	// Awaited reports a wait in the clock's own keeping that could end.
	Awaited() bool
	// Awaits is told of each descriptor that the program waits for.
	Awaits(fd int)
	// Interrupt ends t's wait. It reports false if that takes a signal.
	Interrupt(t *Task) bool
}
