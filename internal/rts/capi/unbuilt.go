package capi

// Unbuilt lists, by feature, the functions and primops that libraries refer to
// and Spindle does not have. Each stops the program with its name.
// docs/compatibility.md has the same list, and a test holds the two together.
var Unbuilt = []struct {
	Feature string
	Symbols []string
}{
	{"bytecode", []string{
		"stg_mkApUpd0zh", "stg_newBCOzh", "allocateExecPage", "freezeExecPage", "revertCAFs",
		"stg_interp_constr1_entry", "stg_interp_constr2_entry", "stg_interp_constr3_entry", "stg_interp_constr4_entry",
		"stg_interp_constr5_entry", "stg_interp_constr6_entry", "stg_interp_constr7_entry",
	}},
	{"the object linker", []string{
		"addDLL", "addLibrarySearchPath", "findSystemLibrary", "initLinker_", "loadArchive", "loadObj", "lookupSymbol",
		"purgeObj", "removeLibrarySearchPath", "resolveObjs", "unloadObj",
	}},
}
