package cpuview

import (
	"io"
	"time"

	"github.com/google/pprof/profile"

	"github.com/spindle-rts/spindle/internal/rts/report"
)

func writePprof(w io.Writer, p *report.Profile) error {
	cpu := &profile.ValueType{Type: "cpu", Unit: "nanoseconds"}
	mapping := &profile.Mapping{ID: 1, File: p.Program, HasFunctions: true, HasFilenames: true, HasLineNumbers: true}
	out := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, cpu}, PeriodType: cpu, Period: p.Period,
		DurationNanos: int64(p.Seconds * float64(time.Second)), Mapping: []*profile.Mapping{mapping},
	}
	functions := map[report.Place]*profile.Function{}
	for i, place := range p.Places {
		key := report.Place{Function: place.Function, File: place.File}
		if functions[key] == nil {
			// A system name would be demangled as if it were C++.
			functions[key] = &profile.Function{ID: uint64(len(functions) + 1), Name: place.Function, Filename: place.File}
			out.Function = append(out.Function, functions[key])
		}
		out.Location = append(out.Location, &profile.Location{ID: uint64(i + 1), Mapping: mapping, Line: []profile.Line{{Function: functions[key], Line: int64(place.Line)}}})
	}
	for _, s := range p.Samples {
		sample := &profile.Sample{Value: []int64{s.Ticks, s.Ticks * p.Period}}
		for _, at := range s.Stack {
			sample.Location = append(sample.Location, out.Location[at])
		}
		if s.Label != "" {
			sample.Label = map[string][]string{"thread": {s.Label}}
		}
		out.Sample = append(out.Sample, sample)
	}
	return out.Write(w)
}
