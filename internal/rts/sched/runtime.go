// Package sched decides which Haskell thread runs where and when.
//
// A capability (Cap) is the right to run Haskell code: a nursery, a run queue
// and a register table. A task (Task) is an OS thread. A task touches the heap
// only while it holds a capability.
//
// Locks are taken in this order: Runtime.throws; a TSO; an MVar, a TVar or
// Config.Holes; a run queue or Runtime.mu. The one exception is safe: a running
// thread takes its own TSO lock inside the lock of what it blocks on, and nobody
// who holds the lock of a running thread goes on to take another.
package sched

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/gc"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/provenance"
	"github.com/spindle-rts/spindle/internal/rts/stats"
	"github.com/spindle-rts/spindle/internal/rts/thread"
	"github.com/spindle-rts/spindle/schedule"
)

// Request is one way for Haskell code to leave through the gate.
type Request struct {
	// Symbol names the stub that package gen writes.
	Symbol string
	// Args has a letter for each argument register: p for a pointer, n otherwise.
	Args string
	// Handle returns the code to run next, or zero if the thread has left the
	// capability.
	Handle func(*Cap) abi.Addr
	// Primop is set if the thread can be stopped just before the request and make
	// it again later.
	Primop bool
	// Point is set if a seeded run may switch threads before it, and Kind then says what it is.
	Point bool
	Kind  schedule.Kind
}

// Call is a C function that is answered in Go.
type Call struct {
	Symbol string
	Handle func(t *Task, args [6]abi.Addr) abi.Addr
}

// Runtime is the state that all capabilities share.
type Runtime struct {
	Options   *flags.Options
	Threaded  bool
	Heap      *heap.Heap
	Collector *gc.Collector
	// Events is nil when nobody observes.
	Events observe.Sink
	// MainThread is a stable pointer to a weak pointer to the main thread.
	MainThread abi.Addr
	ForkHooks  []ForkHook
	// Inherited is known only in a seeded run.
	Inherited host.Inherited
	// GCDoneHook is a C function to tell of each collection, or zero.
	GCDoneHook abi.Addr
	Provenance provenance.Table
	// Weaks guards the fields of every weak pointer against other capabilities.
	Weaks abi.Lock

	requests []Request
	stubs    []abi.Addr
	calls    []Call
	shared   *gate.Shared
	threads  thread.Config
	slice    abi.Addr // length of a time slice on the logical clock
	lastID   atomic.Uint64
	throws   abi.Lock

	// caps and enabled change only while the world is stopped.
	caps    []*Cap
	enabled int
	cpus    int

	mu        host.Mutex
	tasks     []*Task // in order of arrival, so that roots are visited in the same order in every run
	callers   []*Task
	taskCount atomic.Int32
	ended     atomic.Bool
	// goHeld is set in the child of a fork that left a stuck task behind.
	goHeld      atomic.Bool
	placement   Placement
	pager       *host.Pager // once its thread has been started
	idleWorkers []*Task
	stopper     *Task
	insisting   []*Task      // wait their turn to be stopper
	quiet       *Task        // waits for every capability to be idle
	puts        []abi.Addr   // stable pointers to MVars, from hs_try_putmvar
	busy        atomic.Int32 // capabilities that have an owner
	searching   atomic.Int32 // of those, the ones that look for work
	spinning    atomic.Int32 // tasks that wait without sleeping
	goProcs     int
	stuck       int // tasks that lost their capability in a hot call
	computing   int // calls that lost theirs for taking long, not for blocking
	taskCounts  struct{ Bound, PeakWorkers, Workers int }
	workers     int

	seeded     *seeded // nil unless the run is
	labels     map[uint64]string
	monitor    monitor
	ticker     ticker
	collecting atomic.Bool // kept only if profiled
	io         poller
	collection collection
	privileged privilege

	statsMu host.Mutex
	stats   *stats.Recorder
	// outside is set once real time or the outside world has changed the order
	// of threads.
	outside atomic.Bool
}

// The logical clock counts bytes allocated. A request or a safe call counts as
// requestCost bytes, and -C is turned into bytes at a fixed rate.
const (
	bytesPerMillisecond = 256 << 10
	requestCost         = 128
	minSlice            = 4 << 10
	noSlice             = 1 << 60
)

// Gate lists what the machine side can ask for. Stubs holds each request's address.
type Gate struct {
	Requests []Request
	Stubs    []abi.Addr
	Calls    []Call
}

// NewRuntime returns a runtime that can answer C calls, but has no capabilities.
func NewRuntime(g Gate) *Runtime {
	rt := &Runtime{requests: g.Requests, stubs: g.Stubs, calls: g.Calls, shared: gate.Process(), goProcs: runtime.GOMAXPROCS(0)}
	rt.Threaded = rt.shared.Threaded != 0
	rt.fitGo()
	rt.cpus = host.AllowedProcessors()
	rt.Heap = heap.New()
	rt.Collector = gc.New(rt.Heap)
	abi.Sym.StableTable.Store(heap.StableTable + abi.FirstStablePointer*abi.Word)
	return rt
}

// Configure creates the capabilities.
func (rt *Runtime) Configure(o *flags.Options, recorder *stats.Recorder) {
	rt.Options, rt.stats = o, recorder
	rt.threads = thread.Config{
		FirstStack: defaultFirstStack, Chunk: abi.Addr(o.StackChunk), Buffer: abi.Addr(o.StackChunkBuffer),
		MaxStack: abi.Addr(o.MaxStack), Squeeze: o.Squeeze,
	}
	if o.InitialStackSet {
		rt.threads.FirstStack = abi.Addr(o.InitialStack)
	}
	rt.slice = max(abi.Addr(o.TimeSlice/time.Microsecond)*bytesPerMillisecond/1000, minSlice)
	if o.Tick == 0 {
		rt.slice = noSlice
	}
	rt.collection.configure(o)
	rt.Heap.FixedBudget.Store(int64(rt.collection.policy.Budget()))
	rt.resize(o.Capabilities)
	if rt.seeded != nil && !rt.seeded.RealTime {
		rt.shared.Virtual = 1
	}
	rt.fitGo()
	rt.shared.First = abi.AddrOf(&rt.caps[0].Machine)
}

// defaultFirstStack is half of stock's. A small stack grows by moving, which is cheap.
const defaultFirstStack = 512

// Capabilities is the number that are enabled.
func (rt *Runtime) Capabilities() int {
	if rt.seeded != nil {
		return rt.seeded.capabilities
	}
	return rt.enabled
}

// Allocated is the number of bytes allocated so far. It lags for capabilities
// that are running.
func (rt *Runtime) Allocated() (total uint64) {
	for _, c := range rt.caps {
		total += uint64(c.Allocated())
	}
	return total
}

// Now is the time for statistics.
func Now() stats.Times { return stats.Times{CPU: host.ProcessCPU(), Elapsed: host.Elapsed()} }

// WithStats runs f while no collection reports.
func (rt *Runtime) WithStats(f func(*stats.Recorder)) {
	rt.statsMu.Lock()
	defer rt.statsMu.Unlock()
	f(rt.stats)
}

// NewStablePointer returns a stable pointer to c.
func (rt *Runtime) NewStablePointer(c abi.Closure) abi.Addr {
	stable := &rt.Collector.Stable
	stable.Lock.Lock()
	p := stable.New(c)
	stable.Lock.Unlock()
	return p
}

// FreeStablePointer releases one.
func (rt *Runtime) FreeStablePointer(p abi.Addr) {
	stable := &rt.Collector.Stable
	stable.Lock.Lock()
	stable.Free(p)
	stable.Lock.Unlock()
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

// SetPlacement must come before Configure.
func (rt *Runtime) SetPlacement(p Placement) { rt.placement = p }

// Processors is the number that the program may use.
func (rt *Runtime) Processors() int { return host.Processors() }
