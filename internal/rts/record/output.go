// Package record turns the runtime's events into files: the heap profile, the
// eventlog, and the traces of -Ds and -Dg. None of it changes the schedule.
package record

import (
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
)

// output is a file that the program can do without. Its first error is reported,
// and it is then cut back to what was written whole.
type output struct {
	what, stem, extension string
	file                  host.File // negative once it has failed
	name                  string
	size                  int64
}

func newOutput(what, stem, extension string) *output {
	stem = absolute(stem)
	o := &output{what: what, stem: stem, extension: extension}
	o.open(stem + extension)
	return o
}

func (o *output) open(name string) {
	var err error
	o.name, o.size = name, 0
	if o.file, err = host.Create(name); err != nil {
		host.Warn("cannot write the %s %s: %v; going on without it", o.what, name, err)
	}
}

// reopen gives the child of a fork a file of its own.
func (o *output) reopen() {
	o.close()
	o.open(childName(o.stem, o.extension))
}

func (o *output) write(b []byte) {
	if o.file < 0 || len(b) == 0 {
		return
	}
	if _, err := o.file.Write(b); err != nil {
		host.Warn("cannot write the %s %s: %v; it ends here", o.what, o.name, err)
		_ = syscall.Ftruncate(int(o.file), o.size)
		o.close()
	}
	o.size += int64(len(b))
}

func (o *output) close() {
	if o.file >= 0 {
		_ = o.file.Close()
		o.file = -1
	}
}

// Clocks give the times to record. A seeded run's are virtual.
type Clocks struct {
	// Elapsed is since the start. Busy leaves out the time spent waiting.
	Elapsed, Busy func() time.Duration
	// Wall is the time of day.
	Wall func() time.Time
}

// consumer is one kind of file.
type consumer interface {
	observe.Sink
	// restart begins a new file in the child of a fork.
	restart()
	close()
}

// Recorder passes events to every consumer that the options ask for.
type Recorder struct {
	options  *flags.Options
	clocks   Clocks
	identity string

	consumers []consumer
	log       *eventLog
	logging   atomic.Bool
	profile   *heapProfile
}

// New starts them. The eventlog goes to spool, unless that is nil.
func New(o *flags.Options, clocks Clocks, identity string, spool *Spool) *Recorder {
	r, stem := &Recorder{options: o, clocks: clocks, identity: identity}, Stem(o)
	// The profile goes first, since it closes with a sample for the log.
	if o.HeapProfile != 0 {
		r.profile = newHeapProfile(newOutput("heap profile", stem, ".hp"), o, clocks)
		r.consumers = append(r.consumers, r.profile)
	}
	switch extension := path.Ext(o.EventLogFile); {
	case spool != nil:
		r.startLog(spool)
	case o.EventLog && o.EventLogFile != "":
		r.startLog(newOutput("eventlog", strings.TrimSuffix(o.EventLogFile, extension), extension))
	case o.EventLog:
		r.startLog(newOutput("eventlog", stem, ".eventlog"))
	}
	if o.TraceScheduler || o.TraceGC || o.EventsToStderr {
		r.consumers = append(r.consumers, newTrace(o, clocks))
	}
	return r
}

// Sink is the recorder, or nil while it records nothing.
func (r *Recorder) Sink() observe.Sink {
	if len(r.consumers) == 0 {
		return nil
	}
	return r
}

// Logging reports an eventlog. Anyone may ask.
func (r *Recorder) Logging() bool { return r.logging.Load() }

// StartLog starts an eventlog in a run that has that many capabilities already. No event
// may come meanwhile.
func (r *Recorder) StartLog(spool *Spool, capabilities int) {
	r.startLog(spool)
	for no := range capabilities {
		r.log.Event(observe.Event{Kind: observe.CapabilityCreated, Cap: no})
	}
}

func (r *Recorder) startLog(out destination) {
	r.setLog(newEventLog(out, r.options, r.clocks, r.identity))
	r.consumers = append(r.consumers, r.log)
}

func (r *Recorder) setLog(log *eventLog) {
	r.log = log
	r.logging.Store(log != nil)
	if r.profile != nil {
		r.profile.log = log
	}
}

// EndLog completes the eventlog, if there is one. No event may come meanwhile.
func (r *Recorder) EndLog() {
	if r.log != nil {
		r.log.close()
		r.consumers = slices.DeleteFunc(r.consumers, func(c consumer) bool { return c == r.log })
		r.setLog(nil)
	}
}

// Event is part of observe.Sink.
func (r *Recorder) Event(e observe.Event) {
	for _, c := range r.consumers {
		c.Event(e)
	}
}

// Flush writes what the eventlog has buffered. The world is stopped.
func (r *Recorder) Flush() {
	if r.log != nil {
		r.log.flush()
	}
}

// RequestCensus has the heap sampled at the next collection.
func (r *Recorder) RequestCensus() {
	if r.profile != nil {
		r.profile.requested.Store(true)
	}
}

// SampleByTime starts or stops the samples that -i asks for.
func (r *Recorder) SampleByTime(on bool) {
	if r.profile != nil {
		r.profile.byTime.Store(on)
	}
}

// AfterFork starts the child's own files. The world is stopped.
func (r *Recorder) AfterFork() {
	for _, c := range r.consumers {
		c.restart()
	}
}

// Close completes the files. The world is stopped.
func (r *Recorder) Close() {
	for _, c := range r.consumers {
		c.close()
	}
	r.consumers = nil
	r.setLog(nil)
}
