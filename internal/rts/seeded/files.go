package seeded

import (
	"fmt"
	"math/rand/v2"
	"path"
	"syscall"

	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/sim"
	"github.com/spindle-rts/spindle/schedule"
)

// ExitDeparted is the status of a run that cannot follow its schedule.
const ExitDeparted = 125

// files are the schedule that a run follows, the one that it records, and its story.
type files struct {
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

func loadSchedule(name string, loosely bool) *schedule.Schedule {
	f, err := host.Open(name)
	var s *schedule.Schedule
	if err == nil {
		s, err = schedule.Read(f)
		_ = f.Close()
	}
	if err != nil {
		refuse("cannot replay %s: %v", name, err)
	}
	switch self := identifySelf(); {
	case s.Program == self:
	case loosely:
		host.Warn("%s belongs to another executable (%q), so this run may not do the same", name, s.Name)
	default:
		refuse("cannot replay %s: it belongs to another executable (%q, %s), not to this one (%s)", name, s.Name, s.Program, self)
	}
	return s
}

// open returns the source of choices and what the run starts from.
func (f *files) open(o *flags.Options) (chooser sim.Chooser, header schedule.Header) {
	header = schedule.Header{Name: host.ProgramName, Seed: o.Seed, Capabilities: o.Capabilities, Faults: o.Faults}
	if o.Replay != "" {
		saved := loadSchedule(o.Replay, o.ReplayLoosely)
		f.replay = sim.NewReplay(saved, func(problem string) { refuse("the run departs from %s at %s", o.Replay, problem) })
		if o.ReplayLoosely {
			f.replay.Depart = nil
		}
		header, chooser, o.Capabilities = saved.Header, f.replay, saved.Capabilities
		f.farewell = fmt.Appendf(nil, "%s: this run followed the schedule %s\n\x00", host.ProgramName, o.Replay)
	} else {
		if o.RandomSeed {
			header.Seed = uint64(rand.Uint32())
			host.Warn("running with +RTS --seed=%d", header.Seed)
		}
		chooser, header.Slice = sim.ForSeed(header.Seed)
		f.farewell = fmt.Appendf(nil, "%s: the seed of this run was %d; repeat it with +RTS --seed=%[2]d%s -RTS\n\x00", host.ProgramName, header.Seed, otherFlags(o))
	}
	if o.Record != "" {
		header.Program = identifySelf()
		f.record = createLineFile(o.Record)
		f.record.put(header.AppendTo(nil))
	}
	if o.Story != "" {
		f.story = createLineFile(o.Story)
	}
	return chooser, header
}

// otherFlags are those that a seed needs beside it.
func otherFlags(o *flags.Options) (text string) {
	if o.Capabilities != 1 {
		text = fmt.Sprint(" -N", o.Capabilities)
	}
	if o.Faults != schedule.DefaultFaults {
		text += fmt.Sprint(" --faults=", o.Faults)
	}
	if o.RealTime {
		text += " --real-time"
	}
	return text
}

func (f *files) switched(s schedule.Switch) {
	if f.record != nil {
		f.switches++
		f.record.put(s.AppendTo(f.record.line))
	}
}

func (f *files) disown() {
	f.record, f.story = nil, nil
	if f.replay != nil {
		f.replay.Depart = nil
	}
}

func (f *files) finish() {
	if f.record != nil {
		f.record.put(schedule.AppendEnd(nil, f.switches))
		f.record.finish()
	}
	if f.story != nil {
		f.story.finish()
	}
	f.record, f.story = nil, nil
	if f.replay != nil {
		f.replay.End()
	}
}
