package stats

import (
	"fmt"
	"io"
	"time"
)

// The generations that are reported.
const (
	minor = iota
	major
	generations
)

// A Recorder accumulates the statistics of one process. It takes no lock: the
// caller keeps readers out while a collection is being recorded.
type Recorder struct {
	level           Level
	machineReadable bool
	out             io.Writer

	// allocated is outside totals because it survives a fork, as the
	// runtime's own count does.
	allocated uint64
	totals
}

// totals is everything that starts again in the child of a fork.
type totals struct {
	origin             Times
	initEnd, exitStart mark
	gens               [generations]generation
	last               Collection
	cycles             cycles
	maxUnasked         Times // of the pauses that the program did not ask for

	copied, parCopied, parMaxCopied, parBalanced uint64
	maxInUse                                     uint64

	// These are sampled at major collections only, because after a minor one
	// the old generation's garbage still counts as live.
	maxLive, maxLarge, maxCompact, maxSlop, cumulativeLive uint64
}

type generation struct {
	collections, parallel uint64
	time                  Times
	maxPause              time.Duration
}

// New returns a Recorder that prints to out.
//
// A statistics file opens with the command line, but standard error does not:
// pass the program's and the runtime's arguments when out is a file, and nil
// args otherwise.
func New(level Level, machineReadable bool, out io.Writer, args, rtsArgs []string) *Recorder {
	r := &Recorder{level: level, machineReadable: machineReadable, out: out}
	if level >= OneLine && len(args) > 0 {
		r.printCommandLine(args, rtsArgs)
	}
	if level == Verbose {
		r.printLogHeader()
	}
	return r
}

// SetLevel changes what is printed from now on. GHC itself raises the level
// while it runs. Figures accumulate at every level, so none are missing.
func (r *Recorder) SetLevel(level Level) { r.level = level }

// InitDone records the end of the runtime's start-up.
func (r *Recorder) InitDone(now Times) { r.initEnd = r.markAt(now) }

// ExitStarted records the start of the runtime's shutdown.
func (r *Recorder) ExitStarted(now Times) { r.exitStart = r.markAt(now) }

// Reset forgets the parent's collections and times in the child of a fork.
// Times count from now.
func (r *Recorder) Reset(now Times) {
	r.totals = totals{origin: now}
	r.InitDone(now)
}

// Collected records a collection. It does not keep c, and allocates only at
// level Verbose.
func (r *Recorder) Collected(c *Collection) {
	took := c.End.minus(c.Start)
	g := &r.gens[c.generation()]
	g.collections++
	g.time = g.time.plus(took)
	g.maxPause = max(g.maxPause, took.Elapsed)

	if r.cycles.record(c); !c.Asked {
		r.maxUnasked = Times{max(r.maxUnasked.CPU, took.CPU), max(r.maxUnasked.Elapsed, took.Elapsed)}
	}

	r.last = *c
	r.allocated += c.Allocated
	r.copied += c.Copied
	r.maxInUse = max(r.maxInUse, c.InUse)
	if c.parallel() {
		g.parallel++
		r.parCopied += c.Copied
		r.parMaxCopied += c.MaxCopiedByOne
		r.parBalanced += c.balanced()
	}
	if c.Major {
		r.maxLive = max(r.maxLive, c.Live)
		r.maxLarge = max(r.maxLarge, c.Large)
		r.maxCompact = max(r.maxCompact, c.Compact)
		r.maxSlop = max(r.maxSlop, c.Slop)
		r.cumulativeLive += c.Live
	}
	if r.level == Verbose {
		r.printLogLine(&r.last)
	}
}

func (r *Recorder) collections() uint64 {
	return r.gens[minor].collections + r.gens[major].collections
}

// printf drops write errors: a closed standard error must not change what the
// program does or the status it exits with.
func (r *Recorder) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(r.out, format, args...)
}
