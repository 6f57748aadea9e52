package world_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spindle-rts/spindle/internal/interleave"
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/world"
)

const seeds = 400

// move is something that a task does with its capability. It returns the one that it then has.
type move func(s *scene, t *world.Task, slot *world.Slot) *world.Slot

// play has a few tasks come from C, make moves and leave. Afterwards all work must be done.
func play(t *testing.T, moves ...move) {
	interleave.Each(t, seeds, func(t *testing.T, r *interleave.Run) {
		s := newScene(t, r)
		s.enlist(s.monitor)
		for range 2 + s.IntN(3) {
			s.clients++
			s.enlist(func(client *world.Task) {
				slot := s.acquire(client)
				for range 4 {
					s.pauseIfAsked(client, slot)
					slot = moves[s.IntN(len(moves))](s, client, slot)
				}
				s.Pass(client, slot, nil)
				s.clients--
			})
		}
		r.Settle()
		assert.Zero(t, s.clients, "every task that asks for a capability gets one")
		assert.Equal(t, make([]fakeCap, len(s.caps)), s.caps, "no capability is left with work")
		assert.Zero(t, s.Busy())
		assert.Nil(t, s.Stopper())
		assert.False(t, s.CallsOut() || s.Computing() || !s.World.Go.CanStop(), "every retake is settled")
	})
}

func (s *scene) acquire(t *world.Task) *world.Slot {
	want, preference := s.IntN(len(s.slots)), world.Preference(s.IntN(2) == 0)
	slot := s.Acquire(t, want, preference)
	if preference == world.Only {
		assert.Equal(s.t, want, slot.No)
	}
	return slot
}

func wakeThread(s *scene, t *world.Task, slot *world.Slot) *world.Slot {
	s.runThread(t, slot)
	to := s.slots[s.IntN(len(s.slots))]
	if s.boundQueued || s.IntN(2) == 0 {
		s.caps[to.No].threads++
	} else {
		s.caps[to.No].hasBound, s.boundQueued = true, true
	}
	s.Yield()
	s.Notify(t, to, 0)
	return slot
}

func leaveAndReturn(s *scene, t *world.Task, slot *world.Slot) *world.Slot {
	s.Pass(t, slot, nil)
	return s.acquire(t)
}

func stopWorld(s *scene, t *world.Task, slot *world.Slot) *world.Slot {
	if s.IntN(2) == 0 {
		s.Stop(t, slot)
	} else if !s.TryStop(t, slot) {
		return slot
	}
	assert.False(s.t, s.stopped, "one task stops the world at a time")
	s.stopped = true
	var owners []*world.Task
	for i, other := range s.slots {
		assert.Nil(s.t, s.caps[i].user, "no thread is loaded while the world is stopped")
		owners = append(owners, other.Owner())
	}
	s.Recruit(1 + s.IntN(2))
	for range 5 {
		s.Yield()
	}
	for i, other := range s.slots {
		assert.Same(s.t, owners[i], other.Owner(), "no capability changes owner while the world is stopped")
	}
	s.stopped = false
	s.Start(t)
	return slot
}

// safeCall may return at once, block unannounced until another thread has run, or say that it will block.
func safeCall(s *scene, t *world.Task, slot *world.Slot) *world.Slot {
	c, kind := &s.caps[slot.No], s.IntN(3)
	s.load(t, slot)
	c.threads++
	slot.Machine.Calls++
	slot.Machine.Caller = abi.AddrOf(t.Gate)
	s.Until(func() bool { return kind != 0 || c.threads == 0 })
	kept := slot.Reclaim(t)
	switch {
	case kind == 1 && kept:
		s.HandOn(t, slot)
	case kind == 1:
		s.HandOn(t, nil)
	case kept:
		assert.False(s.t, s.detached[t], "a call that kept its capability kept its thread")
		assert.Same(s.t, t, slot.Owner())
		c.user = nil
		return slot
	}
	s.Returned(t)
	assert.True(s.t, s.detached[t], "a call that lost its capability waits for its thread")
	s.detached[t] = false
	return s.acquire(t)
}

// monitor acts on what it saw a while ago.
func (s *scene) monitor(t *world.Task) {
	inCall := func(slot *world.Slot) bool { return slot.Machine.InSafeCall() }
	for {
		s.Until(func() bool { return slices.ContainsFunc(s.slots, inCall) })
		slot := s.slots[slices.IndexFunc(s.slots, inCall)]
		seen := world.Sighting{Caller: slot.Owner(), Calls: slot.Machine.Calls, Asleep: s.IntN(2) == 0}
		s.RetakeFrom(t, slot, seen, func() {})
	}
}

func TestHandOff(t *testing.T)           { play(t, wakeThread, leaveAndReturn) }
func TestStoppingTheWorld(t *testing.T)  { play(t, stopWorld, wakeThread, leaveAndReturn) }
func TestRetakingSafeCalls(t *testing.T) { play(t, safeCall, wakeThread) }
func TestAllAtOnce(t *testing.T)         { play(t, safeCall, stopWorld, wakeThread, leaveAndReturn) }
