package sim

import (
	"math"
	"math/bits"
)

// knowledge is what a run has learnt of the program so far. Nothing carries over to another run, so
// a seed alone names its schedule. The tables are indexed by hashes, and a clash only blurs the search.
type knowledge struct {
	sites     [1 << 14]site
	variables [1 << 12]variable
}

type site struct {
	visits uint32
	// shared says that an operation here has come just before or after another thread's on its variable.
	shared bool
}

// variable is the last operation on one.
type variable struct{ object, site, thread uint64 }

// freshVisits is how often a site counts as new.
const freshVisits = 2

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0xa0761d6478bd642f, b^0xe7037ed1a0b428db)
	return high ^ low
}

func (k *knowledge) site(id uint64) *site { return &k.sites[mix(id, 0)%uint64(len(k.sites))] }

func (k *knowledge) variable(object uint64) *variable {
	return &k.variables[mix(object, 0)%uint64(len(k.variables))]
}

// arrive counts a visit, and returns how many there have been.
func (k *knowledge) arrive(p Point) uint32 {
	s := k.site(p.Site)
	if s.visits < math.MaxUint32 {
		s.visits++
	}
	k.noteSharing(p)
	return s.visits
}

func (k *knowledge) noteSharing(p Point) {
	if last := k.variable(p.Object); last.object == p.Object && last.thread != p.Thread && last.thread != 0 {
		k.site(p.Site).shared, k.site(last.site).shared = true, true
	}
}

// perform is told of an operation that goes ahead.
func (k *knowledge) perform(p Point) {
	k.noteSharing(p)
	*k.variable(p.Object) = variable{p.Object, p.Site, p.Thread}
}

// source is the site of the operation whose effect p would see, or zero.
func (k *knowledge) source(p Point) uint64 {
	if last := k.variable(p.Object); last.object == p.Object {
		return last.site
	}
	return 0
}
