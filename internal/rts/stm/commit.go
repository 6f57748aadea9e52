package stm

import (
	"sync/atomic"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
)

// Commits run in parallel. One locks only the TVars that it writes, never waits
// while it holds a lock, and then checks that its reads formed a snapshot.

func tryLock(v *abi.TVar) bool {
	version := atomic.LoadUint32(&v.Version)
	return version&1 == 0 && atomic.CompareAndSwapUint32(&v.Version, version, version+1)
}

func lock(l *heap.Local, v *abi.TVar) {
	for tries := 0; l.Parallel() && !tryLock(v); tries++ {
		abi.Backoff(tries)
	}
}

func unlock(l *heap.Local, v *abi.TVar) {
	if l.Parallel() {
		abi.StoreRelease(&v.Version, v.Version+1)
	}
}

func unlockWrites(entries []abi.Entry) {
	for _, e := range entries {
		if e.New != e.Old {
			abi.StoreRelease(&e.TVar.Version, e.TVar.Version+1)
		}
	}
}

func unchanged(entries []abi.Entry) bool {
	for _, e := range entries {
		if e.TVar.Value != e.Old {
			return false
		}
	}
	return true
}

// readVersions sums the versions of the TVars that are only read. Versions never
// fall, so two equal sums mean that none changed in between.
func readVersions(entries []abi.Entry) (sum uint32, unlocked bool) {
	var bits uint32
	for _, e := range entries {
		if e.New == e.Old {
			version := atomic.LoadUint32(&e.TVar.Version)
			sum, bits = sum+version, bits|version
		}
	}
	return sum, bits&1 == 0
}

// lockIfValid leaves the written TVars locked if it reports true.
func lockIfValid(entries []abi.Entry) bool {
	for tries := 0; unchanged(entries); tries++ {
		locked := 0
		for locked < len(entries) && (entries[locked].New == entries[locked].Old || tryLock(entries[locked].TVar)) {
			locked++
		}
		if locked == len(entries) {
			if before, unlocked := readVersions(entries); unlocked && unchanged(entries) {
				if after, _ := readVersions(entries); after == before {
					return true
				}
			}
		}
		unlockWrites(entries[:locked])
		abi.Backoff(tries * 16)
	}
	return false
}

// Valid reports whether all that log has read is there at one moment.
func Valid(l *heap.Local, log *abi.Log) bool {
	if !l.Parallel() {
		return unchanged(log.Entries())
	}
	valid := lockIfValid(log.Entries())
	if valid {
		unlockWrites(log.Entries())
	}
	return valid
}

// Commit applies a valid log. It appends the threads that watched the TVars it
// wrote to woken, those that have waited longest first.
func Commit(l *heap.Local, log *abi.Log, woken []*abi.TSO) (_ []*abi.TSO, ok bool) {
	entries := log.Entries()
	if l.Parallel() {
		ok = lockIfValid(entries)
	} else {
		ok = unchanged(entries)
	}
	if !ok {
		return woken, false
	}
	for _, e := range entries {
		if v := e.TVar; e.New != e.Old {
			l.StoreValue(v, e.New)
			if v.Watches != nil {
				woken = detachWatches(v, woken)
			}
			unlock(l, v)
		}
	}
	return woken, true
}

func detachWatches(v *abi.TVar, woken []*abi.TSO) []*abi.TSO {
	w := v.Watches
	for w.Next != nil {
		w = w.Next
	}
	for w != nil {
		woken = append(woken, w.Thread)
		newer := w.Prev
		w.TVar, w.Next, w.Prev = nil, nil, nil
		w = newer
	}
	v.Watches = nil
	return woken
}

// Watch registers the running thread with every TVar in its log. It reports
// false as soon as it finds one that has changed.
func Watch(l *heap.Local) bool {
	log := l.TSO.Log
	for _, e := range log.Entries() {
		v, w := e.TVar, heap.Make[abi.Watch](l, abi.Sym.Watch)
		lock(l, v)
		if v.Value != e.Old {
			unlock(l, v)
			return false
		}
		w.Next, w.TVar, w.Thread, w.Sibling = v.Watches, v, l.TSO, log.Watches
		if w.Next != nil {
			heap.Store(l, w.Next.Closure(), &w.Next.Prev, w)
		}
		log.Watches = w
		heap.Store(l, v.Closure(), &v.Watches, w)
		unlock(l, v)
	}
	return true
}

func unwatch(l *heap.Local, log *abi.Log) {
	for w := log.Watches; w != nil; w = w.Sibling {
		v := w.TVar
		if v == nil {
			continue
		}
		lock(l, v)
		if w.TVar != nil {
			unlink(l, v, w)
		}
		unlock(l, v)
	}
	log.Watches = nil
}

func unlink(l *heap.Local, v *abi.TVar, w *abi.Watch) {
	if w.Next != nil {
		heap.Store(l, w.Next.Closure(), &w.Next.Prev, w.Prev)
	}
	if w.Prev != nil {
		heap.Store(l, w.Prev.Closure(), &w.Prev.Next, w.Next)
	} else {
		heap.Store(l, v.Closure(), &v.Watches, w.Next)
	}
}
