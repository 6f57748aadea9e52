package gate

import "github.com/spindle-rts/spindle/internal/rts/abi"

// Samples is where native/amd64/samples.c leaves them.
type Samples struct {
	Slots      abi.Addr
	Count      uint32
	Next, Lost uint32
}

// The states of a Sample.
const SampleFree, SampleBusy, SampleReady = 0, 1, 2

// Sample is a copy of what a task was doing.
type Sample struct {
	State uint32

	Ticks uint32
	PC    abi.Addr
	// InGo says that PC is the runtime's. Own says that the task is the runtime's, and has no thread.
	InGo, Own, Collecting uint32
	// ID is that of the Haskell thread, or zero. Safe says that it is in a safe call.
	ID   uint64
	Safe uint32
	// Tripped says that its next heap check will fail, and Clock changes if it gets anywhere.
	Tripped uint32
	Clock   abi.Addr

	LabelBytes, CallWords, Words uint32
	Label                        [64]byte
	// Call is the start of the machine's stack below Haskell's part, and Stack the top of the thread's.
	Call  [24]abi.Addr
	Stack [1024]abi.Addr
}
