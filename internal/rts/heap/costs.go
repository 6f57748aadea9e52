package heap

import "github.com/spindle-rts/spindle/internal/rts/abi"

// In a profiled program each object names the cost-centre stack that made it, and its
// size counts towards that stack. The runtime's own objects have other sizes than on
// stock, so they count as they would there, or not at all, and profiles compare.

// BookTo makes one of the runtime's stacks the current one.
func (l *Local) BookTo(b abi.Builtin) {
	if abi.Profiled {
		l.CCCS = b.Stack()
	}
}

// Stamp books a new object to the current stack.
func (l *Local) Stamp(c abi.Closure, size abi.Addr) {
	c.SetCosts(l.CCCS)
	l.CountAs(size)
}

// CountAs counts an object of that size towards the current stack.
func (l *Local) CountAs(size abi.Addr) {
	if abi.Profiled {
		l.CCCS.Words += uint64(size/abi.Word - abi.ProfileWords)
	}
}

// Disown books an object to the runtime instead of the program.
func Disown(c abi.Closure, size abi.Addr) {
	if abi.Profiled {
		system := abi.SystemCosts.Stack()
		c.SetCosts(system)
		system.Words += uint64(size/abi.Word - abi.ProfileWords)
	}
}
