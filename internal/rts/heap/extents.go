package heap

import (
	"math/bits"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// Extents is the space of large objects, each on whole pages of its own. Free
// extents are joined with their neighbours and filed by size class, so every
// operation takes constant time however fragmented the space is.
type Extents struct {
	arena               host.Arena
	marks, taken, pages table

	lock     abi.Lock
	top      uint32 // pages from here on are unused
	classes  [classCount]uint32
	nonEmpty [classCount / 64]uint64
	// The objects in unswept are old ones that the sweep has yet to reach.
	young, old, unswept []extent
	used                abi.Addr
	oldUsed             abi.Addr
	stale               pageSet // the free pages that may still occupy memory
}

type extent struct {
	object       abi.Closure
	first, pages uint32
}

// page describes the first and the last page of an extent.
type page struct {
	length     uint32
	free       bool
	trueCards  bool
	next, prev uint32 // in its class; page 0 is never used, so it means none
}

const (
	pageShift  = 12
	classCount = 256
)

func pageAt(n uint32) *page { return abi.At[page](extentPages + abi.Addr(n)*abi.SizeOf[page]()) }

const (
	pageTableShift = pageShift - 4
	extentPages    = extentTable + (abi.LargeBase-abi.OldBase)>>pageTableShift
)

// classOf has eight classes for each power of two.
func classOf(pages uint32) int {
	if pages < 16 {
		return int(pages)
	}
	shift := bits.Len32(pages) - 4
	return shift*8 + int(pages>>shift)
}

func (s *Extents) init() {
	s.arena = host.Arena{Base: abi.LargeBase, Limit: abi.SpaceSize}
	s.marks = newTable(markTable, abi.LargeBase, markShift)
	s.taken = newTable(takenTable, abi.LargeBase, markShift)
	s.pages = newTable(extentTable, abi.LargeBase, pageTableShift)
	s.top = 1
}

func (s *Extents) close() {
	s.arena.Close()
	s.marks.Close()
	s.taken.Close()
	s.pages.Close()
}

// idle is the memory that Trim could give back.
func (s *Extents) idle() abi.Addr { return abi.Addr(s.stale.count) << pageShift }

// Occupied is the size of all extents in use.
func (s *Extents) Occupied() abi.Addr { return s.used }

// Old is the size of those that have survived a collection.
func (s *Extents) Old() abi.Addr { return s.oldUsed }

// Alloc returns an object of size bytes such that object+offset is a multiple
// of align, or zero if there is no memory for it.
func (s *Extents) Alloc(size, align, offset abi.Addr) abi.Closure {
	// An extent starts on a page, which need not be a multiple of align.
	lead := max(offset.RoundUp(align)-offset, align-min(align, host.PageSize))
	if size >= abi.SpaceSize || lead >= abi.SpaceSize {
		return 0
	}
	pages := uint32((lead + size).RoundUp(host.PageSize) >> pageShift)
	s.lock.Acquire()
	defer s.lock.Release()
	first := s.take(pages)
	if first == 0 {
		return 0
	}
	describe(first, pages, false)
	start := abi.LargeBase + abi.Addr(first)<<pageShift
	object := abi.Closure((start + offset).RoundUp(align) - offset)
	s.young = host.Append(s.young, extent{object, first, pages})
	s.used += abi.Addr(pages) << pageShift
	s.stale.remove(first, first+pages)
	return object
}

// MustAlloc is Alloc for an object that the program cannot go on without.
func (s *Extents) MustAlloc(size abi.Addr) abi.Closure {
	c := s.Alloc(size, abi.Word, 0)
	if c == 0 {
		host.OutOfMemory()
	}
	return c
}

func (s *Extents) take(pages uint32) uint32 {
	// The first extent of the same class often has just the size wanted.
	first := s.classes[classOf(pages)]
	if first == 0 || pageAt(first).length < pages {
		first = s.firstAbove(classOf(pages))
	}
	if first != 0 {
		s.unlink(first)
		if rest := pageAt(first).length - pages; rest > 0 {
			s.link(first+pages, rest)
		}
		return first
	}
	end := (abi.Addr(s.top) + abi.Addr(pages)) << pageShift
	if !s.arena.TryGrow(end) {
		return 0
	}
	s.marks.cover(end)
	s.taken.cover(end)
	s.pages.cover(end)
	s.top += pages
	return s.top - pages
}

func (s *Extents) firstAbove(class int) uint32 {
	for class++; class < classCount; class = class&^63 + 64 {
		if rest := s.nonEmpty[class/64] >> (class % 64); rest != 0 {
			return s.classes[class+bits.TrailingZeros64(rest)]
		}
	}
	return 0
}

func describe(first, pages uint32, free bool) {
	*pageAt(first) = page{length: pages, free: free}
	*pageAt(first + pages - 1) = page{length: pages, free: free}
}

func (s *Extents) link(first, pages uint32) {
	describe(first, pages, true)
	class := classOf(pages)
	if next := s.classes[class]; next != 0 {
		pageAt(first).next, pageAt(next).prev = next, first
	}
	s.classes[class] = first
	s.nonEmpty[class/64] |= 1 << (class % 64)
}

func (s *Extents) unlink(first uint32) {
	p := pageAt(first)
	if p.next != 0 {
		pageAt(p.next).prev = p.prev
	}
	if p.prev != 0 {
		pageAt(p.prev).next = p.next
		return
	}
	class := classOf(p.length)
	if s.classes[class] = p.next; p.next == 0 {
		s.nonEmpty[class/64] &^= 1 << (class % 64)
	}
}

func (s *Extents) release(e extent) {
	if Taken.Has(e.object) { // a needless store would make the page resident
		Taken.Clear(e.object)
	}
	s.free(e.first, e.first+e.pages)
}

// fit frees the pages that an array no longer reaches, once it has been shrunk.
func (s *Extents) fit(e extent, size abi.Addr) extent {
	end := (abi.Addr(e.object) + size).RoundUp(host.PageSize)
	if pages := uint32((end-abi.LargeBase)>>pageShift) - e.first; pages < e.pages {
		describe(e.first, pages, false)
		s.free(e.first+pages, e.first+e.pages)
		e.pages = pages
	}
	return e
}

func (s *Extents) free(first, end uint32) {
	s.used -= abi.Addr(end-first) << pageShift
	s.stale.add(first, end)
	if before := pageAt(first - 1); before.free {
		first -= before.length
		s.unlink(first)
	}
	if end == s.top {
		s.top = first
		return
	}
	if after := pageAt(end); after.free {
		s.unlink(end)
		end += after.length
	}
	s.link(first, end-first)
}

// SweepYoung frees the objects that the collection did not make old, and fits the others to
// their present size.
func (s *Extents) SweepYoung(sizeOf func(abi.Closure) abi.Addr) {
	for _, e := range s.young {
		if Taken.Has(e.object) {
			touchTables(abi.Addr(e.object))
			s.old = host.Append(s.old, s.fit(e, sizeOf(e.object)))
		} else {
			s.release(e)
		}
	}
	s.young, s.oldUsed = s.young[:0], s.used
}

// BeginSweep is called once the marks are complete, after SweepYoung.
func (s *Extents) BeginSweep() { s.old, s.unswept = s.unswept, s.old }

// Sweeping reports whether some objects have yet to be swept.
func (s *Extents) Sweeping() bool { return len(s.unswept) > 0 }

// Sweep does the same for up to n old objects by their marks, which it clears. It returns what is left of n.
func (s *Extents) Sweep(n int, sizeOf func(abi.Closure) abi.Addr) int {
	before := s.used
	for ; n > 0 && s.Sweeping(); n-- {
		last := len(s.unswept) - 1
		e := s.unswept[last]
		if s.unswept = s.unswept[:last]; Marks.Has(e.object) {
			Marks.Clear(e.object)
			s.old = host.Append(s.old, s.fit(e, sizeOf(e.object)))
		} else {
			s.release(e)
		}
	}
	s.oldUsed -= before - s.used
	return n
}

// Unmark undoes a marking that is given up.
func (s *Extents) Unmark() {
	for _, e := range s.old {
		Marks.Clear(e.object)
	}
}

// Trim returns about that many bytes of free pages to the kernel, the highest first, and says how many.
func (s *Extents) Trim(most abi.Addr) (trimmed abi.Addr) {
	for trimmed < most && s.stale.count > 0 {
		first, end := s.stale.takeLast(uint32(min(most-trimmed, abi.SpaceSize/2)>>pageShift) + 1)
		release(abi.LargeBase+abi.Addr(first)<<pageShift, abi.LargeBase+abi.Addr(end)<<pageShift)
		trimmed += abi.Addr(end-first) << pageShift
	}
	return trimmed
}
