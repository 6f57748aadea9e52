// Package eventlog reads and writes GHC's binary eventlog, as the header
// rts/EventLogFormat.h describes it. All numbers are big-endian.
package eventlog

// Type is an event's number.
type Type uint16

// The events that Spindle writes, with their fields.
const (
	CreateThread      Type = 0   // thread u32
	RunThread         Type = 1   // thread u32
	StopThread        Type = 2   // thread u32, status u16, owner of the black hole u32
	MigrateThread     Type = 4   // thread u32, capability u16
	ThreadWakeup      Type = 8   // thread u32, capability u16
	GCStart           Type = 9   //
	GCEnd             Type = 10  //
	RequestSeqGC      Type = 11  //
	RequestParGC      Type = 12  //
	CreateSparkThread Type = 15  // thread u32
	LogMessage        Type = 16  // text
	BlockMarker       Type = 18  // size u32, end time u64, capability u16
	UserMessage       Type = 19  // text
	GCIdle            Type = 20  //
	GCWork            Type = 21  //
	GCDone            Type = 22  //
	CapsetCreate      Type = 25  // capset u32, kind u16
	CapsetAssignCap   Type = 27  // capset u32, capability u16
	RTSIdentifier     Type = 29  // capset u32, text
	ProgramArgs       Type = 30  // capset u32, texts that end in NUL
	ProcessID         Type = 32  // capset u32, pid u32
	ParentProcessID   Type = 33  // capset u32, pid u32
	SparkCounters     Type = 34  // created, dud, overflowed, converted, collected, fizzled, remaining u64
	WallClockTime     Type = 43  // capset u32, seconds u64, nanoseconds u32
	ThreadLabel       Type = 44  // thread u32, text
	CapCreate         Type = 45  // capability u16
	CapDisable        Type = 47  // capability u16
	CapEnable         Type = 48  // capability u16
	HeapAllocated     Type = 49  // capset u32, bytes u64
	HeapSize          Type = 50  // capset u32, bytes u64
	HeapLive          Type = 51  // capset u32, bytes u64
	HeapInfo          Type = 52  // capset u32, generations u16, largest heap, nursery, megablock, block u64
	GCStats           Type = 53  // capset u32, generation u16, copied, slop, fragmentation u64, threads u32, most by one, total, balanced u64
	GCGlobalSync      Type = 54  //
	TaskCreate        Type = 55  // task u64, capability u16, kernel's id u64
	TaskDelete        Type = 57  // task u64
	UserMarker        Type = 58  // text
	StatusNumbering   Type = 59  // never written; see Written
	HeapProfileBegin  Type = 160 // profile u8, period u64, breakdown u32, seven filters that end in NUL
	HeapCostCentre    Type = 161 // id u32, label, module and place that end in NUL, flags u8
	HeapSampleBegin   Type = 162 // era u64
	HeapSampleString  Type = 164 // profile u8, bytes u64, label that ends in NUL
	HeapSampleEnd     Type = 165 // era u64
	TimeSample        Type = 167 // capability u32, tick u64, depth u8, cost centres u32, innermost first
	TimeProfileBegin  Type = 168 // nanoseconds of a tick u64
	UserBinaryMessage Type = 181 // bytes
	MarkBegin         Type = 200 //
	MarkEnd           Type = 201 // objects marked u32, which Spindle does not count
	SweepBegin        Type = 204 //
	SweepEnd          Type = 205 //
)

// Statuses of StopThread. A thread that blocks has StopBlocked plus its number in
// rts/Constants.h.
const (
	StopHeapOverflow = 1
	StopYielding     = 3
	StopFinished     = 5
	StopForeignCall  = 6
	StopBlocked      = 6
)

// Variable is the size of an event that carries its own.
const Variable = 0xffff

// NoCapability marks a block of events that belong to none.
const NoCapability = 0xffff

// MaxPayload is the most that an event of variable size holds.
const MaxPayload = 0xffff

// Declaration describes one type of event in a file's header.
type Declaration struct {
	Type        Type
	Size        uint16
	Description string
}

// Written declares the events above. Without StatusNumbering, ghc-events takes a log
// for one from GHC 7.8.2, which numbered the statuses of StopThread differently.
var Written = []Declaration{
	{CreateThread, 4, "Create thread"}, {RunThread, 4, "Run thread"}, {StopThread, 10, "Stop thread"},
	{MigrateThread, 6, "Migrate thread"}, {ThreadWakeup, 6, "Wakeup thread"}, {GCStart, 0, "Starting GC"},
	{GCEnd, 0, "Finished GC"}, {RequestSeqGC, 0, "Request sequential GC"}, {RequestParGC, 0, "Request parallel GC"},
	{CreateSparkThread, 4, "Create spark thread"}, {LogMessage, Variable, "Log message"}, {BlockMarker, 14, "Block marker"},
	{UserMessage, Variable, "User message"}, {CapsetCreate, 6, "Create capability set"},
	{CapsetAssignCap, 6, "Add capability to capability set"}, {RTSIdentifier, Variable, "RTS name and version"},
	{ProgramArgs, Variable, "Program arguments"}, {ProcessID, 8, "Process ID"}, {ParentProcessID, 8, "Parent process ID"},
	{SparkCounters, 56, "Spark counters"}, {WallClockTime, 16, "Wall clock time"}, {ThreadLabel, Variable, "Thread label"},
	{CapCreate, 2, "Create capability"}, {CapDisable, 2, "Disable capability"}, {CapEnable, 2, "Enable capability"},
	{HeapAllocated, 12, "Total heap mem ever allocated"}, {HeapSize, 12, "Current heap size"}, {HeapLive, 12, "Current heap live data"},
	{GCStats, 58, "GC statistics"}, {TaskCreate, 18, "Task create"}, {TaskDelete, 8, "Task delete"},
	{UserMarker, Variable, "User marker"}, {StatusNumbering, 0, "Empty event for bug #9003"},
	{HeapProfileBegin, Variable, "Start of heap profile"},
	{HeapSampleBegin, 8, "Start of heap profile sample"}, {HeapSampleString, Variable, "Heap profile string sample"},
	{HeapSampleEnd, 8, "End of heap profile sample"}, {UserBinaryMessage, Variable, "User binary message"},
	{InfoTableProvenance, Variable, "Info table provenance"},
	{GCIdle, 0, "GC idle"}, {GCWork, 0, "GC working"}, {GCDone, 0, "GC done"}, {GCGlobalSync, 0, "Synchronise stop-the-world GC"},
	{HeapInfo, 38, "Heap static parameters"}, {HeapCostCentre, Variable, "Cost center definition"},
	{TimeSample, Variable, "Time profile cost-centre stack"}, {TimeProfileBegin, 8, "Start of a time profile"},
	{MarkBegin, 0, "Begin concurrent mark phase"}, {MarkEnd, 4, "End concurrent mark phase"},
	{SweepBegin, 0, "Begin concurrent sweep"}, {SweepEnd, 0, "End concurrent sweep"},
}

// The markers that frame a file.
const (
	headerBegin, headerEnd = "hdrb", "hdre"
	typesBegin, typesEnd   = "hetb", "hete"
	typeBegin, typeEnd     = "etb\x00", "ete\x00"
	dataBegin, dataEnd     = "datb", "\xff\xff"
)
