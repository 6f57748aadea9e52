package stats

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/dialect"
	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rtstest"
)

func printed(level Level, machineReadable bool, adjust func(*Final)) string {
	var out strings.Builder
	r := New(level, machineReadable, &out, nil, nil)
	final := run(r)
	if adjust != nil {
		adjust(&final)
	}
	r.Report(final)
	return out.String()
}

const summary = `      17,082,760 bytes allocated in the heap
          11,096 bytes copied during GC
          44,408 bytes maximum residency (2 sample(s))
          29,320 bytes maximum slop
              21 MiB total memory in use (0 MB lost due to fragmentation)

                                     Tot time (elapsed)  Avg pause  Max pause
  Gen  0         1 colls,     1 par    0.002s   0.004s     0.0040s    0.0040s
  Gen  1         2 colls,     0 par    0.014s   0.028s     0.0140s    0.0200s

  INIT    time    0.001s  (  0.002s elapsed)
  MUT     time    0.080s  (  0.160s elapsed)
  GC      time    0.016s  (  0.032s elapsed)
  EXIT    time    0.003s  (  0.006s elapsed)
  Total   time    0.100s  (  0.200s elapsed)

  %GC     time      16.0%  (16.0% elapsed)

  Alloc rate    213,534,500 bytes per MUT second

  Productivity  80.0% of total user, 80.0% of total elapsed

`

func TestSummary(t *testing.T) {
	assert.Equal(t, summary, printed(Summary, false, nil))
	assert.Equal(t, summary, printed(Summary, true, nil), "--machine-readable changes only -t")
	assert.Equal(t, summary+"  A note.\n\n", printed(Summary, false, func(f *Final) { f.Notes = []string{"A note."} }))
}

func TestThreadedSummary(t *testing.T) {
	assert.Contains(t, printed(Summary, false, func(f *Final) {
		f.Threaded, f.Capabilities = true, 2
		f.Tasks.Bound, f.Tasks.PeakWorkers, f.Tasks.Workers = 1, 4, 5
		s := &f.Sparks
		s.Created, s.Converted, s.Overflowed, s.Dud, s.Collected, s.Fizzled = 10, 1, 2, 3, 4, 5
	}), `
  Parallel GC work balance: 50.00% (serial 0%, perfect 100%)

  TASKS: 6 (1 bound, 4 peak workers (5 total), using -N2)

  SPARKS: 15 (1 converted, 2 overflowed, 3 dud, 4 GC'd, 5 fizzled)

  INIT`)
}

func TestVerbose(t *testing.T) {
	assert.Equal(t, `    Alloc    Copied     Live     GC     GC      TOT      TOT  Page Flts
    bytes     bytes     bytes   user   elap     user     elap
 12543112      4000    900000  0.002  0.004    0.013    0.026    0    0  (Gen:  0)
  4520128      3744     44408  0.010  0.020    0.063    0.126    3    7  (Gen:  1)
    18904      3352     28368  0.004  0.008    0.098    0.196    0    0  (Gen:  1)
      616                      0.000  0.000

`+summary, printed(Verbose, false, nil))
}

func TestOneLine(t *testing.T) {
	assert.Equal(t, "<<ghc: 17082760 bytes, 3 GCs, 36388/44408 avg/max bytes residency (2 samples), 21M in use, "+
		"0.001 INIT (0.002 elapsed), 0.080 MUT (0.160 elapsed), 0.016 GC (0.032 elapsed) :ghc>>\n",
		printed(OneLine, false, nil))
}

func TestMachineReadableValues(t *testing.T) {
	text := printed(OneLine, true, nil)
	for _, pair := range []string{
		`("bytes allocated", "17082760")`, `("max_bytes_used", "44408")`, `("GC_wall_seconds", "0.032000")`,
		`("productivity_cpu_percent", "0.800000")`, `("gen_1_avg_pause_seconds", "0.014000")`,
	} {
		assert.Contains(t, text, pair)
	}
}

func TestQuietLevels(t *testing.T) {
	assert.Empty(t, printed(None, false, nil))
	assert.Empty(t, printed(Collect, true, nil))
}

func TestFileOpensWithTheCommandLine(t *testing.T) {
	for _, level := range []Level{OneLine, Summary, Verbose} {
		var out strings.Builder
		New(level, false, &out, []string{"./prog", "it's"}, []string{"-G2", "-sout"})
		first, _, _ := strings.Cut(out.String(), "\n")
		assert.Equal(t, `'./prog' 'it'\''s' +RTS '-G2' '-sout' `, first)
	}
}

func TestEmptyRunPrintsNumbers(t *testing.T) {
	for _, level := range []Level{OneLine, Verbose} {
		var out strings.Builder
		New(level, true, &out, nil, nil).Report(Final{Threaded: true})
		assert.NotRegexp(t, `NaN|Inf`, out.String())
	}
}

// TestFormatsMatchStock compares each report with the stock runtime's, apart
// from the values of the numbers and the padding that depends on them.
func TestFormatsMatchStock(t *testing.T) {
	compiler := rtstest.GHC(t)
	if has.Series != dialect.All()[0].Series {
		t.Skip("the reports have the format of the oldest series")
	}
	whole, digit := regexp.MustCompile(` *\b\d[\d,]*(\.\d+)?`), regexp.MustCompile(`\d`)
	shape := func(s string) string {
		return whole.ReplaceAllStringFunc(s, func(number string) string {
			_, decimals, _ := strings.Cut(number, ".")
			return "N." + digit.ReplaceAllString(decimals, "d")
		})
	}

	for _, threaded := range []bool{false, true} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "Main.hs"), []byte("main = pure ()\n"), 0o644))
		ghc := exec.Command(compiler, "-rtsopts", "Main.hs")
		if threaded {
			ghc.Args = append(ghc.Args, "-threaded")
		}
		ghc.Dir = dir
		out, err := ghc.CombinedOutput()
		require.NoError(t, err, "%s", out)

		for options, level := range map[string]Level{"-s": Summary, "-S": Verbose, "-t": OneLine, "-t --machine-readable": OneLine} {
			stock := exec.Command(filepath.Join(dir, "Main"))
			stock.Env = []string{"GHCRTS=" + options}
			want, err := stock.CombinedOutput()
			require.NoError(t, err)

			var got strings.Builder
			r := New(level, strings.Contains(options, "machine"), &got, nil, nil)
			r.Collected(&Collection{Major: true, Threads: 1})
			r.Report(Final{Threaded: threaded, Capabilities: 1})
			assert.Equal(t, shape(string(want)), shape(got.String()), "%s, threaded: %v", options, threaded)
		}
	}
}
