package process

import (
	"fmt"
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/costs"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/record"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/ticky"
)

// Profiler holds the cost-centre stacks, and writes the reports that come at the end of a run.
type Profiler struct {
	Tree costs.Tree
	set  *capability.Set
}

// AfterFork leaves the child with only its own costs.
func (p *Profiler) AfterFork() {
	if abi.Profiled {
		p.Tree.Reset()
	}
}

func (rt *Runtime) profile(t *sched.Task, o *flags.Options) {
	p := rt.Profiler
	if abi.Profiled {
		t.CallC(abi.Sym.RegisterBuiltins, 0, 0, 0)
		p.Tree.Plant(abi.At[abi.CostStack](abi.Sym.StaticStacks.Load()))
	}
	if o.ManualTimeSamples {
		rt.Set.Shared.TicksStopped = 1
	}
	if abi.Profiled && has.Eras && o.UsesEras() {
		abi.Sym.UserEra.Store(1)
	}
	if abi.Profiled && o.TimeProfile != flags.NoTimeProfile {
		rt.report(record.NewReport("profile", record.Stem(o), ".prof"), p.timeProfile)
	}
	switch {
	case !o.Ticky:
	case o.TickyFile == "stderr":
		rt.AtExit(func() { _, _ = host.Stderr.Write(p.tickyCounts()) })
	case o.TickyFile == "":
		rt.report(record.NewReport("ticky report", host.ProgramName, ".ticky"), p.tickyCounts)
	default:
		rt.report(record.NewReport("ticky report", o.TickyFile, ""), p.tickyCounts)
	}
}

func (rt *Runtime) report(file *record.Report, text func() []byte) {
	rt.AtExit(func() { file.Save(text()) })
}

func (p *Profiler) timeProfile() []byte {
	o := p.set.Options
	run := costs.Run{
		Program: host.ProgramName, Arguments: o.ProgramArgs, Options: o.RTSArgs, End: p.set.Clock.Wall().UTC(), Tick: o.Tick,
		Capabilities: len(p.set.Enabled()), Centres: abi.At[abi.CostCentre](abi.Sym.CostCentres.Load()),
		Detailed: o.TimeProfile >= flags.DetailedProfile, All: o.TimeProfile >= flags.FullProfile,
	}
	if o.TimeProfile == flags.JSONProfile {
		return costs.JSON(run)
	}
	return costs.Text(run)
}

func (p *Profiler) tickyCounts() []byte {
	o := p.set.Options
	var command []string
	for _, word := range slices.Concat(o.ProgramArgs, []string{"+RTS"}, o.RTSArgs) {
		command = append(command, fmt.Sprintf("%q", word))
	}
	return ticky.Report(command, abi.At[ticky.Closure](abi.Sym.TickyClosures.Load()), abi.Sym.TickyCounters)
}
