package capi

import (
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

// fileLocks enforces the Haskell report's rule for handles within one process:
// a file has many readers or one writer.
type fileLocks struct {
	mu      host.Mutex
	readers map[file]int // -1 for a writer
	byID    map[abi.Addr]file
}

type file struct{ device, inode abi.Addr }

const failed = ^abi.Addr(0)

func (l *fileLocks) lock(_ *sched.Task, a args) abi.Addr {
	id, f, writing := a[0], file{a[1], a[2]}, int32(a[3]) != 0
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.readers == nil {
		l.readers, l.byID = map[file]int{}, map[abi.Addr]file{}
	}
	switch readers := l.readers[f]; {
	case readers < 0 || writing && readers > 0:
		return failed
	case writing:
		l.readers[f] = -1
	default:
		l.readers[f]++
	}
	l.byID[id] = f
	return 0
}

// unlock returns 1 for a descriptor that held no lock, which is no error.
func (l *fileLocks) unlock(_ *sched.Task, a args) abi.Addr {
	l.mu.Lock()
	defer l.mu.Unlock()
	f, locked := l.byID[a[0]]
	if !locked {
		return 1
	}
	delete(l.byID, a[0])
	if l.readers[f]--; l.readers[f] <= 0 {
		delete(l.readers, f)
	}
	return 0
}
