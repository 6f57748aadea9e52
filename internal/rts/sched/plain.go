package sched

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/schedule"
)

// Plain is the policy and the clock of an ordinary run. Threads go in the order of the
// queue, and time is the kernel's.
type Plain struct{}

func (Plain) Rules() capability.Rules {
	return capability.Rules{Urgency: true, EagerCalls: true, ForkGrace: 32 << 10, PollStep: 256 << 10, CallLimit: 10 * time.Millisecond}
}

func (Plain) Capabilities(n int) int                     { return n }
func (Plain) Slice(usual abi.Addr) abi.Addr              { return usual }
func (Plain) Place(c *capability.Cap, _ *abi.TSO) uint32 { return uint32(c.No) }
func (Plain) Enters(c *capability.Cap, t *abi.TSO)       { t.Cap = uint32(c.No) }
func (Plain) Requeue(c *capability.Cap, t *abi.TSO)      { c.Queue.PushInterrupted(t) }

func (Plain) Pick(c *capability.Cap) *abi.TSO {
	if next := c.Queue.Pop(); next != nil || !c.Set.Threaded {
		return next
	}
	return Of(c).search()
}

func (Plain) Returns(c *capability.Cap, _ bool) {
	if c.Queue.Len() > 0 {
		c.Set.Taint("a foreign call blocked in real time")
	}
}

// It never preempts a thread of its own accord, and keeps no account of them.
func (Plain) AtPoint(*capability.Cap, schedule.Kind) (proceed capability.Choice) { return proceed }
func (Plain) AtCheck(*capability.Cap) (proceed capability.Choice)                { return proceed }
func (Plain) Leaves(*capability.Cap, *abi.TSO, observe.Stop)                     {}
func (Plain) Requests(*capability.Cap)                                           {}
func (Plain) Calls(*capability.Cap)                                              {}
func (Plain) CallsIn()                                                           {}
func (Plain) BeforeStop(*capability.Task)                                        {}
func (Plain) Tainted(string)                                                     {}

func (Plain) Now() time.Duration  { return host.Elapsed() }
func (Plain) Busy() time.Duration { return host.ProcessCPU() }
func (Plain) Wall() time.Time     { return time.Now() }
func (Plain) Real() bool          { return true }

// Real time passes by itself, and the kernel keeps the waits for it.
func (Plain) Collected(*capability.Cap)              {}
func (Plain) Stalled(*capability.Cap, time.Duration) {}
func (Plain) Sample(*capability.Cap)                 {}
func (Plain) Awaits(int)                             {}
func (Plain) NeedsOwner() bool                       { return false }
func (Plain) Awaited() bool                          { return false }
func (Plain) Interrupt(*capability.Task) bool        { return false }

func (Plain) Runs(_ *capability.Cap, code abi.Addr) abi.Addr { return code }
