package world_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/spindle-rts/spindle/internal/interleave"
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

// scene is a world with a fake kernel, and a scheduler whose threads are only counted.
type scene struct {
	*interleave.Run
	*world.World
	t     *testing.T
	slots []*world.Slot
	caps  []fakeCap

	now      time.Duration
	parked   map[*world.Task]bool
	detached map[*world.Task]bool
	// bound runs the thread that no worker may.
	bound       *world.Task
	boundQueued bool
	stopped     bool
	clients     int
	workerLasts time.Duration
}

type fakeCap struct {
	threads  int
	hasBound bool
	chosen   *world.Task
	// user is in the middle of a thread, which may be in a safe call.
	user *world.Task
}

func newScene(t *testing.T, r *interleave.Run) *scene {
	s := &scene{Run: r, t: t, parked: map[*world.Task]bool{}, detached: map[*world.Task]bool{}, caps: make([]fakeCap, 1+r.IntN(3))}
	s.workerLasts = time.Duration(r.IntN(2)) * time.Millisecond
	s.World = world.New(s, s, &gate.Shared{Threaded: 1}, 2)
	for i := range s.caps {
		s.slots = append(s.slots, &world.Slot{No: i, Machine: new(abi.Machine)})
	}
	s.Resize(s.slots, len(s.slots), 1+r.IntN(3))
	s.bound = s.enlist(s.runBound)
	return s
}

func (s *scene) start(life func(*world.Task)) *world.Task {
	t := &world.Task{Gate: new(gate.Task)}
	t.Gate.Owner = abi.AddrOf(t)
	s.Run.Go(func() { life(t) })
	return t
}

func (s *scene) enlist(life func(*world.Task)) (t *world.Task) {
	s.Enlist(func() *world.Task {
		t = s.start(life)
		return t
	})
	return t
}

// The kernel.

func (s *scene) Park(t *world.Task, timeout time.Duration, _ gate.Mode) {
	s.Yield()
	if atomic.CompareAndSwapUint32(&t.Gate.Wake, world.Awake, world.Asleep) {
		s.parked[t] = true
		s.Until(func() bool { return !s.parked[t] || timeout >= 0 })
	}
}

func (s *scene) Unpark(t *world.Task) {
	s.Yield()
	s.parked[t] = false
}

func (s *scene) Interrupt(*world.Task) {}

func (s *scene) Now() time.Duration {
	s.Yield()
	s.now += 30 * time.Microsecond
	return s.now
}

// The scheduler, as the world sees it.

func (s *scene) HasWork(slot *world.Slot) bool {
	c := s.caps[slot.No]
	s.Yield()
	return c.threads > 0 || c.hasBound || c.chosen != nil
}

func (s *scene) Detach(slot *world.Slot, caller *world.Task) {
	s.Yield()
	assert.Same(s.t, caller, s.caps[slot.No].user, "only the thread of a safe call is detached")
	s.caps[slot.No].user, s.detached[caller] = nil, true
}

func (s *scene) ChosenFor(slot *world.Slot) *world.Task { return s.caps[slot.No].chosen }

func (s *scene) Unchoose(slot *world.Slot) {
	s.caps[slot.No].chosen, s.caps[slot.No].hasBound = nil, true
}

func (s *scene) StartWorker(*world.Task) *world.Task { return s.start(s.work) }
func (s *scene) Help(*world.Slot) bool               { return false }
func (s *scene) Collecting() bool                    { return s.stopped }

// The scheduler itself.

func (s *scene) load(t *world.Task, slot *world.Slot) {
	assert.Same(s.t, t, slot.Owner(), "a thread runs on the capability's owner")
	assert.Nil(s.t, s.caps[slot.No].user, "a capability runs one thread at a time")
	assert.False(s.t, s.stopped, "no thread runs while the world is stopped")
	s.caps[slot.No].user = t
	slot.Ran()
}

func (s *scene) runThread(t *world.Task, slot *world.Slot) {
	s.load(t, slot)
	s.Yield()
	s.caps[slot.No].user = nil
}

func (s *scene) pauseIfAsked(t *world.Task, slot *world.Slot) {
	for slot.Machine.Dismiss(^abi.WantsHandOver).Has(abi.WantsStop) {
		s.Pause(t, slot)
	}
}

func (s *scene) work(t *world.Task) {
	for slot := s.AwaitWork(t, s.workerLasts); slot != nil; slot = s.AwaitWork(t, s.workerLasts) {
		next := s.serve(t, slot)
		s.Yield() // work may come after the worker has last looked
		s.Rest(t, slot, next)
	}
	s.Leave(t)
}

// serve runs threads, and returns the task that must run the next one.
func (s *scene) serve(t *world.Task, slot *world.Slot) *world.Task {
	for c := &s.caps[slot.No]; ; {
		s.pauseIfAsked(t, slot)
		switch {
		case slot.Machine.Asked().Has(abi.WantsHandOver):
			return nil
		case c.hasBound:
			c.hasBound, c.chosen = false, s.bound
			return s.bound
		case c.threads == 0:
			return nil
		}
		c.threads--
		s.runThread(t, slot)
	}
}

func (s *scene) runBound(t *world.Task) {
	for {
		slot := s.Await(t)
		assert.Same(s.t, t, s.caps[slot.No].chosen)
		s.caps[slot.No].chosen = nil
		s.runThread(t, slot)
		s.Pass(t, slot, nil)
		s.boundQueued = false
	}
}
