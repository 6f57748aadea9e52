// Command link is the Go half of the runtime, built with -buildmode=c-archive.
package main

// #include <stdint.h>
import "C"

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/gohost/adopt"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/prim"
	"github.com/spindle-rts/spindle/internal/rts/process"
	"github.com/spindle-rts/spindle/internal/rts/symbols"
)

var theRuntime *process.Runtime

// initialised is what native/gohost/go.c waits for. A thread that entered Go sooner would wait there,
// and waking it would start another.
var initialised uint32

// The goroutine runs once Go's main one has ended.
func init() {
	go func() {
		atomic.StoreUint32(&initialised, 1)
		host.FutexWake(&initialised)
	}()
}

// sp_go_main is the Go side of one OS thread, and the only way from C into Go.
// table is the one that package gen writes: abi.Symbols, then the address
// of each request's stub. The first thread comes alone.
//
//export sp_go_main
func sp_go_main(task, table C.uintptr_t) {
	defer reportBug()
	if theRuntime == nil {
		theRuntime = boot(abi.Addr(table))
	}
	theRuntime.Scheduler.Serve(abi.At[gate.Task](abi.Addr(task)))
}

func boot(table abi.Addr) *process.Runtime {
	adopt.WithoutPoller()
	symbols.InitReaders = sync.OnceFunc(adopt.InitDebugReaders)
	abi.Sym = *abi.At[abi.Symbols](table)
	rt, requests := process.New(), prim.Requests()
	rt.World.Go.EnableCollector = adopt.EnableCollector
	stubs := abi.Slice[abi.Addr](table+abi.SizeOf[abi.Symbols](), len(requests))
	rt.Scheduler.Route(requests, stubs, capi.Calls(rt))
	return rt
}

func reportBug() {
	if problem := recover(); problem != nil {
		host.Warn("internal error: %v\n    This is a bug in Spindle, unless foreign or unsafe code has overwritten the heap.\n%s", problem, debug.Stack())
		syscall.Exit(host.ExitInternal)
	}
}

func main() {}
