package record

import (
	"fmt"
	"strings"
	"syscall"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/observe"
)

// trace prints events in the words of stock's debug runtime. Each line is one
// write, so the lines of different threads never mix.
type trace struct {
	flags.EventClasses
	clocks Clocks
}

func newTrace(o *flags.Options, clocks Clocks) *trace {
	t := &trace{clocks: clocks}
	if o.EventsToStderr {
		t.EventClasses = o.EventClasses
	}
	t.Scheduler, t.GC, t.User = t.Scheduler || o.TraceScheduler, t.GC || o.TraceGC, t.User || o.TraceScheduler
	return t
}

func (*trace) restart() {}
func (*trace) close()   {}

// maxText keeps a line within what a pipe takes whole.
const maxText = 1024

func oneLine(text []byte) string {
	return strings.NewReplacer("\n", " ", "\r", " ").Replace(string(text[:min(len(text), maxText)]))
}

func (t *trace) print(format string, args ...any) {
	var buffer [256]byte
	line := fmt.Appendf(buffer[:0], "%12x: ", syscall.Gettid())
	if t.Timestamps {
		line = fmt.Appendf(line, "%9d: ", t.clocks.Elapsed().Nanoseconds())
	}
	_, _ = host.Stderr.Write(append(fmt.Appendf(line, format, args...), '\n'))
}

func (t *trace) Event(e observe.Event) {
	switch {
	case e.Kind <= observe.ThreadLabelled:
		if t.Scheduler {
			t.threadEvent(e)
		}
	case e.Kind == observe.Message && t.User:
		t.print("cap %d: %s", e.Cap, oneLine(e.Text))
	case e.Kind == observe.Marker && t.User:
		t.print("cap %d: User marker: %s", e.Cap, oneLine(e.Text))
	case e.Kind <= observe.BinaryMessage, e.Kind == observe.TimeSample, !t.Scheduler && !t.GC:
	case e.Kind == observe.CollectionEnds:
		t.collected(e)
	case e.Kind < observe.TaskCreated:
		t.print("cap %d: %s", e.Cap, [...]string{
			observe.CollectionRequested: "requesting sequential GC", observe.CollectionStarts: "starting GC",
			observe.CapabilityCreated: "initialised", observe.CapabilityEnabled: "enabling", observe.CapabilityDisabled: "disabling",
		}[e.Kind])
	case e.Kind == observe.TaskCreated && t.Scheduler && e.Worker:
		t.print("new worker task (taskCount: %d)", e.B)
	case e.Kind == observe.TaskCreated && t.Scheduler:
		t.print("new task (taskCount: %d)", e.B)
	case t.Scheduler:
		t.print("task exiting")
	}
}

func (t *trace) collected(e observe.Event) {
	if k := e.Collection; t.GC {
		generation := 0
		if k.Major {
			generation = 1
		}
		t.print("GC (gen %d, using %d thread(s))", generation, k.Threads)
		t.print("copied %d bytes, %d bytes live, %d bytes in use", k.Copied, k.Live, k.InUse)
	}
	t.print("cap %d: finished GC", e.Cap)
}

func (t *trace) threadEvent(e observe.Event) {
	thread := fmt.Sprintf(`thread %d["%s"]`, e.Thread.ID(), oneLine([]byte(e.Thread.Name())))
	switch e.Kind {
	case observe.ThreadCreated:
		t.print("cap %d: created %s", e.Cap, thread)
	case observe.SparkThreadCreated:
		t.print("cap %d: creating spark thread %d", e.Cap, e.Thread.ID())
	case observe.ThreadRuns:
		t.print("cap %d: running %s (ThreadRunGHC)", e.Cap, thread)
	case observe.ThreadStops:
		t.print("cap %d: %s stopped (%s)", e.Cap, thread, stopReason(observe.Stop(e.A), e.B))
	case observe.ThreadWoken:
		t.print("cap %d: waking up %s on cap %d", e.Cap, thread, e.A)
	case observe.ThreadMigrated:
		t.print("cap %d: %s migrating to cap %d", e.Cap, thread, e.A)
	case observe.ThreadLabelled:
		t.print("cap %d: thread %d has label %s", e.Cap, e.Thread.ID(), oneLine(e.Text))
	}
}

func stopReason(why observe.Stop, owner uint64) string {
	switch state := abi.State(why - observe.Blocked); {
	case why == observe.HeapCheck:
		return "heap overflow"
	case why == observe.Yielded:
		return "yielding"
	case state >= abi.Finished:
		return "finished"
	case state >= abi.InForeignCall:
		return "suspended while making a foreign call"
	case state == abi.OnBlackHole:
		return fmt.Sprint("blocked on black hole owned by thread ", owner)
	default:
		return "blocked on " + [...]string{
			abi.TakingMVar: "an MVar", abi.PuttingMVar: "an MVar", abi.ReadingMVar: "an atomic MVar read", abi.Retrying: "STM",
			abi.Throwing: "throwTo", abi.Sleeping: "a delay operation", abi.AwaitingRead: "a read operation", abi.AwaitingWrite: "a write operation",
		}[state]
	}
}
