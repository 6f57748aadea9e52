// Package provenance tells where in the source an info table comes from. Modules
// compiled with -finfo-table-map register their records before Go starts.
package provenance

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Module, Record and Provenance are IpeBufferListNode, IpeBufferEntry and InfoProvEnt of
// rts/IPE.h. native/since906.c checks that they agree.
type Module struct {
	Next, Strings, Count abi.Addr
}

// Record has the offsets of its texts in the module's Strings.
type Record struct {
	Info  abi.Info
	Texts [texts]uint32
}

// Provenance has C strings.
type Provenance struct {
	Info  abi.Info
	Texts [texts]abi.Addr
}

// The texts, in order.
const (
	TableName = iota
	ClosureType
	Type
	Label
	ModuleName
	File
	Span
	texts
)

// Location is the entry's place as FILE:SPAN, or "" if it has none.
func (e *Provenance) Location() string {
	if file := e.Texts[File].CString(); file != "" {
		return file + ":" + e.Texts[Span].CString()
	}
	return ""
}

// Each calls f for the entries of the modules from first up to end.
func Each(first, end abi.Addr, f func(Provenance)) {
	for at := first; at != end; at = abi.At[Module](at).Next {
		m := abi.At[Module](at)
		for _, r := range abi.Slice[Record](at+abi.SizeOf[Module](), int(m.Count)) {
			e := Provenance{Info: r.Info}
			for i, offset := range r.Texts {
				e.Texts[i] = m.Strings + abi.Addr(offset)
			}
			f(e)
		}
	}
}

// Newest is the module that was registered last, or zero.
func Newest() abi.Addr {
	if abi.Sym.Provenance == 0 {
		return 0
	}
	return abi.Sym.Provenance.LoadAtomic()
}

// Table indexes the entries when one is first wanted.
type Table struct {
	mu      host.Mutex
	indexed abi.Addr
	entries map[abi.Info]*Provenance
}

// Lookup returns nil or an entry that stays where it is.
func (t *Table) Lookup(info abi.Info) *Provenance {
	t.mu.Lock()
	defer t.mu.Unlock()
	if newest := Newest(); newest != t.indexed {
		if t.entries == nil {
			t.entries = map[abi.Info]*Provenance{}
		}
		Each(newest, t.indexed, func(e Provenance) { t.entries[e.Info] = &e })
		t.indexed = newest
	}
	return t.entries[info]
}

// Where names the innermost frame from sp on that has a place in the source, or
// returns "". It looks at no more than limit frames.
func (t *Table) Where(s *abi.Stack, sp abi.Addr, limit int) string {
	for f := abi.Frame(sp); Newest() != 0 && abi.Addr(f) < s.End() && limit > 0; f, limit = f.Next(), limit-1 {
		if e := t.Lookup(f.Info()); e != nil && e.Location() != "" {
			return e.Location()
		}
	}
	return ""
}
