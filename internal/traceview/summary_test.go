package traceview

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/eventlog"
	"github.com/spindle-rts/spindle/internal/traceview/event"
)

const awkward = "</text>\"&\x1b[2J\xffé"

// twoCapabilities lasts 10 ms. Capability 1's block comes first in the file, and it
// reports the end of the first collection after the second has been requested.
func twoCapabilities() []byte {
	const ms = 1e6
	a, b := eventlog.Block{Capability: 0}, eventlog.Block{Capability: 1}
	a.Text(eventlog.ThreadLabel, 0, []byte{0, 0, 0, 1}, []byte(awkward))
	a.Event(eventlog.RunThread, 0).U32(1)
	a.Text(eventlog.UserMarker, 1*ms, nil, []byte(awkward))
	a.Text(eventlog.LogMessage, 2*ms, nil, []byte("failed to create OS thread"))
	a.Event(eventlog.StopThread, 4*ms).U32(1).U16(eventlog.StopHeapOverflow).U32(0)
	a.Event(eventlog.RequestParGC, 4*ms).Event(eventlog.GCStart, 4*ms).Event(eventlog.GCEnd, 5*ms)
	a.Event(eventlog.RequestSeqGC, 6*ms).Event(eventlog.GCStart, 6*ms).Event(eventlog.GCEnd, 10*ms)
	for thread := range uint32(3) {
		b.Event(eventlog.RunThread, 1*ms).U32(2 + thread)
		b.Event(eventlog.StopThread, 1*ms).U32(2 + thread).U16(8).U32(1)
	}
	b.Event(eventlog.GCStart, 4*ms).Event(eventlog.GCEnd, 7*ms)
	return eventlog.AppendEnd(slices.Concat(eventlog.AppendHeader(nil, eventlog.Written), b.Take(), a.Take()))
}

// report has single spaces, so that tests do not depend on the layout.
func report(t *testing.T, s *Summary) string {
	var out strings.Builder
	require.NoError(t, s.Print(&out))
	return strings.Join(strings.Fields(out.String()), " ")
}

func read(t *testing.T, file []byte, timeline Timeline) *Summary {
	s, err := Read(bytes.NewReader(file), timeline)
	require.NoError(t, err)
	if timeline != nil {
		require.NoError(t, timeline.Finish(s))
	}
	return s
}

func TestEventlogSummary(t *testing.T) {
	got := report(t, read(t, twoCapabilities(), nil))
	for _, want := range []string{
		"2 capabilities", "Collections 2, of which 1 parallel", "p50 1.00 ms, p90 4.00 ms, p99 4.00 ms, max 4.00 ms, total 5.00 ms",
		"0 4.00 ms 40.0% 5.00 ms 50.0% 0 ns 0.0% 1.00 ms 10.0%", "1 0 ns 0.0% 3.00 ms 30.0% 3.00 ms 30.0% 4.00 ms 40.0%",
		`3 threads blocked on a black hole owned by thread 1 (</text>"&\x1b[2J`, "1 runtime error: failed to create OS thread",
		"blocked on a black hole 3 75.0%", "for 50.0% of the run",
	} {
		require.Contains(t, got, want)
	}
	require.NotContains(t, got, "woke more")
}

func TestTextSummary(t *testing.T) {
	text, err := os.ReadFile("testdata/pileup.txt")
	require.NoError(t, err)
	got := report(t, read(t, text, nil))
	for _, want := range []string{
		"6 capabilities, 2 groups of 3", "1 failed affinity call:", "3 threads blocked on a black hole owned by thread 20 (café <table>)",
		"3 threads blocked on one MVar (0x900)", "woke 3 when 2 had run a thread", "4 capabilities ran no thread",
	} {
		require.Contains(t, got, want)
	}
	require.Equal(t, got, report(t, read(t, bytes.Join(bytes.Fields(text), []byte(" ")), nil)))
}

func TestCutLogWarns(t *testing.T) {
	file := twoCapabilities()
	s := read(t, file[:len(file)-5], nil)
	require.Len(t, s.Warnings, 1)
	require.Contains(t, s.Warnings[0], "cut short")
	require.Contains(t, report(t, s), "Collections 2")
}

func TestOtherFilesAreNamed(t *testing.T) {
	for file, cause := range map[string]string{
		"": "empty", "JOB \"p\"\n": "spindle heap", "\x1f\x8b\x08": "compressed", "\x7fELF": "a program",
		"a\x00b": "binary", "Note: 12: prose\n": "no message like", "hdrbhetb": "cut short in its header",
	} {
		_, err := Read(strings.NewReader(file), nil)
		require.ErrorContains(t, err, cause)
	}
}

func TestThreadsThatTakeTurnsAreNoPileUp(t *testing.T) {
	s := newSummary(nil)
	for thread := range uint64(50) {
		s.add(&event.Event{Kind: event.Stops, Thread: thread + 2, Reason: event.OnBlackHole, N: 1})
		s.add(&event.Event{Kind: event.Woken, Thread: thread + 2})
	}
	require.Empty(t, s.findings())
}

func TestWorkerChurn(t *testing.T) {
	s := newSummary(nil)
	for range 50 {
		s.add(&event.Event{Kind: event.WorkerStarts})
	}
	require.Empty(t, s.findings())
	for range 100 {
		s.add(&event.Event{Kind: event.WorkerEnds})
		s.add(&event.Event{Kind: event.WorkerStarts})
	}
	require.Contains(t, report(t, s), "worker churn: 150 started, but at most 50")
}

func TestTablesAreBounded(t *testing.T) {
	s := newSummary(nil)
	for thread := range uint64(maxThreads + 10) {
		s.add(&event.Event{Kind: event.Labelled, Thread: thread, Text: "x"})
		s.add(&event.Event{Kind: event.Stops, Thread: thread, Reason: event.OnBlackHole, N: thread})
	}
	s.finish()
	require.Equal(t, []int{maxThreads, maxThreads, maxThreads}, []int{len(s.labels), len(s.waits.waiting), len(s.waits.counts)})
	require.Len(t, s.Warnings, 2)
}

func TestPercentiles(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var h histogram
	values := make([]uint64, 1000)
	for i := range values {
		values[i] = 1 + r.Uint64N(1<<r.IntN(40))
		h.add(values[i])
	}
	slices.Sort(values)
	for p := 1; p <= 100; p++ {
		require.InEpsilon(t, values[10*p-1], h.percentile(float64(p)), 0.002)
	}
}

func TestPerfettoWindow(t *testing.T) {
	var out bytes.Buffer
	read(t, twoCapabilities(), Window{NewPerfetto(&out), 0.5e6, 3e6})
	type slice struct {
		Ph, Name string
		Ts, Dur  float64
	}
	var file struct{ TraceEvents []slice }
	require.NoError(t, json.Unmarshal(out.Bytes(), &file))
	label := strings.ToValidUTF8(awkward, "\ufffd")
	require.Contains(t, file.TraceEvents, slice{"X", label, 500, 2500})
	require.Contains(t, file.TraceEvents, slice{"i", label, 1000, 0})
	require.NotContains(t, out.String(), `"GC"`)
}

func TestPictureKeepsLabelsAsText(t *testing.T) {
	var out bytes.Buffer
	read(t, twoCapabilities(), NewPicture(&out, "svg", 0))
	var texts []string
	for d := xml.NewDecoder(&out); ; {
		token, err := d.Token()
		if err == io.EOF {
			break
		}
		require.NoError(t, err)
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	require.Contains(t, texts, `</text>"&\x1b[2J\xffé`)
}

func TestDensityLosesNoTime(t *testing.T) {
	d := newDensity(0)
	for i := range uint64(5000) {
		d.add(Span{Activity: GC, Start: i * i, End: i*i + i})
	}
	d.cover(event.MaxCaps, 0)
	require.LessOrEqual(t, len(d.rows[0])*event.MaxCaps, mostCells)
	sum := uint64(0)
	for _, column := range d.rows[0] {
		sum += column[GC]
	}
	require.EqualValues(t, 4999*5000/2, sum)
}

// FuzzRead takes both parsers through the analysis to the outputs.
func FuzzRead(f *testing.F) {
	text, err := os.ReadFile("testdata/pileup.txt")
	require.NoError(f, err)
	f.Add(text)
	f.Add(twoCapabilities())
	f.Fuzz(func(t *testing.T, file []byte) {
		var out bytes.Buffer
		timeline := NewPerfetto(&out)
		s, err := Read(bytes.NewReader(file), timeline)
		if err != nil {
			return
		}
		require.NoError(t, timeline.Finish(s))
		require.True(t, json.Valid(out.Bytes()))
		require.NotContains(t, report(t, s), "\x1b")
	})
}
