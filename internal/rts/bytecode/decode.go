package bytecode

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/has"
)

// reader decodes a BCO. Code is a run of 16-bit units: an instruction, then its operands.
// A small operand is one unit. The others are four, high first, if the instruction says so.
type reader struct {
	start, at abi.Addr
	large     bool
}

func codeOf(bco *abi.BCO) reader {
	start := abi.Addr(bco.Code) + abi.ByteArrayHeaderSize
	return reader{start: start, at: start}
}

func (r *reader) small() abi.Addr {
	r.at += 2
	return abi.Addr(*abi.At[uint16](r.at - 2))
}

func (r *reader) instruction() uint8 {
	unit := r.small()
	r.large = unit&largeOperands != 0
	return uint8(unit)
}

func (r *reader) operand() abi.Addr {
	value := r.small()
	for i := 0; r.large && i < 3; i++ {
		value = value<<16 | r.small()
	}
	return value
}

// size reads a stack offset or a number of words.
func (r *reader) size() abi.Addr {
	if has.WideBytecodeOffsets {
		return r.operand()
	}
	return r.small()
}

func (r *reader) signedSize() abi.Addr {
	if has.WideBytecodeOffsets && r.large {
		return r.operand()
	}
	return abi.Addr(int16(r.small()))
}

// jumpUnless reads a label, and goes there if a test has failed.
func (r *reader) jumpUnless(passed bool) {
	if label := r.operand(); !passed {
		r.at = r.start + 2*label
	}
}
