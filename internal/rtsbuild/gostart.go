package rtsbuild

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
)

// A goCall is one within Go's runtime.
type goCall struct {
	caller, callee string
	// signature is the callee's. It returns nothing, or a word that may be zero.
	signature string
	// putOff says that Spindle makes the call itself, later. Any other is left alone in a Go that differs.
	putOff bool
}

// skippedCalls are the steps of Go's start that every short program would pay for and none needs.
var skippedCalls = []goCall{
	// It reads the cgroup's CPU quota, even when told to ignore the answer.
	{caller: "schedinit", callee: "defaultGOMAXPROCSInit", signature: "()"},
	// It reads a file in /sys. With zero Go leaves huge pages alone.
	{caller: "osinit", callee: "getHugePageSize", signature: "() uintptr"},
	// It reads the whole table of functions, to find faults of Go's linker.
	{caller: "schedinit", callee: "moduledataverify1", signature: "(datap *moduledata)"},
	// It looks up the goroutine's name, to keep a count that the runtime never reads.
	{caller: "newproc1", callee: "isSystemGoroutine", signature: "(gp *g, fixed bool) bool"},
	// It waits for two goroutines, which need a thread. See adopt.EnableCollector.
	{caller: "main", callee: "gcenable", signature: "()", putOff: true},
	// It starts a thread for each new goroutine. Those are Go's own, and whoever needs one waits for it.
	{caller: "newproc.func1", callee: "wakep", signature: "()"},
	// Only LockOSThread and calls through cgo need that thread. The runtime has neither.
	{caller: "main", callee: "startTemplateThread", signature: "()"},
}

// firstStacks are the sizes that Go asks of malg for new goroutines, and those that its start would grow
// them to. To copy a stack, Go reads tables that a short run otherwise never touches.
var firstStacks = []struct {
	caller       string
	asked, grown uint32
}{{"newproc1", 2 << 10, 8 << 10}, {"oneNewExtraM", 4 << 10, 16 << 10}}

// shortenGoStart takes the skippedCalls out of go.o, and enlarges the firstStacks.
func (b builder) shortenGoStart(source []byte) error {
	symbols, err := b.symbolsOf("go.o")
	if err != nil {
		return err
	}
	name := filepath.Join(b.root, "go.o")
	object, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	file, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		return err
	}
	upToCall := func(from, to, signature string) []byte {
		caller, callee := symbols["runtime."+from], symbols["runtime."+to]
		if !bytes.Contains(source, fmt.Appendf(nil, "\nfunc %s%s {", to, signature)) {
			return nil
		}
		code := object[file.Sections[caller.Section].Offset+caller.Value:][:caller.Size]
		return upToOnlyCall(code, int32(callee.Value-caller.Value))
	}
	for _, call := range skippedCalls {
		if code := upToCall(call.caller, call.callee, call.signature); code != nil {
			copy(code[len(code)-callSize:], zeroResult)
		} else if call.putOff {
			return fmt.Errorf("its runtime.%s does not call %s once", call.caller, call.callee)
		}
	}
	for _, stack := range firstStacks {
		code, asked := upToCall(stack.caller, "malg", "(stacksize int32) *g"), loadArgument(stack.asked)
		if before := code[:max(len(code)-callSize, 0)]; bytes.HasSuffix(before, asked) {
			copy(before[len(before)-len(asked):], loadArgument(stack.grown))
		}
	}
	return os.WriteFile(name, object, 0o666)
}

const callOpcode, callSize = 0xe8, 5

// zeroResult is xor %eax, %eax and a nop, as long as a call.
var zeroResult = []byte{0x31, 0xc0, 0x0f, 0x1f, 0x00}

// loadArgument is mov $value, %eax.
func loadArgument(value uint32) []byte { return binary.LittleEndian.AppendUint32([]byte{0xb8}, value) }

// upToOnlyCall cuts code off after its call of the function at that offset. It returns nil unless there is just one.
func upToOnlyCall(code []byte, callee int32) (cut []byte) {
	for end := callSize; end <= len(code); end++ {
		if site := code[end-callSize : end]; site[0] != callOpcode || int32(end)+int32(binary.LittleEndian.Uint32(site[1:])) != callee {
			continue
		}
		if cut != nil {
			return nil
		}
		cut = code[:end]
	}
	return cut
}
