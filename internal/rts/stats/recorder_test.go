package stats

import (
	"encoding/binary"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func ms(cpu, elapsed time.Duration) Times {
	return Times{cpu * time.Millisecond, elapsed * time.Millisecond}
}

// run records a short program: a parallel minor collection, a major one, and
// another major one during shutdown.
func run(r *Recorder) Final {
	r.InitDone(ms(1, 2))
	r.Collected(&Collection{
		Threads: 2, Allocated: 12543112, Copied: 4000, MaxCopiedByOne: 3000,
		Live: 900000, Large: 800000, Slop: 70000, InUse: 21 << 20, Start: ms(11, 22), End: ms(13, 26),
	})
	r.Collected(&Collection{
		Major: true, Threads: 1, Allocated: 4520128, Copied: 3744, MaxCopiedByOne: 3744,
		Live: 44408, Large: 41080, Compact: 16, Slop: 29320, InUse: 5 << 20, Start: ms(53, 106), End: ms(63, 126),
		FaultsBefore: 7, FaultsDuring: 3,
	})
	r.ExitStarted(ms(93, 186))
	r.Collected(&Collection{
		Major: true, Threads: 1, Allocated: 18904, Copied: 3352, MaxCopiedByOne: 3352,
		Live: 28368, Large: 64, Slop: 100, InUse: 4 << 20, Sync: 55, Start: ms(94, 188), End: ms(98, 196),
	})
	return Final{Now: ms(100, 200), Allocated: 17082760}
}

func TestPhasesAddUp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		r := New(None, false, io.Discard, nil, nil)
		var now, collecting Times
		tick := func() Times {
			now = now.plus(Times{time.Duration(random.IntN(99)), time.Duration(random.IntN(99))})
			return now
		}
		// Collections fall in any phase, and either boundary may never come.
		initEnd, exitStart := random.IntN(10), 10+random.IntN(10)
		for step := range random.IntN(25) {
			switch step {
			case initEnd:
				r.InitDone(tick())
			case exitStart:
				r.ExitStarted(tick())
			default:
				c := Collection{Major: step%3 == 0, Start: tick(), End: tick()}
				collecting = collecting.plus(c.End.minus(c.Start))
				r.Collected(&c)
			}
		}
		p := r.phasesAt(tick())
		assert.Equal(t, now, p.total)
		assert.Equal(t, collecting, p.gc)
	}
}

func TestCollectorNeverOutlastsTheRun(t *testing.T) {
	r := New(None, false, io.Discard, nil, nil)
	r.InitDone(ms(5, 5))
	r.Collected(&Collection{Start: ms(4, 4), End: ms(20, 20)})
	p := r.phasesAt(ms(19, 19))
	assert.Zero(t, p.mutator)
	assert.LessOrEqual(t, p.gc.CPU, p.total.CPU)
}

func TestCycles(t *testing.T) {
	var out strings.Builder
	r := New(Summary, false, &out, nil, nil)
	for _, c := range []Collection{
		{Step: true, After: Marking, Start: ms(10, 10), StepStart: ms(11, 11), End: ms(12, 13)},
		{Step: true, Major: true, Before: Marking, After: Sweeping, Start: ms(20, 20), StepStart: ms(21, 21), End: ms(24, 24)},
		{Step: true, Before: Sweeping, Start: ms(30, 30), StepStart: ms(31, 31), End: ms(32, 32)},
		{Major: true, Asked: true, Start: ms(40, 40), End: ms(90, 90)},
	} {
		r.Collected(&c)
	}
	dst := make([]byte, RTSStatsSize)
	r.StoreRTSStats(dst, ms(100, 100))
	for at, want := range map[int]uint64{
		statsPauseCPU: 8e6, statsPauseElapsed: 9e6, statsMaxPause: 4e6, statsCycleCPU: 5e6, statsCycleElapsed: 21e6, statsMaxCycle: 21e6,
	} {
		assert.Equal(t, want, binary.NativeEndian.Uint64(dst[at:]), "offset %d", at)
	}
	r.Report(Final{Now: ms(100, 100)})
	assert.Contains(t, out.String(), "CYCLES: 1 complete, in 3 steps that took 0.005s (0.006s elapsed)")
	assert.Contains(t, out.String(), "but for performGC and exit: 0.0040s (0.0040s elapsed)")
}

func TestBalance(t *testing.T) {
	for busiest, want := range map[uint64]uint64{1200: 0, 750: 600, 300: 1200} {
		c := Collection{Threads: 4, Copied: 1200, MaxCopiedByOne: busiest}
		assert.Equal(t, want, c.balanced())
	}
}

func TestRecordingDoesNotAllocate(t *testing.T) {
	r := New(Summary, false, io.Discard, nil, nil)
	dst := make([]byte, RTSStatsSize)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		r.Collected(&Collection{Major: true, Threads: 2, Copied: 8})
		r.StoreRTSStats(dst, ms(1, 1))
	}))
}

func TestResetStartsAgain(t *testing.T) {
	var out strings.Builder
	r := New(OneLine, false, &out, nil, nil)
	final := run(r)
	r.Reset(ms(0, 300))
	final.Now = ms(7, 309)
	r.Report(final)
	assert.Equal(t, "<<ghc: 17082760 bytes, 0 GCs, 0/0 avg/max bytes residency (0 samples), 0M in use, "+
		"0.000 INIT (0.000 elapsed), 0.007 MUT (0.009 elapsed), 0.000 GC (0.000 elapsed) :ghc>>\n", out.String())
}

func TestStoreRTSStats(t *testing.T) {
	r := New(Collect, false, io.Discard, nil, nil)
	final := run(r)
	dst := slices.Repeat([]byte{0xff}, RTSStatsSize+1)
	r.StoreRTSStats(dst, final.Now)

	for at, want := range map[int]uint32{
		statsGCs: 3, statsMajorGCs: 2, statsDetails + detailsGen: 1, statsDetails + detailsThreads: 1,
	} {
		assert.Equal(t, want, binary.NativeEndian.Uint32(dst[at:]), "offset %d", at)
		clear(dst[at : at+4])
	}
	for at, want := range map[int]uint64{
		statsAllocated: 17082144, statsMaxLive: 44408, statsMaxLarge: 41080, statsMaxCompact: 16,
		statsMaxSlop: 29320, statsMaxInUse: 21 << 20, statsCumulativeLive: 72776, statsCopied: 11096,
		statsParCopied: 4000, statsParMaxCopied: 3000, statsParBalanced: 2000,
		statsInitCPU: 1e6, statsInitElapsed: 2e6, statsMutatorCPU: 83e6, statsMutatorElapsed: 166e6,
		statsGCCPU: 16e6, statsGCElapsed: 32e6, statsCPU: 99e6, statsElapsed: 198e6,
		statsDetails + detailsAllocated: 18904, statsDetails + detailsLive: 28368,
		statsDetails + detailsLarge: 64, statsDetails + detailsSlop: 100,
		statsDetails + detailsInUse: 4 << 20, statsDetails + detailsCopied: 3352,
		statsDetails + detailsSync: 55, statsDetails + detailsCPU: 4e6, statsDetails + detailsElapsed: 8e6,
	} {
		assert.Equal(t, want, binary.NativeEndian.Uint64(dst[at:]), "offset %d", at)
		clear(dst[at : at+8])
	}
	assert.Equal(t, append(make([]byte, RTSStatsSize), 0xff), dst, "the rest is zero, and nothing beyond is touched")
}
