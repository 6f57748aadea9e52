package programs

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/program"
	"github.com/spindle-rts/spindle/schedule"
)

var seedCount = flag.Int("seeds", 3, "how many seeds each program gets in the tests of seeded runs")

const (
	mayNotRepeat = "may not repeat"
	withCounters = " -t --machine-readable"
	cannotReplay = 125
)

// subject is an executable, linked against Spindle.
type subject struct {
	exe      string
	threaded bool
}

func inBothWays(t *testing.T, p *program.Program, test func(*testing.T, subject)) {
	skipOnStock(t)
	t.Parallel()
	for name, threaded := range map[string]bool{"threaded": true, "unthreaded": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, subject{build(t, p, program.Way{Runtime: program.Spindle, Threaded: threaded}), threaded})
		})
	}
}

func scenes(t *testing.T) *program.Program { return load(t, "seeded", "seeded") }

func (s subject) play(t *testing.T, scene, flags string) outcome {
	t.Helper()
	return run(t, slices.Concat([]string{s.exe}, strings.Fields(scene), []string{"+RTS"}, strings.Fields(flags))...)
}

func (s subject) succeed(t *testing.T, scene, flags string) outcome {
	t.Helper()
	o := s.play(t, scene, flags)
	require.Zero(t, o.status, clip(o.stderr))
	return o
}

func seedFlags() (flags []string) {
	for seed := range *seedCount {
		flags = append(flags, fmt.Sprint("--seed=", seed+1))
	}
	return flags
}

var counterLine = regexp.MustCompile(`"(allocated_bytes|copied_bytes|max_live_bytes|num_GCs)", "\d+"`)

func countersOf(t *testing.T, o outcome) []string {
	t.Helper()
	counters := counterLine.FindAllString(o.stderr, -1)
	require.Len(t, counters, 4, clip(o.stderr))
	return counters
}

// repeats runs a scene three times, and returns the output that they share.
func (s subject) repeats(t *testing.T, scene, flags string) string {
	t.Helper()
	first := s.succeed(t, scene, flags+withCounters)
	assert.NotContains(t, first.stderr, mayNotRepeat)
	for range 2 {
		again := s.succeed(t, scene, flags+withCounters)
		assert.Equal(t, first.stdout, again.stdout, flags)
		assert.Equal(t, countersOf(t, first), countersOf(t, again), flags)
		assert.NotContains(t, again.stderr, mayNotRepeat)
	}
	return first.stdout
}

func TestSeedlessCountersRepeat(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"SqueezeDeep", "SqueezeMT"} {
		t.Run(name, func(t *testing.T) {
			p := load(t, "tickets", name)
			inBothWays(t, p, func(t *testing.T, s subject) {
				assert.NoError(t, p.CheckStdout(s.repeats(t, "", "")))
			})
		})
	}
}

func TestSeedDecidesTheSchedule(t *testing.T) {
	inBothWays(t, scenes(t), func(t *testing.T, s subject) {
		const seeds = 8
		orders := map[string]bool{}
		for seed := range seeds {
			orders[s.repeats(t, "order", fmt.Sprint("--seed=", seed))] = true
		}
		assert.Greater(t, len(orders), seeds/2)
		if s.threaded {
			s.repeats(t, "order", "--seed=1 -N4")
		}
	})
}

func TestSeedFromTheEnvironment(t *testing.T) {
	inBothWays(t, scenes(t), func(t *testing.T, s subject) {
		want := s.succeed(t, "order", "--seed=5")
		for _, variable := range []string{"GHCRTS", "SPINDLE_RTS"} {
			assert.Equal(t, want, run(t, "env", variable+"=--seed=5", s.exe, "order"), variable)
		}
	})
}

func TestSeededTimeIsVirtual(t *testing.T) {
	const anHourOnBothClocks = "(3600,3600)\n"
	inBothWays(t, scenes(t), func(t *testing.T, s subject) {
		for scene, result := range map[string]string{"delay": "", "timeout": "Nothing\n", "in-time": "Just ()\n", "register": ""} {
			if scene == "register" && !s.threaded {
				continue // base has registerDelay only with -threaded
			}
			t.Run(scene, func(t *testing.T) {
				for _, seed := range seedFlags() {
					assert.Equal(t, outcome{stdout: result + anHourOnBothClocks}, s.play(t, scene, seed))
				}
			})
		}
	})
}

func TestSeededRealTime(t *testing.T) {
	inBothWays(t, scenes(t), func(t *testing.T, s subject) {
		const epoch = "2024-01-01 00:00:00"
		assert.Contains(t, s.repeats(t, "date", "--seed=1"), epoch)
		assert.NotContains(t, s.succeed(t, "date", "--seed=1 --real-time").stdout, epoch)
	})
}

func TestSeedControlsChance(t *testing.T) {
	inBothWays(t, scenes(t), func(t *testing.T, s subject) {
		one, other := strings.Fields(s.repeats(t, "chance", "--seed=1")), strings.Fields(s.repeats(t, "chance", "--seed=2"))
		require.Len(t, one, 3)
		for i, source := range []string{"getrandom", "/dev/urandom", "the clock"} {
			assert.NotEqual(t, one[i], other[i], source)
		}
		assert.NotEqual(t, s.succeed(t, "chance", "").stdout[:20], s.succeed(t, "chance", "").stdout[:20])
	})
}

func TestSeededTimersAreLateOnlyOnRequest(t *testing.T) {
	inBothWays(t, scenes(t), func(t *testing.T, s subject) {
		lateness := map[string]map[string]bool{"none": {}, "timers": {}}
		for faults, seen := range lateness {
			for seed := range 12 {
				seen[s.succeed(t, "late", fmt.Sprint("--seed=", seed, " --faults=", faults)).stdout] = true
			}
		}
		assert.Equal(t, map[string]bool{"False\n": true}, lateness["none"])
		assert.Len(t, lateness["timers"], 2)
	})
}

func TestSeededPipesAndSocketsRepeat(t *testing.T) {
	inBothWays(t, scenes(t), func(t *testing.T, s subject) {
		for _, scene := range []string{"pipe", "socket"} {
			t.Run(scene, func(t *testing.T) {
				for _, seed := range seedFlags() {
					assert.Regexp(t, `\A[abc]{60}\n\z`, s.repeats(t, scene, seed))
				}
			})
		}
	})
}

func TestSeededBlockingCallFinishesAndSaysSo(t *testing.T) {
	skipOnStock(t)
	t.Parallel()
	s := subject{build(t, scenes(t), program.Way{Runtime: program.Spindle, Threaded: true}), true}
	o := s.succeed(t, "block", "--seed=1")
	assert.Equal(t, "done\n", o.stdout)
	assert.Equal(t, 1, strings.Count(o.stderr, mayNotRepeat), o.stderr)
}

func TestSeedIsPrinted(t *testing.T) {
	inBothWays(t, scenes(t), func(t *testing.T, s subject) {
		assert.Empty(t, s.succeed(t, "order", "--seed=42").stderr)
		failed := s.play(t, "fail", "--seed=42")
		assert.Equal(t, 3, failed.status)
		assert.Contains(t, failed.stderr, "+RTS --seed=42 -RTS")

		random := s.succeed(t, "order", "--seed=random")
		chosen := regexp.MustCompile(`--seed=\d+`).FindString(random.stderr)
		require.NotEmpty(t, chosen, random.stderr)
		assert.Equal(t, random.stdout, s.succeed(t, "order", chosen).stdout)
	})
}

func TestSeededRunReplays(t *testing.T) {
	inBothWays(t, scenes(t), func(t *testing.T, s subject) {
		file := filepath.Join(t.TempDir(), "schedule")
		for _, scene := range []string{"order", "pipe", "socket", "poll"} {
			for _, seed := range seedFlags() {
				recorded := s.succeed(t, scene, seed+" --faults=all --record="+file)
				assert.NoFileExists(t, file+".partial")
				assert.Equal(t, recorded, s.play(t, scene, "--replay="+file+" --story="+file+".story"), "%s %s", scene, seed)
			}
		}
	})
}

func TestSeededReplayRefuses(t *testing.T) {
	inBothWays(t, scenes(t), func(t *testing.T, s subject) {
		file := filepath.Join(t.TempDir(), "schedule")
		s.succeed(t, "order", "--seed=1 --record="+file)
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		good := string(text)
		edited := func(edit func(*schedule.Schedule)) string {
			saved, err := schedule.Read(strings.NewReader(good))
			require.NoError(t, err)
			require.NotEmpty(t, saved.Switches)
			edit(saved)
			return string(saved.Bytes())
		}
		for _, c := range []struct{ name, scene, text, message string }{
			{"wrong-binary", "order", edited(func(s *schedule.Schedule) { s.Program = "1-00000000" }), "another executable"},
			{"cut", "order", good[:strings.LastIndex(good, "end ")], "cut short"},
			{"damaged", "order", strings.Replace(good, "switch ", "switch x", 1), "is not a whole number"},
			{"empty", "order", "", "empty"},
			{"no-such-thread", "order", edited(func(s *schedule.Schedule) {
				s.Switches[slices.IndexFunc(s.Switches, func(sw schedule.Switch) bool { return !sw.At.IsFault() })].To = 9999
			}), "thread 9999 cannot run"},
			{"other-input", "nothing", good, "departs from"},
		} {
			t.Run(c.name, func(t *testing.T) {
				require.NoError(t, os.WriteFile(file, []byte(c.text), 0o666))
				o := s.play(t, c.scene, "--replay="+file)
				assert.Equal(t, cannotReplay, o.status, o.stderr)
				assert.Contains(t, o.stderr, c.message)
			})
		}
		require.NoError(t, os.WriteFile(file, text, 0o666))
		s.succeed(t, "nothing", "--replay-loosely="+file)
		require.NoError(t, os.WriteFile(file, []byte(edited(func(s *schedule.Schedule) { s.Program = "1-00000000" })), 0o666))
		assert.Contains(t, s.succeed(t, "order", "--replay-loosely="+file).stderr, "belongs to another executable")
		assert.Equal(t, cannotReplay, s.play(t, "order", "--replay="+file+"-missing").status)
	})
}

func TestSeededDeadlockExplainsItself(t *testing.T) {
	inBothWays(t, scenes(t), func(t *testing.T, s subject) {
		for _, flags := range append(seedFlags(), "--explain-deadlocks") {
			o := s.play(t, "deadlock", flags)
			assert.Equal(t, 1, o.status)
			assert.Regexp(t, `thread \d+ "left" waits to take MVar \d+, last taken by thread \d+ "right"`, o.stderr)
			assert.Regexp(t, `thread \d+ "right" waits to take MVar \d+, last taken by thread \d+ "left"`, o.stderr)
		}
		assert.NotContains(t, s.play(t, "deadlock", "").stderr, "deadlock:")
	})
}

func TestSeededPollingEnds(t *testing.T) {
	inBothWays(t, scenes(t), func(t *testing.T, s subject) {
		for seed := range max(*seedCount, 12) {
			assert.Equal(t, outcome{stdout: "done\n"}, s.play(t, "poll", fmt.Sprint("--seed=", seed)))
		}
	})
}

func TestSeededConformance(t *testing.T) {
	skipOnStock(t)
	t.Parallel()
	for _, p := range loadPrograms(t) {
		if !strings.HasPrefix(p.Name, "conc-") {
			continue
		}
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			ways := []variant{{"N2", true, []string{"-N2"}}}
			if !slices.Contains(threadedOnly, p.Name) {
				ways = append(ways, variant{"unthreaded", false, nil})
			}
			for _, v := range ways {
				for _, seed := range seedFlags() {
					t.Run(v.name+"/"+seed[2:], func(t *testing.T) {
						check(t, p, variant{v.name, v.threaded, slices.Concat(v.flags, []string{seed})})
					})
				}
			}
		})
	}
}
