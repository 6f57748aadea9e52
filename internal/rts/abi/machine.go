package abi

import "unsafe"

// Machine is the part of a capability that compiled code, Cmm and C can see.
// BaseReg points to R.
type Machine struct {
	EagerBlackHole Info
	GCEnter, GCFun Addr

	R       [offFloatRegisters / Word]Addr // R[0] is R1
	Floats  [offSp - offFloatRegisters]byte
	Sp      Addr
	SpLim   Addr
	Hp      Addr // the last word allocated
	HpLim   Addr
	CCCS    *CostStack // the current cost-centre stack, if profiled
	TSO     *TSO
	_       Addr
	Slice   *SliceDescriptor
	_       Addr
	HpAlloc Addr
	_       Addr

	// Spindle's own fields.
	Task       Addr // the gate.Task that holds the capability
	Mode       Mode
	Budget     int64 // requests and safe calls left in this time slice
	NurseryEnd Addr  // lies past the last HpLim, to leave room for the runtime
	// Remembered and RememberedEnd bound the free part of the remembered set.
	Remembered, RememberedEnd Addr
	Pinned, PinnedEnd         Addr // the free run that pinned arrays come from
	Outside                   Addr // bytes ever allocated outside the nursery
	NextID                    Addr // for MVars and TVars
	Continuation              Addr // the code that a request goes on with
	Pointers                  Addr // which of its arguments are pointers
	// NextPoint is the first write of the running thread's that Go must see.
	NextPoint uint64
	// Passed tells a primop in Cmm that its point has been dealt with.
	Passed Addr
	// Origins, unless zero, has the code that made each MVar and TVar, by its ID modulo OriginsKept.
	Origins    Addr
	Descriptor SliceDescriptor

	// Other threads read or write the rest, so it has cache lines of its own.
	_         [64]byte
	Attention uint32 // see Asked
	// Caller is the gate.Task that keeps the capability during a safe call.
	// Whoever changes it to zero owns the capability.
	Caller Addr
	Calls  Addr // counts safe calls, so that the monitor can tell one from the next
	_      [64]byte
	Sparks SparkPool
}

// OriginsKept is the length of Machine.Origins.
const OriginsKept = 1 << 20

// Mode is a set of bits that tell Cmm, C and assembly which of their fast paths to take.
type Mode Addr

const (
	// ModeParallel is set once there is a second capability; locks are skipped until then.
	ModeParallel Mode = 1 << iota
	// ModeObserved sends MVar operations through the gate.
	ModeObserved
	// ModePoints makes every synchronising primop a point. It needs ModeObserved.
	ModePoints
	// ModeUnaided leaves to Go all that Go can do. It needs ModeObserved too.
	ModeUnaided
)

// Has reports whether any of the bits is set.
func (m Mode) Has(bits Mode) bool { return m&bits != 0 }

// SparkPool is a ring that its capability fills at Tail and any capability
// empties at Head.
type SparkPool struct {
	Ring, Mask               Addr
	Head, Tail               Addr
	Created, Dud, Overflowed Addr
}

// Len is the number of sparks in the pool.
func (p *SparkPool) Len() Addr {
	head := AddrOf(&p.Head).LoadAcquire()
	return AddrOf(&p.Tail).LoadAcquire() - head
}

// SliceDescriptor stands in for the block descriptor of stock's nursery.
//
// Note [The slice descriptor]
//
// Around a safe call, compiled code stores Hp+8 in Free, sets HpLim to
// Start+4096*Blocks-1, and takes Free-Start from the thread's allocation
// counter before the call and adds it back after. Blocks is always zero, so
// Start is simply the end of the time slice. While a thread runs, its counter
// is the true value plus Hp+8-Start; whoever moves Start compensates.
type SliceDescriptor struct {
	Start, Free Addr
	_           [offSliceBlocks - 2*Word]byte
	Blocks      uint32
}

// Parallel reports whether other capabilities may be running.
func (m *Machine) Parallel() bool { return m.Mode.Has(ModeParallel) }

// Arg is the ith argument of a primop, from zero.
func (m *Machine) Arg(i int) Closure { return Closure(m.R[i]) }

// Return is the code to run once a primop's results are in R.
func (m *Machine) Return() Addr { return m.Sp.Load() }

// ReturnValue returns one result from a primop.
func (m *Machine) ReturnValue(c Closure) Addr {
	m.R[0] = Addr(c)
	return m.Sp.Load()
}

// Push pushes a word on the running thread's stack.
func (m *Machine) Push(w Addr) {
	m.Sp -= Word
	m.Sp.Store(w)
}

// SavedFloat is where gate.S saves and restores the register xmm<n>, at any width.
func (m *Machine) SavedFloat(n int) Addr { return AddrOf(&m.Floats[WidestVector*n]) }

// WidestVector is the size of a zmm register.
const WidestVector = 64

// RegistersOffset is where BaseReg points within a Machine.
const RegistersOffset = offRegisters

// The build fails here if a struct disagrees with GHC's headers.
func _() {
	var (
		m     Machine
		equal [1]struct{}
	)
	_ = equal[unsafe.Offsetof(m.GCEnter)-offGCEnter]
	_ = equal[unsafe.Offsetof(m.GCFun)-offGCFun]
	_ = equal[unsafe.Offsetof(m.R)-offRegisters]
	_ = equal[unsafe.Offsetof(m.Sp)-offRegisters-offSp]
	_ = equal[unsafe.Offsetof(m.HpLim)-offRegisters-offHpLim]
	_ = equal[unsafe.Offsetof(m.CCCS)-offRegisters-offCCCS]
	_ = equal[unsafe.Offsetof(m.TSO)-offRegisters-offCurrentTSO]
	_ = equal[unsafe.Offsetof(m.Slice)-offRegisters-offCurrentNursery]
	_ = equal[unsafe.Offsetof(m.HpAlloc)-offRegisters-offHpAlloc]
	_ = equal[unsafe.Offsetof(m.Descriptor.Free)-offSliceFree]
	_ = equal[unsafe.Offsetof(m.Descriptor.Blocks)-offSliceBlocks]
	_ = equal[unsafe.Offsetof(m.TSO.Stack)-offTSOStack]
	_ = equal[unsafe.Offsetof(m.TSO.fixed)-offTSOFixed]
	_ = equal[unsafe.Offsetof(m.TSO.Stack.Sp)-offStackSp]
	_ = equal[unsafe.Sizeof(Header{})-HeaderSize]
	_ = equal[unsafe.Sizeof(Stack{})-StackHeaderSize]
}
