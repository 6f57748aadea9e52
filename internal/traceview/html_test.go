package traceview

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/eventlog"
	"github.com/spindle-rts/spindle/internal/browsertest"
	"github.com/spindle-rts/spindle/internal/text"
)

// seen is the report of testdata/drive.js. Ranges are in microseconds.
type seen struct {
	Errors, Plots, Findings, Marks, Found, Painted []string
	Images, Named                                  int
	Whole, Moved, Note, Shares, Hover              string
	Dragged, Memory                                []float64
	Links                                          map[string]string
}

func browse(t *testing.T, log []byte, from, to uint64) (s seen) {
	var page bytes.Buffer
	read(t, log, Window{NewPage(&page, from), from, to})
	require.Less(t, page.Len(), 5_000_000)
	driver, err := os.ReadFile("testdata/drive.js")
	require.NoError(t, err)
	browsertest.Drive(t, page.String(), string(driver), &s)
	require.Empty(t, s.Errors)
	require.Zero(t, s.Images)
	return s
}

func logOf(blocks ...*eventlog.Block) []byte {
	log := eventlog.AppendHeader(nil, eventlog.Written)
	for _, b := range blocks {
		log = append(log, b.Take()...)
	}
	return eventlog.AppendEnd(log)
}

// longRun repeats every 10 µs: capability 0 runs for 6 and collects for 2, while 1 waits.
func longRun(rounds uint64) []byte {
	var b eventlog.Block
	b.Event(eventlog.CapCreate, 0).U16(1)
	for n := range rounds {
		t := n * 10_000
		b.Event(eventlog.RunThread, t).U32(1)
		if n%20 == 0 {
			b.Text(eventlog.UserMarker, t, nil, fmt.Append(nil, n, " </script><img src=x>", strings.Repeat(" long", 60)))
		}
		b.Event(eventlog.StopThread, t+6000).U32(1).U16(eventlog.StopHeapOverflow).U32(0)
		b.Event(eventlog.GCStart, t+6000).Event(eventlog.GCEnd, t+8000)
		b.Event(eventlog.HeapLive, t+8000).U32(0).U64(n)
		b.Event(eventlog.HeapSize, t+10_000).U32(0).U64(3 * n)
	}
	return logOf(&b)
}

func TestPageInChromium(t *testing.T) {
	s := browse(t, twoCapabilities(), 0, math.MaxUint64)
	label := text.Label(awkward)
	assert.Equal(t, []string{"marks", "activity", "lanes"}, s.Plots)
	assert.Equal(t, " Haskell 20.0%, GC 40.0%, Waiting for GC 15.0%, Idle 25.0%", s.Shares)
	assert.Equal(t, []string{"Haskell,GC,Idle,GC", "Idle,GC,GC,Waiting for GC"}, s.Painted)
	assert.Contains(t, s.Hover, "thread 1 ("+label+") for 4 ms\nStopped: heap overflow")
	assert.Equal(t, []string{label, "failed to create OS thread"}, s.Marks)
	assert.Equal(t, s.Marks[1:], s.Found)
	assert.InDeltaSlice(t, []float64{0.3, 0.6}, s.Dragged, 0.01)
	assert.Equal(t, []string{"0-10000", "3750-8750"}, []string{s.Whole, s.Moved})
	assert.Equal(t, map[string]string{
		"1 runtime error:": "1500-2500", "3 threads blocke": "500-1500", "collections stop": "0-10000", `1 ms</text>"&\x1`: "500-1500",
	}, s.Links)
}

func TestPageOfAWindow(t *testing.T) {
	s := browse(t, twoCapabilities(), 5e6, 8e6)
	assert.Equal(t, "5000-8000", s.Whole)
	require.Len(t, s.Findings, 3)
	assert.Contains(t, s.Findings[0], "at 2 ms, outside this page")
	assert.Contains(t, s.Findings[2], "for 50.0% of the run", "findings are those of the whole log")
	assert.Len(t, s.Links, 1)
}

func TestPageOfALongRun(t *testing.T) {
	const rounds = 150_000
	s := browse(t, longRun(rounds), 0, math.MaxUint64)
	assert.Contains(t, s.Note, "--from 0s --to 1.5s")
	assert.Regexp(t, `^ Haskell (29\.9|30\.[01])%, GC (9\.9|10\.[01])%, Waiting for GC (9\.9|10\.[01])%`, s.Shares)
	assert.Equal(t, []float64{3 * (rounds - 1), rounds - 1}, s.Memory)
	require.Len(t, s.Marks, rounds/20/4)
	assert.Regexp(t, "^149920 </script><img", s.Marks[len(s.Marks)-1], "the markers kept span the run")
	assert.InDelta(t, 10, s.Named, 8)
}

func TestPagesOfBareLogs(t *testing.T) {
	empty := browse(t, logOf(), 0, math.MaxUint64)
	assert.Empty(t, empty.Plots)
	assert.Equal(t, []string{"None"}, empty.Findings)

	untimed, err := os.ReadFile("testdata/pileup.txt")
	require.NoError(t, err)
	s := browse(t, untimed, 0, math.MaxUint64)
	assert.Regexp(t, "^Messages ", s.Note)
	assert.Contains(t, s.Plots, "lanes")
}
