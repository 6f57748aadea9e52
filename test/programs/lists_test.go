package programs

// threadedOnly lists the programs that need -threaded.
var threadedOnly = []string{
	"conc-capabilities",
	"conc-thread-status",
	"conc-timeout",
	"core-gc-modes",
	"ffi-bound-threads",
	"ffi-c-main",
	"ffi-foreign-thread",
	"ffi-interruptible",
	"ffi-safe-blocking",
	"ffi-try-putmvar",
	"os-fork-process",
	"os-pipes",
	"os-process",
	"os-sigint",
	"smp-resize",
}

// unthreadedOnly lists the programs about what only the other way does.
var unthreadedOnly = []string{
	"os-wait-fd",
}

// stockFaults lists where the stock runtime cannot serve as the oracle, by
// program or by program/variant. Their expected output says what should happen.
var stockFaults = map[string]string{
	"AlignedCrash":           "crashes on large alignments",
	"conc-stm-nested":        "spins for ever when another thread commits during a nested transaction",
	"ext-compact-endless":    "cannot be interrupted while it copies evaluated data into a compact region",
	"ext-compact-weak":       "ends the weak pointers and stable names of live objects in a compact region",
	"ffi-wrapper":            "garbles a wrapper's narrow integer arguments with GHC 9.6.6",
	"ffi-wrapper-from-c":     "garbles a wrapper's arguments when a float is on the stack ahead of the sixth integer",
	"fork-daemon":            "aborts when its ticker's descriptor is closed, unless run with -V0",
	"os-many-fds/unthreaded": "waits with select, which ends at descriptor 1023",
}
