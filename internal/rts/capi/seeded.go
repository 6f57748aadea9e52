package capi

import (
	"fmt"
	"math/rand/v2"
	"path"
	"syscall"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/sched"
	"github.com/spindle-rts/spindle/internal/rts/sim"
	"github.com/spindle-rts/spindle/schedule"
)

// ExitDeparted is the status of a run that cannot follow its schedule.
const ExitDeparted = 125

// seededRun connects the scheduler to the files of a seeded run.
type seededRun struct {
	replay        *sim.Replay
	record, story *lineFile
	switches      int
	// farewell is what C prints if the program fails.
	farewell []byte
}

// lineFile is written a line at a time, so that a run which is killed leaves all
// that it did. It gets its name only when it is complete.
type lineFile struct {
	host.File
	name string
	line []byte
}

const partial = ".partial"

func createLineFile(name string) *lineFile {
	f, err := host.Create(name + partial)
	if err != nil {
		host.Fail("cannot write %s: %v", name, err)
	}
	if path.IsAbs(name) {
		return &lineFile{File: f, name: name}
	}
	dir, _ := syscall.Getwd() // the program may leave it
	return &lineFile{File: f, name: path.Join(dir, name)}
}

func (f *lineFile) put(line []byte) {
	if _, err := f.Write(line); err != nil {
		host.Fail("cannot write %s: %v", f.name, err)
	}
	f.line = line[:0]
}

func (f *lineFile) finish() {
	if err := syscall.Rename(f.name+partial, f.name); err != nil {
		host.Warn("cannot write %s: %v", f.name, err)
	}
}

func identifySelf() string {
	self, err := host.Open("/proc/self/exe")
	var id string
	if err == nil {
		id, err = schedule.Identify(self)
		_ = self.Close()
	}
	if err != nil {
		host.Fail("a schedule names its executable, and this one cannot be read: %v", err)
	}
	return id
}

func refuse(format string, args ...any) {
	host.Warn(format, args...)
	syscall.Exit(ExitDeparted)
}

func loadSchedule(name string) *schedule.Schedule {
	f, err := host.Open(name)
	var s *schedule.Schedule
	if err == nil {
		s, err = schedule.Read(f)
		_ = f.Close()
	}
	if err != nil {
		refuse("cannot replay %s: %v", name, err)
	}
	if self := identifySelf(); s.Program != self {
		refuse("cannot replay %s: it belongs to another executable (%q, %s), not to this one (%s)", name, s.Name, s.Program, self)
	}
	return s
}

// seed acts on --seed and --replay.
func (r *seededRun) seed(rt *sched.Runtime, o *flags.Options) {
	if !o.Seeded() {
		return
	}
	header := schedule.Header{Name: host.ProgramName, Seed: o.Seed, Capabilities: o.Capabilities}
	seeding := sched.Seeding{RealTime: o.RealTime, Tainted: func(cause string) { host.Warn("this run may not repeat: %s", cause) }}
	if o.Replay != "" {
		saved := loadSchedule(o.Replay)
		r.replay = sim.NewReplay(saved, func(problem string) { refuse("the run departs from %s at %s", o.Replay, problem) })
		if o.ReplayLoosely {
			r.replay.Depart = nil
		}
		header, seeding.Chooser, o.Capabilities = saved.Header, r.replay, saved.Capabilities
		o.Store(rtsFlags())
		r.farewell = fmt.Appendf(nil, "%s: this run followed the schedule %s\n\x00", host.ProgramName, o.Replay)
	} else {
		if o.RandomSeed {
			header.Seed = uint64(rand.Uint32())
			host.Warn("running with +RTS --seed=%d", header.Seed)
		}
		seeding.Chooser, header.Slice = sim.ForSeed(header.Seed)
		r.farewell = fmt.Appendf(nil, "%s: the seed of this run was %d; repeat it with +RTS --seed=%[2]d%s -RTS\n\x00", host.ProgramName, header.Seed, otherFlags(o))
	}
	gate.Process().Farewell = abi.AddrOf(&r.farewell[0])
	seeding.Slice = header.Slice
	rt.Inherited = host.FindInherited()
	r.openFiles(o, header, &seeding)
	rt.ForkHooks = append(rt.ForkHooks, r)
	rt.Seed(seeding)
}

// otherFlags are those that a seed needs beside it.
func otherFlags(o *flags.Options) (text string) {
	if o.Capabilities != 1 {
		text = fmt.Sprint(" -N", o.Capabilities)
	}
	if o.RealTime {
		text += " --real-time"
	}
	return text
}

func (r *seededRun) openFiles(o *flags.Options, header schedule.Header, seeding *sched.Seeding) {
	if o.Record != "" {
		header.Program = identifySelf()
		r.record = createLineFile(o.Record)
		r.record.put(header.AppendTo(nil))
		seeding.Record = func(s schedule.Switch) {
			if r.switches++; r.record != nil {
				r.record.put(s.AppendTo(r.record.line))
			}
		}
	}
	if o.Story != "" {
		r.story = createLineFile(o.Story)
		seeding.Story = func(s schedule.Step) {
			if r.story != nil {
				r.story.put(s.AppendTo(r.story.line))
			}
		}
	}
}

// AfterFork leaves the files, and the schedule, to the parent.
func (r *seededRun) AfterFork(inChild bool) {
	if !inChild {
		return
	}
	if r.record, r.story = nil, nil; r.replay != nil {
		r.replay.Depart = nil
	}
}

// finish is called when the process exits in any orderly way.
func (r *seededRun) finish(*sched.Task, args) abi.Addr {
	if r.record != nil {
		r.record.put(schedule.AppendEnd(nil, r.switches))
		r.record.finish()
	}
	if r.story != nil {
		r.story.finish()
	}
	if r.record, r.story = nil, nil; r.replay != nil {
		r.replay.End()
	}
	return 0
}

// awaitVirtually takes an array of struct pollfd, its length and a deadline.
func awaitVirtually(t *sched.Task, a args) abi.Addr {
	return abi.Addr(t.AwaitVirtually(abi.Slice[host.PollFile](a[0], int(a[1])), time.Duration(a[2])))
}

// connects takes a sockaddr and its length, and reports whether it is the program's own.
func connects(t *sched.Task, a args) abi.Addr {
	own := host.ListensTo(a[0].Bytes(a[1]))
	if !own {
		t.MeetsOutside("the program connected to a socket that is not its own")
	}
	return fromBool(own)
}
