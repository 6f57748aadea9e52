package dialect

// Feature names something that only some series have. Go asks for it as has.NAME, and C,
// assembly and Cmm as HAS_NAME.
type Feature string

// Primops and objects.
const (
	ArraysOfArrays      Feature = "ArraysOfArrays"      // newArrayArray#
	Continuations       Feature = "Continuations"       // prompt# and control0#
	KeepAlive           Feature = "KeepAlive"           // keepAlive# is out of line
	ThreadLabels        Feature = "ThreadLabels"        // a label is a byte array; threadLabel# and listThreads#
	StringThunks        Feature = "StringThunks"        // the runtime has the code of a string literal's CAF
	NarrowSwaps         Feature = "NarrowSwaps"         // casInt8Array# and its kin
	FloatCastPrimops    Feature = "FloatCastPrimops"    // castWord64ToDouble# and its kin are the runtime's, not base's
	WeakPinning         Feature = "WeakPinning"         // isByteArrayWeaklyPinned#
	NativeVectors       Feature = "NativeVectors"       // the native code generator has vectors
	OriginalThunkFrames Feature = "OriginalThunkFrames" // -forig-thunk-info
)

// The C interface.
const (
	AdjustorConvention Feature = "AdjustorConvention" // createAdjustor takes a calling convention first
	Pausing            Feature = "Pausing"            // rts_pause and flushEventLog
	CensusControl      Feature = "CensusControl"      // requestHeapCensus and the timer of heap samples
	Eras               Feature = "Eras"               // setUserEra and -he
)

// Source locations and stacks.
const (
	Provenance       Feature = "Provenance"       // -finfo-table-map and whereFrom#
	ProvenanceTables Feature = "ProvenanceTables" // a module's info pointers, records and strings lie apart
	ProvenanceUnits  Feature = "ProvenanceUnits"  // an entry has a unit and a numeric type, and is returned in a buffer
	StackSnapshots   Feature = "StackSnapshots"   // cloneMyStack
	RawStackDecoding Feature = "RawStackDecoding" // a decoded snapshot is info pointers; ghc-heap walks one itself
)

// Bytecode.
const (
	FramedBytecodeResults Feature = "FramedBytecodeResults" // stack offsets count the frame of an unboxed result
	LiftedBytecodeReturns Feature = "LiftedBytecodeReturns" // PUSH_ALTS and RETURN
	BytecodeTuples        Feature = "BytecodeTuples"        // unboxed tuples, primops and narrow comparisons
	WideBytecodeOffsets   Feature = "WideBytecodeOffsets"   // offsets and sizes obey the flag for large operands
	CountedBreakpoints    Feature = "CountedBreakpoints"    // a breakpoint can be passed by a number of times
	BreakpointPlaces      Feature = "BreakpointPlaces"      // a breakpoint names the module of its tick and that of its types
)

// RtsFlags.
const (
	MemoryDecay           Feature = "MemoryDecay"           // -Fd and --eventlog-flush-interval
	TickyEvents           Feature = "TickyEvents"           // -lT, and -la means every class
	LargeDefaultNursery   Feature = "LargeDefaultNursery"   // stock's -A is 4m
	DenseAllocators       Feature = "DenseAllocators"       // --nonmoving-dense-allocator-count
	AddressSpaceFlag      Feature = "AddressSpaceFlag"      // -xr
	TimeSampleFlag        Feature = "TimeSampleFlag"        // --no-automatic-time-samples
	WriteTixFlag          Feature = "WriteTixFlag"          // --write-tix-file
	ReadTixFlag           Feature = "ReadTixFlag"           // --read-tix-file
	NamedIOManagers       Feature = "NamedIOManagers"       // --io-manager takes auto, select and mio
	ConditionalUserEvents Feature = "ConditionalUserEvents" // traceEvent does nothing unless RtsFlags asks for user events
)
