// Package stm keeps transaction logs and commits them.
//
// A transaction reads TVars without locks and records the values that it saw.
// It commits if they are all still there. A nested transaction shares the log of
// its parent: abandoning it undoes its writes but keeps its reads, which is what
// orElse and catchSTM need.
package stm

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

const (
	firstCapacity = 8
	// A longer log has an index; Cmm searches the shorter ones.
	maxUnindexed = 32
)

func newLog(l *heap.Local, capacity abi.Addr) *abi.Log {
	log := l.NewOwn(abi.Sym.Log, abi.LogSize(capacity)).Log()
	*log = abi.Log{Header: log.Header, Capacity: capacity}
	return log
}

// Begin starts a transaction on the running thread.
func Begin(l *heap.Local) {
	if l.TSO.Log == nil {
		l.TSO.Log = newLog(l, firstCapacity)
	}
	l.TSO.Flags |= abi.InTransaction
}

// Restart empties t's log for another attempt.
func Restart(l *heap.Local, t *abi.TSO) {
	log := t.Log
	unwatch(l, log)
	if log.Index != 0 {
		clear(log.Index.Bytes())
	}
	log.Count, log.Floor, log.Undos, log.Undo = 0, 0, 0, nil
}

// End finishes t's transaction, whether or not it has committed.
func End(l *heap.Local, t *abi.TSO) {
	t.Flags &^= abi.InTransaction
	if t.Log.Index != 0 {
		unwatch(l, t.Log)
		t.Log = nil
		return
	}
	Restart(l, t)
	t.Log.Attempts = 0
}

// position returns the place in the index that holds v's entry, or should.
func position(log *abi.Log, v *abi.TVar) *uint32 {
	index := abi.Slice[uint32](abi.Addr(log.Index)+abi.ByteArrayHeaderSize, int(log.Index.Length()/4))
	entries := log.Entries()
	for i := int(uint64(v.ID) * 0x9E3779B97F4A7C15 >> 32); ; i++ {
		if at := &index[i&(len(index)-1)]; *at == 0 || entries[*at-1].TVar == v {
			return at
		}
	}
}

func grow(l *heap.Local) *abi.Log {
	old := l.TSO.Log
	capacity := old.Capacity * 4
	log := newLog(l, capacity)
	*log = *old
	log.Capacity = capacity
	copy(log.Entries(), old.Entries())
	if capacity > maxUnindexed {
		bytes := 2 * capacity * 4
		log.Index = l.NewOwn(abi.Sym.ByteArray, abi.ByteArrayHeaderSize+bytes)
		log.Index.Field(0).Store(bytes)
		clear(log.Index.Bytes())
		for i, e := range log.Entries() {
			*position(log, e.TVar) = uint32(i + 1)
		}
	}
	l.TSO.Log = log
	return log
}

// entryFor returns the number of v's entry in the running thread's log, and
// makes one if there is none.
func entryFor(l *heap.Local, v *abi.TVar) int {
	log := l.TSO.Log
	if log.Index == 0 {
		for i, e := range log.Entries() {
			if e.TVar == v {
				return i
			}
		}
	} else if at := *position(log, v); at != 0 {
		return int(at - 1)
	}
	if log.Count == log.Capacity {
		log = grow(l)
	}
	i := int(log.Count)
	if log.Index != 0 {
		*position(log, v) = uint32(i + 1)
	}
	log.Count++
	value := v.Value
	log.Entries()[i] = abi.Entry{TVar: v, Old: value, New: value}
	return i
}

// IsPlain reports that the running thread's log is short, and has v or room for it. If
// writing is set, v must also belong to the innermost transaction.
func IsPlain(l *heap.Local, v *abi.TVar, writing bool) bool {
	log := l.TSO.Log
	if log.Index != 0 {
		return false
	}
	i := slices.IndexFunc(log.Entries(), func(e abi.Entry) bool { return e.TVar == v })
	if i < 0 {
		return log.Count < log.Capacity
	}
	return !writing || abi.Addr(i) >= log.Floor
}

// Read is readTVar#.
func Read(l *heap.Local, v *abi.TVar) abi.Closure {
	i := entryFor(l, v)
	return l.TSO.Log.Entries()[i].New
}

// Write is writeTVar#.
func Write(l *heap.Local, v *abi.TVar, value abi.Closure) {
	i := entryFor(l, v)
	log := l.TSO.Log
	entry := &log.Entries()[i]
	if abi.Addr(i) < log.Floor {
		undo := heap.Make[abi.Undo](l, abi.Sym.Undo)
		undo.Next, undo.Value, undo.Entry = log.Undo, entry.New, abi.Addr(i)
		log.Undo = undo
		log.Undos++
	}
	entry.New = value
}

// Abandon undoes the nested transaction that frame began.
func Abandon(log *abi.Log, frame abi.Frame) {
	entries := log.Entries()
	for mark := frame.Slot(abi.NestedUndos).Load(); log.Undos > mark; log.Undos-- {
		entries[log.Undo.Entry].New = log.Undo.Value
		log.Undo = log.Undo.Next
	}
	for i := log.Floor; i < log.Count; i++ {
		entries[i].New = entries[i].Old
	}
	log.Floor = frame.Slot(abi.NestedFloor).Load()
}

// Writes reports whether committing log would change anything.
func Writes(log *abi.Log) bool {
	for _, e := range log.Entries() {
		if e.New != e.Old {
			return true
		}
	}
	return false
}
