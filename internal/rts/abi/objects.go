package abi

import "unsafe"

// The runtime's own heap objects. Pointer fields come first, so that an info
// table's two counts describe each of them.

// State says what a thread is doing.
type State uint8

// A Runnable thread is in a run queue, and a Running one on a capability.
const (
	Runnable State = iota
	Running
	TakingMVar
	PuttingMVar
	ReadingMVar
	OnBlackHole
	Retrying
	Throwing
	Sleeping
	AwaitingRead
	AwaitingWrite
	InForeignCall
	InInterruptibleCall
	Finished
	Killed
)

// Status is the number that threadStatus# and the eventlog give the state.
func (s State) Status() int {
	// base knows the last two by these numbers; no header has them.
	const finished, killed = 16, 17
	return [...]int{
		Runnable: StatusRunning, Running: StatusRunning, TakingMVar: StatusMVar, PuttingMVar: StatusMVar,
		ReadingMVar: StatusMVarRead, OnBlackHole: StatusBlackHole, Retrying: StatusSTM, Throwing: StatusThrowTo,
		Sleeping: StatusDelay, AwaitingRead: StatusRead, AwaitingWrite: StatusWrite, InForeignCall: StatusForeignCall,
		InInterruptibleCall: StatusInterruptibleCall, Finished: finished, Killed: killed,
	}[s]
}

// Mask is a masking state, numbered as getMaskingState# returns it.
type Mask uint8

const (
	Unmasked              Mask = 0
	MaskedUninterruptible Mask = 1
	MaskedInterruptible   Mask = 3
)

// Thread flags. Only the capability that holds the thread changes them.
const (
	// Pinned threads were started by forkOn# and never migrate.
	Pinned = 1 << iota
	// AllocLimited threads get an exception when their counter turns negative.
	AllocLimited
	// InTransaction threads have an atomically frame on their stack.
	InTransaction
	// Unclaimed, Promised and Paused: see Note [Claiming thunks] in package thread.
	Unclaimed
	Promised
	Paused
	// Urgent threads were woken by an event outside the program.
	Urgent
	// Repeating threads were stopped just before a primop and now repeat it.
	Repeating
)

// TSO is a Haskell thread. Compiled code knows only Stack and the allocation
// counter. A thread that is not running resumes by returning Value to its top
// frame.
type TSO struct {
	Header
	Next, Prev *TSO // ring of the threads that wait for the same thing
	Stack      *Stack
	WaitsOn    Closure
	Value      Closure // also what a blocked thread wants to put or throw
	Log        *Log
	Queues     *Queue  // of the black holes that it owns
	Throwers   *TSO    // ring of threads in throwTo
	Deferred   Closure // an exception of the runtime's that awaits unmasking
	Label      Closure // a byte array

	Task       Addr // the task that it is bound to or calls out on, or zero
	State      State
	Mask       Mask
	Dirty      bool
	Flags      uint8
	Pending    bool // Throwers or Deferred is set
	Signalled  bool // a watched TVar changed before the thread had blocked
	Errno      uint16
	fixed      threadWords
	Lock       Lock
	StackWords uint32 // in all chunks, saturating
	Cap        uint32
	Ticket     uint32 // names it among the timers or descriptors
	Points     uint64 // passed so far, in a seeded run
}

// TSOIDOffset is where C finds a thread's id.
const TSOIDOffset = unsafe.Offsetof(TSO{}.fixed) + unsafe.Offsetof(TSO{}.fixed.id)

// TSOStateOffset is where its state is.
const TSOStateOffset = unsafe.Offsetof(TSO{}.State)

// AllocCounter counts down in bytes. While the thread runs it is offset by the
// heap pointer; see Note [The slice descriptor].
func (t *TSO) AllocCounter() *int64 { return &t.fixed.allocCounter }
func (t *TSO) ID() uint64           { return t.fixed.id }
func (t *TSO) SetID(id uint64)      { t.fixed.id = id }
func (t *TSO) Has(flag uint8) bool  { return t.Flags&flag != 0 }
func (t *TSO) Done() bool           { return t.State >= Finished }

// Deliverable reports that an exception waits for the thread, and nothing masks it.
func (t *TSO) Deliverable() bool { return t.Pending && t.Mask == Unmasked }

// Name is the thread's label, or "".
func (t *TSO) Name() string {
	if t.Label == 0 {
		return ""
	}
	return string(t.Label.Bytes())
}

// Bytes views the contents of a byte array.
func (c Closure) Bytes() []byte { return (Addr(c) + ByteArrayHeaderSize).Bytes(c.Length()) }

// Stack is one chunk of a thread's stack. It grows down from End.
type Stack struct {
	Header
	Words   uint32
	Dirty   bool
	Aged    bool // old, and points into the survivor space
	Claimed bool // no frame from here down has a thunk left to claim
	Sp      Addr
}

func (s *Stack) Base() Addr  { return Addr(s.Closure()) + StackHeaderSize }
func (s *Stack) End() Addr   { return s.Base() + Addr(s.Words)*Word }
func (s *Stack) Limit() Addr { return s.Base() + ReservedStackWords*Word }

// Push relies on the words reserved below the limit.
func (s *Stack) Push(w Addr) {
	s.Sp -= Word
	s.Sp.Store(w)
}

// Push2 pushes a frame of one word.
func (s *Stack) Push2(frame Info, w Closure) {
	s.Push(Addr(w))
	s.Push(Addr(frame))
}

// Below is the chunk under s, or nil. A chunk ends with an underflow frame or
// with the stop frame, which is as long and points nowhere.
func (s *Stack) Below() *Stack { return (s.End() - Word).Closure().Stack() }

// MVar is empty when Value is zero.
type MVar struct {
	Header
	Waiters *TSO
	Value   Closure
	Lock    Lock
	ID      uint32
	Taker   uint64 // the thread that last took it
}

// TVar is locked while Version is odd.
type TVar struct {
	Header
	Value   Closure
	Watches *Watch
	Version uint32
	ID      uint32 // stable across collections, so logs can hash it
}

// Watch links a retrying thread to one TVar. TVar is nil once it is unlinked.
type Watch struct {
	Header
	Next, Prev *Watch
	TVar       *TVar
	Thread     *TSO
	Sibling    *Watch
}

// Log is a thread's transaction record. Capacity entries follow it.
type Log struct {
	Header
	Index    Closure // a byte array that hashes a long log
	Undo     *Undo
	Watches  *Watch
	Capacity Addr
	Count    Addr
	Floor    Addr // entries below it belong to enclosing transactions
	Undos    Addr
	Attempts Addr // commits that failed in a row
}

// Entry records one TVar that a transaction touched.
type Entry struct {
	TVar     *TVar
	Old, New Closure
}

// Undo restores an entry when a nested transaction is abandoned.
type Undo struct {
	Header
	Next  *Undo
	Value Closure
	Entry Addr
}

// LogSize is the size of a log with room for n entries.
func LogSize(n Addr) Addr { return Addr(unsafe.Sizeof(Log{})) + n*Addr(unsafe.Sizeof(Entry{})) }

// Entries returns the entries in use.
func (l *Log) Entries() []Entry { return Slice[Entry](Addr(l.Closure())+LogSize(0), int(l.Count)) }

// EntrySlots returns the entries in use as a run of pointers.
func (l *Log) EntrySlots() (from, n Addr) {
	return Addr(l.Closure()) + LogSize(0), (LogSize(l.Count) - LogSize(0)) / Word
}

// Queue holds the threads that wait for a black hole. The hole points to it in
// place of its owner.
type Queue struct {
	Header
	Next    *Queue
	Thunk   Closure
	Owner   *TSO
	Waiters *TSO
}

// Weak is dead when Key is zero. Only CFinalizers is a strong pointer.
type Weak struct {
	Header
	CFinalizers           *CFinalizer
	Key, Value, Finalizer Closure
}

// CFinalizer is one C function to call when a weak pointer dies.
type CFinalizer struct {
	Header
	Next          *CFinalizer
	Function      Addr
	First, Second Addr
}

// SizeOf is the size of the object T.
func SizeOf[T any]() Addr { return Addr(unsafe.Sizeof(*new(T))) }

// Closure is the object that starts with h.
func (h *Header) Closure() Closure { return Closure(unsafe.Pointer(h)) }

// Ref is like Closure but accepts nil.
func Ref[T any](p *T) Closure { return Closure(unsafe.Pointer(p)) }

func (c Closure) TSO() *TSO     { return (*TSO)(unsafe.Pointer(c)) }
func (c Closure) Stack() *Stack { return (*Stack)(unsafe.Pointer(c)) }
func (c Closure) MVar() *MVar   { return (*MVar)(unsafe.Pointer(c)) }
func (c Closure) TVar() *TVar   { return (*TVar)(unsafe.Pointer(c)) }
func (c Closure) Log() *Log     { return (*Log)(unsafe.Pointer(c)) }
func (c Closure) Queue() *Queue { return (*Queue)(unsafe.Pointer(c)) }
func (c Closure) Weak() *Weak   { return (*Weak)(unsafe.Pointer(c)) }
