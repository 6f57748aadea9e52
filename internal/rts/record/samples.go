package record

import (
	"encoding/binary"

	"github.com/spindle-rts/spindle/eventlog"
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/observe"
)

// timeSample logs ticks of the time profile. The caller holds the lock.
func (l *eventLog) timeSample(e observe.Event) {
	l.describeCentres()
	var buffer [4 * 255]byte
	stack := buffer[:0]
	for s := e.Costs; s.Parent != nil && len(stack) < len(buffer); s = s.Parent {
		stack = binary.BigEndian.AppendUint32(stack, uint32(s.Centre.ID))
	}
	for range e.A {
		l.ticks++
		var fields [13]byte
		binary.BigEndian.PutUint32(fields[:], uint32(e.Cap))
		binary.BigEndian.PutUint64(fields[4:], l.ticks)
		fields[12] = byte(len(stack) / 4)
		l.global.Text(eventlog.TimeSample, l.now(), fields[:], stack)
	}
}

// describeCentres logs those that have been registered since the last sample.
func (l *eventLog) describeCentres() {
	newest := abi.At[abi.CostCentre](abi.Sym.CostCentres.LoadAcquire())
	for c := newest; c != l.described; c = c.Next {
		text := []byte(c.Label.CString() + "\x00" + c.Module.CString() + "\x00" + c.Source.CString() + "\x00\x00")
		text[len(text)-1] = byte(min(c.IsCAF, 1))
		l.global.Text(eventlog.HeapCostCentre, l.now(), binary.BigEndian.AppendUint32(nil, uint32(c.ID)), text)
	}
	l.described = newest
}
