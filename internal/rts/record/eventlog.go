package record

import (
	"cmp"
	"encoding/binary"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spindle-rts/spindle/eventlog"
	"github.com/spindle-rts/spindle/hp"
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/provenance"
	"github.com/spindle-rts/spindle/internal/rts/stats"
)

// eventLog buffers a block for each capability, and one for what belongs to none.
type eventLog struct {
	options  *flags.Options
	clocks   Clocks
	identity string
	// latest makes times distinct, so that sorting by time keeps cause before effect.
	latest atomic.Uint64

	// caps grows only while the world is stopped.
	caps []*eventlog.Block
	// Threads below firstThread belong to the parent of a fork.
	firstThread, lastThread atomic.Uint64
	flushedAt               time.Duration
	samples                 uint64

	mu     host.Mutex
	global eventlog.Block
	out    destination
	// described is the newest cost centre that the log has.
	described *abi.CostCentre
	ticks     uint64
}

const (
	blockSize = 256 << 10
	// A slow log is flushed at a collection this long after the last flush, unless a flag says otherwise.
	flushInterval = time.Second

	processCapset, clockCapset         = 0, 1
	processCapsetKind, clockCapsetKind = 2, 3
)

func newEventLog(out destination, o *flags.Options, clocks Clocks, identity string) *eventLog {
	l := &eventLog{out: out, options: o, clocks: clocks, identity: identity, global: eventlog.Block{Capability: eventlog.NoCapability}}
	l.begin()
	return l
}

func (l *eventLog) now() uint64 {
	for {
		last := l.latest.Load()
		if now := max(uint64(l.clocks.Elapsed()), last+1); l.latest.CompareAndSwap(last, now) {
			return now
		}
	}
}

// begin leaves out the environment, which may hold secrets.
func (l *eventLog) begin() {
	g, capset, wall := &l.global, make([]byte, 4), l.clocks.Wall()
	l.out.write(eventlog.AppendHeader(nil, eventlog.Written))
	g.Event(eventlog.CapsetCreate, l.now()).U32(processCapset).U16(processCapsetKind)
	g.Event(eventlog.CapsetCreate, l.now()).U32(clockCapset).U16(clockCapsetKind)
	g.Event(eventlog.WallClockTime, l.now()).U32(clockCapset).U64(uint64(wall.Unix())).U32(uint32(wall.Nanosecond()))
	g.Event(eventlog.ProcessID, l.now()).U32(processCapset).U32(uint32(syscall.Getpid()))
	g.Event(eventlog.ParentProcessID, l.now()).U32(processCapset).U32(uint32(syscall.Getppid()))
	g.Text(eventlog.RTSIdentifier, l.now(), capset, []byte(l.identity))
	g.Text(eventlog.ProgramArgs, l.now(), capset, []byte(strings.Join(l.options.ProgramArgs, "\x00")+"\x00"))
	if l.options.HeapProfile != 0 {
		if l.options.HeapProfile == 'i' {
			provenance.Each(provenance.Newest(), 0, l.describe)
		}
		f := l.options.HeapFilters
		filters := strings.Join([]string{f.Module, f.Description, f.Type, f.Centre, f.Stack, "", "", ""}, "\x00")
		fields := binary.BigEndian.AppendUint64([]byte{0}, uint64(l.options.HeapProfileInterval))
		g.Text(eventlog.HeapProfileBegin, l.now(), binary.BigEndian.AppendUint32(fields, uint32(breakdowns[l.options.HeapProfile])), []byte(filters))
	}
	g.Event(eventlog.HeapInfo, l.now()).U32(processCapset).U16(2).U64(l.options.MaxHeap).U64(l.options.Nursery).U64(1 << 20).U64(4 << 10)
	if abi.Profiled && l.options.TimeProfile != flags.NoTimeProfile {
		l.described = nil
		g.Event(eventlog.TimeProfileBegin, l.now()).U64(uint64(l.options.Tick))
	}
	for no := range l.caps {
		l.announce(no)
	}
	l.out.write(g.Take())
}

func (l *eventLog) describe(e provenance.Entry) {
	texts := strings.Join(e.Texts(), "\x00") + "\x00"
	l.global.Text(eventlog.InfoTableProvenance, l.now(), binary.BigEndian.AppendUint64(nil, uint64(e.Info())), []byte(texts))
	if l.global.Len() >= blockSize {
		l.out.write(l.global.Take())
	}
}

func (l *eventLog) announce(capability int) {
	g, no := &l.global, uint16(capability)
	g.Event(eventlog.CapCreate, l.now()).U16(no)
	g.Event(eventlog.CapsetAssignCap, l.now()).U32(processCapset).U16(no)
	g.Event(eventlog.CapsetAssignCap, l.now()).U32(clockCapset).U16(no)
}

func (l *eventLog) restart() {
	for _, b := range append(l.caps, &l.global) {
		b.Take()
	}
	l.firstThread.Store(l.lastThread.Load() + 1)
	l.out.reopen()
	l.begin()
}

func (l *eventLog) Event(e observe.Event) {
	if e.Kind >= observe.CapabilityCreated {
		l.globalEvent(e)
		return
	}
	b, classes := l.caps[e.Cap], &l.options.EventClasses
	switch {
	case e.Kind <= observe.ThreadLabelled && classes.Scheduler:
		l.threadEvent(b, e)
	case e.Kind >= observe.Message && e.Kind <= observe.BinaryMessage && classes.User:
		types := [...]eventlog.Type{eventlog.UserMessage, eventlog.UserMarker, eventlog.UserBinaryMessage}
		b.Text(types[e.Kind-observe.Message], l.now(), nil, e.Text)
	case e.Kind >= observe.CollectionRequested:
		l.collectionEvent(b, e)
	}
	if b.Len() >= blockSize {
		l.mu.Lock()
		l.out.write(b.Take())
		l.mu.Unlock()
	}
}

func (l *eventLog) threadEvent(b *eventlog.Block, e observe.Event) {
	if e.Thread.ID() < l.firstThread.Load() {
		return
	}
	id := uint32(e.Thread.ID())
	switch e.Kind {
	case observe.ThreadCreated:
		for last := l.lastThread.Load(); last < e.Thread.ID() && !l.lastThread.CompareAndSwap(last, e.Thread.ID()); {
			last = l.lastThread.Load()
		}
		b.Event(eventlog.CreateThread, l.now()).U32(id)
	case observe.SparkThreadCreated:
		b.Event(eventlog.CreateSparkThread, l.now()).U32(id)
	case observe.ThreadRuns:
		b.Event(eventlog.RunThread, l.now()).U32(id)
	case observe.ThreadStops:
		b.Event(eventlog.StopThread, l.now()).U32(id).U16(stopStatus(observe.Stop(e.A))).U32(uint32(e.B))
	case observe.ThreadWoken:
		b.Event(eventlog.ThreadWakeup, l.now()).U32(id).U16(uint16(e.A))
	case observe.ThreadMigrated:
		b.Event(eventlog.MigrateThread, l.now()).U32(id).U16(uint16(e.A))
	case observe.ThreadLabelled:
		var field [4]byte
		b.Text(eventlog.ThreadLabel, l.now(), binary.BigEndian.AppendUint32(field[:0], id), e.Text)
	}
}

func stopStatus(why observe.Stop) uint16 {
	switch state := abi.State(why - observe.Blocked); {
	case why == observe.HeapCheck:
		return eventlog.StopHeapOverflow
	case why == observe.Yielded:
		return eventlog.StopYielding
	case state >= abi.Finished:
		return eventlog.StopFinished
	case state >= abi.InForeignCall:
		return eventlog.StopForeignCall
	default:
		return eventlog.StopBlocked + uint16(state.Status())
	}
}

// phaseEvents marks where a cycle's marking and sweeping begin and end, as stock's non-moving
// collector does. A marking that is given up for a major collection has no sweep.
func (l *eventLog) phaseEvents(b *eventlog.Block, k *stats.Collection) {
	began := k.Step && k.Before == stats.Resting
	if began {
		b.Event(eventlog.MarkBegin, l.now())
	}
	if (began || k.Before == stats.Marking) && k.After != stats.Marking {
		b.Event(eventlog.MarkEnd, l.now()).U32(0)
	}
	if k.After == stats.Sweeping && k.Before != stats.Sweeping {
		b.Event(eventlog.SweepBegin, l.now())
	}
	if k.Before == stats.Sweeping && k.After != stats.Sweeping {
		b.Event(eventlog.SweepEnd, l.now())
	}
}

func (l *eventLog) collectionEvent(b *eventlog.Block, e observe.Event) {
	classes, k := &l.options.EventClasses, e.Collection
	switch {
	case !classes.GC:
	case e.Kind == observe.CollectionRequested:
		b.Event(eventlog.RequestSeqGC, l.now())
	case e.Kind == observe.CollectionStarts:
		b.Event(eventlog.GCStart, l.now())
		b.Event(eventlog.GCWork, l.now())
	default:
		b.Event(eventlog.GCIdle, l.now())
		b.Event(eventlog.GCDone, l.now())
		var generation uint16
		if k.Major {
			generation = 1
			b.Event(eventlog.HeapLive, l.now()).U32(processCapset).U64(k.Live)
		}
		b.Event(eventlog.GCEnd, l.now())
		b.Event(eventlog.GCGlobalSync, l.now())
		b.Event(eventlog.GCStats, l.now()).U32(processCapset).U16(generation).U64(k.Copied).U64(k.Slop).U64(0).
			U32(uint32(k.Threads)).U64(k.MaxCopiedByOne).U64(k.Copied).U64(k.Copied - k.MaxCopiedByOne)
		b.Event(eventlog.HeapSize, l.now()).U32(processCapset).U64(k.InUse)
	}
	if e.Kind != observe.CollectionEnds {
		return
	}
	if classes.GC || classes.NonmovingGC {
		l.phaseEvents(b, &k.Collection)
	}
	// The world is stopped, so every capability's block may be written.
	for no, counts := range k.Capabilities {
		if classes.GC {
			l.caps[no].Event(eventlog.HeapAllocated, l.now()).U32(processCapset).U64(counts.Allocated)
		}
		if classes.SparksSampled && counts.Sparks != [len(counts.Sparks)]uint64{} {
			l.caps[no].Event(eventlog.SparkCounters, l.now())
			for _, n := range counts.Sparks {
				l.caps[no].U64(n)
			}
		}
	}
	if now := l.clocks.Elapsed(); now > l.flushedAt+cmp.Or(l.options.EventLogFlush, flushInterval) {
		l.flushedAt = now
		l.flush()
	}
}

func (l *eventLog) globalEvent(e observe.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	g := &l.global
	switch scheduler := l.options.EventClasses.Scheduler; {
	case e.Kind == observe.CapabilityCreated:
		l.caps = append(l.caps, &eventlog.Block{Capability: uint16(e.Cap)})
		l.announce(e.Cap)
	case e.Kind == observe.CapabilityEnabled:
		g.Event(eventlog.CapEnable, l.now()).U16(uint16(e.Cap))
	case e.Kind == observe.CapabilityDisabled:
		g.Event(eventlog.CapDisable, l.now()).U16(uint16(e.Cap))
	case e.Kind == observe.TimeSample:
		l.timeSample(e)
	case e.Kind == observe.TaskCreated && scheduler:
		g.Event(eventlog.TaskCreate, l.now()).U64(e.A).U16(0).U64(e.A)
	case e.Kind == observe.TaskDeleted && scheduler:
		g.Event(eventlog.TaskDelete, l.now()).U64(e.A)
	}
	if g.Len() >= blockSize {
		l.out.write(g.Take())
	}
}

var breakdowns = map[byte]eventlog.Breakdown{
	'c': eventlog.ByCostCentre, 'm': eventlog.ByModule, 'd': eventlog.ByClosureDescription, 'y': eventlog.ByType,
	'T': eventlog.ByClosureType, 'i': eventlog.ByInfoTable, 'e': eventlog.ByEra,
}

func (l *eventLog) heapSample(bands []hp.Band) {
	l.mu.Lock()
	defer l.mu.Unlock()
	g := &l.global
	l.samples++
	g.Event(eventlog.HeapSampleBegin, l.now()).U64(l.samples)
	for _, band := range bands {
		g.Text(eventlog.HeapSampleString, l.now(), binary.BigEndian.AppendUint64([]byte{0}, uint64(band.Value)), []byte(band.Label+"\x00"))
	}
	g.Event(eventlog.HeapSampleEnd, l.now()).U64(l.samples)
	l.out.write(g.Take())
}

func (l *eventLog) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out.write(l.global.Take())
	for _, b := range l.caps {
		l.out.write(b.Take())
	}
}

func (l *eventLog) close() {
	l.flush()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out.write(eventlog.AppendEnd(nil))
	l.out.close()
}
