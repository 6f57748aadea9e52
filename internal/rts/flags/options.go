package flags

import (
	"math"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rts/stats"
	"github.com/spindle-rts/spindle/schedule"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30

	minNursery = 2 * blockSize
)

// Options is the outcome of parsing. Sizes are in bytes, rounded down as stock
// rounds them: to blocks for the heap and to words for stacks.
//
// A field ending in Set says that the value was asked for. Otherwise it is
// stock's default, and the runtime is free to choose better.
type Options struct {
	ProgramArgs []string // argv without the runtime's options
	RTSArgs     []string // the options that were applied, in order
	Warnings    string   // for standard error, before the program runs

	Nursery         uint64 // -A
	NurserySet      bool
	LargeAllocLimit uint64 // -AL; 0 means the size of the nursery
	MaxHeap         uint64 // -M; 0 means no limit
	HeapGrace       uint64 // -Mgrace
	SoftLimit       uint64 // --soft-heap-limit; 0 means none
	SoftLimitSet    bool
	Majors          Majors  // --major-gc
	SuggestedHeap   uint64  // -H<size>
	AutoHeap        bool    // -H alone
	MinOld          uint64  // -O
	OldFactor       float64 // -F
	OldFactorSet    bool
	Generations     int    // -G
	AllocLimitGrace uint64 // -xq

	MaxStack         uint64 // -K; 0 means no limit
	InitialStack     uint64 // -ki
	InitialStackSet  bool
	StackChunk       uint64 // -kc
	StackChunkBuffer uint64 // -kb
	Squeeze          bool   // cleared by -Z

	IdleGC      bool
	IdleGCSet   bool          // by -I or -Iw
	IdleGCDelay time.Duration // -I
	IdleGCWait  time.Duration // -Iw
	TimeSlice   time.Duration // -C; 0 means as often as possible, unless Tick is 0 too
	Tick        time.Duration // -V; 0 means no clock, and so no time slices

	Capabilities         int  // -N, -maxN; 1 without -threaded
	Migrate              bool // cleared by -qm
	ParallelGC           bool // cleared by -qg
	ParallelGCGeneration int  // -qg<n>
	GCThreads            int  // -qn; 0 means one for each capability
	Affinity             bool // -qa
	NUMA                 bool
	NUMAMask             uint64
	WorkerIdle           time.Duration // --worker-idle; 0 means that workers never retire
	MaxSparks            int           // -e

	Stats           stats.Level
	StatsFile       string // "" means standard error
	MachineReadable bool

	Verify         bool // -DS
	NoFastPaths    bool
	ShowOrder      bool
	TraceScheduler bool // -Ds
	TraceGC        bool // -Dg

	HeapProfile         byte          // the letter after -h; 0 means off
	HeapProfileInterval time.Duration // -i
	OutputStem          string        // -po; "" means the program's name
	LabelLength         int           // -L
	LabelLengthSet      bool
	ManualHeapSamples   bool          // --no-automatic-heap-samples
	EventLogFlush       time.Duration // --eventlog-flush-interval
	HeapFilters         HeapFilters
	TimeProfile         TimeProfile
	ManualTimeSamples   bool // --no-automatic-time-samples
	AdvanceEras         bool // --automatic-era-increment
	ReadTix, WriteTix   bool
	TraceExceptions     bool // -xc
	Ticky               bool // -r
	TickyFile           string

	EventLog       bool // -l
	EventsToStderr bool // -v
	EventClasses   EventClasses
	EventLogFile   string // -ol; "" means the default name

	InstallSignalHandlers bool

	Seed                      uint64
	SeedSet, RandomSeed       bool
	RealTime                  bool
	Replay, Record, Story     string // file names
	ReplayLoosely, CountForks bool

	Inspect                          bool
	CPUProfile, OverflowSnapshot     string
	Faults                           schedule.Faults
	HangAfter                        time.Duration
	ExplainDeadlocks, ExitOnDeadlock bool

	threaded, profiled bool
	processors         int
	quota              func() int
	shown              shown
}

// Majors says how the old generation is collected.
type Majors uint8

const (
	MajorsBySize Majors = iota
	MajorsWhole
	MajorsStress
)

// usableProcessors is what a bare -N means.
func (o *Options) usableProcessors() int {
	if o.quota == nil {
		return o.processors
	}
	return o.quota()
}

// PlacesByNode reports whether --numa is on, and not just pretended.
func (o *Options) PlacesByNode() bool { return o.NUMA && !o.shown.debugNUMA }

// EventClasses says which events -l or -v asked for.
type EventClasses struct {
	Scheduler, GC, NonmovingGC, SparksSampled, SparksFull, User, Ticky bool
	Timestamps                                                         bool
}

// shown holds the settings that Spindle keeps only so that GHC.RTS.Flags shows
// what it would show on stock.
type shown struct {
	nurseryChunk, heapBase, linkerBase uint64
	addressSpace                       uint64
	memoryDecay                        float64
	denseAllocators                    int
	ioManager                          string
	readTixSet                         bool
	freeHeapPercent, compactPercent    float64
	longSync                           time.Duration
	debugLetters                       string

	nonmoving, compact, sweep, bell      bool
	sehHandlers, crashDumps, stackTraces bool
	promptMemoryReturn, internalCounters bool
	linkerPIC, debugNUMA, balance        bool

	balanceGeneration int // negative until chosen
	idleCollections   int
}

// Defaults returns the options of a program that was given none.
func Defaults(p Program) *Options {
	tick := 10 * time.Millisecond
	if p.Profiled {
		tick = time.Millisecond
	}
	nursery := uint64(mib)
	if has.LargeDefaultNursery {
		nursery = 4 * mib
	}
	return &Options{
		ProgramArgs: p.Args,

		Nursery:         nursery,
		HeapGrace:       mib,
		MinOld:          mib,
		OldFactor:       2,
		Generations:     2,
		AllocLimitGrace: 100 * kib,

		MaxStack:         defaultMaxStack(p.PhysicalMemory),
		InitialStack:     kib,
		StackChunk:       32 * kib,
		StackChunkBuffer: kib,
		Squeeze:          true,

		IdleGC:      p.Threaded,
		IdleGCDelay: 300 * time.Millisecond,
		WorkerIdle:  time.Minute,
		TimeSlice:   20 * time.Millisecond,
		Tick:        tick,

		Capabilities: 1,
		Migrate:      true,
		ParallelGC:   true,
		NUMAMask:     1,
		MaxSparks:    4096,

		Faults:    schedule.DefaultFaults,
		HangAfter: 24 * time.Hour,

		HeapProfileInterval:   100 * time.Millisecond,
		LabelLength:           25,
		InstallSignalHandlers: true,
		ReadTix:               true,
		WriteTix:              true,

		threaded:   p.Threaded,
		profiled:   p.Profiled,
		processors: max(p.Processors, 1),
		quota:      p.WithinQuota,
		shown: shown{
			freeHeapPercent:   3,
			compactPercent:    30,
			addressSpace:      1 << 40,
			memoryDecay:       4,
			denseAllocators:   16,
			sehHandlers:       true,
			stackTraces:       true,
			balance:           true,
			balanceGeneration: -1,
		},
	}
}

// defaultMaxStack is 80% of memory, within what RtsFlags can hold.
func defaultMaxStack(memory uint64) uint64 {
	if memory == 0 {
		return 8 * mib
	}
	return min(memory*8/10/wordSize, math.MaxUint32) * wordSize
}

// Seeded reports whether a seed or a saved schedule decides the order of threads.
func (o *Options) Seeded() bool { return o.SeedSet || o.Replay != "" }
