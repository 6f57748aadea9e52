package adopt

import _ "unsafe" // for go:linkname

// initTask heads the list of one package's initialisers. That of a package which has none is zero.
type initTask struct{ state, functions uint32 }

const (
	initPending = 0
	initDone    = 2
)

//go:linkname initMetrics runtime/metrics..inittask
var initMetrics initTask

//go:linkname initFlate compress/flate..inittask
var initFlate initTask

//go:linkname initZstd internal/zstd..inittask
var initZstd initTask

//go:linkname initDwarf debug/dwarf..inittask
var initDwarf initTask

//go:linkname runInits runtime.doInit
func runInits([]*initTask)

var putOff []*initTask

// These packages build tables that most runs never read. Go initialises this package ahead of them,
// as long as it imports nothing. In a Go that did not, they would be left as they are.
func init() {
	initMetrics.state = initDone // it only describes the metrics
	for _, task := range [...]*initTask{&initFlate, &initZstd, &initDwarf} {
		if task.state == initPending && task.functions > 0 {
			task.state, putOff = initDone, append(putOff, task)
		}
	}
}

// InitDebugReaders must be called once, before debug/elf or debug/dwarf is used.
func InitDebugReaders() {
	for _, task := range putOff {
		task.state = initPending
	}
	runInits(putOff)
}
