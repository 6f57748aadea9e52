package programs

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/program"
)

// runScript runs a shell script in which $0 is the program.
func runScript(t *testing.T, p *program.Program, threaded bool, script string) outcome {
	t.Helper()
	return run(t, "sh", "-c", script, build(t, p, program.Way{Runtime: runtimeUnderTest(), Threaded: threaded}))
}

func skipOnStock(t *testing.T) {
	if *onStock {
		t.Skip("the stock runtime does not promise this")
	}
}

func TestProcess(t *testing.T) {
	t.Parallel()
	p := load(t, "process", "process")
	for _, scene := range []struct {
		name, script           string
		unthreaded, ownPromise bool
	}{
		{name: "stdin-closed", script: `exec "$0" no-stdin +RTS -N2 <&-`},
		{name: "stdin-closed-unthreaded", script: `exec "$0" no-stdin <&-`, unthreaded: true, ownPromise: true},
		{name: "address-limit", script: `ulimit -v 2097152 && exec "$0" allocate +RTS -N2`},
		{name: "address-limit-unthreaded", script: `ulimit -v 2097152 && exec "$0" allocate`, unthreaded: true},
		{name: "no-migration", script: `exec "$0" no-migration +RTS -N4 -qm`},
		{name: "pager", script: `exec "$0" pager +RTS -N1`, ownPromise: true},
		{name: "no-pager-without-a-spare-processor", script: `exec "$0" pager +RTS -N`, ownPromise: true},
		{name: "stop-and-continue", script: `exec "$0" stop +RTS -N2`, ownPromise: true},
		{name: "idle-workers-retire", script: `exec "$0" retire +RTS -N2 --worker-idle=0.2`, ownPromise: true},
	} {
		t.Run(scene.name, func(t *testing.T) {
			if scene.ownPromise {
				skipOnStock(t)
			}
			t.Parallel()
			o := runScript(t, p, !scene.unthreaded, scene.script)
			assert.Zero(t, o.status)
			assert.Empty(t, clip(o.stderr))
		})
	}
	t.Run("thread-names", func(t *testing.T) {
		skipOnStock(t)
		o := runScript(t, p, true, `exec "$0" names +RTS -N2`)
		require.Zero(t, o.status, clip(o.stderr))
		assert.Subset(t, strings.Fields(o.stdout), []string{"process", "hs:worker", "hs:monitor"})
	})
	t.Run("refused-thread", func(t *testing.T) {
		skipOnStock(t)
		o := runScript(t, p, true, `exec "$0" refused +RTS -N2`)
		assert.Equal(t, 1, o.status, clip(o.stderr))
		assert.Contains(t, clip(o.stderr), "refused")
		assert.NotContains(t, clip(o.stderr), "goroutine")
	})
}

func TestCodeKeepsItsPlaceInCacheLines(t *testing.T) {
	t.Parallel()
	skipOnStock(t)
	const cacheLine = 64
	p := load(t, "process", "process")
	place := func(runtime program.Runtime, threaded bool) (offset uint64, fixed bool) {
		file, err := elf.Open(build(t, p, program.Way{Runtime: runtime, Threaded: threaded}))
		require.NoError(t, err)
		defer file.Close()
		symbols, err := file.Symbols()
		require.NoError(t, err)
		i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "ZCMain_main_info" })
		require.GreaterOrEqual(t, i, 0)
		return symbols[i].Value % cacheLine, file.Section(".text").Addralign >= cacheLine
	}
	for _, threaded := range []bool{false, true} {
		t.Run(fmt.Sprint("threaded=", threaded), func(t *testing.T) {
			want, fixed := place(program.Stock, threaded)
			if !fixed {
				t.Skip("with this stock runtime, the place differs from program to program")
			}
			got, _ := place(program.Spindle, threaded)
			assert.Equal(t, want, got)
		})
	}
}

func TestWorkersAreReused(t *testing.T) {
	skipOnStock(t)
	t.Parallel()
	// Besides one thread for each call, a burst needs a few to run Haskell and watch over the calls. On a
	// loaded machine Go may also start one for each of its 16 processors. Stock starts over a thousand.
	const calls, others = 64, 8 + 16
	o := runScript(t, load(t, "tickets", "Churn"), true, fmt.Sprintf(`exec "$0" burst %d 20 +RTS -N2`, calls))
	require.Zero(t, o.status, clip(o.stderr))
	var start, peak, end, came, went int
	_, err := fmt.Sscanf(o.stdout, "start %d peak %d end %d came %d went %d", &start, &peak, &end, &came, &went)
	require.NoError(t, err, o.stdout)
	assert.Zero(t, went, o.stdout)
	assert.LessOrEqual(t, came, calls+others, o.stdout)
}
