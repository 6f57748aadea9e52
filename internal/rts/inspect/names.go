package inspect

import (
	"fmt"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/provenance"
	"github.com/spindle-rts/spindle/internal/rts/report"
	"github.com/spindle-rts/spindle/internal/rts/symbols"
)

// names turns addresses into places.
type names struct {
	symbols.Process
	provenance *provenance.Table
	known      map[abi.Addr]named
}

type named struct {
	report.Place
	// plumbing is set for the runtime's own Cmm and C, and haskell for compiled Haskell.
	plumbing, haskell bool
}

// Addresses that stand for the frames of package report.
const (
	inCollector abi.Addr = iota + 1
	inRuntime
	inForeignCall
)

// searchedBack is how far before an instruction its info table is looked for.
const searchedBack = 4096

func (n *names) of(address abi.Addr) named {
	if address <= inForeignCall {
		return named{Place: report.Place{Function: [...]string{"?", report.Collector, report.Runtime, report.ForeignCall}[address]}}
	}
	found, known := n.known[address]
	if known {
		return found
	}
	s, line := n.Lookup(uint64(address))
	found = named{Place: report.Place{Function: s.String(), File: line.File, Line: line.Number}, haskell: s.Module != "" || line.File != ""}
	for _, prefix := range [...]string{"stg_", "__stg_", "sp_", "dirty_"} {
		found.plumbing = found.plumbing || s.Module == "" && strings.HasPrefix(s.Name, prefix)
	}
	if found.Function == "" {
		found.Function = "[unknown]"
	}
	if found.haskell {
		n.addProvenance(&found, address, s)
	}
	if n.known == nil {
		n.known = map[abi.Addr]named{}
	}
	n.known[address] = found
	return found
}

func (n *names) addProvenance(found *named, address abi.Addr, s symbols.Symbol) {
	for back := address % abi.Word; provenance.Newest() != 0 && back < searchedBack; back += abi.Word {
		e := n.provenance.Lookup(abi.Info(address - back))
		if e == nil {
			continue
		}
		if e.Module() != s.Module {
			return
		}
		if s.Near && e.Label() != "" {
			found.Function = e.Module() + "." + e.Label()
		}
		// A span is LINE:COLUMNS, or (LINE,COLUMN)-(LINE,COLUMN).
		if file, span, ok := strings.Cut(e.Location(), ":"); ok && found.File == "" {
			found.File = file
			_, _ = fmt.Sscanf(strings.TrimPrefix(span, "("), "%d", &found.Line)
		}
		return
	}
}

// eachPlace names a stack. It leaves out the runtime's frames but for an innermost one, and
// merges those of one function that follow each other.
func (n *names) eachPlace(stack []abi.Addr, f func(report.Place)) {
	last := ""
	for i, address := range stack {
		if frame := n.of(address); (!frame.plumbing || i == 0) && frame.Function != last {
			last = frame.Function
			f(frame.Place)
		}
	}
}
