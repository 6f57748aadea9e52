package eventlog

// Events that GHC's runtime writes and Spindle only reads, with their fields.
const (
	ThreadRunnable       Type = 3   // thread u32
	Startup              Type = 17  // capabilities u16; replaced by CapCreate
	CapDelete            Type = 46  // capability u16
	HeapSampleCostCentre Type = 163 // profile u8, bytes u64, depth u8, that many ids u32
	HeapBioSampleBegin   Type = 166 // era u64, time u64
	InfoTableProvenance  Type = 169 // address u64, six texts that end in NUL
	ConcurrentSyncBegin  Type = 202 //
	ConcurrentSyncEnd    Type = 203 //
)

// Breakdown says what the bands of a heap profile are.
type Breakdown uint32

// The breakdowns, with the flags that ask for them.
const (
	ByCostCentre         Breakdown = 1 + iota // -hc
	ByModule                                  // -hm
	ByClosureDescription                      // -hd
	ByType                                    // -hy
	ByRetainer                                // -hr
	ByBiography                               // -hb
	ByClosureType                             // -hT
	ByInfoTable                               // -hi
	ByEra                                     // -he
)

func (b Breakdown) String() string {
	names := [...]string{"cost centre", "module", "closure description", "type", "retainer", "biography", "closure type", "info table", "era"}
	if b == 0 || b > Breakdown(len(names)) {
		return "unknown"
	}
	return names[b-1]
}
