package flags

import (
	"errors"
	"strconv"
)

var seedFlags = []flag{
	{name: "--seed=", value: "<n|random>", safety: safe, help: "Let this number decide the order of threads, in virtual time", set: setSeed},
	{name: "--faults=", value: "<list>", safety: safe, help: "What else a seed decides: all, none, or some of timers, stalls, io and steps (default timers,steps)",
		set: func(o *Options, v string) error { return o.Faults.Set(v) }},
	{name: "--real-time", safety: safe, help: "Keep real clocks and waits in a seeded run, for a program that talks to the outside",
		set: func(o *Options, _ string) error { return assign(&o.RealTime, true) }},
	{name: "--replay=", value: "<file>", safety: safe, help: "Follow a saved schedule",
		set: func(o *Options, v string) error { return setName(&o.Replay, v) }},
	{name: "--replay-loosely=", value: "<file>", safety: safe, help: "Follow it as far as the run allows, even in a rebuilt executable",
		set: func(o *Options, v string) error {
			o.ReplayLoosely = true
			return setName(&o.Replay, v)
		}},
	{name: "--record=", value: "<file>", help: "Save the schedule of a seeded run",
		set: func(o *Options, v string) error { return setName(&o.Record, v) }},
	{name: "--story=", value: "<file>", help: "Write each step of a seeded run, for spindle explore",
		set: func(o *Options, v string) error { return setName(&o.Story, v) }},
	{name: "--explain-deadlocks", safety: safe, help: "List the threads of a deadlock on standard error; a seed implies this",
		set: func(o *Options, _ string) error { return assign(&o.ExplainDeadlocks, true) }},
	{name: "--exit-on-deadlock", safety: safe, help: "End a seeded run with status 1 when it has hung, and name each thread that dies of an exception",
		set: func(o *Options, _ string) error { return assign(&o.ExitOnDeadlock, true) }},
	{name: "--hang-after=", value: "<secs>", safety: safe, help: "Virtual time for which the main thread may be stuck beside periodic threads; 0 for ever (default a day)",
		set: func(o *Options, v string) error { return setSeconds(&o.HangAfter, v) }},
	{name: "--count-forks", safety: safe, help: "At the end of a seeded run, say how many threads it forked",
		set: func(o *Options, _ string) error { return assign(&o.CountForks, true) }},
}

func setSeed(o *Options, v string) (err error) {
	if o.SeedSet, o.RandomSeed = true, v == "random"; o.RandomSeed {
		return nil
	}
	if o.Seed, err = strconv.ParseUint(v, 10, 64); err != nil {
		return errors.New("expected a whole number or the word random")
	}
	return nil
}
