package dstext

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/spindle-rts/spindle/internal/traceview/event"
)

// events leaves out those that only name a capability, and the made-up times.
func events(t *testing.T, r io.Reader) (all []event.Event) {
	require.NoError(t, Read(r, func(e *event.Event) {
		if c := *e; c.Kind != event.Other {
			if c.Untimed {
				c.Time, c.Untimed = 0, false
			}
			all = append(all, c)
		}
	}))
	return all
}

func randomTrace(seed uint64) (text string, want []event.Event) {
	r := rand.New(rand.NewPCG(seed, 0))
	tasks := []string{"7f92767fc6c0", "2e3c", "3650", "50", "abc"}
	labels := []string{"", "worker", `a "b" <é>`, "cap 3: starting GC", "3650: x", "p: out of memory"}
	for i := range uint64(100) {
		e := event.Event{Cap: r.IntN(88), Thread: 1 + r.Uint64N(99)}
		text += fmt.Sprintf("%12s: ", tasks[r.IntN(len(tasks))])
		if seed%2 == 0 {
			e.Time = 100_000 + i*77
			text += fmt.Sprintf("%9d: ", e.Time)
		}
		label, thread := labels[r.IntN(len(labels))], fmt.Sprint("thread ", e.Thread)
		if seed%3 == 0 {
			label = ""
		} else {
			thread += `["` + label + `"]`
		}
		var message string
		switch r.IntN(5) {
		case 0:
			e.Kind, e.Text, message = event.Runs, label, "running "+thread+" (ThreadRunGHC)"
		case 1:
			e.Kind, e.Reason, e.N, message = event.Stops, event.OnBlackHole, 5, thread+" stopped (blocked on black hole owned by thread 5)"
		case 2:
			e.Kind, e.Reason, message = event.Stops, event.OnMVar, thread+" stopped (blocked on an MVar)"
		case 3:
			e.Kind, e.Text, message = event.Woken, label, "waking up "+thread+" on cap 2"
		default:
			e.Kind, e.Thread, message = event.CollectionStarts, 0, "starting GC"
		}
		text, want = text+fmt.Sprintf("cap %d: %s\n", e.Cap, message), append(want, e)
		if r.IntN(5) == 0 {
			text += "threads on capability 50:\nthread 0:\n"
		}
	}
	return text, want
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(30) {
		text, want := randomTrace(seed)
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		for name, form := range map[string]string{
			"plain":    text,
			"CRLF":     strings.ReplaceAll(text, "\n", "\r\n"),
			"joined":   "Subject: slow " + strings.Join(strings.Fields(strings.ReplaceAll(text, "thread 0:", "")), " "),
			"quoted":   "> " + strings.ReplaceAll(text, "\n", "\n> "),
			"wrapped":  strings.NewReplacer(" stopped ", "\nstopped ", " owned by ", " owned\nby ").Replace(text),
			"coloured": strings.ReplaceAll(text, "\n", "\x1b[0m\n\x1b[1;31m"),
			"UTF-16":   wide,
		} {
			require.Equal(t, want, events(t, strings.NewReader(form)), "%s, seed %d", name, seed)
		}
		require.Equal(t, want, events(t, iotest.OneByteReader(strings.NewReader(text))))
	}
}

func TestMessages(t *testing.T) {
	const none = event.NoCap
	for text, want := range map[string][]event.Event{
		"a1: cap 1: thread is blocked on a black hole 00ff (TSO_DIRTY) 7 stopped (yielding) thr": {{Kind: event.Stops, Cap: 1, Thread: 7, Reason: event.Yielded}},
		"a1: cap 1: runxning thread 7 (ThreadRunGHC)":                                            {{Kind: event.Runs, Cap: 1, Thread: 7}},
		`a1: cap 1: thead 7[""] stopped (stack overflow, size 9)`:                                {{Kind: event.Stops, Cap: 1, Thread: 7, Reason: event.StackOverflow}},
		"a1: cap 1: User marker: step 12: go\nother":                                             {{Kind: event.Marker, Cap: 1, Text: "step 12: go"}},
		"a1: cap 1: thread 7 has label db: out of memory":                                        {{Kind: event.Labelled, Cap: 1, Thread: 7, Text: "db: out of memory"}},
		"a1: cap 1: open: Permission denied":                                                     nil,
		"a1: GC (gen 1, using 4 thread(s))":                                                      {{Kind: event.CollectionThreads, Cap: none, N: 4}},
		"\tthread 3 @ 0x10 [\"a b\"] is blocked on an MVar @ 0x20":                               {{Kind: event.WaitsOnMVar, Cap: none, Thread: 3, N: 0x20}},
		"p: sched_setaffinity: Invalid argument":                                                 {{Kind: event.Failure, Cap: none, Text: "sched_setaffinity: Invalid argument"}},
		"p: b2: VirtualAlloc: Access is denied. cap 1: schedule()":                               {{Kind: event.Failure, Cap: none, Text: "VirtualAlloc: Access is denied."}},
		"p: internal error: evacuate: odd\n  (GHC version 9)":                                    {{Kind: event.Failure, Cap: none, Text: "internal error: evacuate: odd"}},
		"[*] Number of active processors in group 1 detected: 6":                                 {{Kind: event.GroupSize, Cap: none, Thread: 1, N: 6}},
	} {
		require.Equal(t, want, events(t, strings.NewReader("a1: created capset 0 of type 2\n"+text)), text)
	}
}

type endless string

func (e endless) Read(b []byte) (int, error) { return copy(b, e), nil }

func TestLimitsRefuseWithoutReadingOn(t *testing.T) {
	read := func(start string, rest endless) error {
		return Read(io.MultiReader(strings.NewReader(start), rest), func(*event.Event) {})
	}
	require.ErrorIs(t, read("", endless(strings.Repeat("some prose\n", 99))), ErrNotTrace)
	long := endless(strings.Repeat("x", 999))
	require.ErrorContains(t, read("a1: cap 0: initialised\n", long), "line 2: a word is longer than the limit of 64 KB")
	require.ErrorContains(t, read("", "a1: cap 5000: initialised\n"), "limit of 1024")
}

func FuzzRead(f *testing.F) {
	for seed := range uint64(3) {
		text, _ := randomTrace(seed)
		f.Add(text[:400])
	}
	f.Add("a1: p: Call: The handle is invalid. new worker task (taskCount: 2) thread 3 @ 1 is blocked on an MVar @ 2 b2: 7: cap 1: thread 1 has label x")
	f.Fuzz(func(t *testing.T, text string) {
		_ = Read(strings.NewReader(text), func(e *event.Event) {
			require.True(t, e.Cap >= event.NoCap && e.Cap < event.MaxCaps)
		})
		Failure(text)
	})
}
