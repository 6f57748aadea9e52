// Package diagnose puts what threads do and wait for into words: deadlock reports, and the
// steps of a seeded run's story.
package diagnose

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/provenance"
	"github.com/spindle-rts/spindle/schedule"
)

const (
	// A report of more threads than this would bury the cause.
	maxExplained = 100
	maxLabels    = 1 << 16
)

// Reporter explains deadlocks.
type Reporter struct {
	// Enabled needs abi.ModeObserved, so that each MVar knows who took it last.
	Enabled    bool
	Provenance provenance.Table

	set *capability.Set
	// labels outlive their threads.
	mu     host.Mutex
	labels map[uint64]string

	origins []abi.Addr
	untold  []schedule.Step
}

// New returns a reporter that is not enabled.
func New(set *capability.Set) *Reporter { return &Reporter{set: set, labels: map[uint64]string{}} }

// AfterFork keeps the labels, since an MVar may still name a thread of the parent as its taker.
func (r *Reporter) AfterFork() {}

// Labelled remembers a thread's label, for reports made after it has finished.
func (r *Reporter) Labelled(t *abi.TSO) {
	if !r.Enabled {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.labels) == maxLabels {
		clear(r.labels)
	}
	r.labels[t.ID()] = t.Name()
}

// Deadlocked explains threads that a collection found unreachable. The world is stopped.
func (r *Reporter) Deadlocked(stuck []*abi.TSO) {
	if r.Enabled && len(stuck) > 0 {
		r.explain("nothing can wake these threads, so each gets an exception", stuck)
	}
}

// Hang explains a run in which every thread waits and none is unreachable.
func (r *Reporter) Hang() {
	var stuck []*abi.TSO
	r.set.Collector.EachThread(func(t *abi.TSO) {
		if t.State != abi.InForeignCall {
			stuck = append(stuck, t)
		}
	})
	slices.Reverse(stuck)
	r.explain("every thread waits, and only a signal could wake one", stuck)
}

// StuckBesideTimers explains a run in which only periodic threads have run for that long.
func (r *Reporter) StuckBesideTimers(stuck []*abi.TSO, waited time.Duration) {
	slices.Reverse(stuck)
	r.explain(fmt.Sprintf("these threads have waited for %v of virtual time, while only periodic ones ran", waited.Round(time.Second)), stuck)
}

// Name is the number and the label of a thread.
func Name(t *abi.TSO) string { return labelled(t.ID(), t.Name()) }

func labelled(id uint64, label string) string {
	if label == "" {
		return fmt.Sprint("thread ", id)
	}
	return fmt.Sprintf("thread %d %q", id, label)
}

func (r *Reporter) nameOf(id uint64, live map[uint64]*abi.TSO) string {
	if t := live[id]; t != nil {
		return Name(t)
	}
	return labelled(id, r.labels[id])
}

// explain lists stuck threads on standard error.
func (r *Reporter) explain(heading string, stuck []*abi.TSO) {
	live := map[uint64]*abi.TSO{}
	r.set.Collector.EachThread(func(t *abi.TSO) { live[t.ID()] = t })
	var report strings.Builder
	fmt.Fprintf(&report, "%s: deadlock: %s\n", host.ProgramName, heading)
	for i := len(stuck) - 1; i >= max(len(stuck)-maxExplained, 0); i-- {
		t := stuck[i]
		fmt.Fprintf(&report, "  %s %s\n", r.nameOf(t.ID(), live), r.describeWait(t, live))
		if source := r.Provenance.Where(t.Stack, t.Stack.Sp, mostFrames); source != "" {
			fmt.Fprintf(&report, "    at %s\n", source)
		}
	}
	if len(stuck) > maxExplained {
		fmt.Fprintf(&report, "  and %d more\n", len(stuck)-maxExplained)
	}
	_, _ = io.WriteString(host.Stderr, report.String())
}

func (r *Reporter) describeWait(t *abi.TSO, live map[uint64]*abi.TSO) string {
	switch t.State {
	case abi.TakingMVar, abi.PuttingMVar, abi.ReadingMVar:
		m := t.WaitsOn.MVar()
		text := fmt.Sprintf("waits to %s MVar %d, ", [...]string{"take", "put", "read"}[t.State-abi.TakingMVar], m.ID)
		switch {
		case m.Taker == 0:
			return text + "which nobody has taken"
		case live[m.Taker] == nil:
			return text + "last taken by " + r.nameOf(m.Taker, live) + ", which has finished"
		}
		return text + "last taken by " + r.nameOf(m.Taker, live)
	case abi.Retrying:
		if t.Log.Count == 0 {
			return "retries a transaction that read no TVar"
		}
		return "retries until a change to " + strings.ReplaceAll(strings.Join(describeLog(t.Log), ", "), " written", "")
	case abi.OnBlackHole:
		return "waits for a thunk that " + r.nameOf(t.WaitsOn.Queue().Owner.ID(), live) + " is evaluating"
	case abi.Throwing:
		return "waits to throw to " + r.nameOf(t.WaitsOn.TSO().ID(), live) + ", which is masked"
	}
	return "waits for a descriptor that nothing will make ready"
}
