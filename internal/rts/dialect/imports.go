package dialect

import "strings"

// home lists what the runtime takes from one module, under its name in the first series
// that has it. Names are as GHC encodes them.
type home struct {
	pkg, module, names string
	needs              Feature // "" if every series has them
}

var homes = []home{
	{"ghc-prim", "GHC.Types", "Izh_con_info Czh_con_info Wzh_con_info Fzh_con_info Dzh_con_info False_closure True_closure", ""},
	{"ghc-prim", "GHC.Tuple", "Z0T_closure", ""},
	{"ghc-prim", "GHC.CString", "unpackCStringzh_info unpackCStringUtf8zh_info", StringThunks},
	{"base", "GHC.Int", "I8zh_con_info I16zh_con_info I32zh_con_info I64zh_con_info", ""},
	{"base", "GHC.Word", "W8zh_con_info W16zh_con_info W32zh_con_info W64zh_con_info", ""},
	{"base", "GHC.Ptr", "Ptr_con_info FunPtr_con_info", ""},
	{"base", "GHC.Stable", "StablePtr_con_info", ""},
	{"base", "GHC.Pack", "unpackCString_closure", ""},
	{"base", "GHC.Weak", "runFinalizzerBatch_closure", ""},
	{"base", "GHC.Conc.Sync", "runSparks_closure", ""},
	{"base", "GHC.Conc.Signal", "runHandlersPtr_closure", ""},
	{"base", "GHC.Conc.IO", "ensureIOManagerIsRunning_closure ioManagerCapabilitiesChanged_closure", ""},
	{"base", "GHC.TopHandler", "flushStdHandles_closure runMainIO_closure runIO_closure runNonIO_closure", ""},
	{"base", "GHC.Event.Thread", "blockedOnBadFD_closure", ""},
	{"base", "GHC.IOPort", "doubleReadException_closure", ""},
	{"base", "GHC.Exception.Type", "divZZeroException_closure overflowException_closure underflowException_closure", ""},
	{"base", "GHC.IO.Exception", "blockedIndefinitelyOnMVar_closure blockedIndefinitelyOnSTM_closure allocationLimitExceeded_closure", ""},
	{"base", "GHC.IO.Exception", "heapOverflow_closure stackOverflow_closure", ""},
	{"base", "GHC.IO.Exception", "cannotCompactFunction_closure cannotCompactPinned_closure cannotCompactMutable_closure", ""},
	{"base", "Control.Exception.Base", "nestedAtomically_closure nonTermination_closure", ""},
	{"base", "Control.Exception.Base", "noMatchingContinuationPrompt_closure", Continuations},
	{"base", "GHC.Stack.CloneStack", "StackSnapshot_con_info", StackSnapshots},
}

var zEncoding = strings.NewReplacer("z", "zz", "Z", "ZZ", ".", "zi", "-", "zm")

// Imports returns the symbols that the runtime takes from [Dialect.Packages], by their
// names within a module. The runtime's source writes those as HS_name.
func (d Dialect) Imports() map[string]string {
	symbols := map[string]string{}
	for _, h := range homes {
		if h.needs != "" && !d.Has(h.needs) {
			continue
		}
		if moved, found := d.moves[h.module]; found {
			h.module = moved
		}
		if d.internal && h.pkg == "base" {
			h.pkg, h.module = "ghc-internal", "GHC.Internal."+strings.TrimPrefix(h.module, "GHC.")
		}
		for name := range strings.FieldsSeq(h.names) {
			symbols[name] = zEncoding.Replace(h.pkg) + "_" + zEncoding.Replace(h.module) + "_" + name
		}
	}
	return symbols
}
