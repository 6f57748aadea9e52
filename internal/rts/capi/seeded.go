package capi

import (
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/sched"
)

// seeded lists the functions that C calls only in a seeded run, or to start one.
func (api *api) seeded() []sched.Call {
	return []sched.Call{
		{Symbol: "sp_wrote", Handle: do(func(t *sched.Task, a args) { api.rt.Seeded.Wrote(&t.Task, abi.Closure(a[0]), abi.Closure(a[1])) })},
		{Symbol: "sp_stepped", Handle: void(func(t *sched.Task) { api.rt.Seeded.Stepped(&t.Task) })},
		{Symbol: "sp_transfer", Handle: func(t *sched.Task, a args) abi.Addr {
			return abi.Addr(api.rt.Seeded.Transfer(&t.Task, uint64(a[0]), a[1] != 0, a[2]))
		}},
		{Symbol: "sp_complained", Handle: do(func(t *sched.Task, a args) { api.rt.Seeded.Complained(&t.Task, a[0].CString()) })},
		{Symbol: "sp_seed_next_fork", Handle: func(_ *sched.Task, a args) abi.Addr {
			return fromBool(api.rt.SeedNextFork(uint64(a[0]), a[1].CString()))
		}},
		{Symbol: "sp_await_virtually", Handle: api.awaitVirtually},
		{Symbol: "sp_connects", Handle: api.connects},
		{Symbol: "sp_meets_outside", Handle: do(func(_ *sched.Task, a args) { api.rt.Seeded.MeetsOutside(a[0].CString()) })},
		{Symbol: "sp_seeded_run_ends", Handle: void(func(*sched.Task) { api.rt.Seeded.Finish() })},
	}
}

// awaitVirtually takes an array of struct pollfd, its length and a deadline.
func (api *api) awaitVirtually(t *sched.Task, a args) abi.Addr {
	return abi.Addr(api.rt.Seeded.Await(&t.Task, abi.Slice[host.PollFile](a[0], int(a[1])), time.Duration(a[2])))
}

// connects takes a sockaddr and its length, and reports whether it is the program's own.
func (api *api) connects(_ *sched.Task, a args) abi.Addr {
	own := host.ListensTo(a[0].Bytes(a[1]))
	if !own {
		api.rt.Seeded.MeetsOutside("the program connected to a socket that is not its own")
	}
	return fromBool(own)
}
