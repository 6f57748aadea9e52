package flags

var inspectFlags = []flag{
	{name: "--inspect", safety: safe, help: "Answer spindle inspect, on a socket that only this user can reach",
		set: func(o *Options, _ string) error { return assign(&o.Inspect, true) }},
	{name: "--cpu-profile=", value: "<file>", help: "Sample stacks throughout the run, for spindle cpu",
		set: func(o *Options, v string) error { return setName(&o.CPUProfile, v) }},
	{name: "--snapshot-on-overflow=", value: "<file>", help: "Save the heap's objects when -M is first exceeded, for spindle heap",
		set: func(o *Options, v string) error { return setName(&o.OverflowSnapshot, v) }},
}
