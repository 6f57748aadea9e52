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
	// It waits for two goroutines, which need a thread. See adopt.EnableCollector.
	{caller: "main", callee: "gcenable", signature: "()", putOff: true},
	// It starts a thread for each new goroutine. Those are Go's own, and whoever needs one waits for it.
	{caller: "newproc.func1", callee: "wakep", signature: "()"},
	// Only LockOSThread and calls through cgo need that thread. The runtime has neither.
	{caller: "main", callee: "startTemplateThread", signature: "()"},
}

// shortenGoStart takes the skippedCalls out of go.o.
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
	for _, call := range skippedCalls {
		caller, callee := symbols["runtime."+call.caller], symbols["runtime."+call.callee]
		code := object[file.Sections[caller.Section].Offset+caller.Value:][:caller.Size]
		declared := bytes.Contains(source, fmt.Appendf(nil, "\nfunc %s%s {", call.callee, call.signature))
		skipped := declared && skipCall(code, int32(callee.Value-caller.Value))
		if call.putOff && !skipped {
			return fmt.Errorf("its runtime.%s does not call %s once", call.caller, call.callee)
		}
	}
	return os.WriteFile(name, object, 0o666)
}

// skipCall makes the only call in code of the function at that offset yield zero instead.
func skipCall(code []byte, callee int32) bool {
	const callOpcode = 0xe8
	zeroResult := []byte{0x31, 0xc0, 0x0f, 0x1f, 0x00} // xor %eax, %eax; nop
	var sites [][]byte
	for end := len(zeroResult); end <= len(code); end++ {
		site := code[end-len(zeroResult) : end]
		if site[0] == callOpcode && int32(end)+int32(binary.LittleEndian.Uint32(site[1:])) == callee {
			sites = append(sites, site)
		}
	}
	if len(sites) != 1 {
		return false
	}
	copy(sites[0], zeroResult)
	return true
}
