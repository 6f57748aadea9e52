package process

import (
	"io"
	"path"
	"runtime"
	"syscall"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/collect"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/seeded"
	"github.com/spindle-rts/spindle/internal/rts/stats"
	"github.com/spindle-rts/spindle/internal/rts/topology"
)

// Startup is what hs_init passes to Go.
type Startup struct {
	Argc, Argv               abi.Addr
	Environment, Linked      abi.Addr // the strings of GHCRTS and -with-rtsopts
	Trusted                  abi.Addr // that of SPINDLE_RTS
	Temporary                abi.Addr // that of TMPDIR
	Allowed, Suggest, HsMain abi.Addr
	DefaultsHook, GCDoneHook abi.Addr
	LogWriter                abi.Addr // unless it is the usual one
}

func rtsFlags() []byte { return abi.Sym.RtsFlags.Bytes(flags.RtsFlagsSize) }

// Start is hs_init.
func (rt *Runtime) Start(t *sched.Task, startup *Startup) {
	program := describe(rt.Set, startup)
	host.ProgramName = path.Base(program.Args[0])
	o := readOptions(t, program, startup.DefaultsHook)
	setArguments(t, o.ProgramArgs)
	place(rt.Set, o)
	rt.configure(o)
	rt.record(t, program.GHCVersion, startup.LogWriter)
	rt.profile(t, o)
	rt.Inspector.SetTemporaryFolder(startup.Temporary.CString())
	rt.Driver.DoneHook = startup.GCDoneHook
	rt.Driver.Configure(rt.openStats(o))
	rt.resize(o.Capabilities)
	rt.Set.Shared.First = abi.AddrOf(rt.Set.All()[0])

	for _, closure := range abi.Sym.Named() {
		rt.Set.Collector.NewStablePointer(closure)
	}
	t.CallC(abi.Sym.KeepRegistered, 0, 0, 0)
	t.Lock()
	rt.startManagers(t)
	t.Unlock()
	rt.Driver.WithStats(func(r *stats.Recorder) { r.InitDone(collect.Now()) })
}

// configure picks the policy and the clock, and which fast paths may be taken.
func (rt *Runtime) configure(o *flags.Options) {
	var mode abi.Mode
	if o.Seeded() || o.ExplainDeadlocks {
		mode, rt.Reporter.Enabled = abi.ModeObserved, true
	}
	if o.NoFastPaths {
		mode, rt.Set.Collector.Unaided = abi.ModeObserved|abi.ModeUnaided, true
		rt.World.Go.ReleaseEveryCall()
	}
	if !o.Seeded() {
		rt.Set.Configure(o, sched.Plain{}, sched.Plain{}, mode)
		return
	}
	rt.Seeded = seeded.New(rt.Set, o, rt.Driver, rt.Reporter, rt.Sampler)
	o.Store(rtsFlags())
	rt.Set.Configure(o, rt.Seeded, rt.Seeded, mode)
}

func describe(set *capability.Set, s *Startup) flags.Program {
	p := flags.Program{
		Env: s.Environment.CString(), Linked: s.Linked.CString(), Trusted: s.Trusted.CString(), Allowed: flags.Level(s.Allowed),
		Suggest: s.Suggest != 0, HsMain: s.HsMain != 0, Threaded: set.Threaded, Profiled: abi.Profiled,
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
	if options.Warnings != "" {
		_, _ = io.WriteString(host.Stderr, options.Warnings)
	}
	options.Store(rtsFlags())
	return options
}

// place acts on -qa and --numa.
func place(set *capability.Set, o *flags.Options) {
	if !o.Affinity && !o.PlacesByNode() {
		return
	}
	placement, err := topology.New(topology.Policy{Pin: o.Affinity, NUMA: o.PlacesByNode(), Nodes: o.NUMAMask})
	if err != nil {
		host.Warn("cannot tell which CPUs the program may use (%v); ignoring -qa and --numa", err)
		return
	}
	set.Placement = placement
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

func (rt *Runtime) openStats(o *flags.Options) *stats.Recorder {
	if o.StatsFile == "" {
		return stats.New(o.Stats, o.MachineReadable, host.Stderr, nil, o.RTSArgs)
	}
	out, err := host.Create(o.StatsFile)
	if err != nil {
		host.Fail("Can't open stats file %s: %v", o.StatsFile, err)
	}
	rt.AtExit(func() { _ = out.Close() })
	return stats.New(o.Stats, o.MachineReadable, out, o.ProgramArgs, o.RTSArgs)
}

// startManagers starts base's I/O and timer managers. The task holds a capability
// before and after.
func (rt *Runtime) startManagers(t *sched.Task) {
	rt.Sampler.Start(&t.Task)
	rt.Inspector.Start(&t.Task)
	if rt.Set.Threaded {
		rt.Monitor.Start(&t.Task)
		t.RunIO(abi.Sym.StartIOManager)
		t.Release()
		// Otherwise the managers' first steps would race with main's.
		t.AwaitQuiet()
		t.Lock()
	}
	if rt.Seeded != nil {
		rt.Seeded.Begin(t.Cap)
	}
}
