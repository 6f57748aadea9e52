package abi

import (
	"github.com/spindle-rts/spindle/internal/rts/has"
)

// ProfileWords is what -prof adds to each closure's header, and Profiled says whether
// this is that variant of the runtime.
const (
	ProfileWords = HeaderSize/Word - 1
	Profiled     = ProfileWords > 0
)

// CostCentre and CostStack are CostCentre and CostCentreStack of rts/prof/CCS.h.
// native/stg/costs.c checks that they agree.
type CostCentre struct {
	ID                    int
	Label, Module, Source Addr // C strings
	_                     [2]Addr
	IsCAF                 uint32
	Next                  *CostCentre
}

// CostStack is a stack of cost centres. Compiled code counts in Entries and Words.
type CostStack struct {
	ID     int
	Centre *CostCentre
	Parent *CostStack
	Edges  *CostEdge
	// Root is the stack of a CAF or of MAIN that this one grew from, Depth pushes ago.
	Root    *CostStack
	Depth   Addr
	Entries uint64
	_       Addr
	Ticks   uint64
	Words   uint64 // allocated, without the profiling headers
	_       [2]Addr
}

// CostEdge remembers the result of pushing a cost centre. A Back edge leads to an ancestor.
type CostEdge struct {
	Centre *CostCentre
	Stack  *CostStack
	Next   *CostEdge
	Back   bool
}

// Builtin names the stacks for what no cost centre of the program's did.
type Builtin int

// They are in the order of sp_builtin_stacks.
const (
	MainCosts Builtin = iota
	SystemCosts
	CollectorCosts
	OverheadCosts
	DontCareCosts
	PinnedCosts
	IdleCosts
	NumBuiltins
)

// Stack exists only in the profiled runtime.
func (b Builtin) Stack() *CostStack { return At[CostStack]((Sym.BuiltinStacks + Addr(b)*Word).Load()) }

// Costs is the stack that made a closure of a profiled program, or that an update frame restores.
func (c Closure) Costs() *CostStack { return At[CostStack]((Addr(c) + Word).Load()) }

// SetCosts fills in what -prof adds to a header, and does nothing without it.
func (c Closure) SetCosts(s *CostStack) {
	if Profiled {
		(Addr(c) + Word).Store(AddrOf(s))
	}
	if Profiled && has.Eras {
		(Addr(c) + 2*Word).Store(Sym.UserEra.Load())
	}
}

// Era is the one in which a closure of a profiled program was made.
func (c Closure) Era() Addr { return (Addr(c) + 2*Word).Load() }

// Costs is where a thread that is not running keeps its current stack, if profiled.
func (t *TSO) Costs() **CostStack { return At[*CostStack](AddrOf(t) + offTSOCosts) }

// TypeName and Description exist only in the info tables of a profiled program.
func (i Info) TypeName() string    { return Addr(i).relative(Addr(i) - infoTypeName).CString() }
func (i Info) Description() string { return Addr(i).relative(Addr(i) - infoDescription).CString() }
