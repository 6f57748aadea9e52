package bench

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/perf/benchfmt"
)

const stockStats = `'./p' +RTS '-Sstats'
    Alloc    Copied     Live     GC     GC      TOT      TOT  Page Flts
    bytes     bytes     bytes   user   elap     user     elap
  1127944     65336    155496  0.000  0.000    0.001    0.001    0    0  (Gen:  0)
   838440      3360     44408  0.000  0.000    0.006    0.011    0    0  (Gen:  1)
        0                      0.000  0.000

       1,966,384 bytes allocated in the heap
          68,696 bytes copied during GC
          44,408 bytes maximum residency (1 sample(s))
          29,320 bytes maximum slop

  MUT     time    0.004s  (  0.007s elapsed)
  GC      time    0.003s  (  0.003s elapsed)
  %GC     time       0.0%  (0.0% elapsed)
`

func TestParseStats(t *testing.T) {
	s, err := parseStats(stockStats)
	require.NoError(t, err)
	assert.Equal(t, &Stats{1966384, 68696, 44408, 0.004, 0.003, []Collection{{1127944, 65336, 155496, 0}, {838440, 3360, 44408, 1}}}, s)
	_, err = parseStats(stockStats[:250])
	assert.ErrorIs(t, err, errNoSummary)
}

func TestPairedRatio(t *testing.T) {
	// The logarithms are 0, 1 and 2, and t for two degrees of freedom is 4.303.
	ratio, low, high := pairedRatio([]float64{1, 2 * math.E, math.E * math.E}, []float64{1, 2, 1})
	margin := 4.303 / math.Sqrt(3)
	assert.InDeltaSlice(t, []float64{1, 1 - margin, 1 + margin}, []float64{math.Log(ratio), math.Log(low), math.Log(high)}, 1e-3)

	assert.Equal(t, []string{"2.000", "-", "unclear"}, ratioCells([]float64{2}, []float64{1}))
	assert.Equal(t, []string{"-", "-", "-"}, ratioCells([]float64{2, 2}, []float64{1, 0}))
	assert.Equal(t, []string{"0.500", "0.500 to 0.500", "lower"}, ratioCells([]float64{1, 1}, []float64{2, 2}))
}

// copying is a run whose collections copy the given amounts.
func copying(amounts ...float64) Sample {
	s := Sample{Seconds: 1, Stats: &Stats{}}
	for _, n := range amounts {
		s.Stats.Copied += n
		s.Stats.Collections = append(s.Stats.Collections, Collection{Copied: n})
	}
	return s
}

func TestVariation(t *testing.T) {
	report := func(samples ...Sample) string {
		return (&Results{Experiment{Programs: []string{"p"}, Counters: true}, [][]Sample{samples}}).Report()
	}
	assert.NotContains(t, report(copying(1, 2), copying(1, 2)), "diverge")
	assert.NotContains(t, report(copying(1, 2)), "same in every run")
	assert.Contains(t, report(copying(1, 2, 3), copying(1, 2, 4), copying(1, 5, 3)),
		"Counters that vary: bytes copied.\nRuns 1 and 3 first diverge at collection 2:")
	assert.Contains(t, report(copying(1, 2), copying(1)), "run 2 (ended)")
	assert.Contains(t, report(copying(1, 2), copying(2, 1)), "diverge at collection 1", "equal totals must not hide it")
}

func TestBenchstatReadsTheOutput(t *testing.T) {
	r := Results{Experiment{Programs: []string{"./my new", "./old"}, Counters: true}, [][]Sample{{copying(1)}, {copying(2)}}}
	var out strings.Builder
	require.NoError(t, r.WriteBenchstat(&out))
	copied := map[string]float64{}
	for in := benchfmt.NewReader(strings.NewReader(out.String()), ""); in.Scan(); {
		result, ok := in.Result().(*benchfmt.Result)
		require.True(t, ok)
		assert.Equal(t, "My_new", result.Name.String())
		copied[result.GetConfig("exe")], _ = result.Value("copied-B/op")
	}
	assert.Equal(t, map[string]float64{"./my new": 1, "./old": 2}, copied)
}

func TestExperiment(t *testing.T) {
	t.Setenv("GHCRTS", "")
	dir := t.TempDir()
	m, err := NewMeter(t.Context(), "gcc", dir, 0)
	require.NoError(t, err)
	exe, input := filepath.Join(dir, "p"), filepath.Join(dir, "input")
	require.NoError(t, os.WriteFile(input, []byte(stockStats), 0o666))
	run := func(script string) (*Results, error) {
		require.NoError(t, os.WriteFile(exe, []byte("#!/bin/sh\n"+script), 0o777))
		return Experiment{Programs: []string{exe}, Input: input, Runs: 2, Warmup: 1, Counters: true}.Run(t.Context(), m)
	}

	r, err := run(`cat >"${GHCRTS# -S}"`)
	require.NoError(t, err)
	assert.Equal(t, []float64{1966384, 1966384}, counters[0].values(r.Samples[0]))

	_, err = run("echo 'Link with -rtsopts to enable them.' >&2; exit 1")
	assert.ErrorIs(t, err, ErrNoRTSOpts)
	_, err = run("true")
	assert.ErrorIs(t, err, ErrNoRTSOpts, "an earlier run's statistics must not count")
	_, err = run("echo oops >&2; exit 3")
	assert.ErrorContains(t, err, "exit status 3\noops")
}
