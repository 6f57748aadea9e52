package traceview

import (
	"errors"
	"io"
	"strings"

	"github.com/spindle-rts/spindle/eventlog"
	"github.com/spindle-rts/spindle/internal/traceview/dstext"
	"github.com/spindle-rts/spindle/internal/traceview/event"
)

// reasons is indexed by StopThread's status.
var reasons = [...]event.Reason{
	1: event.HeapOverflow, 2: event.StackOverflow, 3: event.Yielded, 4: event.OnOther, 5: event.Finished, 6: event.ForeignCall,
	7: event.OnMVar, 8: event.OnBlackHole, 9: event.OnRead, 10: event.OnWrite, 11: event.OnDelay, 12: event.OnSTM,
	13: event.OnOther, 16: event.ForeignCall, 17: event.ForeignCall, 18: event.OnThrowTo, 19: event.Migrating,
	20: event.OnMVarRead, 21: event.OnOther,
}

// plainKinds holds the events that need at most their thread decoded.
var plainKinds = [...]event.Kind{
	eventlog.CreateThread: event.Created, eventlog.RunThread: event.Runs, eventlog.ThreadWakeup: event.Woken,
	eventlog.MigrateThread: event.Migrated, eventlog.GCStart: event.CollectionStarts, eventlog.GCEnd: event.CollectionEnds,
	eventlog.RequestSeqGC: event.CollectionRequested, eventlog.RequestParGC: event.CollectionRequested,
	eventlog.TaskCreate: event.WorkerStarts, eventlog.TaskDelete: event.WorkerEnds,
	eventlog.ConcurrentSyncBegin: event.SyncStarts, eventlog.ConcurrentSyncEnd: event.SyncEnds,
	eventlog.MarkBegin: event.MarkingStarts,
}

func (s *Summary) readEventlog(file io.ReaderAt) error {
	log, err := eventlog.NewMerger(file)
	if err != nil {
		return err
	}
	var e event.Event
	for log.Next() {
		s.translate(log.Event(), &e)
		s.add(&e)
	}
	var cut *eventlog.CutError
	var damaged *eventlog.FormatError
	switch err := log.Err(); {
	case errors.As(err, &cut):
		s.Warnings = append(s.Warnings, err.Error()+". Capabilities whose last events are missing look idle or busy to the end")
	case errors.As(err, &damaged) && s.events > 0:
		s.Warnings = append(s.Warnings, err.Error()+". The rest is ignored")
	default:
		return err
	}
	return nil
}

func (s *Summary) translate(in *eventlog.Event, e *event.Event) {
	*e = event.Event{Cap: int(in.Capability), Time: min(in.Time, maxTime)}
	if in.Capability == eventlog.NoCapability {
		e.Cap = event.NoCap
	}
	if int(in.Type) < len(plainKinds) && plainKinds[in.Type] != event.Other {
		if e.Kind = plainKinds[in.Type]; len(in.Payload) > 0 {
			e.Thread = uint64(in.Thread())
		}
		return
	}
	switch in.Type {
	case eventlog.StopThread:
		thread, status, owner := in.Stop()
		e.Kind, e.Thread, e.N, e.Reason = event.Stops, uint64(thread), uint64(owner), s.reason(status)
	case eventlog.ThreadLabel:
		e.Kind, e.Thread, e.Text = event.Labelled, uint64(in.Thread()), string(in.Text())
	case eventlog.CapCreate:
		e.Kind, e.N = event.Capabilities, uint64(in.Subject())+1
	case eventlog.Startup:
		e.Kind, e.N = event.Capabilities, uint64(in.Subject())
	case eventlog.GCStats:
		e.Kind, e.N = event.CollectionThreads, uint64(in.Collection().Threads)
	case eventlog.MarkEnd:
		e.Kind = event.MarkingEnds
	case eventlog.HeapSize:
		e.Kind, e.N = event.HeapSize, in.Bytes()
	case eventlog.HeapLive:
		e.Kind, e.N = event.HeapLive, in.Bytes()
	case eventlog.UserMarker:
		e.Kind, e.Text = event.Marker, string(in.Text())
	case eventlog.UserMessage:
		if e.Kind = event.Message; s.timeline != nil {
			e.Text = string(in.Text())
		}
	case eventlog.LogMessage:
		if e.Text = dstext.Failure(string(in.Text())); e.Text != "" {
			e.Kind = event.Failure
		}
	case eventlog.ProgramArgs:
		e.Kind, e.Text = event.Program, strings.Join(in.Args(), " ")
	case eventlog.RTSIdentifier:
		e.Kind, e.Text = event.Runtime, string(in.Text())
	}
}

func (s *Summary) reason(status uint16) event.Reason {
	// These two releases put readMVar after takeMVar, and moved the rest up by one.
	if status >= 8 && (strings.HasPrefix(s.runtime, "GHC-7.8.1 ") || strings.HasPrefix(s.runtime, "GHC-7.8.2 ")) {
		if status == 8 {
			return event.OnMVarRead
		}
		status--
	}
	if int(status) < len(reasons) {
		return reasons[status]
	}
	return event.Unknown
}
