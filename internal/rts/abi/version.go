package abi

// Since906 is true from GHC 9.6 on. Layouts come from the headers. All else that
// differs between versions is guarded by this or by SP_GHC_VERSION, and is in the
// since906 files of packages prim, capi and native, under a since906 tag in Symbols,
// in WORD_TYPES of native/adjustor.c, or in packages bytecode and ticky, whose formats changed.
const Since906 = GHCVersion >= 906

// ProfileWords is what -prof adds to each closure's header, and Profiled says whether
// this is that variant of the runtime.
const (
	ProfileWords = HeaderSize/Word - 1
	Profiled     = ProfileWords > 0
)
