package flags

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/stats"
)

// program is a threaded program, linked with -rtsopts, run with these arguments.
func program(args string) Program {
	return Program{
		Args:    append([]string{"bin/prog"}, strings.Fields(args)...),
		Allowed: All, HsMain: true, Threaded: true, Processors: 4, GHCVersion: "9.0.2",
	}
}

func accepted(t *testing.T, p Program) *Options {
	t.Helper()
	o, exit := Parse(p)
	require.Nil(t, exit, "%q", p.Args)
	return o
}

func refused(t *testing.T, p Program) string {
	t.Helper()
	_, exit := Parse(p)
	require.NotNil(t, exit, "%q", p.Args)
	assert.Equal(t, 1, exit.Code)
	assert.Empty(t, exit.Stdout)
	return exit.Stderr
}

func TestSplittingArguments(t *testing.T) {
	for _, c := range []struct{ args, program, options string }{
		{"a b", "a b", ""},
		{"a +RTS -G3 -RTS b", "a b", "-G3"},
		{"+RTS -A2m -RTS x +RTS -G4", "x", "-A2m -G4"},
		{"a --RTS +RTS -G3", "a +RTS -G3", ""},
		{"+RTS -G3 --RTS -RTS", "-RTS", "-G3"},
		{"a -- +RTS -G3", "a -- +RTS -G3", ""},
		{"+RTS -G3 -- a", "-- a", "-G3"},
		{"-RTS a +RTS", "a", ""},
		{"+RTS +RTS -G3", "", "-G3"},
	} {
		o := accepted(t, program(c.args))
		assert.Equal(t, "bin/prog", o.ProgramArgs[0])
		assert.Equal(t, c.program, strings.Join(o.ProgramArgs[1:], " "), c.args)
		assert.Equal(t, c.options, strings.Join(o.RTSArgs, " "), c.args)
	}
}

func TestUnusualArgv(t *testing.T) {
	for _, argv := range [][]string{{}, {"+RTS", "x"}, {"prog", "", "b c"}} {
		assert.Equal(t, argv, accepted(t, Program{Args: argv, Allowed: All}).ProgramArgs)
	}
	assert.Equal(t, "<unknown>: unknown RTS option: -y\n", refused(t, Program{Env: "-y", Allowed: All}))
}

func TestLaterSourcesWin(t *testing.T) {
	p := program("+RTS -G5")
	p.Linked, p.Env = "-G3 -A2m -K1m", " -G4\t\n-A4m "
	o := accepted(t, p)
	assert.Equal(t, 5, o.Generations)
	assert.EqualValues(t, 4*mib, o.Nursery)
	assert.EqualValues(t, mib, o.MaxStack)
	assert.Equal(t, []string{"-G3", "-A2m", "-K1m", "-G4", "-A4m", "-G5"}, o.RTSArgs)
}

func TestQuotesAreOrdinaryCharacters(t *testing.T) {
	p := program("")
	p.Env = `"-G3"`
	assert.Equal(t, "prog: unexpected RTS argument: \"-G3\"\n", refused(t, p))
}

func TestLevels(t *testing.T) {
	at := func(level Level, env, args string) Program {
		p := program(args)
		p.Allowed, p.Env, p.Linked = level, env, "-A2m -N8"
		return p
	}
	const relink = " Link with -rtsopts to enable them.\n"

	assert.Equal(t, "prog: RTS options are disabled."+relink, refused(t, at(None, "", "+RTS --info")))
	o := accepted(t, at(None, "-G3", "+RTS -RTS x"))
	assert.Contains(t, o.Warnings, "prog: Warning: Ignoring GHCRTS")
	assert.Equal(t, []string{"-A2m", "-N8"}, o.RTSArgs)

	for level, generations := range map[Level]int{Ignore: 3, IgnoreAll: 2} {
		p := at(level, "-G3", "+RTS -G4 --RTS")
		o := accepted(t, p)
		assert.Equal(t, p.Args, o.ProgramArgs)
		assert.Equal(t, generations, o.Generations)
		assert.Empty(t, o.Warnings)
	}

	accepted(t, at(SafeOnly, "-T", "+RTS -s -S -t -N -N4 -maxN99 -DS"))
	for _, p := range []Program{at(SafeOnly, "-G3", ""), at(SafeOnly, "", "+RTS -sfile"), at(SafeOnly, "", "+RTS -qg")} {
		assert.Equal(t, "prog: Most RTS options are disabled."+relink, refused(t, p))
	}
	assert.Contains(t, refused(t, at(SafeOnly, "", "+RTS -N5")), "large values for -N")

	p := at(SafeOnly, "", "+RTS -s")
	p.Setuid, p.HsMain = true, false
	assert.Equal(t, "prog: RTS options are disabled for setuid binaries. Use hs_init_with_rtsopts() to enable them.\n", refused(t, p))
}

func TestMistakesNameThemselves(t *testing.T) {
	for _, arg := range strings.Fields(`--no-such-flag word -A1 -K64MB -A100000x -Ainf -Anan -A1e99 -Fx -I-1 -Ix
		-C1e99 -N0 -N2x -N99999999999 -G1.5 -Zx -Dx -lx -xbz --numa=x --install-signal-handlers=maybe`) {
		message := refused(t, program("+RTS "+arg))
		assert.Contains(t, message, arg)
		assert.Equal(t, 1, strings.Count(message, "\n"), message)
	}

	p := program("+RTS -foo -N2 -bar")
	p.Suggest, p.Threaded = true, false
	assert.Equal(t, `prog: unknown RTS option: -foo
prog: the flag -N2 requires the program to be built with -threaded
prog: unknown RTS option: -bar
prog: run with +RTS -? for a list of options
`, refused(t, p))
}

func TestMissingFeatureIsNotIgnored(t *testing.T) {
	f := flag{name: "-y", status: notYet}
	assert.ErrorContains(t, f.apply(Defaults(Program{}), "-y", ""), "-y is not supported by Spindle yet")
}

func TestOnlyWhatWasAskedForIsSet(t *testing.T) {
	set := func(o *Options) [3]bool {
		return [...]bool{o.NurserySet, o.InitialStackSet, o.OldFactorSet}
	}
	assert.Equal(t, [3]bool{}, set(accepted(t, program("+RTS -AL1m -kc64k -M1g"))))
	assert.Equal(t, [3]bool{true, true, true}, set(accepted(t, program("+RTS -A1m -ki1k -F2"))))
}

func TestNurseryFitsTheHeap(t *testing.T) {
	o := accepted(t, program("+RTS -A2m -M1m"))
	assert.EqualValues(t, mib, o.Nursery)
	assert.Contains(t, o.Warnings, "(-M) is smaller")
	assert.EqualValues(t, minNursery, accepted(t, program("+RTS -M4k")).Nursery)
}

func TestStatsFile(t *testing.T) {
	for args, file := range map[string]string{"-s": "", "-sstderr": "", "-sout.txt": "out.txt", "-Sa -s": ""} {
		o := accepted(t, program("+RTS "+args))
		assert.Equal(t, stats.Summary, o.Stats)
		assert.Equal(t, file, o.StatsFile)
	}
}

func TestProfilingOptions(t *testing.T) {
	p := program("+RTS -hc -hm{Main,Util} -hCgo -i0.5 -L40 -poout -l-au -olevents -DSg -p -rticks")
	assert.Contains(t, refused(t, p), "the flag -hc requires the program to be built with -prof")
	p.Profiled = true
	o := accepted(t, p)
	assert.Equal(t, HeapFilters{Module: "Main,Util", Stack: "go"}, o.HeapFilters)
	assert.EqualValues(t, 'c', o.HeapProfile)
	assert.Equal(t, 500*time.Millisecond, o.HeapProfileInterval)
	assert.Equal(t, 40, o.LabelLength)
	assert.Equal(t, []string{"out", "events", "ticks"}, []string{o.OutputStem, o.EventLogFile, o.TickyFile})
	assert.Equal(t, EventClasses{User: true}, o.EventClasses)
	assert.True(t, o.EventLog && o.Verify && o.TraceGC && o.TimeProfile == SummaryProfile && o.Ticky)
	assert.False(t, o.TraceScheduler)
}

func FuzzParse(f *testing.F) {
	for _, s := range table {
		for _, row := range s.flags {
			f.Add(row.name + " " + row.name + "1")
			f.Add(row.name + "99")
		}
	}
	f.Fuzz(func(t *testing.T, env string) {
		p := program("")
		p.Env = env
		o, exit := Parse(p)
		if exit != nil {
			assert.NotEmpty(t, exit.Stdout+exit.Stderr)
			return
		}
		o.Store(make([]byte, RtsFlagsSize))
		assert.GreaterOrEqual(t, o.Nursery, uint64(minNursery))
		assert.Positive(t, o.Capabilities)
	})
}
