package explore

import (
	"bytes"
	"context"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/spindle-rts/spindle/schedule"
)

func TestShardsPartitionTheSeeds(t *testing.T) {
	for _, count := range []uint64{1, 2, 3, 9} {
		var seeds []uint64
		for index := range count {
			c := Config{FirstSeed: 10, Runs: 5, Shard: Shard{index + 1, count}}
			for i := range c.Shard.share(c.Runs) {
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

func TestShrinkPrefersPreemptionsToTiming(t *testing.T) {
	stall := schedule.Switch{Thread: 1, Point: 200, At: schedule.Stall}
	s := longSchedule()
	s.Switches = append(s.Switches[:3], stall)
	small, err := shrink(s, func(c *schedule.Schedule) (*schedule.Schedule, error) {
		if slices.Contains(c.Switches, stall) || len(c.Switches) == 3 {
			return c, nil
		}
		return nil, nil
	})
	require.NoError(t, err)
	require.Equal(t, s.Switches[:3], small.Switches)
}

func TestJudgeFindsTheRealFailure(t *testing.T) {
	const (
		stray   = "p: deadlock: nothing can wake these threads, so each gets an exception\n  thread 5 waits to take MVar 1\n"
		death   = "p: boom 7\nCallStack (from HasCallStack):\n  error, called at p.hs:1:1\np: thread 6 \"w\" died of that uncaught exception\n"
		blocked = "p: thread blocked indefinitely in an MVar operation\n"
	)
	for _, c := range []struct {
		stdout, stderr string
		kind           Kind
		message        string
	}{
		{"", stray + "FAIL: 3 of 4\n", Exit, "FAIL: 3 of 4"},
		{"", "FAIL\n" + stray + "p: the seed of this run was 1; repeat it\n", Exit, "FAIL"},
		{"", stray + blocked, Deadlock, ""},
		{"", death + stray + blocked, Deadlock, `thread 6 "w" died of boom 7`},
		{"ok\n", "p: deadlock: every thread waits, and only a signal could wake one\n", Deadlock, ""},
		{"Failures:\n\n  A.hs:3:4: \n  1) queue pops\n       expected: 1\n        but got: 2\n\n", stray, Exit, "queue pops: expected: 1 but got: 2"},
		{"all\n  pops: \x1b[91mFAIL\x1b[0m (0.01s)\n    wrong\n    Use -p '/pops/' to rerun\n", stray, Exit, "pops: wrong"},
	} {
		stdout := newCapture()
		_, _ = stdout.Write([]byte(c.stdout))
		o := new(explorer).judge(1<<8, false, stdout, c.stderr)
		require.Equal(t, []any{c.kind, c.message}, []any{o.Kind, o.message}, c.stderr)
	}
	require.Equal(t, signature(`got [1,2] for "a" after 0.5 s`), signature(`got [] for "bc" after 12 s`))
	require.NotEqual(t, signature("lost an update"), signature("sold twice"))
}

func TestSuitesAreListedAndSelected(t *testing.T) {
	require.Equal(t, []string{"a/b/one", "a/b/in/two", "a/b/three", "four"},
		hspecNames("\na/b\n  one\n  in\n    two\n  three\nfour\n\nFinished in 0.0005 seconds\n4 examples, 0 failures\n"))
	require.Equal(t, []string{"--seed", "1"}, frameworks[1].withoutSelectors([]string{"-m", "x", "--seed", "1", "--match=y", "-mz"}))
}

func TestReportsKeepTextAsText(t *testing.T) {
	const awkward = "\x1b[31mred\x1b]0;title\a\u009b]]></failure>&"
	r := &Report{Program: "p", Tests: []Test{{Name: awkward, Runs: 1}, {Name: "unreached"}}}
	r.add(&Failure{Test: awkward, Message: awkward, Stderr: awkward, Needs: []string{awkward}})
	require.Contains(t, r.Text(), "NOT confirmed")
	require.False(t, strings.ContainsAny(r.Text(), "\x1b\a\u009b"), r.Text())

	var document bytes.Buffer
	require.NoError(t, r.WriteJUnit(&document))
	var read struct {
		Suite junitSuite `xml:"testsuite"`
	}
	require.NoError(t, xml.Unmarshal(document.Bytes(), &read))
	require.Equal(t, []int{2, 1, 1}, []int{read.Suite.Tests, read.Suite.Failures, read.Suite.Skipped})
	require.Contains(t, read.Suite.Cases[0].Failure.Details, "]]></failure>&")
}

func TestMerge(t *testing.T) {
	save := func(content string) string {
		name := filepath.Join(t.TempDir(), "report.json")
		require.NoError(t, os.WriteFile(name, []byte(content), 0o666))
		return name
	}
	const second = `{"program":"p","shard":"2/2","runs":30,"failures":[{"seed":2,"kind":"exit","message":"got 4","count":5},{"seed":8,"kind":"hang","count":1}]}`
	first := save(`{"program":"p","shard":"1/2","runs":20,"failure":{"seed":3,"kind":"exit","message":"got 3"}}`)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(second)
	require.NoError(t, err)
	for _, saved := range []string{second, "\uFEFF" + second + "\r\n", utf16} {
		r, err := Merge([]string{first, save(saved)})
		require.NoError(t, err)
		require.Len(t, r.Failures, 2)
		require.Equal(t, []uint64{2, 6, 50}, []uint64{r.Failure.Seed, r.Failure.Count, r.Failure.Of})
	}
	for problem, other := range map[string][]string{
		"shard 2/2 is missing": nil,
		"both of shard 1/2":    {first},
		"not of one search":    {save(strings.Replace(second, `"p"`, `"q"`, 1))},
		"not the whole output": {save(second[:40])},
		"is not the output":    {save("{}")},
	} {
		_, err := Merge(append([]string{first}, other...))
		require.ErrorContains(t, err, problem)
	}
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
