package flags

import (
	"encoding/binary"
	"math"
	"strings"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/has"
)

// debugLetters are the letters that may follow -D, and debugFields the fields of those
// that every series has.
const debugLetters = "siwGgnbSZtplamzcrCo"

var debugFields = [...]int{
	debugScheduler, debugInterpreter, debugWeak, debugCAFs, debugGC, debugNonmoving,
	debugBlocks, debugSanity, debugZero, debugStable, debugProf, debugLinker,
	debugApply, debugSTM, debugSqueeze, debugHPC, debugSparks, debugCompact,
}

// Store fills the C variable RtsFlags, so that GHC.RTS.Flags shows what it
// would on stock. Pointers, and fields that no flag sets, are left alone.
func (o *Options) Store(rtsFlags []byte) {
	s := cStruct(rtsFlags[:RtsFlagsSize])
	o.storeGC(s)
	o.storeMisc(s)
	o.storeObservation(s)
	o.storeOptional(s)
	if o.threaded {
		o.storeParallel(s)
	}
}

func (o *Options) storeGC(s cStruct) {
	s.putInt(gcGiveStats, int(o.Stats))
	for _, f := range o.sizeFields() {
		s.put32(f.at, f.units())
	}
	chunk := o.shown.nurseryChunk
	if o.Nursery >= 16*mib { // on stock this overrides -n
		chunk = 4 * mib
	}
	s.put32(gcNurseryChunk, uint32(chunk/blockSize))
	s.putBool(gcSuggestedHeapAuto, o.AutoHeap)
	s.putFloat(gcOldFactor, o.OldFactor)
	s.putFloat(gcFreeHeapPercent, o.shown.freeHeapPercent)
	s.putBool(gcNonmoving, o.shown.nonmoving)
	s.putInt(gcGenerations, o.Generations)
	s.putBool(gcSqueeze, o.Squeeze)
	s.putBool(gcCompact, o.shown.compact)
	s.putFloat(gcCompactPercent, o.shown.compactPercent)
	s.putBool(gcSweep, o.shown.sweep)
	s.putBool(gcBell, o.shown.bell)
	s.putTime(gcIdleDelay, o.IdleGCDelay)
	s.putTime(gcIdleWait, o.IdleGCWait)
	s.putBool(gcIdle, o.IdleGC)
	s.putTime(gcLongSync, o.shown.longSync)
	s.put64(gcHeapBase, o.shown.heapBase)
	s.put64(gcAllocLimitGrace, o.AllocLimitGrace/blockSize)
	s.put64(gcHeapGrace, o.HeapGrace) // stock keeps bytes here, though the header says blocks
	s.putBool(gcNUMA, o.NUMA)
	s.put64(gcNUMAMask, o.NUMAMask)
}

func (o *Options) storeMisc(s cStruct) {
	s.putTime(concTimeSlice, o.TimeSlice)
	s.putInt(concTimeSliceTicks, o.ticks(o.TimeSlice))
	s.putTime(miscTick, o.Tick)
	s.putBool(miscSignalHandlers, o.InstallSignalHandlers)
	s.putBool(miscSEHHandlers, o.shown.sehHandlers)
	s.putBool(miscCrashDumps, o.shown.crashDumps)
	s.putBool(miscStackTraces, o.shown.stackTraces)
	s.putBool(miscMachineReadable, o.MachineReadable)
	s.putBool(miscPromptMemoryReturn, o.shown.promptMemoryReturn)
	s.putBool(miscInternalCounters, o.shown.internalCounters)
	s.putBool(miscLinkerPIC, o.shown.linkerPIC)
	s.put64(miscLinkerBase, o.shown.linkerBase)
	s.putInt(miscIOManager, o.shownIOManager())
	s.putInt(miscIOWorkers, 1)
}

func (o *Options) shownIOManager() int {
	switch o.shown.ioManager {
	case "native":
		return ioManagerNative
	case "select":
		return ioManagerSelect
	case "mio":
		return ioManagerMIO
	}
	return ioManagerDefault
}

// storeOptional fills the fields that only some series of GHC have.
func (o *Options) storeOptional(s cStruct) {
	if has.MemoryDecay {
		s.putFloat(gcMemoryDecay, o.shown.memoryDecay)
		s.putTime(traceFlushTime, o.EventLogFlush)
		s.putInt(traceFlushTicks, o.ticks(o.EventLogFlush))
	}
	if has.TickyEvents {
		s.putBool(traceTicky, o.EventClasses.Ticky)
	}
	if has.CensusControl {
		s.putBool(profHeapAtStart, !o.ManualHeapSamples)
	}
	if has.DenseAllocators {
		binary.NativeEndian.PutUint16(s[gcDenseAllocators:], uint16(o.shown.denseAllocators))
	}
	if has.AddressSpaceFlag {
		s.put64(gcAddressSpace, o.shown.addressSpace)
	}
	if has.TimeSampleFlag {
		s.putBool(profTimeAtStart, !o.ManualTimeSamples)
	}
	if has.Eras {
		s.putBool(profAdvanceEras, o.AdvanceEras)
		s.put64(profEra, o.HeapFilters.Era)
	}
	if has.WriteTixFlag {
		s.putBool(hpcWrite, o.WriteTix)
	}
	if has.ReadTixFlag {
		s.putInt(hpcRead, o.shownReadTix())
	}
	if has.NamedIOManagers {
		s.putBool(debugIOManager, strings.Contains(o.shown.debugLetters, "o"))
	}
	// Otherwise asking for a trace would change the program's own work, and so its schedule.
	if has.ConditionalUserEvents && o.Seeded() {
		s.putBool(traceUser, true)
	}
}

func (o *Options) shownReadTix() int {
	switch {
	case !o.ReadTix:
		return tixNotRead
	case o.shown.readTixSet:
		return tixReadOnRequest
	}
	return tixReadByDefault
}

func (o *Options) storeObservation(s cStruct) {
	for i, at := range debugFields {
		s.putBool(at, strings.IndexByte(o.shown.debugLetters, debugLetters[i]) >= 0)
	}
	if o.Verify {
		s.putBool(debugZero, true) // on stock, -DS implies -DZ
	}
	s.putBool(debugNUMA, o.shown.debugNUMA)

	s.putInt(profHeap, map[byte]int{
		0: heapByNothing, 'T': heapByClosureType, 'i': heapByInfoTable, 'c': heapByStack, 'm': heapByModule, 'd': heapByDescription, 'y': heapByType, 'e': heapByEra,
	}[o.HeapProfile])
	if o.profiled {
		s.putInt(costsReport, int(o.TimeProfile))
		s.putBool(profTraceExceptions, o.TraceExceptions)
		s.putInt(profLabelLength, o.LabelLength)
	}
	s.putTime(profInterval, o.HeapProfileInterval)
	s.putInt(profIntervalTicks, o.ticks(o.HeapProfileInterval))
	s.putBool(tickyShow, o.Ticky)

	sink := sinkNone
	if o.EventLog {
		sink = sinkEventLog
	} else if o.EventsToStderr || o.shown.debugLetters != "" {
		sink = sinkStderr
	}
	s.putInt(traceSink, sink)
	s.putBool(traceTimestamps, o.EventClasses.Timestamps)
	s.putBool(traceScheduler, o.EventClasses.Scheduler)
	s.putBool(traceGC, o.EventClasses.GC)
	s.putBool(traceNonmoving, o.EventClasses.NonmovingGC)
	s.putBool(traceSparksSampled, o.EventClasses.SparksSampled)
	s.putBool(traceSparksFull, o.EventClasses.SparksFull)
	s.putBool(traceUser, o.EventClasses.User)
}

func (o *Options) storeParallel(s cStruct) {
	s.putInt(parCapabilities, o.Capabilities)
	s.putBool(parMigrate, o.Migrate)
	s.putInt(parMaxSparks, o.MaxSparks)
	s.putBool(parGC, o.ParallelGC)
	s.putInt(parGCGeneration, o.ParallelGCGeneration)
	s.putBool(parBalance, o.shown.balance)
	generation := o.shown.balanceGeneration
	if generation < 0 {
		generation = 1
		if o.Nursery >= 32*mib {
			generation = 0
		}
	}
	s.putInt(parBalanceGeneration, generation)
	s.putInt(parIdleCollections, o.shown.idleCollections)
	s.putInt(parGCThreads, o.GCThreads)
	s.putBool(parAffinity, o.Affinity)
}

func (o *Options) ticks(d time.Duration) int {
	if o.Tick == 0 {
		return 0
	}
	return int(min(d/o.Tick, math.MaxInt32))
}

// A sizeField ties a size in bytes to the 32-bit count of words or blocks that
// stands for it in RtsFlags.
type sizeField struct {
	at    int
	unit  uint64
	bytes *uint64
	set   *bool // nil if the option has no Set field
}

func (f sizeField) units() uint32 { return uint32(min(*f.bytes/f.unit, math.MaxUint32)) }

func (o *Options) sizeFields() [9]sizeField {
	return [...]sizeField{
		{gcMaxStack, wordSize, &o.MaxStack, nil},
		{gcInitialStack, wordSize, &o.InitialStack, &o.InitialStackSet},
		{gcStackChunk, wordSize, &o.StackChunk, nil},
		{gcStackChunkBuffer, wordSize, &o.StackChunkBuffer, nil},
		{gcMaxHeap, blockSize, &o.MaxHeap, nil},
		{gcNursery, blockSize, &o.Nursery, &o.NurserySet},
		{gcLargeAllocLimit, blockSize, &o.LargeAllocLimit, nil},
		{gcMinOld, blockSize, &o.MinOld, nil},
		{gcSuggestedHeap, blockSize, &o.SuggestedHeap, nil},
	}
}

// A cStruct is the memory of a C struct, addressed by generated offsets.
type cStruct []byte

func (s cStruct) put32(at int, n uint32)          { binary.NativeEndian.PutUint32(s[at:], n) }
func (s cStruct) put64(at int, n uint64)          { binary.NativeEndian.PutUint64(s[at:], n) }
func (s cStruct) putInt(at, n int)                { s.put32(at, uint32(n)) }
func (s cStruct) putFloat(at int, x float64)      { s.put64(at, math.Float64bits(x)) }
func (s cStruct) putTime(at int, d time.Duration) { s.put64(at, uint64(d)) }

func (s cStruct) putBool(at int, b bool) {
	s[at] = 0
	if b {
		s[at] = 1
	}
}
