package capi

import (
	"fmt"
	"slices"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/costs"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/has"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/record"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/ticky"
)

// profiler writes the reports that come at the end of a run.
type profiler struct {
	rt   *sched.Runtime
	tree costs.Tree
}

func (p *profiler) extendStack(_ *sched.Task, a args) abi.Addr {
	return abi.AddrOf(p.tree.Extend(abi.At[abi.CostStack](a[0]), abi.At[abi.CostCentre](a[1])))
}

// AfterFork leaves the child with only its own costs.
func (p *profiler) AfterFork(inChild bool) {
	if inChild {
		p.tree.Reset()
	}
}

func (api *API) profile(t *sched.Task, o *flags.Options) {
	p := &api.profiler
	p.rt = t.RT
	if abi.Profiled {
		t.CallC(abi.Sym.RegisterBuiltins, 0, 0, 0)
		p.tree.Plant(abi.At[abi.CostStack](abi.Sym.StaticStacks.Load()))
		p.rt.ForkHooks = append(p.rt.ForkHooks, p)
	}
	if o.ManualTimeSamples {
		gate.Process().TicksStopped = 1
	}
	if abi.Profiled && has.Eras && o.UsesEras() {
		abi.Sym.UserEra.Store(1)
	}
	if abi.Profiled && o.TimeProfile != flags.NoTimeProfile {
		api.report(record.NewReport("profile", record.Stem(o), ".prof"), p.timeProfile)
	}
	switch {
	case !o.Ticky:
	case o.TickyFile == "stderr":
		api.outputs = append(api.outputs, func() { _, _ = host.Stderr.Write(p.tickyCounts()) })
	case o.TickyFile == "":
		api.report(record.NewReport("ticky report", host.ProgramName, ".ticky"), p.tickyCounts)
	default:
		api.report(record.NewReport("ticky report", o.TickyFile, ""), p.tickyCounts)
	}
}

func (api *API) report(file *record.Report, text func() []byte) {
	api.outputs = append(api.outputs, func() { file.Save(text()) })
}

func (p *profiler) timeProfile() []byte {
	o := p.rt.Options
	_, _, wall := p.rt.Clocks()
	run := costs.Run{
		Program: host.ProgramName, Arguments: o.ProgramArgs, Options: o.RTSArgs, End: wall().UTC(), Tick: o.Tick,
		Capabilities: p.rt.SampledCapabilities(), Centres: abi.At[abi.CostCentre](abi.Sym.CostCentres.Load()),
		Detailed: o.TimeProfile >= flags.DetailedProfile, All: o.TimeProfile >= flags.FullProfile,
	}
	if o.TimeProfile == flags.JSONProfile {
		return costs.JSON(run)
	}
	return costs.Text(run)
}

func (p *profiler) tickyCounts() []byte {
	o := p.rt.Options
	var command []string
	for _, word := range slices.Concat(o.ProgramArgs, []string{"+RTS"}, o.RTSArgs) {
		command = append(command, fmt.Sprintf("%q", word))
	}
	return ticky.Report(command, abi.At[ticky.Closure](abi.Sym.TickyClosures.Load()), abi.Sym.TickyCounters)
}
