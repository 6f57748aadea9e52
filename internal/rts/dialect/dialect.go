// Package dialect describes how the series of GHC differ in what they ask of a runtime.
// It is the only place that knows version numbers: all other code asks for a feature.
package dialect

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// row is one series, as a change to the one before.
type row struct {
	series string
	// tested lists the releases that the whole suite runs on. Any other gets a self-test.
	tested      []string
	adds, drops []Feature
	// packages, if set, replaces those whose closures the runtime refers to.
	packages []string
	// moves says in which module the imports of a module of the first series now are.
	moves map[string]string
	// internal says that base's modules are in ghc-internal, under GHC.Internal.
	internal bool
	// cmm defines macros for what Cmm spells differently.
	cmm map[string]string
}

// Dialect is all that is known of one series.
type Dialect struct {
	Series string // such as "9.10"
	Tested []string
	// Packages have the closures that the runtime refers to.
	Packages []string

	features   map[Feature]bool
	moves, cmm map[string]string
	internal   bool
}

func (d Dialect) followedBy(r row) Dialect {
	d.Series, d.Tested, d.internal = r.series, r.tested, d.internal || r.internal
	d.features, d.moves, d.cmm = maps.Clone(d.features), maps.Clone(d.moves), maps.Clone(d.cmm)
	maps.Copy(d.moves, r.moves)
	maps.Copy(d.cmm, r.cmm)
	for _, f := range r.adds {
		d.features[f] = true
	}
	for _, f := range r.drops {
		delete(d.features, f)
	}
	if r.packages != nil {
		d.Packages = r.packages
	}
	return d
}

// All lists the supported series, oldest first.
func All() (all []Dialect) {
	d := Dialect{features: map[Feature]bool{}, moves: map[string]string{}, cmm: map[string]string{}}
	for _, r := range table {
		d = d.followedBy(r)
		all = append(all, d)
	}
	return all
}

// Features lists those that any series has, in order of name.
func Features() (all []Feature) {
	for _, r := range table {
		all = append(all, r.adds...)
	}
	slices.Sort(all)
	return all
}

// Names is the supported series in words, as in "9.0, 9.6 or 9.8".
func Names(conjunction string) string {
	var names []string
	for _, r := range table {
		names = append(names, r.series)
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last]
}

// rank orders versions by their series.
func rank(version string) int {
	parts := append(strings.Split(version, "."), "")
	major, _ := strconv.Atoi(parts[0])
	minor, _ := strconv.Atoi(parts[1])
	return 100*major + minor
}

// For returns the dialect of a release, such as 9.10.3. If its series is not supported,
// it returns false and the nearest that is, or the newer of two as near.
func For(version string) (nearest Dialect, supported bool) {
	distance := func(d Dialect) int { return max(rank(d.Series)-rank(version), rank(version)-rank(d.Series)) }
	all := All()
	slices.Reverse(all)
	nearest = slices.MinFunc(all, func(a, b Dialect) int { return distance(a) - distance(b) })
	return nearest, distance(nearest) == 0
}

// Has reports whether the series has the feature.
func (d Dialect) Has(f Feature) bool { return d.features[f] }
