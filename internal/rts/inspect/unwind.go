package inspect

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
)

const (
	mostFrames = 128
	// infoBytes is enough to cover any info table.
	infoBytes = 64
)

// frameWords is the size of the frame at the start of words, or zero if there is none.
func (n *names) frameWords(words []abi.Addr) int {
	if code := uint64(words[0]); code%abi.Word != 0 || !n.IsCode(code-infoBytes, code) {
		return 0
	}
	switch info := abi.Info(words[0]); info.Type() {
	case abi.RetSmall, abi.UpdateFrame, abi.CatchFrame, abi.UnderflowFrame, abi.StopFrame, abi.AtomicallyFrame, abi.CatchRetryFrame, abi.CatchSTMFrame:
		return 1 + int(info.SmallBitmap().Words)
	case abi.RetFun:
		if len(words) > abi.FunFrameWords && words[abi.FunFrameWords] < abi.Addr(len(words)) {
			return abi.FunFrameArgs + int(words[abi.FunFrameWords])
		}
	case abi.RetBig, abi.RetBCO:
		return 1 // the words that follow are searched
	}
	return 0
}

// appendFrames adds the return addresses among words. In the middle of a block the first need not be a frame.
// If codeOf is not nil, a catch frame is named by what that says of its handler.
func (n *names) appendFrames(stack, words []abi.Addr, codeOf func(abi.Closure) abi.Addr) []abi.Addr {
	for len(words) > 0 && len(stack) < mostFrames {
		size := n.frameWords(words)
		if size == 0 || size < len(words) && n.frameWords(words[size:]) == 0 && size > 1 {
			words = words[1:]
			continue
		}
		code := words[0]
		if codeOf != nil && abi.Info(code).Type() == abi.CatchFrame && size <= len(words) {
			code = cmp.Or(codeOf(abi.Closure(words[abi.CatchHandler])), code)
		}
		if len(stack) == 0 || stack[len(stack)-1] != code {
			stack = append(stack, code)
		}
		words = words[min(size, len(words)):]
	}
	return stack
}

// callOut finds, among the words that Haskell code has pushed, the return address of its call of C.
// function is zero for an indirect call.
func (n *names) callOut(words []abi.Addr) (from, function abi.Addr) {
	const direct, indirect, longest = 0xE8, 0xFF, 5
	// The first word only aligns the stack.
	for _, w := range words[min(1, len(words)):] {
		if !n.IsCode(uint64(w-longest), uint64(w)) {
			continue
		}
		switch code := (w - longest).Bytes(longest); {
		case code[0] == direct:
			return w, n.throughTable(relative(w))
		case code[3] == indirect && code[4]&0xF8 == 0xD0:
			return w, 0
		}
	}
	return 0, 0
}

// relative is the target of an instruction that ends at end with a displacement.
func relative(end abi.Addr) abi.Addr {
	return end + abi.Addr(int32(binary.LittleEndian.Uint32((end - 4).Bytes(4))))
}

// throughTable follows an entry of the procedure linkage table.
func (n *names) throughTable(function abi.Addr) abi.Addr {
	const entrySize = 16
	if !n.IsCode(uint64(function), uint64(function)+entrySize) {
		return 0
	}
	for _, jump := range [...]string{"\xff\x25", "\xf3\x0f\x1e\xfa\xff\x25", "\xf3\x0f\x1e\xfa\xf2\xff\x25"} {
		if bytes.HasPrefix(function.Bytes(entrySize), []byte(jump)) {
			if slot := relative(function + abi.Addr(len(jump)) + 4); n.IsLoaded(uint64(slot)) {
				return slot.Load()
			}
		}
	}
	return function
}

// unwind appends the stack of a sample, innermost first. foreign is the C function that Haskell has called, or zero.
func (n *names) unwind(stack []abi.Addr, s *gate.Sample) (_ []abi.Addr, foreign abi.Addr) {
	from, function := n.callOut(s.Call[:s.CallWords])
	switch {
	case s.Collecting != 0 && (s.InGo != 0 || s.Own != 0):
		return append(stack, inCollector), 0
	case s.InGo != 0 || s.Own != 0:
		stack = append(stack, inRuntime)
	case from != 0 && function != 0 && n.of(function).plumbing:
		stack = append(stack, inRuntime, from)
	case from != 0 || s.ID == 0 || s.Safe != 0:
		for _, address := range [...]abi.Addr{s.PC, function} {
			if address != 0 {
				stack, foreign = append(stack, address), address
			}
		}
		if stack = append(stack, inForeignCall); from != 0 {
			stack = append(stack, from)
		}
	case s.PC != 0:
		stack = append(stack, s.PC)
	}
	return n.appendFrames(stack, s.Stack[:s.Words], nil), foreign
}
