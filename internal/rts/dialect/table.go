package dialect

const functionTable = "FUNCTION_TABLE(name,p,n,type,label,arity,args)"

// table has a row for each series of GHC, oldest first. A row says only how it differs from
// the one before. Layouts are not here: they are read from the compiler's headers. Nor is
// what has changed between patch releases, which rtsbuild asks the compiler itself.
var table = []row{
	{
		series: "9.0", tested: []string{"9.0.2"},
		adds:     []Feature{ArraysOfArrays, AdjustorConvention, FramedBytecodeResults, LiftedBytecodeReturns},
		packages: []string{"base", "ghc-bignum", "ghc-prim"},
		cmm: map[string]string{
			"ALL_REGISTERS":   "[*]",
			"RELEASE_BARRIER": "prim %write_barrier()",
			"ACQUIRE_BARRIER": "prim %read_barrier()",
			functionTable:     "INFO_TABLE_FUN(name, p, n, type, label, label, args)",
		},
	},
	{
		series: "9.6", tested: []string{"9.6.6", "9.6.7"},
		drops: []Feature{ArraysOfArrays, FramedBytecodeResults, LiftedBytecodeReturns},
		adds: []Feature{
			Continuations, KeepAlive, ThreadLabels, Provenance, StackSnapshots, StringThunks, NarrowSwaps, Pausing, CensusControl,
			BytecodeTuples, CountedBreakpoints, MemoryDecay, TickyEvents, LargeDefaultNursery,
		},
		moves: map[string]string{"GHC.Tuple": "GHC.Tuple.Prim", "GHC.Weak": "GHC.Weak.Finalize"},
		cmm:   map[string]string{functionTable: "INFO_TABLE_FUN(name, p, n, type, label, label, arity, args)"},
	},
	{
		series: "9.8", tested: []string{"9.8.4"},
		adds: []Feature{ProvenanceTables, WideBytecodeOffsets, DenseAllocators},
	},
	{
		series: "9.10", tested: []string{"9.10.2"},
		adds: []Feature{
			ProvenanceUnits, RawStackDecoding, BreakpointPlaces, Eras, OriginalThunkFrames, FloatCastPrimops,
			AddressSpaceFlag, TimeSampleFlag, WriteTixFlag,
		},
		packages: []string{"base", "ghc-internal", "ghc-bignum", "ghc-prim"},
		moves:    map[string]string{"GHC.Tuple": "GHC.Tuple"},
		internal: true,
		cmm:      map[string]string{"RELEASE_BARRIER": "prim %fence_release()", "ACQUIRE_BARRIER": "prim %fence_acquire()"},
	},
	{
		series: "9.12", tested: []string{"9.12.1"},
		drops: []Feature{AdjustorConvention},
		adds:  []Feature{NativeVectors, WeakPinning, NamedIOManagers, ReadTixFlag, ConditionalUserEvents},
		cmm:   map[string]string{"ALL_REGISTERS": "SCALAR_ARG_REGS"},
	},
}
