package compact

import (
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/heap"
	"github.com/spindle-rts/spindle/internal/rts/host"
)

// copies maps the objects that one compactAddWithSharing# has met to their copies.
// It keeps none alive, since an object that has died cannot be met again. A minor
// collection rebuilds only the young part.
type copies struct{ young, old table }

func (t *copies) part(object abi.Closure) *table {
	if object.InHeap() && !heap.IsOld(object) {
		return &t.young
	}
	return &t.old
}

func (t *copies) add(object, to abi.Closure) {
	*t.part(object).entry(object) = to | object/abi.Word&oddWord
}

// table has an entry for each granule of the stretches of memory that it knows, so
// objects that lie together cost one look-up in the map, and few cache misses.
type table struct {
	stretches map[abi.Closure]*stretch
	lastStart abi.Closure
	last      *stretch
}

const (
	granule     = 2 * abi.Word
	stretchSize = 64 * granule
	// oddWord is set in an entry whose object starts in the middle of the granule.
	oddWord = 1
)

type stretch [stretchSize / granule]abi.Closure

func (t *table) entry(object abi.Closure) *abi.Closure {
	if start := object &^ (stretchSize - 1); start != t.lastStart {
		if t.lastStart, t.last = start, t.stretches[start]; t.last == nil {
			if t.stretches == nil {
				t.stretches = map[abi.Closure]*stretch{}
			}
			t.last = new(stretch)
			t.stretches[start] = t.last
		}
	}
	return &t.last[object%stretchSize/granule]
}

// pair is an object and its copy.
type pair struct{ object, to abi.Closure }

// remove takes out the objects that have moved or died, or all of them, and appends
// those that live to moved, at their new addresses.
func (t *table) remove(c Collection, all bool, moved []pair) []pair {
	for start, s := range t.stretches {
		for i, entry := range s {
			if entry == 0 {
				continue
			}
			object := start + abi.Closure(i)*granule + entry&oddWord*abi.Word
			if now := c.Survivor(object).Untag(); all || now != object {
				if s[i] = 0; now != 0 {
					moved = host.Append(moved, pair{now, entry.Untag()})
				}
			}
		}
		if *s == (stretch{}) {
			delete(t.stretches, start)
		}
	}
	if t.lastStart = 0; all {
		t.stretches = nil // going through a map costs its greatest size
	}
	return moved
}

// copyOf returns the copy of object, or zero.
func (r *Region) copyOf(object abi.Closure) abi.Closure {
	if r.copies == nil {
		r.copies = new(copies)
	}
	if s := r.space; !r.listed {
		s.lock.Acquire()
		r.listed, s.sharing = true, append(s.sharing, r)
		s.lock.Release()
	}
	return r.copies.part(object).entry(object).Untag()
}

// Collection is a collection that knows all live objects.
type Collection interface {
	// Survivor returns where an object is now, or zero if it is dead.
	Survivor(abi.Closure) abi.Closure
}

// Traced brings the tables of copies up to date.
func (s *Space) Traced(c Collection, major bool) {
	s.sharing = slices.DeleteFunc(s.sharing, func(r *Region) bool {
		if r.listed = r.copies != nil; r.listed {
			r.copies.update(c, major)
		}
		return !r.listed
	})
}

func (t *copies) update(c Collection, major bool) {
	// A new address may be the old one of an entry that has yet to be looked at.
	moved := t.young.remove(c, true, nil)
	if major {
		moved = t.old.remove(c, false, moved)
	}
	for _, p := range moved {
		t.add(p.object, p.to)
	}
	host.Discard(moved)
}
