// Package interleave tests protocols between OS threads without any. Actors run one at a
// time, and a seed picks the next at each point, so a failure repeats. It replaces
// abi.GiveWay, so its tests must not run in parallel.
package interleave

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

// Run is one order in which the actors take their steps.
type Run struct {
	*rand.Rand
	t       *testing.T
	actors  []*actor
	current *actor
	// stickiness is the odds against a switch. Races need both long and short turns.
	stickiness int
}

type actor struct {
	resume func() (struct{}, bool)
	stop   func()
	pause  func(struct{}) bool
	ready  func() bool
}

// abandoned unwinds an actor that is still waiting when its test ends.
type abandoned struct{}

// maxSteps ends a run in which actors spin for ever.
const maxSteps = 2_000_000

// Each plays a scene under that many seeds, up to the first that fails.
func Each(t *testing.T, seeds int, scene func(*testing.T, *Run)) {
	for seed := 0; seed < seeds && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r := &Run{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), t: t, stickiness: 1 << (seed % 5)}
			giveWay := abi.GiveWay
			abi.GiveWay = r.Yield
			defer func() {
				for _, a := range r.actors {
					r.current = a
					a.stop()
				}
				abi.GiveWay = giveWay
			}()
			scene(t, r)
		})
	}
}

// Go adds an actor, which stands for an OS thread.
func (r *Run) Go(body func()) {
	a := &actor{ready: always}
	a.resume, a.stop = iter.Pull(func(pause func(struct{}) bool) {
		defer func() {
			if problem := recover(); problem != nil && problem != (abandoned{}) {
				panic(problem)
			}
		}()
		a.pause = pause
		body()
	})
	r.actors = append(r.actors, a)
}

func always() bool { return true }

// Yield is a point at which another actor may run.
func (r *Run) Yield() { r.Until(always) }

// Until lets others run, and returns at a moment when ready holds. Outside an actor it returns at once.
func (r *Run) Until(ready func() bool) {
	if a := r.current; a != nil {
		a.ready = ready
		if !a.pause(struct{}{}) {
			panic(abandoned{})
		}
	}
}

// Settle runs the actors until each has ended or waits for what does not hold.
func (r *Run) Settle() {
	var last *actor
	var ready []*actor
	for steps := 0; !r.t.Failed(); steps++ {
		ready = slices.DeleteFunc(append(ready[:0], r.actors...), func(a *actor) bool { return !a.ready() })
		if len(ready) == 0 {
			return
		}
		require.Less(r.t, steps, maxSteps, "the actors never settle")
		if r.IntN(r.stickiness) == 0 || !slices.Contains(ready, last) {
			last = ready[r.IntN(len(ready))]
		}
		r.current = last
		if _, alive := last.resume(); !alive {
			r.actors = slices.DeleteFunc(r.actors, func(a *actor) bool { return a == last })
		}
		r.current = nil
	}
	r.t.FailNow()
}

// NewLock returns a lock that lets others run before it is taken and after it is released.
func (r *Run) NewLock() sync.Locker { return &lock{run: r} }

type lock struct {
	run  *Run
	held bool
}

func (l *lock) Lock() {
	l.run.Until(func() bool { return !l.held })
	l.held = true
}

func (l *lock) Unlock() {
	l.held = false
	l.run.Yield()
}
