package heapview

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/eventlog"
)

func logOf(events func(*eventlog.Block)) string {
	types := append(slices.Clone(eventlog.Written), []eventlog.Declaration{
		{Type: eventlog.HeapCostCentre, Size: eventlog.Variable}, {Type: eventlog.HeapSampleCostCentre, Size: eventlog.Variable},
		{Type: eventlog.InfoTableProvenance, Size: eventlog.Variable}, {Type: eventlog.HeapBioSampleBegin, Size: 16},
	}...)
	var block eventlog.Block
	events(&block)
	return string(eventlog.AppendEnd(append(eventlog.AppendHeader(nil, types), block.Take()...)))
}

func addBand(b *eventlog.Block, t eventlog.Type, size uint64, rest string) {
	b.Text(t, 0, binary.BigEndian.AppendUint64([]byte{0}, size), []byte(rest))
}

func TestEventlogSamples(t *testing.T) {
	p := parse(t, logOf(func(b *eventlog.Block) {
		b.Text(eventlog.ProgramArgs, 0, make([]byte, 4), []byte("prog\x00arg\x00"))
		b.Text(eventlog.HeapCostCentre, 0, []byte{0, 0, 0, 1}, []byte("go\x00Main\x00M.hs:1\x00\x00"))
		b.Text(eventlog.HeapCostCentre, 0, []byte{0, 0, 0, 2}, []byte("CAF\x00Main\x00M.hs\x00c"))
		b.Event(eventlog.HeapSampleBegin, 1e9).U64(0)
		addBand(b, eventlog.HeapSampleCostCentre, 8, "\x02\x00\x00\x00\x01\x00\x00\x00\x02")
		addBand(b, eventlog.HeapSampleCostCentre, 16, "\x00")
		b.Text(eventlog.UserMarker, 15e8, nil, []byte("phase"))
		b.Event(eventlog.HeapSampleBegin, 2e9).U64(0)
		addBand(b, eventlog.HeapSampleString, 24, "0x40a\x00")
		addBand(b, eventlog.HeapSampleString, 1, "0x40a\x00")
		b.Event(eventlog.HeapSampleEnd, 2e9).U64(0)
		b.Event(eventlog.HeapBioSampleBegin, 9e9).U64(0).U64(3e9)
		addBand(b, eventlog.HeapSampleString, 32, "LAG\x00")
		b.Text(eventlog.InfoTableProvenance, 0, binary.BigEndian.AppendUint64(nil, 0x40a), []byte("sat_info\x0015\x00Int\x00go\x00Main\x00M.hs:2\x00"))
	}))
	assert.Empty(t, p.Warnings)
	assert.Equal(t, "prog arg", p.Job)
	assert.Equal(t, []Mark{{1.5, "phase"}}, p.Marks)
	require.Len(t, p.Samples, 3)
	for i, want := range []sizes{{"go/Main.CAF": 8, "MAIN": 16}, {"sat_info Int M.hs:2": 25}, {"LAG": 32}} {
		assert.EqualValues(t, i+1, p.Samples[i].Time)
		assert.Equal(t, want, sizesOf(p, i))
	}
}

func TestEventlogCutAnywhere(t *testing.T) {
	log := logOf(func(b *eventlog.Block) {
		for n := range uint64(3) {
			b.Event(eventlog.HeapSampleBegin, n).U64(0)
			addBand(b, eventlog.HeapSampleString, 1, "a\x00")
			addBand(b, eventlog.HeapSampleString, 2, "b\x00")
			b.Event(eventlog.HeapSampleEnd, n).U64(0)
		}
	})
	var p *Profile
	for n := 1; n < len(log); n++ {
		p = parse(t, log[:n])
		require.Contains(t, p.Warnings[0], "cut short")
		for _, s := range p.Samples {
			require.EqualValues(t, 3, s.Total)
		}
	}
	assert.Len(t, p.Samples, 3)
}
