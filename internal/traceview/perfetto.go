package traceview

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/spindle-rts/spindle/internal/traceview/event"
)

// perfetto streams the Trace Event Format: one process, with a track for each
// capability. Track 1 has the notes that belong to none.
type perfetto struct{ w *bufio.Writer }

// NewPerfetto returns a Timeline that writes JSON for ui.perfetto.dev.
func NewPerfetto(out io.Writer) Timeline {
	p := perfetto{bufio.NewWriterSize(out, 256<<10)}
	fmt.Fprintln(p.w, `{"displayTimeUnit":"ns","traceEvents":[`)
	return p
}

func quote(s string) []byte {
	b, _ := json.Marshal(s) // No string fails.
	return b
}

// appendMicroseconds avoids floating point, whose rounding would make spans overlap.
func appendMicroseconds(b []byte, ns uint64) []byte {
	b = strconv.AppendUint(b, ns/1000, 10)
	return append(b, '.', byte('0'+ns/100%10), byte('0'+ns/10%10), byte('0'+ns%10))
}

func (p perfetto) head(phase string, capability int, time uint64) []byte {
	b := append(append(p.w.AvailableBuffer(), `{"ph":"`...), phase...)
	b = strconv.AppendInt(append(b, `","pid":1,"tid":`...), int64(capability)+2, 10)
	return appendMicroseconds(append(b, `,"ts":`...), time)
}

// end leaves any error in the bufio.Writer, for Finish.
func (p perfetto) end(b []byte) { _, _ = p.w.Write(append(b, "},\n"...)) }

func (p perfetto) Span(s Span) {
	if s.Activity == Waiting {
		return // A slice on every track for every collection would swell the file.
	}
	b := appendMicroseconds(append(p.head("X", s.Cap, s.Start), `,"dur":`...), s.End-s.Start)
	if s.Activity == GC {
		p.end(append(b, `,"cat":"gc","name":"GC"`...))
		return
	}
	b = append(b, `,"cat":"haskell","name":`...)
	if s.Label != "" {
		b = append(b, quote(s.Label)...)
	} else {
		b = append(strconv.AppendUint(append(b, `"thread `...), s.Thread, 10), '"')
	}
	b = strconv.AppendUint(append(b, `,"args":{"thread":`...), s.Thread, 10)
	p.end(append(append(append(b, `,"stopped":"`...), s.Reason.String()...), `"}`...))
}

func (p perfetto) Note(e *event.Event) {
	instant := func(category, scope string) {
		p.end(fmt.Appendf(p.head("i", e.Cap, e.Time), `,"cat":%q,"s":%q,"name":%s`, category, scope, quote(e.Text)))
	}
	counter := func(name string) {
		p.end(fmt.Appendf(p.head("C", event.NoCap, e.Time), `,"name":%q,"args":{"bytes":%d}`, name, e.N))
	}
	switch e.Kind {
	case event.Marker:
		instant("marker", "p")
	case event.Failure:
		instant("error", "p")
	case event.Message:
		instant("message", "t")
	case event.HeapSize:
		counter("heap size")
	case event.HeapLive:
		counter("live data")
	}
}

func (p perfetto) Finish(s *Summary) error {
	for c := range s.caps {
		p.end(fmt.Appendf(p.head("M", c, 0), `,"name":"thread_name","args":{"name":"capability %d"}`, c))
		p.end(fmt.Appendf(p.head("M", c, 0), `,"name":"thread_sort_index","args":{"sort_index":%d}`, c))
	}
	fmt.Fprintf(p.w, `{"ph":"M","pid":1,"name":"process_name","args":{"name":%s}}`+"\n]}\n", quote(s.title()))
	return p.w.Flush()
}

func (s *Summary) title() string {
	switch {
	case s.program != "":
		return s.program
	case !s.timed:
		return "Scheduler trace (order of messages, not time)"
	}
	return "Scheduler trace"
}
