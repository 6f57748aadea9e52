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
	if timingFaults(k.best) > 0 {
		k.try(slices.DeleteFunc(slices.Clone(s.Switches), func(sw schedule.Switch) bool { return sw.At.Fault()&timing != 0 }), s.Slice)
	}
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
			k.moveToFirst()
		}
	}
	return k.best, k.err
}

// timing are the faults that a correct program may assume away, within reason.
const timing = schedule.Timers | schedule.Stalls

func faultsOf(s *schedule.Schedule, kinds schedule.Faults) (n int) {
	for _, sw := range s.Switches {
		if sw.At.IsFault() && sw.At.Fault()&kinds != 0 {
			n++
		}
	}
	return n
}

func timingFaults(s *schedule.Schedule) int { return faultsOf(s, timing) }

// cost counts preemptions and faults. Short time slices are at least one preemption.
func cost(s *schedule.Schedule) int {
	n := s.Preemptions() + faultsOf(s, timing|schedule.IO)
	if s.Slice != schedule.PlainSlice {
		n++
	}
	return n
}

// smaller prefers any number of preemptions to a matter of timing.
func smaller(a, b *schedule.Schedule) bool {
	return cmp.Or(cmp.Compare(min(timingFaults(a), 1), min(timingFaults(b), 1)),
		cmp.Compare(cost(a), cost(b)), cmp.Compare(b.Slice, a.Slice), cmp.Compare(len(a.Switches), len(b.Switches))) < 0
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

// keepOne tries each preemption or fault of s alone. Most bugs need only one, but dropping
// the others by halves can move the threads out of step.
func (k *shrinker) keepOne(s *schedule.Schedule) {
	tried := 0
	for _, sw := range slices.Backward(s.Switches) {
		alone := &schedule.Schedule{Header: schedule.Header{Slice: schedule.PlainSlice}, Switches: []schedule.Switch{sw}}
		if (sw.At.Preempts() || sw.At.IsFault()) && smaller(alone, k.best) {
			if tried++; tried > mostAlone || k.try(alone.Switches, alone.Slice) {
				return
			}
		}
	}
}

// moveToFirst gives each switch to the first thread that is preempted. Among many like threads,
// the others may be preempted only so that one of them gets to run.
func (k *shrinker) moveToFirst() {
	all := k.best.Switches
	first := slices.IndexFunc(all, func(sw schedule.Switch) bool { return sw.At.Preempts() })
	if first < 0 || cost(k.best) <= 1 || len(all) > mostAlone {
		return
	}
	for _, sw := range slices.Backward(all[first+1:]) {
		if sw.Thread = all[first].Thread; sw.At.Preempts() && k.try(append(all[:first:first], sw), k.best.Slice) {
			return
		}
	}
}
