package capi

import (
	"fmt"
	"syscall"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/coverage"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

// registeredModule is HpcModuleInfo; native/capi/coverage.c checks the layout.
type registeredModule struct {
	name        abi.Addr
	count, hash uint32
	ticks       abi.Addr
	_           bool
	next        *registeredModule
}

// modulesAt views the counters of the list whose head is at the given address.
func modulesAt(head abi.Addr) (modules []coverage.Module) {
	for m := abi.At[registeredModule](head.LoadAcquire()); m != nil; m = m.next {
		modules = append(modules, coverage.Module{Name: m.name.CString(), Hash: m.hash, Ticks: abi.Slice[uint64](m.ticks, int(m.count))})
	}
	return modules
}

// startCoverage takes the address of the list of modules, HPCTIXFILE and HPCTIXDIR.
func (api *api) startCoverage(t *sched.Task, a args) abi.Addr {
	path, process := host.ProgramName+".tix", syscall.Getpid()
	if a[1] != 0 {
		path = a[1].CString()
	} else if folder := a[2].CString(); a[2] != 0 {
		_ = syscall.Mkdir(folder, 0o777) // saving reports a folder that is still missing
		path = fmt.Sprintf("%s/%s-%d.tix", folder, host.ProgramName, process)
	}
	if t.Set.Options.ReadTix {
		if failure := coverage.Load(path, modulesAt(a[0])); failure != nil {
			_, _ = fmt.Fprintf(host.Stderr, "%v\n(perhaps remove %s file?)\n", failure, path)
			t.CallC(abi.Sym.Exit, host.ExitFailure, 0, 0)
		}
	}
	if !t.Set.Options.WriteTix {
		return 0
	}
	api.rt.AtExit(func() {
		// A child starts with its parent's counts, and would overwrite its parent's file.
		if syscall.Getpid() != process {
			return
		}
		if err := coverage.Save(path, modulesAt(a[0])); err != nil {
			host.Warn("cannot write the coverage file %s: %v", path, err)
		}
	})
	return 0
}
