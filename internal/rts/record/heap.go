package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/hp"
	"github.com/spindle-rts/spindle/internal/rts/abi"
	"github.com/spindle-rts/spindle/internal/rts/flags"
	"github.com/spindle-rts/spindle/internal/rts/observe"
)

// heapProfile takes a census after the first collection of each interval. That is
// a walk of what is reachable, so it needs no collection of its own.
type heapProfile struct {
	out     *output
	log     *eventLog
	options *flags.Options
	clocks  Clocks

	byTime, requested atomic.Bool
	due               time.Duration
	// A sample's time is the program's own: what censuses take is left out.
	spent, last time.Duration

	bytes  map[abi.Info]*uint64
	labels map[abi.Info]string
	bands  []hp.Band
	buffer []byte
}

func newHeapProfile(out *output, log *eventLog, o *flags.Options, clocks Clocks) *heapProfile {
	p := &heapProfile{out: out, log: log, options: o, clocks: clocks, bytes: map[abi.Info]*uint64{}, labels: map[abi.Info]string{}}
	p.byTime.Store(!o.ManualHeapSamples)
	p.begin()
	return p
}

func (p *heapProfile) begin() {
	job := strings.Join(append([]string{p.options.ProgramArgs[0][strings.LastIndexByte(p.options.ProgramArgs[0], '/')+1:]}, p.options.ProgramArgs[1:]...), " ")
	header := hp.Header{Job: job, Date: p.clocks.Wall().UTC().Format("Mon Jan _2 15:04 2006"), SampleUnit: "seconds", ValueUnit: "bytes"}
	p.out.write(hp.AppendSample(header.AppendTo(nil), 0, nil))
	p.due, p.spent, p.last = p.clocks.Elapsed(), p.clocks.Busy(), 0
}

func (p *heapProfile) restart() {
	p.out.reopen()
	p.begin()
}

// now never returns the same microsecond twice, since hp2ps wants a time axis.
func (p *heapProfile) now() float64 {
	p.last = max(p.clocks.Busy()-p.spent, p.last+time.Microsecond)
	return p.last.Seconds()
}

func (p *heapProfile) Event(e observe.Event) {
	if e.Kind != observe.CollectionEnds || !p.requested.Swap(false) && (!p.byTime.Load() || p.clocks.Elapsed() < p.due) {
		return
	}
	at, start := p.now(), p.clocks.Busy()
	p.count(e.Collection.Walk)
	p.buffer = hp.AppendSample(p.buffer[:0], at, p.bands)
	p.out.write(p.buffer)
	if p.log != nil {
		p.log.heapSample(p.bands)
	}
	p.spent += p.clocks.Busy() - start
	p.due = p.clocks.Elapsed() + p.options.HeapProfileInterval
}

func (p *heapProfile) count(walk func(func(abi.Closure))) {
	var lastInfo abi.Info
	var total *uint64
	walk(func(c abi.Closure) {
		if info := c.Info(); info != lastInfo {
			if lastInfo, total = info, p.bytes[info]; total == nil {
				total = new(uint64)
				p.bytes[info], p.labels[info] = total, p.label(info)
			}
		}
		if c.InCompact() {
			*total += uint64(abi.At[abi.Compact](abi.Addr(c)).Capacity)
		} else {
			*total += uint64(c.Size(lastInfo))
		}
	})
	p.bands = p.bands[:0]
	for info, total := range p.bytes {
		if *total > 0 {
			p.bands, *total = append(p.bands, hp.Band{Label: p.labels[info], Value: float64(*total)}), 0
		}
	}
	slices.SortFunc(p.bands, func(a, b hp.Band) int { return cmp.Compare(a.Label, b.Label) })
	merged := p.bands[:0]
	for _, band := range p.bands {
		if last := len(merged) - 1; last >= 0 && merged[last].Label == band.Label {
			merged[last].Value += band.Value
		} else {
			merged = append(merged, band)
		}
	}
	p.bands = merged
}

func (p *heapProfile) label(info abi.Info) string {
	if p.options.HeapProfile == 'i' {
		return fmt.Sprintf("%#x", info)
	}
	label := abi.TypeNames[info.Type()]
	if info.Type().IsConstr() {
		label = info.ConName()
	}
	// The end of a constructor's name says the most.
	if letters := []rune(label); p.options.LabelLengthSet && len(letters) > p.options.LabelLength {
		return string(letters[len(letters)-p.options.LabelLength:])
	}
	return label
}

func (p *heapProfile) close() {
	p.out.write(hp.AppendSample(nil, p.now(), nil))
	p.out.close()
}
