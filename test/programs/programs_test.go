package programs

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/program"
	"github.com/spindle-rts/spindle/internal/rtsbuild"
)

// variant is one way to link and run a program.
type variant struct {
	name     string
	threaded bool
	flags    []string // go before the program's own, which so win
}

// verifyFlags check the whole heap at each collection, and collect often.
func verifyFlags() []string {
	if *onStock {
		// Stock has -DS only in its debug build, which fails its own assertions.
		return []string{"-A32k"}
	}
	return []string{"-DS", "-A32k"}
}

// cycleFlags keep a cycle of the old space under way throughout.
func cycleFlags(others ...string) []string {
	if *onStock {
		return others
	}
	return append(others, "--major-gc=stress")
}

func variantsOf(name string) []variant {
	var variants []variant
	if !slices.Contains(unthreadedOnly, name) {
		for i, n := range strings.Split(*capsFlag, ",") {
			variants = append(variants, variant{"N" + n, true, []string{"-N" + n}})
			if i == 0 {
				variants = append(variants, variant{"verify" + n, true, append([]string{"-N" + n}, verifyFlags()...)})
			}
		}
		variants = append(variants, variant{"cycles", true, cycleFlags(append(verifyFlags(), "-N2")...)})
	} else {
		variants = append(variants, variant{"verify", false, verifyFlags()}, variant{"cycles", false, cycleFlags(verifyFlags()...)})
	}
	if !slices.Contains(threadedOnly, name) {
		variants = append(variants, variant{"unthreaded", false, nil})
	}
	return variants
}

func loadPrograms(t *testing.T) []*program.Program {
	var all []*program.Program
	for _, folder := range []string{"conformance", "races", "tickets", "optional"} {
		all = append(all, loadFolder(t, folder)...)
	}
	return all
}

func TestPrograms(t *testing.T) {
	_, err := builder()
	require.NoError(t, err)
	for _, p := range loadPrograms(t) {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			for _, v := range variantsOf(p.Name) {
				t.Run(v.name, func(t *testing.T) { check(t, p, v) })
			}
		})
	}
}

// These have no expected output, since it depends on the release of GHC.
func TestComparedWithStock(t *testing.T) {
	skipOnStock(t)
	t.Parallel()
	for _, p := range loadFolder(t, "compared") {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			for _, v := range variantsOf(p.Name) {
				want := run(t, build(t, p, program.Way{Runtime: program.Stock, Threaded: v.threaded}))
				require.Zero(t, want.status, want.stderr)
				require.NotEmpty(t, want.stdout)
				assert.Equal(t, want, run(t, prepare(t, p, v)[0]...), v.name)
			}
		})
	}
}

// prepare returns the command of each of the program's runs.
func prepare(t *testing.T, p *program.Program, v variant) [][]string {
	if *onStock {
		for _, key := range []string{p.Name, p.Name + "/" + strings.TrimRight(v.name, "0123456789")} {
			if fault, ok := stockFaults[key]; ok {
				t.Skip("the stock runtime " + fault)
			}
		}
	}
	exe := build(t, p, program.Way{Runtime: runtimeUnderTest(), Threaded: v.threaded, Variant: rtsbuild.Variant(*linkedAs)})
	rts := slices.Concat([]string{"+RTS"}, v.flags, p.RTSFlags, strings.Fields(*extraFlags), []string{"-RTS"})
	var commands [][]string
	for _, args := range p.Runs {
		commands = append(commands, slices.Concat([]string{exe}, args, rts))
	}
	return commands
}

func check(t *testing.T, p *program.Program, v variant) {
	var stdout, stderr string
	for _, command := range prepare(t, p, v) {
		o := run(t, command...)
		stdout, stderr = stdout+o.stdout, stderr+o.stderr
		if err := p.CheckStatus(o.status); err != nil {
			t.Error(err)
			break
		}
	}
	if err := p.CheckStdout(stdout); err != nil {
		t.Error(err)
	}
	if t.Failed() && stderr != "" {
		t.Logf("stderr:\n%s", clip(stderr))
	}
}

func TestListsNameRealPrograms(t *testing.T) {
	var names []string
	for _, p := range loadPrograms(t) {
		assert.NotContains(t, names, p.Name, "programs share one build folder, so names must differ")
		names = append(names, p.Name)
	}
	for _, key := range slices.Concat(threadedOnly, unthreadedOnly, slices.Collect(maps.Keys(stockFaults))) {
		name, _, _ := strings.Cut(key, "/")
		assert.Contains(t, names, name)
	}
}
