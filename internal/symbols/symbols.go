// Package symbols names the code of an executable, from its symbol table and from the lines that -g records.
package symbols

import (
	"cmp"
	"debug/elf"
	"slices"
	"sort"
	"strings"
)

// Symbol is the code of a function. The size of a Haskell function covers the places that calls
// return to, but not its local closures, which come before it and have no symbols.
type Symbol struct {
	Start, Size uint64
	// Module is empty for code that is not Haskell, and Name for a local closure.
	Package, Module, Name string
}

func (s Symbol) String() string {
	switch {
	case s.Module == "":
		return s.Name
	case s.Name == "":
		return "module " + s.Module
	}
	return s.Module + "." + s.Name
}

// Origin is how far code is from the user's own.
type Origin int

// The origins, nearest first.
const (
	Own Origin = iota
	Library
	Framework
	GHC
	NotHaskell
)

var (
	frameworks  = []string{"hspec", "tasty", "HUnit", "QuickCheck", "hedgehog", "test-framework"}
	ghcPackages = []string{"base", "ghc-prim", "ghc-internal", "stm"}
)

// Origin tells whose code it is.
func (s Symbol) Origin() Origin {
	among := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return s.Package == name || strings.HasPrefix(s.Package, name+"-") })
	}
	switch {
	case s.Module == "":
		return NotHaskell
	case s.Package == "" || s.Package == "main":
		return Own
	case among(ghcPackages):
		return GHC
	case among(frameworks):
		return Framework
	}
	return Library
}

// Table is what one file says of its code. The zero value knows nothing.
type Table struct {
	symbols []Symbol // by address
	lines   lines
}

// Load returns an empty table for a stripped executable, or one that is loaded at
// an address of the kernel's choice.
func Load(path string) *Table {
	t := &Table{}
	f, err := elf.Open(path)
	if err != nil {
		return t
	}
	defer f.Close()
	all, err := f.Symbols()
	if err != nil || f.Type != elf.ET_EXEC {
		return t
	}
	for _, s := range all {
		if int(s.Section) < len(f.Sections) && f.Sections[s.Section].Flags&elf.SHF_EXECINSTR != 0 {
			if sym := parse(s.Name); sym.Module != "" || elf.ST_BIND(s.Info) != elf.STB_LOCAL {
				sym.Start, sym.Size = s.Value, s.Size
				t.symbols = append(t.symbols, sym)
			}
		}
	}
	slices.SortFunc(t.symbols, func(a, b Symbol) int { return cmp.Compare(a.Start, b.Start) })
	t.lines = readLines(f)
	return t
}

// Lookup finds the function that holds address, or else the module, if the address
// lies between two functions of one.
func (t *Table) Lookup(address uint64) Symbol {
	i := sort.Search(len(t.symbols), func(i int) bool { return t.symbols[i].Start > address })
	if i == 0 {
		return Symbol{}
	}
	switch s := t.symbols[i-1]; {
	case address < s.Start+s.Size:
		return s
	case i < len(t.symbols) && t.symbols[i].Module == s.Module && t.symbols[i].Package == s.Package:
		return Symbol{Package: s.Package, Module: s.Module}
	}
	return Symbol{}
}

// threadStarters have the outermost frames of every thread, which say nothing about it.
var threadStarters = []string{"GHC.TopHandler", "GHC.Conc.Sync", "GHC.Internal.TopHandler", "GHC.Internal.Conc.Sync", "Control.Concurrent"}

// Where names the innermost of the frames that are closest to the user's own code.
func (t *Table) Where(code []uint64) (place string, origin Origin) {
	origin = NotHaskell
	var at uint64
	var best Symbol
	for _, address := range code {
		s := t.Lookup(address)
		from := s.Origin()
		// What has lines but no symbol is at the edge of a module that was built with -g.
		if s == (Symbol{}) && t.Line(address).File != "" {
			from = Own
		}
		if from < origin && !slices.Contains(threadStarters, s.Module) {
			at, best, origin = address, s, from
		}
	}
	switch line := t.Line(at); {
	case line.File == "":
		return best.String(), origin
	case best.Name == "":
		return line.String(), origin
	default:
		return best.String() + " at " + line.String(), origin
	}
}

// InHandle reports whether the innermost frame with a name belongs to base's Handles.
func (t *Table) InHandle(code []uint64) bool {
	for _, address := range code {
		if s := t.Lookup(address); s.Module != "" {
			return strings.Contains(s.Module, ".IO.Handle") || strings.HasSuffix(s.Module, ".IO.FD")
		}
	}
	return false
}
