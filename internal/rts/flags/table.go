package flags

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/stats"
)

// table lists every flag. After changing it, bring docs/flags.md up to date:
//
//	go test ./internal/rts/flags -run TestDocs -update
//
// Rows are plain literals, with no call outside a function body, so the linker
// lays the table out and it costs nothing at start-up.
var table = []section{
	{"General", generalFlags},
	{"Heap", heapFlags},
	{"Stacks", stackFlags},
	{"Scheduling", schedulingFlags},
	{"Parallelism", parallelFlags},
	{"Repeatable runs", seedFlags},
	{"Looking inside", inspectFlags},
	{"Statistics", statisticsFlags},
	{"Debugging", debuggingFlags},
	{"Profiles and events", profilingFlags},
	{"Cost centres", costCentreFlags},
	{"The stock collectors", stockCollectorFlags},
	{"The stock linker and Windows", stockPlatformFlags},
}

// The parser itself answers these two, in place of running the program.
const (
	helpFlag = "-?"
	infoFlag = "--info"
)

var generalFlags = []flag{
	{name: helpFlag, safety: safe, help: "List the options and exit"},
	{name: infoFlag, safety: safe, help: "Describe the runtime and exit"},
	{name: "--install-signal-handlers=", value: "<yes|no>", help: "Whether the runtime handles signals such as Ctrl-C (default yes)",
		set: func(o *Options, v string) error { return setEither(&o.InstallSignalHandlers, v, "yes", "no") }},
}

var heapFlags = []flag{
	{name: "-A", value: "<size>", help: "Fix the size of the nursery (default: it adapts to the program)",
		set: func(o *Options, v string) error {
			o.NurserySet = true
			return setHeapSize(&o.Nursery, v, minNursery)
		}},
	{name: "-AL", value: "<size>", help: "Collect after this much in large objects (default: the nursery's size)",
		set: func(o *Options, v string) error { return setHeapSize(&o.LargeAllocLimit, v, minNursery) }},
	{name: "-M", value: "<size>", help: "Keep the heap within this, and raise HeapOverflow if it cannot be (default: no limit)",
		set: func(o *Options, v string) error { return setHeapSize(&o.MaxHeap, v, blockSize) }},
	{name: "-Mgrace=", value: "<size>", help: "Allocation allowed before HeapOverflow is raised again (default 1m)",
		set: func(o *Options, v string) error { return setSize(&o.HeapGrace, v, blockSize, maxHeapBytes, 1) }},
	{name: "--soft-heap-limit=", value: "<size>", help: "Collect harder as the heap nears this, but raise nothing; off for none (default without -M: from the cgroup)",
		set: func(o *Options, v string) error {
			if o.SoftLimitSet, o.SoftLimit = true, 0; v == "off" {
				return nil
			}
			return setHeapSize(&o.SoftLimit, v, blockSize)
		}},
	{name: "--major-gc=", value: "<how>", help: "Collect the old generation in steps unless it is small (auto), in one pause (whole), or in tiny steps all the time (stress)",
		set: func(o *Options, v string) error {
			how := slices.Index([]string{MajorsBySize: "auto", MajorsWhole: "whole", MajorsStress: "stress"}, v)
			if how < 0 {
				return errors.New("it takes auto, whole or stress")
			}
			return assign(&o.Majors, Majors(how))
		}},
	{name: "-H", value: "[<size>]", help: "Give the nursery what is left of this much memory; alone, of what the heap may grow to",
		set: func(o *Options, v string) error {
			if v == "" {
				return assign(&o.AutoHeap, true)
			}
			return setHeapSize(&o.SuggestedHeap, v, blockSize)
		}},
	{name: "-O", value: "<size>", help: "Do not collect the old generation while it is smaller than this",
		set: func(o *Options, v string) error { return setHeapSize(&o.MinOld, v, blockSize) }},
	{name: "-F", value: "<factor>", help: "Collect the old generation when it has grown by this factor (default: 3, falling to 1.25 as the heap grows)",
		set: func(o *Options, v string) error {
			o.OldFactorSet = true
			return setFactor(&o.OldFactor, orZero(v))
		}},
	{name: "-I", value: "<secs>", help: "Collect after being idle this long; 0 for never (default 0.3 if threaded)",
		set: func(o *Options, v string) error {
			if v == "" {
				return nil
			}
			delay := o.IdleGCDelay
			o.IdleGCSet = true
			err := setSeconds(&delay, v)
			if o.IdleGC = delay > 0; o.IdleGC {
				o.IdleGCDelay = delay
			}
			return err
		}},
	{name: "-Iw", value: "<secs>", help: "Least time between idle collections (default 0)",
		set: func(o *Options, v string) error {
			if v == "" {
				return nil
			}
			o.IdleGCSet = true
			return setSeconds(&o.IdleGCWait, v)
		}},
	{name: "-xq", value: "<size>", help: "Allocation allowed after AllocationLimitExceeded (default 100k)",
		set: func(o *Options, v string) error { return setHeapSize(&o.AllocLimitGrace, v, blockSize) }},
}

var stackFlags = []flag{
	{name: "-K", value: "<size>", help: "Limit each thread's stack; 0 for no limit (default: 80% of memory)",
		set: func(o *Options, v string) error { return setStackSize(&o.MaxStack, orZero(v), 0) }},
	{name: "-ki", value: "<size>", help: "Size of a new thread's stack", set: setInitialStack},
	{name: "-k", value: "<size>", help: "The same as -ki", set: setInitialStack},
	{name: "-kc", value: "<size>", help: "Size of the chunks by which a stack grows (default 32k)",
		set: func(o *Options, v string) error { return setStackSize(&o.StackChunk, v, wordSize) }},
	{name: "-kb", value: "<size>", help: "How much of a full chunk moves into the next (default 1k)",
		set: func(o *Options, v string) error { return setStackSize(&o.StackChunkBuffer, v, wordSize) }},
	{name: "-Z", help: "Do not merge adjacent update frames",
		set: func(o *Options, _ string) error { return assign(&o.Squeeze, false) }},
}

func setInitialStack(o *Options, v string) error {
	o.InitialStackSet = true
	return setStackSize(&o.InitialStack, v, wordSize)
}

var schedulingFlags = []flag{
	{name: "-C", value: "[<secs>]", help: "Length of a time slice; 0 for the shortest (default 0.02)",
		set: func(o *Options, v string) error { return setSeconds(&o.TimeSlice, orZero(v)) }},
	{name: "-V", value: "[<secs>]", help: "Resolution of the runtime's clock; 0 stops it (default 0.01, or 0.001 with -prof)",
		set: func(o *Options, v string) error { return setSeconds(&o.Tick, orZero(v)) }},
}

var parallelFlags = []flag{
	{name: "-N", value: "[<n>]", threaded: true, safety: safe, help: "Use n capabilities; alone, one for each processor (default 1)",
		set: func(o *Options, v string) error {
			if v == "" {
				return assign(&o.Capabilities, o.usableProcessors())
			}
			return setCount(&o.Capabilities, v, 1)
		}},
	{name: "-maxN", value: "<n>", threaded: true, safety: safe, help: "Use one capability for each processor, up to n",
		set: func(o *Options, v string) error {
			err := setCount(&o.Capabilities, v, 1)
			o.Capabilities = min(o.Capabilities, o.usableProcessors())
			return err
		}},
	{name: "-qg", value: "[<gen>]", threaded: true, help: "Collect in parallel from this generation up; alone, never (default 0)",
		set: func(o *Options, v string) error {
			if o.ParallelGC = v != ""; !o.ParallelGC {
				return nil
			}
			return setCount(&o.ParallelGCGeneration, v, 0)
		}},
	{name: "-g1", threaded: true, help: "The same as -qg",
		set: func(o *Options, _ string) error { return assign(&o.ParallelGC, false) }},
	{name: "-qn", value: "<n>", threaded: true, help: "Collect with at most n threads (default: one for each capability)",
		set: func(o *Options, v string) error { return setCount(&o.GCThreads, v, 1) }},
	{name: "-qa", threaded: true, help: "Pin each capability to a processor",
		set: func(o *Options, _ string) error { return assign(&o.Affinity, true) }},
	{name: "--worker-idle=", value: "<secs>", threaded: true, help: "End an OS thread that has had no work for this long; 0 keeps them all (default 60)",
		set: func(o *Options, v string) error { return setSeconds(&o.WorkerIdle, v) }},
	{name: "-qm", threaded: true, help: "Do not move threads between capabilities",
		set: func(o *Options, _ string) error { return assign(&o.Migrate, false) }},
	{name: "-e", value: "<n>", threaded: true, help: "Most sparks that a capability holds (default 4096)",
		set: func(o *Options, v string) error {
			if v == "" {
				return nil
			}
			return setCount(&o.MaxSparks, v, 1)
		}},
	{name: "-qb", value: "[<gen>]", threaded: true, status: noMeaning, help: "Balance the collector's work from this generation up",
		set: func(o *Options, v string) error {
			if o.shown.balance = v != ""; !o.shown.balance {
				return nil
			}
			return setCount(&o.shown.balanceGeneration, v, 0)
		}},
	{name: "-qi", value: "<n>", threaded: true, status: noMeaning, help: "Leave out of a collection a capability idle for the last n",
		set: func(o *Options, v string) error { return setCount(&o.shown.idleCollections, orZero(v), 0) }},
	{name: "-qw", threaded: true, status: noMeaning, help: "Obsolete on stock too"},
	{name: "--numa", threaded: true, help: "Keep each capability and its nursery on one NUMA node",
		set: func(o *Options, _ string) error {
			o.NUMA = true
			return assign(&o.NUMAMask, ^uint64(0))
		}},
	{name: "--numa=", value: "<mask>", threaded: true, help: "The same, on these nodes only",
		set: func(o *Options, v string) error {
			o.NUMA = true
			return setBits(&o.NUMAMask, v, 10)
		}},
	{name: "--debug-numa=", value: "<n>", threaded: true, safety: safe, status: noMeaning, help: "Pretend that there are n NUMA nodes",
		set: func(o *Options, v string) error {
			var nodes int
			err := setCount(&nodes, v, 1)
			o.NUMA, o.shown.debugNUMA, o.NUMAMask = true, true, 1<<nodes-1
			return err
		}},
}

var statisticsFlags = []flag{
	{name: "-T", safety: safe, help: "Make statistics available to GHC.Stats, and print nothing",
		set: func(o *Options, _ string) error { return o.setStats(stats.Collect, "") }},
	{name: "-t", value: "[<file>]", safety: safeAlone, help: "Print one line of statistics at exit",
		set: func(o *Options, v string) error { return o.setStats(stats.OneLine, v) }},
	{name: "-s", value: "[<file>]", safety: safeAlone, help: "Print a summary at exit",
		set: func(o *Options, v string) error { return o.setStats(stats.Summary, v) }},
	{name: "-S", value: "[<file>]", safety: safeAlone, help: "Print a line for each collection, and the summary",
		set: func(o *Options, v string) error { return o.setStats(stats.Verbose, v) }},
	{name: "--machine-readable", help: "Make -t print a Haskell list of pairs",
		set: func(o *Options, _ string) error { return assign(&o.MachineReadable, true) }},
	{name: "--internal-counters", safety: safe, status: noMeaning, help: "Add the stock runtime's spin-lock counters to -s",
		set: func(o *Options, _ string) error { return assign(&o.shown.internalCounters, true) }},
}

var debuggingFlags = []flag{
	{name: "-DS", safety: safe, help: "Verify the whole heap at each collection",
		set: func(o *Options, _ string) error { return o.setDebug("S") }},
	{name: "-Ds", safety: safe, help: "Trace the scheduler",
		set: func(o *Options, _ string) error { return o.setDebug("s") }},
	{name: "-Dg", safety: safe, help: "Trace the collector",
		set: func(o *Options, _ string) error { return o.setDebug("g") }},
	{name: "--no-fast-paths", safety: safe, help: "Leave to Go all that Cmm, C and assembly do only for speed; nothing but the time should change",
		set: func(o *Options, _ string) error { return assign(&o.NoFastPaths, true) }},
	{name: "--show-order", safety: safe, help: "At exit, print a digest of the order in which each capability ran its threads",
		set: func(o *Options, _ string) error { return assign(&o.ShowOrder, true) }},
	{name: "-D", value: "<letters>", safety: safe, status: notYet, help: "Trace other parts of the runtime",
		set: (*Options).setDebug},
}

var profilingFlags = []flag{
	{name: "-hT", help: "Profile the heap by type of closure",
		set: func(o *Options, _ string) error { return assign(&o.HeapProfile, 'T') }},
	{name: "-hi", help: "Profile the heap by info table; with -l, the eventlog says where each comes from",
		set: func(o *Options, _ string) error { return assign(&o.HeapProfile, 'i') }},
	{name: "--no-automatic-heap-samples", help: "Sample the heap only when GHC.Profiling asks",
		set: func(o *Options, _ string) error { return assign(&o.ManualHeapSamples, true) }},
	{name: "-h", help: "The same as -hT, or with -prof as -hc",
		set: func(o *Options, _ string) error {
			if o.profiled {
				return assign(&o.HeapProfile, 'c')
			}
			return assign(&o.HeapProfile, 'T')
		}},
	{name: "-i", value: "<secs>", help: "Time between samples, when the heap is profiled (default 0.1)",
		set: func(o *Options, v string) error {
			if v == "" {
				return nil
			}
			return setSeconds(&o.HeapProfileInterval, v)
		}},
	{name: "-L", value: "<n>", help: "Cut each label in a heap profile to this many letters (default: 25 for -hc, else no limit)",
		set: func(o *Options, v string) error {
			o.LabelLengthSet = true
			return setCount(&o.LabelLength, v, 1)
		}},
	{name: "-po", value: "<stem>", help: "Name profiles after this instead of the program",
		set: func(o *Options, v string) error { return setName(&o.OutputStem, v) }},
	{name: "-xt", safety: safe, status: noMeaning, help: "Count threads and stacks in a heap profile; they always are"},
	{name: "-r", value: "[<file>]", safety: safeAlone, help: "Write the counters of code compiled with -ticky to PROGRAM.ticky, a file or stderr",
		set: func(o *Options, v string) error {
			o.Ticky = true
			return assign(&o.TickyFile, v)
		}},
	{name: "--read-tix-file=", value: "<yes|no>", help: "Whether a program compiled with -fhpc starts from the counts in its .tix file (default yes)",
		set: func(o *Options, v string) error {
			o.shown.readTixSet = true
			return setEither(&o.ReadTix, v, "yes", "no")
		}},
	{name: "--write-tix-file=", value: "<yes|no>", help: "Whether it writes that file (default yes)",
		set: func(o *Options, v string) error { return setEither(&o.WriteTix, v, "yes", "no") }},
	{name: "-l", value: "[<classes>]", safety: safe, help: "Write an eventlog",
		set: func(o *Options, v string) error {
			o.EventLog, o.EventsToStderr = true, false
			return o.setEventClasses(v)
		}},
	{name: "--eventlog-flush-interval=", value: "<secs>", safety: safe, help: "Write the eventlog at the first collection after this long (default 1)",
		set: func(o *Options, v string) error { return setSeconds(&o.EventLogFlush, v) }},
	{name: "-ol", value: "<file>", safety: safe, help: "Write the eventlog to this file",
		set: func(o *Options, v string) error { return setName(&o.EventLogFile, v) }},
	{name: "-v", value: "[<classes>]", safety: safe, help: "Print events on standard error",
		set: func(o *Options, v string) error {
			o.EventLog, o.EventsToStderr = false, true
			return o.setEventClasses(v)
		}},
}

var stockCollectorFlags = []flag{
	{name: "-G", value: "<n>", help: "Number of generations: 1 makes every collection major, and any other means 2",
		set: func(o *Options, v string) error { return setCount(&o.Generations, v, 1) }},
	{name: "-n", value: "<size>", status: noMeaning, help: "Divide the nursery into chunks that capabilities share",
		set: func(o *Options, v string) error { return setHeapSize(&o.shown.nurseryChunk, v, minNursery) }},
	{name: "-m", value: "<percent>", status: noMeaning, help: "Share of the heap to keep free",
		set: func(o *Options, v string) error { return setPercent(&o.shown.freeHeapPercent, v) }},
	{name: "-c", value: "[<percent>]", status: noMeaning, help: "Compact the old generation, always or above this share of -M",
		set: func(o *Options, v string) error {
			if v == "" {
				return assign(&o.shown.compact, true)
			}
			return setFactor(&o.shown.compactPercent, v)
		}},
	{name: "-w", status: noMeaning, help: "Sweep the old generation",
		set: func(o *Options, _ string) error { return assign(&o.shown.sweep, true) }},
	{name: "-Fd", value: "<n>", status: noMeaning, help: "How slowly to return memory to the system",
		set: func(o *Options, v string) error { return setFactor(&o.shown.memoryDecay, orZero(v)) }},
	{name: "--nonmoving-gc", safety: safe, status: noMeaning, help: "Use the concurrent collector",
		set: func(o *Options, _ string) error { return assign(&o.shown.nonmoving, true) }},
	{name: "-xn", safety: safe, status: noMeaning, help: "The same as --nonmoving-gc",
		set: func(o *Options, _ string) error { return assign(&o.shown.nonmoving, true) }},
	{name: "--nonmoving-dense-allocator-count=", value: "<n>", safety: safe, status: noMeaning, help: "How many sizes of object that collector packs closely",
		set: func(o *Options, v string) error { return setCount(&o.shown.denseAllocators, v, 1) }},
	{name: "--copying-gc", safety: safe, status: noMeaning, help: "Use the copying collector",
		set: func(o *Options, _ string) error { return assign(&o.shown.nonmoving, false) }},
	{name: "-xb", value: "<address>", status: noMeaning, help: "Where to put the heap",
		set: func(o *Options, v string) error { return setBits(&o.shown.heapBase, v, 0) }},
	{name: "-xr", value: "<size>", status: noMeaning, help: "How many addresses to reserve for the heap",
		set: func(o *Options, v string) error { return setSize(&o.shown.addressSpace, v, mib, maxHeapBytes, 1) }},
	{name: "-B", status: noMeaning, help: "Ring the terminal's bell at each collection",
		set: func(o *Options, _ string) error { return assign(&o.shown.bell, true) }},
	{name: "--long-gc-sync=", value: "<secs>", safety: safe, status: noMeaning, help: "Warn when stopping the world takes this long",
		set: func(o *Options, v string) error { return setSeconds(&o.shown.longSync, orZero(v)) }},
	{name: "--disable-delayed-os-memory-return", status: noMeaning, help: "Make freed memory leave the resident set at once",
		set: func(o *Options, _ string) error { return assign(&o.shown.promptMemoryReturn, true) }},
}

var stockPlatformFlags = []flag{
	{name: "-xp", status: noMeaning, help: "Let the object linker load code at any address",
		set: func(o *Options, _ string) error { return assign(&o.shown.linkerPIC, true) }},
	{name: "-xm", value: "[<hex>]", status: noMeaning, help: "Where the object linker loads code",
		set: func(o *Options, v string) error {
			err := setBits(&o.shown.linkerBase, strings.TrimPrefix(orZero(v), "0x"), 16)
			if err == nil && o.shown.linkerBase > math.MaxInt32 {
				return errors.New("expected an address below 80000000")
			}
			return err
		}},
	{name: "--io-manager=", value: "<name>", status: noMeaning, help: "Choose the I/O manager; each way of linking has only one",
		set: (*Options).setIOManager},
	{name: "--install-seh-handlers=", value: "<yes|no>", status: noMeaning, help: "Handle structured exceptions on Windows",
		set: func(o *Options, v string) error { return setEither(&o.shown.sehHandlers, v, "yes", "no") }},
	{name: "--generate-stack-traces=", value: "<yes|no>", status: noMeaning, help: "Print a stack trace after a crash on Windows",
		set: func(o *Options, v string) error { return setEither(&o.shown.stackTraces, v, "yes", "no") }},
	{name: "--generate-crash-dumps", status: noMeaning, help: "Write a dump after a crash on Windows",
		set: func(o *Options, _ string) error { return assign(&o.shown.crashDumps, true) }},
}
