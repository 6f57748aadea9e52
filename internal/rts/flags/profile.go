package flags

import (
	"errors"
	"strings"

	"github.com/spindle-rts/spindle/internal/rts/has"
)

// TimeProfile says which report on cost centres is wanted. The values are those of RtsFlags.
type TimeProfile int

const (
	NoTimeProfile   TimeProfile = costsNone
	SummaryProfile  TimeProfile = costsSummary  // -p
	DetailedProfile TimeProfile = costsDetailed // -P
	FullProfile     TimeProfile = costsAll      // -pa, -Pa
	JSONProfile     TimeProfile = costsJSON     // -pj
)

// HeapFilters limit a heap profile. Each is empty or a list of names with commas.
type HeapFilters struct {
	Module, Description, Type, Centre, Stack string
	Era                                      uint64 // zero for all
}

// UsesEras reports whether the heap profile is broken down or filtered by era.
func (o *Options) UsesEras() bool { return o.HeapProfile == 'e' || o.HeapFilters.Era != 0 }

func (o *Options) setEraView(era string) error {
	switch {
	case !has.Eras:
		return errors.New("the code of this GHC records no eras")
	case era == "":
		return assign(&o.HeapProfile, 'e')
	}
	var n int
	err := setCount(&n, era, 1)
	o.HeapFilters.Era = uint64(n)
	return err
}

func (o *Options) setTimeProfile(plain TimeProfile, v string) error {
	switch v {
	case "":
		return assign(&o.TimeProfile, plain)
	case "a":
		return assign(&o.TimeProfile, FullProfile)
	case "j":
		return assign(&o.TimeProfile, JSONProfile)
	}
	return errors.New("there is no such kind of time profile")
}

// setHeapView chooses the breakdown if no names follow the flag, and is a filter otherwise.
func (o *Options) setHeapView(breakdown byte, filter *string, names string) error {
	if names == "" {
		return assign(&o.HeapProfile, breakdown)
	}
	return assign(filter, strings.TrimSuffix(strings.TrimPrefix(names, "{"), "}"))
}

var costCentreFlags = []flag{
	{name: "-p", value: "[a|j]", profiled: true, safety: safe, help: "Profile time and allocation by cost centre; a shows all of them, and j writes JSON",
		set: func(o *Options, v string) error { return o.setTimeProfile(SummaryProfile, v) }},
	{name: "-P", value: "[a]", profiled: true, safety: safe, help: "The same, with ticks and bytes",
		set: func(o *Options, v string) error { return o.setTimeProfile(DetailedProfile, v) }},
	{name: "-hc", value: "[<names>]", profiled: true, help: "Profile the heap by cost-centre stack; with names, count only what these cost centres made",
		set: func(o *Options, v string) error { return o.setHeapView('c', &o.HeapFilters.Centre, v) }},
	{name: "-hC", value: "[<names>]", profiled: true, help: "The same, with the names anywhere in the stack",
		set: func(o *Options, v string) error { return o.setHeapView('c', &o.HeapFilters.Stack, v) }},
	{name: "-hm", value: "[<names>]", profiled: true, help: "Profile the heap by module; with names, count only these",
		set: func(o *Options, v string) error { return o.setHeapView('m', &o.HeapFilters.Module, v) }},
	{name: "-hd", value: "[<names>]", profiled: true, help: "Profile the heap by closure description; with names, count only these",
		set: func(o *Options, v string) error { return o.setHeapView('d', &o.HeapFilters.Description, v) }},
	{name: "-hy", value: "[<names>]", profiled: true, help: "Profile the heap by type; with names, count only these",
		set: func(o *Options, v string) error { return o.setHeapView('y', &o.HeapFilters.Type, v) }},
	{name: "-he", value: "[<era>]", profiled: true, help: "Profile the heap by era; with a number, count only what that era made",
		set: (*Options).setEraView},
	{name: "--automatic-era-increment", safety: safe, help: "Start a new era at each major collection",
		set: func(o *Options, _ string) error { return assign(&o.AdvanceEras, true) }},
	{name: "--no-automatic-time-samples", safety: safe, help: "Count no ticks until startProfTimer is called",
		set: func(o *Options, _ string) error { return assign(&o.ManualTimeSamples, true) }},
	{name: "-hr", value: "[<names>]", status: notYet, help: "Profile the heap by retainer",
		instead: ". To see what holds the memory, run with +RTS --inspect and use spindle inspect PID heap"},
	{name: "-hb", value: "[<phases>]", status: notYet, help: "Profile the heap by biography"},
	{name: "-R", value: "<n>", safety: safe, status: notYet, help: "Largest set in a retainer profile",
		set: func(_ *Options, v string) error { return setCount(new(int), v, 0) }},
	{name: "-xc", profiled: true, safety: safe, help: "Print the cost-centre stack at each exception",
		set: func(o *Options, _ string) error { return assign(&o.TraceExceptions, true) }},
}
