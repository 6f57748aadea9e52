package explore

import (
	"cmp"
	"slices"

	"github.com/spindle-rts/spindle/schedule"
)

// attempt follows a candidate loosely. If the run fails as it should, it returns
// the schedule that was really followed, and otherwise nil.
type attempt func(*schedule.Schedule) (*schedule.Schedule, error)

const (
	// mostAlone bounds the preemptions that are tried on their own.
	mostAlone = 200
	// In a schedule of up to mostPaired switches, every two are dropped together.
	mostPaired = 16
)

type shrinker struct {
	best *schedule.Schedule
	run  attempt
	err  error
}

// shrink is delta debugging (Zeller and Hildebrandt, 2002) over switches. It stops
// at a local minimum, or at an error, and returns the best so far in either case.
func shrink(s *schedule.Schedule, run attempt) (*schedule.Schedule, error) {
	k := &shrinker{best: s, run: run}
	k.try(nil, schedule.PlainSlice)
	for before := (*schedule.Schedule)(nil); k.best != before && k.err == nil; {
		before = k.best
		if k.best.Slice != schedule.PlainSlice {
			k.try(k.best.Switches, schedule.PlainSlice)
		}
		k.dropChunks()
		if k.best == before {
			k.dropPairs()
		}
		if k.best == before {
			k.keepOne(k.best)
			k.keepOne(s)
		}
	}
	return k.best, k.err
}

// cost counts short time slices as one preemption, since they are at least that.
func cost(s *schedule.Schedule) int {
	if s.Slice != schedule.PlainSlice {
		return s.Preemptions() + 1
	}
	return s.Preemptions()
}

func smaller(a, b *schedule.Schedule) bool {
	return cmp.Or(cmp.Compare(cost(a), cost(b)), cmp.Compare(b.Slice, a.Slice), cmp.Compare(len(a.Switches), len(b.Switches))) < 0
}

// try reports whether the candidate led to a new best.
func (k *shrinker) try(switches []schedule.Switch, slice uint64) bool {
	if k.err != nil {
		return false
	}
	candidate := &schedule.Schedule{Header: k.best.Header, Switches: switches}
	candidate.Slice = slice
	var followed *schedule.Schedule
	if followed, k.err = k.run(candidate); followed == nil || !smaller(followed, k.best) {
		return false
	}
	k.best = followed
	return true
}

// dropChunks works from the end, since a late switch cannot move an early one.
func (k *shrinker) dropChunks() {
	for size := (len(k.best.Switches) + 1) / 2; size > 0; size = min(size/2, len(k.best.Switches)) {
		for end := len(k.best.Switches); end > 0 && k.err == nil; end = min(end-size, len(k.best.Switches)) {
			all := k.best.Switches
			k.try(slices.Concat(all[:max(end-size, 0)], all[end:]), k.best.Slice)
		}
	}
}

// dropPairs removes a switch away from a thread together with the one back to it.
func (k *shrinker) dropPairs() {
	all := k.best.Switches
	if len(all) > mostPaired {
		return
	}
	for j := range all {
		for i := range j {
			if k.try(slices.Concat(all[:i], all[i+1:j], all[j+1:]), k.best.Slice) {
				return
			}
		}
	}
}

// keepOne tries each preemption of s alone. Most bugs need only one, but dropping
// the others by halves can move the threads out of step.
func (k *shrinker) keepOne(s *schedule.Schedule) {
	tried := 0
	for _, sw := range slices.Backward(s.Switches) {
		alone := &schedule.Schedule{Header: schedule.Header{Slice: schedule.PlainSlice}, Switches: []schedule.Switch{sw}}
		if sw.At.Preempts() && smaller(alone, k.best) {
			if tried++; tried > mostAlone || k.try(alone.Switches, alone.Slice) {
				return
			}
		}
	}
}
