package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/schedule"
)

type queue []uint64

func (q queue) Len() int        { return len(q) }
func (q queue) ID(i int) uint64 { return q[i] }

// simulate runs threads that never end and pass points of the given kinds in turn.
// It returns the thread at each point, and the switches.
func simulate(c Chooser, threads, points int, kinds ...schedule.Kind) (order []uint64, switches []schedule.Switch) {
	running, ready, passed := uint64(1), queue{}, make([]uint64, threads+1)
	for id := 2; id <= threads; id++ {
		ready = append(ready, uint64(id))
	}
	for range points {
		order = append(order, running)
		passed[running]++
		p := Point{Thread: running, Index: passed[running], Kind: kinds[int(passed[running])%len(kinds)], Object: running % 2, Site: passed[running] % 40}
		if !p.Kind.Preempts() {
			ready = append(ready, running)
		}
		choice := c.Choose(p, ready)
		i := choice.Position
		if choice != Plain {
			switches = append(switches, schedule.Switch{Thread: running, Point: p.Index, At: p.Kind, To: ready[i]})
		}
		if p.Kind.Preempts() {
			if choice == Plain {
				continue
			}
			ready = append(ready, running)
		}
		running = ready[i]
		ready = slices.Delete(ready, i, i+1)
	}
	return order, switches
}

var mixed = []schedule.Kind{schedule.TakeMVar, schedule.Write, schedule.PutMVar, schedule.Commit, schedule.Yields}

func chooser(seed uint64) Chooser {
	c, _ := ForSeed(seed)
	return c
}

func TestSeedsRepeatDifferAndReplay(t *testing.T) {
	const seeds = 100
	distinct := map[string]bool{}
	for seed := range uint64(seeds) {
		order, switches := simulate(chooser(seed), 4, 300, mixed...)
		distinct[fmt.Sprint(order)] = true
		again, _ := simulate(chooser(seed), 4, 300, mixed...)
		require.Equal(t, order, again, "seed %d", seed)

		replay := NewReplay(&schedule.Schedule{Switches: switches}, func(problem string) { t.Error(problem) })
		again, _ = simulate(replay, 4, 300, mixed...)
		replay.End()
		require.Equal(t, order, again, "seed %d", seed)
	}
	assert.Greater(t, len(distinct), seeds*3/4)
}

func TestSeedsMixStrategiesAndGiveSlicesThatAFileCanHold(t *testing.T) {
	strategies := map[string]bool{}
	for seed := range uint64(1000) {
		c, slice := ForSeed(seed)
		strategies[fmt.Sprintf("%T", c.(*strategy).ranked)] = true
		require.True(t, slice >= schedule.MinSlice && slice <= schedule.PlainSlice, "seed %d: slice %d", seed, slice)
		require.Equal(t, Plain, c.Choose(Point{Thread: 1, Index: 1}, queue{}))
	}
	assert.Len(t, strategies, 3)
}

func TestNoThreadStarves(t *testing.T) {
	for _, c := range []struct {
		threads int
		kind    schedule.Kind
	}{{3, schedule.TryTakeMVar}, {3, schedule.Yields}, {2 * Window, schedule.Yields}} {
		for seed := range uint64(20) {
			order, _ := simulate(chooser(seed), c.threads, 2*rankedPoints, c.kind)
			slices.Sort(order)
			assert.Len(t, slices.Compact(order), c.threads, "seed %d at %s", seed, c.kind)
		}
	}
}

func TestLongRunsSwitchSeldom(t *testing.T) {
	for seed := range uint64(8) {
		c := chooser(seed)
		assert.EqualValues(t, 9, c.Next(1, 9), "at first every write matters")
		_, switches := simulate(c, 3, 300_000, schedule.TakeMVar)
		assert.Less(t, len(switches), 4*eagerSwitches, "seed %d", seed)
	}
}

func TestPriorities(t *testing.T) {
	q := priorities{random: rand.New(rand.NewPCG(1, 2)), of: map[uint64]int64{1: 30, 2: 10, 3: 20}}
	assert.Equal(t, Plain, q.highest(Point{Thread: 1, Kind: schedule.PutMVar}, queue{2, 3}, 2))
	assert.Equal(t, Run(1), q.highest(Point{Thread: 1, Kind: schedule.Blocks}, queue{2, 3}, 2))
	assert.Equal(t, Run(1), q.highest(Point{Thread: 2, Kind: schedule.PutMVar}, queue{3, 1}, 2))
	assert.Equal(t, Run(0), q.highest(Point{Thread: 1, Kind: schedule.Yields}, queue{2, 1}, 2), "a thread that yields is demoted")
}

var twoSwitches = &schedule.Schedule{Switches: []schedule.Switch{
	{Thread: 1, Point: 5, At: schedule.PutMVar, To: 2},
	{Thread: 2, Point: 3, At: schedule.Write, To: 1},
}}

func TestReplayAsksOnlyForItsPoints(t *testing.T) {
	r := NewReplay(twoSwitches, func(problem string) { t.Error(problem) })
	assert.EqualValues(t, 5, r.Next(1, 0))
	assert.Equal(t, Plain, r.Choose(Point{Thread: 1, Index: 4, Kind: schedule.PutMVar}, queue{2}))
	assert.Equal(t, Run(1), r.Choose(Point{Thread: 1, Index: 5, Kind: schedule.PutMVar}, queue{3, 2}))
	assert.Equal(t, uint64(Never), r.Next(1, 5))
}

func TestReplayDepartures(t *testing.T) {
	for _, c := range []struct {
		point   Point
		ready   queue
		problem string
		loosely Choice
	}{
		{Point{Thread: 1, Index: 6, Kind: schedule.PutMVar}, queue{2}, "switch 1 of 2 (thread 1, point 5, putMVar): the thread passed that point", Plain},
		{Point{Thread: 1, Index: 5, Kind: schedule.Fork}, queue{2}, "at fork instead", Plain},
		{Point{Thread: 1, Index: 5, Kind: schedule.PutMVar}, queue{3}, "thread 2 cannot run", Plain},
		{Point{Thread: 2, Index: 3, Kind: schedule.Write}, queue{1}, "came before switch 1", Run(0)},
		{Point{Thread: 3, Index: 1}, queue{1}, "ended before it", Plain},
	} {
		var problems []string
		strict := NewReplay(twoSwitches, func(problem string) { problems = append(problems, problem) })
		strict.Choose(c.point, c.ready)
		strict.End()
		require.NotEmpty(t, problems, c.problem)
		assert.Contains(t, problems[0], c.problem)

		loose := NewReplay(twoSwitches, nil)
		assert.Equal(t, c.loosely, loose.Choose(c.point, c.ready), c.problem)
		loose.End()
	}
}

func TestReplayLeavesAStepUntilItsThreadGoesOn(t *testing.T) {
	saved := &schedule.Schedule{Switches: []schedule.Switch{{Thread: 1, Point: 2, At: schedule.Stepped, To: 9}}}
	replay := NewReplay(saved, func(problem string) { t.Error(problem) })
	require.Equal(t, Plain, replay.Choose(Point{Thread: 1, Index: 2, Kind: schedule.PutMVar}, queue{2}))
	fault, chosen := replay.Fault(Point{Thread: 1, Index: 2, Kind: schedule.Stepped})
	require.True(t, chosen)
	require.EqualValues(t, 9, fault.Amount)
	replay.End()
}
