// Command link is the Go half of the runtime, built with -buildmode=c-archive.
package main

// #include <stdint.h>
import "C"

import (
	"reflect"
	"runtime"
	"runtime/debug"
	"sort"
	"syscall"
	_ "unsafe" // for go:linkname

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/prim"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

var theRuntime *sched.Runtime

// sp_go_main is the Go side of one OS thread, and the only way from C into Go.
// symbols is the table that package gen writes: abi.Symbols, then the address
// of each request's stub. The first thread comes alone.
//
//export sp_go_main
func sp_go_main(task, symbols C.uintptr_t) {
	defer reportBug()
	if theRuntime == nil {
		theRuntime = boot(abi.Addr(symbols))
	}
	// Returning would leave one of Go's processors with the thread for good. So
	// when a thread ends, its Go side waits to be adopted by a new one.
	for g := abi.At[gate.Task](abi.Addr(task)); ; g.Resume(0, gate.Blocking) {
		theRuntime.Serve(g)
	}
}

//go:linkname pollerStarted runtime.netpollInited
var pollerStarted uint32

//go:linkname pollerWoken runtime.netpollWakeSig
var pollerWoken uint32

// withoutPoller keeps Go from ever opening a descriptor, which a daemon could close,
// a fork would share, and a closed stdin would be replaced by. Go polls nothing once
// it takes its poller to be started and woken. Its only timer is its scavenger's,
// which then waits by spinning, briefly, after one of the rare collections of Go's.
func withoutPoller() { pollerStarted, pollerWoken = 1, 1 }

func boot(symbols abi.Addr) *sched.Runtime {
	withoutPoller()
	abi.Sym = *abi.At[abi.Symbols](symbols)
	shared := gate.Process()
	shared.GoTextStart, shared.GoTextEnd = goText()
	requests := prim.Requests()
	return sched.NewRuntime(sched.Gate{
		Requests: requests,
		Stubs:    abi.Slice[abi.Addr](symbols+abi.SizeOf[abi.Symbols](), len(requests)),
		Calls:    new(capi.API).Calls(),
	})
}

// goText finds the range of addresses that Go has a name for.
func goText() (start, end abi.Addr) {
	inside := reflect.ValueOf(boot).Pointer()
	const reach = 1 << 26
	below := sort.Search(reach, func(d int) bool { return runtime.FuncForPC(inside-uintptr(d)) == nil })
	above := sort.Search(reach, func(d int) bool { return runtime.FuncForPC(inside+uintptr(d)) == nil })
	return abi.Addr(inside) - abi.Addr(below) + 1, abi.Addr(inside) + abi.Addr(above)
}

func reportBug() {
	if problem := recover(); problem != nil {
		host.Warn("internal error: %v\n    This is a bug in Spindle, unless foreign or unsafe code has overwritten the heap.\n%s", problem, debug.Stack())
		syscall.Exit(host.ExitInternal)
	}
}

func main() {}
