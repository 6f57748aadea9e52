package sim

import (
	"fmt"

	"github.com/spindle-rts/spindle/schedule"
)

// Replay follows a saved schedule.
type Replay struct {
	// Depart is told when the run cannot follow. If it is nil, the replay is loose:
	// it makes the switches that it can, in any order, and skips the rest.
	Depart func(problem string)

	switches []schedule.Switch
	done     int
	last     int              // the position of the last fault
	byThread map[uint64][]int // positions in switches that are still to come
}

// NewReplay returns a replay of s.
func NewReplay(s *schedule.Schedule, depart func(string)) *Replay {
	r := &Replay{Depart: depart, switches: s.Switches, byThread: map[uint64][]int{}}
	for i, sw := range s.Switches {
		r.byThread[sw.Thread] = append(r.byThread[sw.Thread], i)
	}
	return r
}

func (r *Replay) departs(i int, format string, args ...any) {
	if sw := r.switches[i]; r.Depart != nil {
		r.Depart(fmt.Sprintf("switch %d of %d (thread %d, point %d, %s): ", i+1, len(r.switches), sw.Thread, sw.Point, sw.At) + fmt.Sprintf(format, args...))
	}
}

// Choose is part of Chooser.
func (r *Replay) Choose(p Point, runnable Runnable) Choice {
	for {
		coming := r.byThread[p.Thread]
		if len(coming) == 0 || r.switches[coming[0]].Point > p.Index {
			return Plain
		}
		i, sw := coming[0], r.switches[coming[0]]
		if sw.Point == p.Index && sw.At == schedule.Stepped {
			return Plain // that comes once the thread has gone on
		}
		r.byThread[p.Thread] = coming[1:]
		switch {
		case sw.Point != p.Index:
			r.departs(i, "the thread passed that point without stopping")
			continue
		case sw.At != p.Kind:
			r.departs(i, "the thread is at %s instead", p.Kind)
			continue
		case i != r.done:
			r.departs(i, "it came before switch %d", r.done+1)
		}
		r.done++
		for at := range runnable.Len() {
			if runnable.ID(at) == sw.To {
				return Run(at)
			}
		}
		r.departs(i, "thread %d cannot run", sw.To)
	}
}

// Fault is part of Chooser.
func (r *Replay) Fault(p Point) (Fault, bool) {
	for coming := r.byThread[p.Thread]; len(coming) > 0; coming = coming[1:] {
		i, sw := coming[0], r.switches[coming[0]]
		if sw.Point < p.Index {
			r.byThread[p.Thread] = coming[1:]
			r.departs(i, "the thread passed that point without stopping")
			continue
		}
		if sw.Point > p.Index || sw.At != p.Kind && (sw.At != schedule.Short || p.Kind != schedule.Interrupted) {
			break
		}
		if r.byThread[p.Thread] = coming[1:]; i != r.done {
			r.departs(i, "it came before switch %d", r.done+1)
		}
		r.done++
		r.last = i
		return Fault{Kind: sw.At, Amount: sw.To}, true
	}
	return Fault{}, false
}

// Stepped is part of Chooser.
func (r *Replay) Stepped(_ uint64, stopped bool) {
	if !stopped {
		r.departs(r.last, "the thread cannot be stopped at that instruction")
	}
}

// Next is part of Chooser.
func (r *Replay) Next(thread, _ uint64) uint64 {
	if coming := r.byThread[thread]; len(coming) > 0 {
		return r.switches[coming[0]].Point
	}
	return Never
}

// End checks that the program did not end early.
func (r *Replay) End() {
	if r.done < len(r.switches) {
		r.departs(r.done, "the program ended before it")
	}
}
