// Package symbols names the code of an executable or a process, from symbol tables and from the lines that -g records.
// It serves the runtime and the tools alike, and needs no more memory than an index.
package symbols

import (
	"slices"
	"strings"
)

// Symbol is a function or a static closure.
type Symbol struct {
	// Module is empty for what is not Haskell.
	Package, Module, Name string
	// Near says that the address has no symbol, and that this is the next one. GHC puts the local
	// closures of a function before it, but also the functions that a module does not export.
	Near bool
}

func (s Symbol) String() string {
	switch {
	case s.Module == "":
		return s.Name
	case s.Near:
		return s.Module + " near " + s.Name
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
		if s.Module == "" && t.Line(address).File != "" {
			from = Own // a local symbol of a module that was built with -g
		}
		if from < origin && !slices.Contains(threadStarters, s.Module) {
			at, best, origin = address, s, from
		}
	}
	switch line := t.Line(at); {
	case line.File == "":
		return best.String(), origin
	case best.Near || best.Module == "":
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
