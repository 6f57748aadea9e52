package gc

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Compiled code writes an array's header and tells nobody, so a minor collection must find the
// dirty headers itself. It reads them all while there are few. Past manyArrays, those in blocks move
// to a bitmap, and it reads only those on pages that the kernel has seen written.

const (
	manyArrays = 1 << 15
	// The kernel is asked about stretches of this size, each of which has one page table.
	stretchSize = host.HugePageSize
	// A fault takes as long as reading so many headers. If the faults of a collection take longer than
	// reading all, pages are left open for some collections.
	headersPerFault, openCollections = 512, 16
)

// arraySet has the old boxed arrays that are not frozen and clean.
type arraySet struct {
	listed objectList
	// many is manyArrays, or less in a test. Zero keeps all arrays listed.
	many int

	// asked says that watch is all that the system offers. Without one, every page counts as written.
	watch *host.WriteWatch
	asked bool
	// stretches says which have had an array in heap.Arrays since the last major collection, and
	// filed how many arrays are there.
	stretches []bool
	filed     int
	open      int
}

// WatchArrays sets the number of old mutable arrays from which the kernel's help is asked for. Zero is never.
func (c *Collector) WatchArrays(from int) { c.arrays.many = from }

// AfterFork forgets what was the parent's.
func (c *Collector) AfterFork() {
	s := &c.arrays
	if s.watch != nil {
		s.watch.Close()
	}
	s.watch, s.asked = nil, false
}

func (s *arraySet) close() {
	if s.listed.Close(); s.watch != nil {
		s.watch.Close()
	}
}

func (s *arraySet) has(array abi.Closure) bool {
	stretch := int((array - abi.OldBase) / stretchSize)
	return stretch < len(s.stretches) && s.stretches[stretch] && heap.Arrays.Has(array)
}

func (s *arraySet) eachRange(f func(from, to abi.Addr)) {
	for first := 0; first < len(s.stretches); first++ {
		end := first
		for end < len(s.stretches) && s.stretches[end] {
			end++
		}
		if end > first {
			f(abi.OldBase+abi.Addr(first)*stretchSize, abi.OldBase+abi.Addr(end)*stretchSize)
		}
		first = end
	}
}

// clear is for a major collection, which finds them all again.
func (s *arraySet) clear() {
	s.eachRange(heap.Arrays.ClearRange)
	s.listed.Clear()
	s.stretches, s.filed = s.stretches[:0], 0
}

// rescan gives w each array that is dirty, and returns how many headers that stands for.
func (s *arraySet) rescan(w *worker) (work abi.Addr) {
	arrayClean, smallClean := abi.Sym.ArrayClean, abi.Sym.SmallArrayClean
	kept, all := s.listed.Items[:0], s.listed.Items
	for _, array := range all {
		if info := array.Info(); info == arrayClean || info == smallClean || w.rescanArray(array) {
			kept = append(kept, array)
		}
	}
	s.listed.Items = kept

	// The result must not depend on what the kernel says, which varies with the sizes of pages.
	var dirty, pages int
	rescanPages := func(from, to abi.Addr) {
		pages += int((to - from) / host.PageSize)
		for array := range heap.Arrays.Each(from, to) {
			if info := array.Info(); info == arrayClean || info == smallClean {
				continue
			}
			if dirty++; !w.rescanArray(array) {
				heap.Arrays.Clear(array)
				s.filed--
			}
		}
	}
	s.eachRange(func(from, to abi.Addr) {
		if s.watch != nil {
			s.watch.Written(from, to, rescanPages)
		} else {
			rescanPages(from, to)
		}
	})
	if s.open--; s.open < 0 && min(pages, dirty)*headersPerFault > s.filed {
		s.open = openCollections
	}
	return abi.Addr(len(all) + min(dirty*headersPerFault, s.filed))
}

// settle ends a collection, after its last write to an array.
func (s *arraySet) settle(old *heap.Blocks) {
	s.filed, old.SweptArrays = max(s.filed-old.SweptArrays, 0), 0
	if !s.asked && s.many != 0 && (len(s.listed.Items) > s.many || s.filed > 0) {
		if s.watch, s.asked = host.NewWriteWatch(), true; s.watch != nil {
			old.CoverArrays()
			s.eachRange(s.watch.Add)
		}
	}
	if s.watch == nil {
		return
	}
	if s.filed > 0 || len(s.listed.Items) > s.many {
		s.listed.Items = slices.DeleteFunc(s.listed.Items, s.file)
	}
	if s.open <= 0 {
		s.eachRange(s.watch.Forget)
	}
}

func (s *arraySet) file(array abi.Closure) bool {
	if array >= abi.LargeBase {
		return false
	}
	stretch := int((array - abi.OldBase) / stretchSize)
	for len(s.stretches) <= stretch {
		s.stretches = append(s.stretches, false)
	}
	if from := abi.Addr(array) &^ (stretchSize - 1); !s.stretches[stretch] {
		s.stretches[stretch] = true
		s.watch.Add(from, from+stretchSize)
	}
	heap.Arrays.Set(array, abi.Word, false)
	s.filed++
	return true
}
