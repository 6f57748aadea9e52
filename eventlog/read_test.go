package eventlog

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"
)

type stream interface {
	Next() bool
	Event() *Event
	Err() error
}

func drain(s stream) (events []Event, err error) {
	for s.Next() {
		e := *s.Event()
		e.Payload = append([]byte{}, e.Payload...)
		events = append(events, e)
	}
	return events, s.Err()
}

func readAll(source io.Reader) ([]Event, error) {
	r, err := NewReader(source)
	if err != nil {
		return nil, err
	}
	return drain(r)
}

func mergeAll(file []byte, runs int) ([]Event, error) {
	m, err := NewMerger(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	m.maxRuns = runs
	return drain(m)
}

// randomLog has types and sizes that no GHC uses, and blocks flushed at random. It
// returns the events in the order of the file.
func randomLog(seed uint64, count, longest int) (file []byte, events []Event) {
	r := rand.New(rand.NewPCG(seed, 0))
	types := []Declaration{{BlockMarker, 14, "block"}, {StopThread, uint16(r.IntN(20)), "stop"}, {900, 0, ""}, {901, Variable, "new"}}
	file = AppendHeader(nil, types)
	blocks := []Block{{Capability: NoCapability}, {Capability: 0}, {Capability: 1}, {Capability: 87}}
	pending := make([][]Event, len(blocks))
	flush := func(i int) {
		file, events, pending[i] = append(file, blocks[i].Take()...), append(events, pending[i]...), nil
	}
	for now := range uint64(count) {
		i, d := r.IntN(len(blocks)), types[1+r.IntN(3)]
		size := int(d.Size)
		if size == Variable {
			size = []int{0, r.IntN(50), r.IntN(50), longest}[r.IntN(4)]
		}
		payload := bytes.Repeat([]byte{byte(r.Uint32())}, size)
		if b := &blocks[i]; d.Size == Variable {
			b.Text(d.Type, now, nil, payload)
		} else {
			b.Event(d.Type, now)
			b.bytes = append(b.bytes, payload...)
		}
		if pending[i] = append(pending[i], Event{d.Type, blocks[i].Capability, now, payload}); r.IntN(8) == 0 {
			flush(i)
		}
	}
	for i := range blocks {
		flush(i)
	}
	return AppendEnd(file), events
}

func byTime(events []Event) []Event {
	return slices.SortedFunc(slices.Values(events), func(a, b Event) int { return cmp.Compare(a.Time, b.Time) })
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(30) {
		file, want := randomLog(seed, 150, MaxPayload)
		got, err := readAll(iotest.HalfReader(bytes.NewReader(file)))
		require.NoError(t, err)
		require.Equal(t, want, got)

		got, err = mergeAll(file, maxRuns)
		require.NoError(t, err)
		require.Equal(t, byTime(want), got)

		got, err = mergeAll(file, 3)
		require.NoError(t, err)
		require.Equal(t, byTime(want), byTime(got), "a full index loses nothing")
	}
}

func TestCutAnywhere(t *testing.T) {
	file, all := randomLog(1, 40, 9)
	header := bytes.Index(file, []byte(dataBegin)) + len(dataBegin)
	for n := range len(file) {
		got, err := readAll(bytes.NewReader(file[:n]))
		if n < header {
			require.ErrorAs(t, err, new(*FormatError))
			continue
		}
		require.ErrorAs(t, err, new(*CutError))
		require.Equal(t, all[:len(got)], append([]Event{}, got...))
		if n >= len(file)-len(dataEnd) {
			require.Len(t, got, len(all))
		}
		merged, err := mergeAll(file[:n], maxRuns)
		require.ErrorAs(t, err, new(*CutError))
		require.Equal(t, byTime(got), merged)
	}
}

func TestRefusals(t *testing.T) {
	header := slices.Clip(AppendHeader(nil, Written))
	for cause, file := range map[string][]byte{
		"not an eventlog":           []byte("JOB \"x\"\n"),
		"header is damaged":         []byte("hdrbxxxxxxxx"),
		"limit of 64 KB":            []byte("hdrbhetbetb\x00\x00\x01\x00\x04\xff\xff\xff\xff"),
		"does not declare event 99": append(header, 0, 99),
		"limit of 1024":             append(header, (&Block{Capability: 2000}).Event(GCStart, 1).Take()...),
	} {
		_, err := mergeAll(file, maxRuns)
		require.ErrorContains(t, err, cause)
	}
	broken := errors.New("disk")
	_, err := readAll(io.MultiReader(bytes.NewReader(header), iotest.ErrReader(broken)))
	require.ErrorIs(t, err, broken)
}

func TestEventAfterItsBlockHasNoCapability(t *testing.T) {
	file := append(AppendHeader(nil, Written), (&Block{Capability: 3}).Event(GCStart, 1).Take()...)
	file = append(file, new(Block).Event(GCEnd, 2).Take()[blockMarkerSize:]...)
	got, err := readAll(bytes.NewReader(AppendEnd(file)))
	require.NoError(t, err)
	require.Equal(t, []uint16{3, NoCapability}, []uint16{got[0].Capability, got[1].Capability})
}

func TestHeaderSaysWhichStatusNumberingItUses(t *testing.T) {
	r, err := NewReader(bytes.NewReader(AppendHeader(nil, Written)))
	require.NoError(t, err)
	require.Equal(t, Written, r.Types)
	require.True(t, slices.ContainsFunc(r.Types, func(d Declaration) bool { return d.Type == StatusNumbering }))
}

func TestDecoding(t *testing.T) {
	event := func(t Type, payload string) *Event { return &Event{Type: t, Time: 9, Payload: []byte(payload)} }
	const five32, seven64 = "\x00\x00\x00\x05", "\x00\x00\x00\x00\x00\x00\x00\x07"
	all := func(values ...any) []any { return values }

	require.Equal(t, all(uint32(5), uint16(8), uint32(0)), all(event(StopThread, five32+"\x00\x08").Stop()), "shorter")
	require.Equal(t, all(uint32(5), uint16(8), uint32(5)), all(event(StopThread, five32+"\x00\x08"+five32+"more").Stop()), "longer")
	require.Equal(t, "a b", string(event(ThreadLabel, five32+"a b").Text()))
	require.Equal(t, "a b", string(event(UserMarker, "a b").Text()))
	require.Equal(t, []string{"p", "", "x"}, event(ProgramArgs, five32+"p\x00\x00x\x00").Args())
	require.Equal(t, time.Unix(7, 5).UTC(), event(WallClockTime, five32+seven64+five32).WallClock())
	require.Equal(t, Profile{1, 7, ByRetainer, [7]string{"M"}}, event(HeapProfileBegin, "\x01"+seven64+five32+"M\x00").Profile())
	require.Equal(t, all(uint64(7), uint64(9)), all(event(HeapSampleBegin, seven64).Sample()))
	require.Equal(t, all(uint64(7), uint64(7)), all(event(HeapBioSampleBegin, seven64+seven64).Sample()))
	require.Equal(t, all([]byte("TSO"), uint64(7)), all(event(HeapSampleString, "\x00"+seven64+"TSO\x00").StringSample()))
	require.Equal(t, all([]uint32{5, 5}, uint64(7)), all(event(HeapSampleCostCentre, "\x00"+seven64+"\x09"+five32+five32).CostCentreSample(nil)))
	require.Equal(t, CostCentre{5, "f", "M", "M.hs:1", true}, event(HeapCostCentre, five32+"f\x00M\x00M.hs:1\x00\x63").CostCentre())
	require.Equal(t, InfoTable{7, "n", "21", "t", "l", "M", "at"}, event(InfoTableProvenance, seven64+"n\x0021\x00t\x00l\x00M\x00at\x00").InfoTable())
}

func FuzzRead(f *testing.F) {
	for seed := range uint64(3) {
		file, _ := randomLog(seed, 12, 30)
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		events, _ := readAll(bytes.NewReader(file))
		for _, e := range events {
			e.Stop()
			e.Sample()
			e.StringSample()
			e.CostCentreSample(nil)
			_ = []any{e.Text(), e.Args(), e.WallClock(), e.Collection(), e.Profile().Breakdown.String(), e.CostCentre(), e.InfoTable()}
		}
		if merged, err := mergeAll(file, 5); err == nil {
			require.Len(t, merged, len(events))
		}
	})
}
