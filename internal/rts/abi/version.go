package abi

// Since906 is true from GHC 9.6 on. Layouts come from the headers; all else that
// differs between versions is guarded by this, and is in the since906 files of
// packages prim, capi and native, or under a since906 tag in Symbols.
const Since906 = GHCVersion >= 906
