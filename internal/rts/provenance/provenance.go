// Package provenance tells where in the source an info table comes from. Modules
// compiled with -finfo-table-map register their records before Go starts.
package provenance

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Newest is the module that was registered last, or zero.
func Newest() abi.Addr {
	if abi.Sym.Provenance == 0 {
		return 0
	}
	return abi.Sym.Provenance.LoadAcquire()
}

// Table indexes the entries when one is first wanted.
type Table struct {
	mu      host.Mutex
	indexed abi.Addr
	entries map[abi.Info]*Entry
}

// Lookup returns nil or an entry that stays where it is.
func (t *Table) Lookup(info abi.Info) *Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	if newest := Newest(); newest != t.indexed {
		if t.entries == nil {
			t.entries = map[abi.Info]*Entry{}
		}
		Each(newest, t.indexed, func(e Entry) { t.entries[e.Info()] = &e })
		t.indexed = newest
	}
	return t.entries[info]
}

// Answer is the result of lookupIPE and whereFrom#: a pointer to the entry or null, or else
// whether there is one, which is then copied to buffer.
func (t *Table) Answer(info abi.Info, buffer abi.Addr) abi.Addr {
	e := t.Lookup(info)
	if e == nil || !has.ProvenanceUnits {
		return abi.AddrOf(e)
	}
	*abi.At[Entry](buffer) = *e
	return 1
}

// Where names the innermost frame from sp on that has a place in the source, or
// returns "". It looks at no more than limit frames.
func (t *Table) Where(s *abi.Stack, sp abi.Addr, limit int) string {
	for f := abi.Frame(sp); Newest() != 0 && abi.Addr(f) < s.End() && limit > 0; f, limit = f.Next(), limit-1 {
		if place := t.Of(f.Info()); place != "" {
			return place
		}
	}
	return ""
}

// Of is the place of one info table, or "".
func (t *Table) Of(info abi.Info) string {
	if Newest() == 0 {
		return ""
	}
	if e := t.Lookup(info); e != nil {
		return e.Location()
	}
	return ""
}
