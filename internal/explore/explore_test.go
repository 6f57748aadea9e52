package explore

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/schedule"
)

func TestShardsPartitionTheSeeds(t *testing.T) {
	for _, count := range []uint64{1, 2, 3, 9} {
		var seeds []uint64
		for index := range count {
			c := Config{FirstSeed: 10, Runs: 5, Shard: Shard{index + 1, count}}
			for i := range c.Planned() {
				seeds = append(seeds, c.seed(i))
			}
		}
		require.ElementsMatch(t, []uint64{10, 11, 12, 13, 14}, seeds)
	}
	for _, bad := range []string{"", "1", "0/2", "3/2", "1/0", "-1/2", "1/2/3"} {
		require.Error(t, new(Shard).Set(bad), bad)
	}
}

func longSchedule() *schedule.Schedule {
	s := &schedule.Schedule{Header: schedule.Header{Slice: schedule.MinSlice}}
	for point := range uint64(100) {
		s.Switches = append(s.Switches, schedule.Switch{Thread: 1, Point: point, To: 2})
	}
	return s
}

func TestShrinkKeepsOnlyWhatMatters(t *testing.T) {
	long := longSchedule()
	needed := []schedule.Switch{long.Switches[7], long.Switches[50], long.Switches[99]}
	small, err := shrink(long, func(s *schedule.Schedule) (*schedule.Schedule, error) {
		if slices.ContainsFunc(needed, func(sw schedule.Switch) bool { return !slices.Contains(s.Switches, sw) }) {
			return nil, nil
		}
		return s, nil
	})
	require.NoError(t, err)
	require.Equal(t, needed, small.Switches)
	require.EqualValues(t, schedule.PlainSlice, small.Slice)
}

func TestShrinkStopsAtAnError(t *testing.T) {
	long, calls := longSchedule(), 0
	small, err := shrink(long, func(*schedule.Schedule) (*schedule.Schedule, error) {
		calls++
		return nil, context.DeadlineExceeded
	})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.Same(t, long, small)
	require.Equal(t, 1, calls)
}

func TestWhereSaysOnlyWhatTheTableTells(t *testing.T) {
	var table symbols
	for i, name := range []string{"Main_zdwbuyzq_info", "Main_z3bbU_info", "base_GHCziMVar_takeMVar1_info", "stg_Foo_bar_info"} {
		s := parseSymbol(name)
		s.start, s.size = uint64(100*(i+1)), 50
		table = append(table, s)
	}
	for address, want := range map[uint64]string{
		99: "", 100: "Main.buy'", 150: "module Main", 249: "Main.λ", 250: "", 310: "GHC.MVar.takeMVar1", 410: "", 999: "",
	} {
		require.Equal(t, want, table.where([]uint64{address}), address)
	}
	require.Equal(t, "Main.buy'", table.where([]uint64{410, 310, 110, 210}))
}

func TestStoryShowsPreemptionsAndTheEnd(t *testing.T) {
	var file []byte
	for number := 1; number <= 5000; number++ {
		step := schedule.Step{Thread: 1, Label: "\x1b[2J", Objects: []string{"MVar 3"}}
		if number == 2000 {
			step.PreemptedFor = 2
		}
		file = step.AppendTo(file)
	}
	story, err := readStory(strings.NewReader(string(file)+"1\t\"cut"), nil)
	require.NoError(t, err)
	require.Less(t, len(story), 30)
	require.Equal(t, 5000, story[len(story)-1].Step)

	text := (&Report{Failure: &Failure{Story: story, Stderr: "\x1b[31mred\x1b]0;title\a\u009b"}}).Text()
	require.Regexp(t, `2000 +thread 1 "\\x1b\[2J" +PREEMPTED before takeMVar MVar 3\n`, text)
	require.Contains(t, text, "NOT confirmed")
	require.False(t, strings.ContainsAny(text, "\x1b\a\u009b"), text)
}

func TestCaptureIsBoundedButComparesEverything(t *testing.T) {
	fill := func(middle string) *capture {
		c, filler := newCapture(), strings.Repeat("x", 2*keptHead)
		for _, part := range []string{"first", filler, middle, filler, "last"} {
			_, _ = c.Write([]byte(part))
		}
		return c
	}
	text := fill("a").String()
	require.Less(t, len(text), 2*keptHead)
	require.True(t, strings.HasPrefix(text, "first") && strings.HasSuffix(text, "last"))
	require.True(t, fill("a").equal(fill("a")))
	require.False(t, fill("a").equal(fill("b")))
	require.Equal(t, &Difference{1, 2, "", "b"}, firstDifference("a\n", "a\nb", 1))
}
