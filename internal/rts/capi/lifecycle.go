package capi

import (
	"io"
	"path"
	"runtime"
	"syscall"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/record"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/stats"
	"github.com/spindle-rts/spindle/internal/rts/topology"
)

// Startup is what hs_init passes to Go.
type Startup struct {
	Argc, Argv               abi.Addr
	Environment, Linked      abi.Addr // the strings of GHCRTS and -with-rtsopts
	Trusted                  abi.Addr // that of SPINDLE_RTS
	Allowed, Suggest, HsMain abi.Addr
	DefaultsHook, GCDoneHook abi.Addr
}

func rtsFlags() []byte { return abi.Sym.RtsFlags.Bytes(flags.RtsFlagsSize) }

func (api *API) initialise(t *sched.Task, a args) abi.Addr {
	rt, startup := t.RT, abi.At[Startup](a[0])
	program := describe(rt, startup)
	host.ProgramName = path.Base(program.Args[0])
	options := readOptions(t, program, startup.DefaultsHook)
	setArguments(t, options.ProgramArgs)
	rt.GCDoneHook = startup.GCDoneHook
	place(rt, options)
	api.run.seed(rt, options)
	api.record(rt, options, program.GHCVersion)
	api.profile(t, options)
	rt.Configure(options, api.openStats(options))

	for _, closure := range abi.Sym.Named() {
		rt.NewStablePointer(closure)
	}
	t.CallC(abi.Sym.KeepRegistered, 0, 0, 0)
	t.Lock()
	startManagers(t)
	t.Unlock()
	rt.WithStats(func(r *stats.Recorder) { r.InitDone(sched.Now()) })
	return 0
}

// record starts the heap profile, the eventlog and the traces that are asked for.
func (api *API) record(rt *sched.Runtime, o *flags.Options, ghcVersion string) {
	var clocks record.Clocks
	clocks.Elapsed, clocks.Busy, clocks.Wall = rt.Clocks()
	if recorder := record.New(o, clocks, "GHC-"+ghcVersion+" spindle"); recorder != nil {
		rt.Events, rt.ForkHooks = recorder, append(rt.ForkHooks, recorder)
		api.recorder, api.outputs = recorder, append(api.outputs, recorder.Close)
	}
}

func describe(rt *sched.Runtime, s *Startup) flags.Program {
	p := flags.Program{
		Env: s.Environment.CString(), Linked: s.Linked.CString(), Trusted: s.Trusted.CString(), Allowed: flags.Level(s.Allowed),
		Suggest: s.Suggest != 0, HsMain: s.HsMain != 0, Threaded: rt.Threaded, Profiled: abi.Profiled,
		Setuid:     syscall.Getuid() != syscall.Geteuid() || syscall.Getgid() != syscall.Getegid(),
		Processors: host.AllowedProcessors(), WithinQuota: host.Processors,
		PhysicalMemory: host.PhysicalMemory(), GHCVersion: abi.Compiler().Version.CString(),
	}
	for i := range s.Argc {
		p.Args = append(p.Args, (s.Argv + i*abi.Word).Load().CString())
	}
	return p
}

func readOptions(t *sched.Task, program flags.Program, defaultsHook abi.Addr) *flags.Options {
	options := flags.Defaults(program)
	if defaultsHook != 0 {
		options.Store(rtsFlags())
		t.CallC(defaultsHook, 0, 0, 0)
		options.Load(rtsFlags())
	}
	if exit := options.Apply(program); exit != nil {
		_, _ = io.WriteString(host.Stdout, exit.Stdout)
		_, _ = io.WriteString(host.Stderr, exit.Stderr)
		t.CallC(abi.Sym.Exit, abi.Addr(exit.Code), 0, 0)
	}
	_, _ = io.WriteString(host.Stderr, options.Warnings)
	options.Store(rtsFlags())
	return options
}

// place acts on -qa and --numa.
func place(rt *sched.Runtime, o *flags.Options) {
	if !o.Affinity && !o.PlacesByNode() {
		return
	}
	placement, err := topology.New(topology.Policy{Pin: o.Affinity, NUMA: o.PlacesByNode(), Nodes: o.NUMAMask})
	if err != nil {
		host.Warn("cannot tell which CPUs the program may use (%v); ignoring -qa and --numa", err)
		return
	}
	rt.SetPlacement(placement)
}

// pinned keeps Go memory off the goroutine's stack, which may move, while C reads it.
var pinned any

func setArguments(t *sched.Task, arguments []string) {
	argv := make([]*byte, len(arguments)+1)
	for i, argument := range arguments {
		argv[i] = &append([]byte(argument), 0)[0]
	}
	pinned = argv
	t.CallC(abi.Sym.SetArguments, abi.Addr(len(arguments)), abi.AddrOf(&argv[0]), 0)
	runtime.KeepAlive(pinned)
}

func (api *API) openStats(o *flags.Options) *stats.Recorder {
	if o.StatsFile == "" {
		return stats.New(o.Stats, o.MachineReadable, host.Stderr, nil, o.RTSArgs)
	}
	out, err := host.Create(o.StatsFile)
	if err != nil {
		host.Fail("Can't open stats file %s: %v", o.StatsFile, err)
	}
	api.outputs = append(api.outputs, func() { _ = out.Close() })
	return stats.New(o.Stats, o.MachineReadable, out, o.ProgramArgs, o.RTSArgs)
}

func (api *API) end(t *sched.Task, _ args) abi.Addr {
	t.Lock()
	t.End()
	for _, closeOutput := range api.outputs {
		closeOutput()
	}
	return 0
}

// startManagers starts base's I/O and timer managers. The task holds a capability
// before and after.
func startManagers(t *sched.Task) {
	t.StartTicks()
	if t.RT.Threaded {
		t.StartMonitor()
		t.RunIO(abi.Sym.StartIOManager)
		t.Release()
		// Otherwise the managers' first steps would race with main's.
		t.AwaitQuiet()
		t.Lock()
	}
	t.Begin()
}

// forkProcess takes where to keep the capability.
func forkProcess(t *sched.Task, a args) abi.Addr {
	child := t.Fork()
	if child == 0 {
		startManagers(t)
	}
	a[0].Store(abi.AddrOf(t.Cap))
	return abi.Addr(child)
}
