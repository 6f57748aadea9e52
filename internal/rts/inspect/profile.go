package inspect

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/gate"
	"github.com/spindle-rts/spindle/internal/rts/host"
	"github.com/spindle-rts/spindle/internal/rts/report"
)

// mostStacks bounds a profile's memory. Past it, a new stack is counted by its innermost function alone.
const mostStacks = 50_000

// profile adds up samples by their stacks' places and their labels.
type profile struct {
	report.Profile
	sampler    *sampler
	start      time.Duration
	lostBefore uint64
	placeOf    map[report.Place]int
	sampleOf   map[string]int
	// key and stack are reused, since Go's collector may not run for long.
	key   []byte
	stack []int
}

func newProfile(s *sampler) *profile {
	p := &profile{sampler: s, start: host.Elapsed(), placeOf: map[report.Place]int{}, sampleOf: map[string]int{}}
	p.Profile = report.Profile{Format: report.ProfileFormat, Version: report.ProfileVersion, Program: host.ProgramName, Period: int64(period)}
	s.add(p)
	p.lostBefore = s.lost()
	return p
}

func (p *profile) hear(s *gate.Sample, stack []abi.Addr, _ abi.Addr) {
	p.stack = p.stack[:0]
	p.sampler.names.eachPlace(stack, func(place report.Place) {
		at, known := p.placeOf[place]
		if !known {
			at, p.placeOf[place], p.Places = len(p.Places), len(p.Places), append(p.Places, place)
		}
		p.stack = append(p.stack, at)
	})
	label := s.Label[:s.LabelBytes]
	at, known := p.find(label)
	if !known && len(p.Samples) >= mostStacks {
		p.stack, label = p.stack[:min(len(p.stack), 1)], nil
		at, known = p.find(label)
	}
	if !known {
		at, p.sampleOf[string(p.key)] = len(p.Samples), len(p.Samples)
		p.Samples = append(p.Samples, report.Sample{Stack: append([]int{}, p.stack...), Label: string(label)})
	}
	p.Samples[at].Ticks += int64(s.Ticks)
}

func (p *profile) find(label []byte) (at int, known bool) {
	p.key = append(append(p.key[:0], byte(len(label))), label...)
	for _, place := range p.stack {
		p.key = binary.AppendUvarint(p.key, uint64(place))
	}
	at, known = p.sampleOf[string(p.key)]
	return at, known
}

func (p *profile) soFar() *report.Profile {
	p.Seconds, p.Lost = (host.Elapsed() - p.start).Seconds(), p.sampler.lost()-p.lostBefore
	return &p.Profile
}

func (in *Inspector) saveWhole() error {
	file := in.file(in.set.Options.CPUProfile)
	content, err := json.Marshal(in.whole.soFar())
	if err == nil {
		err = host.Replace(file, append(content, '\n'))
	}
	if err != nil {
		return fmt.Errorf("cannot write the profile %s: %w", file, err)
	}
	return nil
}
