// Package report is what a running program says of itself, and how it is asked. Both sides use it.
package report

import "fmt"

// A client sends one line, and gets an Answer as JSON:
//
//	threads
//	stats
//	cpu MILLISECONDS
//	heap              with the descriptor of a regular file to write
const (
	AskThreads, AskStats, AskCPU, AskHeap = "threads", "stats", "cpu", "heap"

	// The socket's name is SocketPrefix, the process id, a dash, a random number and SocketSuffix.
	SocketPrefix, SocketSuffix = "spindle-inspect-", ".sock"
	// LongestProfile is in seconds.
	LongestProfile = 3600
)

// Answer has one field set, but for a snapshot that has been written.
type Answer struct {
	Error   string   `json:"error,omitempty"`
	Threads *Threads `json:"threads,omitempty"`
	Stats   *Stats   `json:"stats,omitempty"`
	Profile *Profile `json:"profile,omitempty"`
}

// Place is a function, and a line if the program has a record of one.
type Place struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

func (p Place) String() string {
	if p.File == "" {
		return p.Function
	}
	return fmt.Sprintf("%s (%s:%d)", p.Function, p.File, p.Line)
}

// The functions that stand for time outside Haskell code.
const Collector, Runtime, ForeignCall = "[collector]", "[runtime]", "[foreign call]"

// Stats is the state of the whole program. Counts are since its start.
type Stats struct {
	Seconds      float64 `json:"seconds"`
	CPUSeconds   float64 `json:"cpu_seconds"`
	Capabilities int     `json:"capabilities"`
	Threads      int     `json:"threads"`
	Allocated    uint64  `json:"allocated_bytes"`
	// Live is what the last collection kept, and LiveAtMajor what the last major one did.
	Live        uint64 `json:"live_bytes"`
	LiveAtMajor uint64 `json:"live_bytes_at_major"`
	Heap        uint64 `json:"heap_bytes"`

	Collections      uint64  `json:"collections"`
	MajorCollections uint64  `json:"major_collections"`
	PausedSeconds    float64 `json:"paused_seconds"`
	LongestPause     float64 `json:"longest_pause_seconds"`
	// RecentPause is the longest in this second of the program's clock and the one before.
	RecentPause float64 `json:"recent_pause_seconds"`
}

// ProfileFormat and ProfileVersion start a file that --cpu-profile writes.
const ProfileFormat, ProfileVersion = "spindle-cpu", 1

// Profile says where processor time went.
type Profile struct {
	Format  string  `json:"format"`
	Version int     `json:"version"`
	Program string  `json:"program"`
	Seconds float64 `json:"seconds"`
	// Period is the nanoseconds that a tick stands for. Lost counts those that found no room.
	Period  int64    `json:"period_ns"`
	Lost    uint64   `json:"lost"`
	Places  []Place  `json:"places"`
	Samples []Sample `json:"samples"`
}

// Sample is the ticks of one stack, whose frames are positions in Places, innermost first.
type Sample struct {
	Stack []int  `json:"stack"`
	Label string `json:"label,omitempty"`
	Ticks int64  `json:"ticks"`
}
