// Package inspect shows a running program its own threads, processor time and heap.
package inspect

import (
	"fmt"
	"io"
	"path"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/capability"
	"github.com/spindle-rts/spindle/internal/rts/collect"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/provenance"
	"github.com/spindle-rts/spindle/internal/rts/report"
)

// Note [Looking without stopping]
//
// A thread that never allocates keeps the world from stopping, so only a snapshot of the heap stops it.
// Threads and stacks are read while they run. That is safe because nothing moves or is unmapped
// outside a collection, and a collection waits for those who look:
//
//	looker:    Lookers++, and go on only if Collecting is zero
//	collector: Collecting = 1, and wait until Lookers is zero
//
// What is read may be out of step, so no word of a stack is trusted until it is known to lie in
// code. A running thread's registers are read by a signal handler on its own OS thread, from a timer
// on that thread's processor time. Linux sends such a signal as the thread returns to its own code,
// so it interrupts no system call.

// Inspector has one task at work at a time: the server's, that of a SIGQUIT, or the one that exits.
type Inspector struct {
	set    *capability.Set
	driver *collect.Driver

	busy    atomic.Bool
	names   names
	sampler sampler
	server  server
	// whole is the profile of the whole run, if that is wanted.
	whole         *profile
	snapshotNames *names
	tidying       collect.Errand
	// forked is set in the child of a fork, whose files have its number in their names.
	forked bool
	// folder is where the program started.
	folder string
}

// New returns an inspector that has cost nothing yet.
func New(set *capability.Set, driver *collect.Driver, table *provenance.Table) *Inspector {
	in := &Inspector{set: set, driver: driver, names: names{provenance: table}}
	in.sampler.set, in.sampler.names = set, &in.names
	in.tidying = in.collectGo
	return in
}

// SetTemporaryFolder says where the socket goes, unless that is not an absolute path.
func (in *Inspector) SetTemporaryFolder(path string) { in.server.folder = path }

// AfterFork forgets the parent's task, timers and clients.
func (in *Inspector) AfterFork() {
	in.server.disown()
	in.sampler.forget()
	in.whole, in.forked = nil, true
	in.busy.Store(false)
}

// Start acts on the options.
func (in *Inspector) Start(from *capability.Task) {
	o := in.set.Options
	if !o.Inspect && o.CPUProfile == "" && o.OverflowSnapshot == "" {
		return
	}
	if in.folder == "" {
		in.folder, _ = syscall.Getwd()
	}
	if o.OverflowSnapshot != "" {
		in.driver.OnOverflow = in.saveAtOverflow
	}
	if o.CPUProfile != "" {
		in.whole = newProfile(&in.sampler)
		if err := in.saveWhole(); err != nil {
			host.Fail("%v", err)
		}
	}
	if o.Inspect {
		if err := in.server.listen(from); err != nil {
			host.Warn("--inspect has no effect: %v", err)
		}
	}
	if in.server.listening() || in.whole != nil {
		in.server.running = true
		from.Start(in.serve)
	}
}

// Running reports that the inspector has a task.
func (in *Inspector) Running() bool { return in.server.running }

// Finish saves the profile, and removes the socket. The world has ended.
func (in *Inspector) Finish(t *capability.Task) {
	if !in.server.running {
		return
	}
	in.lock(t)
	defer in.unlock()
	in.server.close()
	in.sampler.drain()
	in.sampler.stop()
	if in.whole != nil {
		if err := in.saveWhole(); err != nil {
			host.Warn("%v", err)
		}
	}
}

// lock sleeps outside Go, where a fork need not wait for the task.
func (in *Inspector) lock(t *capability.Task) {
	for !in.busy.CompareAndSwap(false, true) {
		in.sleep(t, time.Millisecond)
	}
}

func (in *Inspector) unlock()                                   { in.busy.Store(false) }
func (in *Inspector) sleep(t *capability.Task, d time.Duration) { in.set.World.Sleep(t.Seat(), d) }

// look runs f between two collections.
func (in *Inspector) look(t *capability.Task, f func()) {
	shared := in.set.Shared
	for ; ; in.sleep(t, 50*time.Microsecond) {
		atomic.AddUint32(&shared.Lookers, 1)
		free := atomic.LoadUint32(&shared.Collecting) == 0
		if free {
			f()
		}
		if atomic.AddUint32(&shared.Lookers, ^uint32(0)); free {
			return
		}
	}
}

// DumpThreads answers SIGQUIT.
func (in *Inspector) DumpThreads(t *capability.Task) {
	in.lock(t)
	var threads *report.Threads
	if !in.set.World.Ended() {
		threads = in.threads(t)
	}
	in.unlock()
	if threads != nil {
		_, _ = io.WriteString(host.Stderr, fmt.Sprintf("%s: %s\n", host.ProgramName, threads.Text()))
	}
}

// file is the path for a name that an option gives.
func (in *Inspector) file(name string) string {
	if in.forked {
		name = fmt.Sprint(strings.TrimSuffix(name, path.Ext(name)), ".", syscall.Getpid(), path.Ext(name))
	}
	if path.IsAbs(name) {
		return name
	}
	return path.Join(in.folder, name)
}

func (in *Inspector) stats(t *capability.Task) *report.Stats {
	s := &report.Stats{Seconds: host.Elapsed().Seconds(), CPUSeconds: host.ProcessCPU().Seconds()}
	in.look(t, func() {
		p := &in.driver.Pauses
		s.Capabilities, s.Allocated, s.Live, s.Heap = in.set.Visible(), in.set.Allocated(), in.driver.Live(), uint64(in.driver.InUse())
		s.Collections, s.MajorCollections, s.LiveAtMajor = p.Count, p.Majors, p.LiveAtMajor
		s.PausedSeconds, s.LongestPause, s.RecentPause = p.Total.Seconds(), p.Longest.Seconds(), p.Recent().Seconds()
		in.set.Collector.EachThread(func(*abi.TSO) { s.Threads++ })
	})
	return s
}
