package process

import (
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
	"github.com/spindle-rts/spindle/internal/rts/record"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

// record starts the heap profile, the eventlog and the traces that are asked for.
func (rt *Runtime) record(t *sched.Task, ghcVersion string, writer abi.Addr) {
	o, clock := rt.Set.Options, rt.Set.Clock
	var spool *record.Spool
	if o.EventLog && writer != 0 {
		spool = rt.Writer.start(&t.Task, writer)
	}
	rt.Recorder = record.New(o, record.Clocks{Elapsed: clock.Now, Busy: clock.Busy, Wall: clock.Wall}, "GHC-"+ghcVersion+" spindle", spool)
	rt.Set.Observe(rt.Recorder.Sink)
}

// StartLog is startEventLogging, for a task that holds a capability.
func (rt *Runtime) StartLog(t *sched.Task, writer abi.Addr) bool {
	t.StopWorld()
	defer t.StartWorld()
	if rt.Recorder.Logging() {
		return false
	}
	spool := rt.Writer.start(&t.Task, writer)
	rt.Set.Observe(func() observe.Sink {
		rt.Recorder.StartLog(spool, len(rt.Set.All()))
		return rt.Recorder.Sink()
	})
	return true
}

// EndLog is endEventLogging, likewise.
func (rt *Runtime) EndLog(t *sched.Task) {
	t.StopWorld()
	defer t.StartWorld()
	rt.Set.Observe(func() observe.Sink {
		rt.Recorder.EndLog()
		return rt.Recorder.Sink()
	})
	rt.Writer.stop(&t.Task)
}

// FlushLog is flushEventLog. The world is stopped.
func (rt *Runtime) FlushLog(t *sched.Task) {
	rt.Recorder.Flush()
	rt.Writer.drain(&t.Task)
}

// LogWriter passes the eventlog to a writer of the program's. Events arise where C cannot be
// called, so they are spooled, and a thread of its own passes them on.
type LogWriter struct {
	spool record.Spool
	// mu is held during each call of the writer.
	mu      host.Mutex
	writer  *eventLogWriter // nil while there is none
	pumping atomic.Bool
	bytes   []byte
}

// eventLogWriter is EventLogWriter of rts/EventLogWriter.h. Any function may be missing.
type eventLogWriter struct{ init, write, flush, stop abi.Addr }

const pumpInterval = 50 * time.Millisecond

func call(t *capability.Task, function abi.Addr) {
	if function != 0 {
		t.CallC(function, 0, 0, 0)
	}
}

func (w *LogWriter) start(t *capability.Task, writer abi.Addr) *record.Spool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writer = abi.At[eventLogWriter](writer)
	call(t, w.writer.init)
	if !w.pumping.Swap(true) {
		t.Start(w.pump)
	}
	return &w.spool
}

func (w *LogWriter) pump(t *capability.Task) {
	host.NameThisThread("hs:eventlog")
	for !t.Set.World.Ended() {
		t.Set.World.Sleep(t.Seat(), pumpInterval)
		w.drain(t)
	}
}

func (w *LogWriter) drain(t *capability.Task) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.bytes = w.spool.Take(w.bytes)
	if len(w.bytes) > 0 && w.writer != nil && w.writer.write != 0 {
		t.CallC(w.writer.write, abi.AddrOf(&w.bytes[0]), abi.Addr(len(w.bytes)), 0)
		call(t, w.writer.flush)
	}
}

func (w *LogWriter) stop(t *capability.Task) {
	w.drain(t)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.writer != nil {
		call(t, w.writer.stop)
		w.writer = nil
	}
}

// AfterFork forgets the thread.
func (w *LogWriter) AfterFork() { w.pumping.Store(false) }

// restart has the writer begin a log for the child of a fork.
func (w *LogWriter) restart(t *capability.Task) {
	if w.writer != nil {
		call(t, w.writer.stop)
		w.start(t, abi.AddrOf(w.writer))
	}
}
