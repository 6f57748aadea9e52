package seeded

import (
	"math"
	"slices"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/diagnose"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/iowait"
)

// A periodic thread keeps a program from ever being idle, however stuck the rest is. A run counts as
// hung when its main thread has stood still through many timers, no timer is on its way to it, and
//
//   - some threads have waited as long for each other's MVars, or
//   - that has lasted for --hang-after, and no timer is on its way to any such thread.

const (
	// settlingTimers may fire before threads are expected to stand still.
	settlingTimers = 16
	// Threads that wait for each other get this long, or so many timers, to be rescued.
	cycleTime, cycleTimers = 10 * time.Minute, 50_000
)

type hangWatch struct {
	since  time.Duration // main last ran
	timers int
	// points has those of each thread after settlingTimers.
	points map[uint64]uint64
	// The next look is after so many timers, or so long.
	lookAt    int
	lookAfter time.Duration
}

func (h *hangWatch) mainRuns(now time.Duration) {
	h.since, h.timers, h.lookAt, h.lookAfter = now, 0, cycleTimers, 0
}

// watchForHang is called when time has jumped to a deadline.
func (r *Run) watchForHang(c *capability.Cap) {
	h, limit := &r.hangs, r.set.Options.HangAfter
	if h.timers++; limit == 0 || r.foreign || h.timers < settlingTimers {
		return
	}
	if h.timers == settlingTimers {
		h.points, h.lookAfter = map[uint64]uint64{}, min(cycleTime, limit)
		r.set.Collector.EachThread(func(t *abi.TSO) { h.points[t.ID()] = t.Points })
		return
	}
	waited := r.Now() - h.since
	if h.timers < 2*settlingTimers || h.timers < h.lookAt && waited < h.lookAfter {
		return
	}
	if h.lookAt, h.lookAfter = max(h.lookAt, 2*h.timers), 2*waited; waited < limit {
		h.lookAfter = min(h.lookAfter, limit)
	}
	if stuck := r.stuckThreads(waited >= limit); stuck != nil {
		r.reporter.StuckBesideTimers(stuck, waited)
		r.hung(c)
		h.lookAt, h.lookAfter = math.MaxInt, iowait.Never
	}
}

// stuckThreads returns nil unless the run has hung.
func (r *Run) stuckThreads(overdue bool) (stuck []*abi.TSO) {
	var managers []*abi.TSO
	for _, w := range r.waits {
		if w.deadline != iowait.Never && len(w.files) > 0 {
			managers = append(managers, w.task.Caller())
		}
	}
	timed, anyTimed, hasMain := diagnose.WithinReach(managers), false, false
	r.set.Collector.EachThread(func(t *abi.TSO) {
		points, known := r.hangs.points[t.ID()]
		switch {
		case !known || points != t.Points:
		case timed[t] || t.State == abi.Sleeping || slices.ContainsFunc(r.waits, func(w *wait) bool { return w.task.Caller() == t && w.deadline != iowait.Never }):
			anyTimed = true
		case t.State != abi.InForeignCall:
			stuck, hasMain = append(stuck, t), hasMain || t.ID() == r.main
		}
	})
	if hasMain && (overdue && !anyTimed || diagnose.WaitInCircle(stuck)) {
		return stuck
	}
	return nil
}

func (r *Run) hung(c *capability.Cap) {
	if r.set.Options.ExitOnDeadlock {
		c.Task().CallC(abi.Sym.Exit, host.ExitFailure, 0, 0)
	}
}
