// Package gate switches an OS thread between its two sides.
//
// The machine side is the thread's own stack, where C and Haskell code run. The
// Go side is one goroutine that is locked to the thread until that ends. They take
// turns like coroutines: the machine side leaves a request number in the Task
// and switches, and the Go side answers by switching back.
//
// The Go side resumes the machine side as a Mode says. A hot switch does not
// tell Go's scheduler, so it costs a few nanoseconds, but the thread keeps its Go
// processor and Go cannot stop the world. A released switch counts as a system
// call, and may block for as long as it likes.
package gate

import (
	"sync/atomic"
	_ "unsafe" // for go:linkname

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// Op is a request number. Those from FirstCall on come from C functions; the
// others come from Haskell code, which is resumed by a jump.
type Op uint32

const (
	// Returned reports the end of a function started by Call.
	Returned  Op = 1<<16 - 1
	FirstCall Op = 1 << 15
	// Nothing is the call that asks for nothing.
	Nothing = FirstCall
)

// Task is the state of one thread that both sides see. C allocates it.
type Task struct {
	GoSP, GoBP, MachineSP abi.Addr

	Op     Op
	Thread int32 // the kernel's id
	Args   [6]abi.Addr
	Result abi.Addr
	Errno  abi.Addr // the thread's errno variable

	// Kept is the Machine of the last safe call, and Site the counter of the
	// place that made it. See Note [Safe calls] in package world.
	Kept, Site abi.Addr
	// Holds is the Machine that it held last. Detached, unless zero, is where to find the thread
	// of its innermost call that has lost its capability. Both are for samples.
	Holds, Detached abi.Addr
	// Foreign is set while the task has no claim to touch the heap.
	Foreign uint32
	// Keeps asks C to publish Kept on its way out, when it is no longer in Go.
	Keeps uint32
	// Interruptible describes the last safe call.
	Interruptible uint32
	// Released is set while Go takes the task to be in a system call.
	Released uint32
	// InGo is clear while a fork would find the thread outside the runtime.
	InGo uint32
	// Wake is the futex that a parked task sleeps on.
	Wake uint32
	// Deaf is set while a thread that the runtime started blocks every signal. SignalMask is
	// the one that it would have inherited.
	Deaf       uint32
	SignalMask uint64
	// CallsOut is set if hs_exit found the task in a foreign call, until that has ended.
	CallsOut uint32

	Next      abi.Addr // in the list of all tasks
	Memory    abi.Addr // its signal stack and side stack
	Goroutine abi.Addr // Go's word of TLS, for another thread to take up the Go side
	Owner     abi.Addr // the scheduler's record of the task
	Job       abi.Addr // what a thread that the runtime started is for
}

// Shared is the process-wide state that both sides see.
type Shared struct {
	Started, Threaded uint32
	Changes           Changes
	// Crowded is set when Go's processors are scarce: every safe call is then
	// released.
	Crowded uint32
	// MonitorWanted is set while the monitor must be told of a safe call that
	// holds up other threads.
	MonitorWanted uint32
	// Hungry is set while an idle capability could be woken to run sparks.
	Hungry uint32
	// Signalled is set once a signal has come from outside the process.
	Signalled uint32
	// Virtual is set while the clock and waiting functions answer to a seed.
	Virtual uint32
	// TicksStopped is set between stopProfTimer and startProfTimer.
	TicksStopped uint32
	// Now is the virtual time in nanoseconds, and Slept the part that it jumped.
	Now, Slept int64
	// Fraction is the part of a second at which the clocks start, and Chance the state of the
	// random numbers that stand in for the kernel's.
	Fraction int64
	Chance   uint64
	// FaultsIO is set if reads and writes may be shortened.
	FaultsIO uint32
	Step     Step
	// Samples is zero until they are wanted. For Collecting and Lookers, see
	// Note [Looking without stopping] in package inspect.
	Samples             abi.Addr
	Collecting, Lookers uint32
	// Farewell is a C string to print if the program fails. Only a seeded run has one.
	Farewell abi.Addr
	// First is the first capability's Machine.
	First abi.Addr
}

// Step tells native/amd64/steps.c how far to run a thread, an instruction at a time.
type Step struct {
	// Shield is held while that goes on, and by the monitor while it pokes: a poke would change the count.
	Shield uint32
	Stores uint32
	// It starts at Code, and stops as a sim.Fault of that Amount and Access says.
	Code           abi.Addr
	Amount, Access uint64
	Count          uint64
	// AtGate is set if it has ended at a request. Return is where newCAF was called from.
	AtGate uint32
	Return abi.Addr
}

// Changes lists the descriptors that C has closed or replaced, while that is Wanted. Count
// goes on when Files is full. Each is stored plus one, just after it has been counted.
type Changes struct {
	Wanted, Count uint32
	Files         [64]int32
}

// Process returns the one Shared.
func Process() *Shared { return abi.At[Shared](abi.Sym.Shared) }

// Enter runs Haskell code with the registers of m until it makes a request.
func (t *Task) Enter(m *abi.Machine, code abi.Addr) { jump(t, abi.Sym.GateEnter, m, code) }

// jump switches to the machine side at code, with t, m and target as C arguments.
//
//go:noescape
func jump(t *Task, code abi.Addr, m *abi.Machine, target abi.Addr)

//go:linkname entersyscall runtime.entersyscall
func entersyscall()

//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

// Mode is the way to switch.
type Mode uint8

const (
	Hot Mode = iota
	Released
	// Blocking is Released, and hands Go's processor on at once.
	Blocking
)

// The stack must not grow between entering and leaving a system call.
//
//go:nosplit
func (t *Task) switchTo(code abi.Addr, mode Mode) {
	if mode == Hot {
		jump(t, code, nil, 0)
		return
	}
	t.Released = 1
	if mode == Blocking {
		entersyscallblock()
	} else {
		entersyscall()
	}
	jump(t, code, nil, 0)
	exitsyscall()
	t.Released = 0
}

// Resume answers the request of a C function, and returns with the next request.
func (t *Task) Resume(result abi.Addr, mode Mode) {
	t.Result = result
	t.switchTo(abi.Sym.GateResume, mode)
}

// Call starts a C function on the machine side, and returns with the next
// request. That is Returned, with Result set, unless the function makes its own.
func (t *Task) Call(function, a, b, c abi.Addr, mode Mode) {
	t.Args[0], t.Args[1], t.Args[2], t.Result = a, b, c, function
	t.switchTo(abi.Sym.GateCall, mode)
}

// HoldsGo reports that the task is in foreign code that Go does not know of.
func (t *Task) HoldsGo() bool {
	return atomic.LoadUint32(&t.Foreign) != 0 && atomic.LoadUint32(&t.Released) == 0
}

// Site is what is known of the safe calls made at one place in the program.
type Site struct {
	// Quick counts the calls that kept their capability. From HotSite on they
	// need not be released, unless one has ever blocked.
	Quick   uint8
	Blocked uint8
	// Eager is how many more calls give up their capability at once.
	Eager uint8
}

// HotSite is the count at which a site is trusted.
const HotSite = 32
