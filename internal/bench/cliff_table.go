package bench

import (
	"fmt"
	"math"
)

// Cliffs lists the cases of make bench-cliffs. Where Spindle's time would
// otherwise be lost in noise, n is as large as the stock runtime can do in a
// second or two, so that stock exceeds the limit at 10n.
func Cliffs() []Cliff {
	var (
		churn    = milliseconds("CPU for 500 MB of garbage", "churn_cpu")
		wholeRun = figure{name: "CPU for the whole run, ms", of: func(s Sample, _ int) float64 { return s.CPUSeconds * 1e3 }}
		trip     = figure{name: "round trip, µs", of: func(s Sample, n int) float64 { return s.Figures.one("trips_wall") * 1e6 / float64(n) }}
		commit   = figure{name: "slowest commit, ms", worst: true, of: commitTime}
		idle     = figure{name: "% of a core", of: func(s Sample, _ int) float64 {
			return 100 * s.Figures.one("idle3s_cpu") / s.Figures.one("idle3s_wall")
		}}
		peak = figure{name: "peak memory / live data", of: func(s Sample, _ int) float64 { return s.PeakMB / s.Figures.one("live_mb") }}
		kept = figure{name: "memory kept once freed, % of the data", of: func(s Sample, _ int) float64 {
			return 100 * s.Figures.one("after_3_major_mb") / s.Figures.one("live_mb")
		}}

		emptyHeap = func(s setting) setting { return setting{0, s.rts} }
		twoCaps   = func(s setting) setting { return setting{s.size, "-N2"} }

		likeEmpty = []check{{churn, timesBaseline(3, "an empty heap")}}
		linear    = func(f figure) []check { return []check{{f, growth(15)}} }
	)
	return []Cliff{
		{Name: "old-roots stableptr", program: "old-roots", mode: "stableptr", n: 100_000, baseline: emptyHeap, checks: likeEmpty},
		{Name: "old-roots stablename", program: "old-roots", mode: "stablename", n: 100_000, baseline: emptyHeap, checks: likeEmpty},
		{Name: "old-roots thread-stm", program: "old-roots", mode: "thread-stm", n: 10_000, baseline: emptyHeap, checks: likeEmpty},
		{Name: "old-roots smallarray", program: "old-roots", mode: "smallarray", n: 100_000, checks: []check{{churn, beatsStock(5)}}},
		{Name: "big-array-write smallarray", program: "big-array-write", mode: "smallarray", n: 100_000, checks: []check{{churn, beatsStock(5)}}},

		{Name: "stm-readset", program: "stm-readset", n: 50_000, checks: linear(milliseconds("CPU for the transaction", "txn_cpu"))},
		{Name: "weak-chain forward", program: "weak-chain", mode: "forward", n: 20_000, checks: linear(milliseconds("CPU for the collection", "gc_cpu"))},
		{Name: "weak-chain backward", program: "weak-chain", mode: "backward", n: 20_000, checks: linear(milliseconds("CPU for the collection", "gc_cpu"))},
		{Name: "kill-blocked stm", program: "kill-blocked", mode: "stm", n: 10_000, checks: linear(wholeRun)},
		{Name: "kill-blocked delay", program: "kill-blocked", mode: "delay", n: 10_000, nonThreaded: true, checks: linear(milliseconds("CPU for the kills", "kill_cpu"))},
		{Name: "large-frag", program: "large-frag", n: 1_000, checks: linear(milliseconds("CPU for the larger buffers", "second_cpu"))},
		{Name: "sleepers", program: "sleepers", n: 4_000, nonThreaded: true, checks: linear(milliseconds("CPU", "sleep_cpu"))},
		{Name: "PinnedQueue", dir: "testdata/tickets", program: "PinnedQueue", n: 10_000, rts: "-N2", checks: linear(wholeRun)},

		{Name: "stm-starve", program: "stm-starve", n: 1_000, rts: "-N2", checks: []check{{commit, commits()}}},
		{Name: "wake-latency", program: "wake-latency", n: 5, checks: []check{{printed("a sleep of 1 ms, ms", "median_ms"), under(10, " ms")}}},
		{Name: "cross-cap free", program: "cross-cap", mode: "free", n: 10_000, rts: "-N2", checks: []check{{trip, beatsStock(5)}}},
		{Name: "conc-bound", program: "bound-trips", n: 10_000, checks: []check{{trip, beatsStock(5)}}},
		{Name: "oversubscribe", program: "oversubscribe", n: 8, rts: "-N88", baseline: twoCaps, checks: []check{{wholeRun, timesBaseline(1.5, "`-N2`")}}},

		{Name: "idle", program: "idle", mode: "500", n: 1_000_000, checks: []check{{idle, under(2, "%")}}},
		{Name: "rss-release", program: "rss-release", n: 2_000_000, checks: []check{{peak, under(1.4, "")}, {kept, under(10, "%")}}},
		{Name: "pinned-frag", program: "pinned-frag", n: 1_000_000, checks: []check{{printed("resident memory, MB", "rss_mb"), under(150, " MB")}}},
	}
}

func printed(name, key string) figure {
	return figure{name: name, of: func(s Sample, _ int) float64 { return s.Figures.one(key) }}
}

// milliseconds is a figure that the program prints in seconds.
func milliseconds(name, key string) figure {
	return figure{name: name + ", ms", of: func(s Sample, _ int) float64 { return s.Figures.one(key) * 1e3 }}
}

func commitTime(s Sample, _ int) float64 {
	if s.Figures.one("committed") == 0 {
		return math.Inf(1)
	}
	return s.Figures.one("txn_wall") * 1e3
}

// The targets below apply at 10n unless they name both sizes.

func timesBaseline(most float64, baseline string) target {
	return target{
		text:  fmt.Sprintf("at most %g× %s", most, baseline),
		score: func(r readings) float64 { return r.spindle[1].value / r.spindle[1].baseline },
		met:   func(x float64) bool { return x <= most },
		ratio: true,
	}
}

// beatsStock has no score if stock exceeded the limit, since the limit covers
// the whole run and so says nothing of the part that is measured.
func beatsStock(least float64) target {
	return target{
		text:  fmt.Sprintf("%g× better than stock", least),
		score: func(r readings) float64 { return r.stock[1].value / r.spindle[1].value },
		met:   func(x float64) bool { return x >= least },
		ratio: true,
	}
}

func growth(most float64) target {
	return target{
		text:  fmt.Sprintf("10n at most %g× n", most),
		score: func(r readings) float64 { return r.spindle[1].value / r.spindle[0].value },
		met:   func(x float64) bool { return x <= most },
		ratio: true,
	}
}

func under(bound float64, unit string) target {
	return target{
		text:  fmt.Sprintf("under %g%s", bound, unit),
		score: func(r readings) float64 { return r.spindle[1].value },
		met:   func(x float64) bool { return x < bound },
	}
}

func commits() target {
	return target{
		text:  "commits in every run",
		score: func(r readings) float64 { return max(r.spindle[0].value, r.spindle[1].value) },
		met:   func(x float64) bool { return !math.IsInf(x, 1) },
	}
}
