package record

import (
	"strings"
	"sync/atomic"
	"time"

	"github.com/spindle-rts/spindle/hp"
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

	census census
	buffer []byte
}

func newHeapProfile(out *output, o *flags.Options, clocks Clocks) *heapProfile {
	p := &heapProfile{out: out, options: o, clocks: clocks, census: census{options: o, tallies: map[kind]*tally{}}}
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
	bands := p.census.take(e.Collection.Walk)
	p.buffer = hp.AppendSample(p.buffer[:0], at, bands)
	p.out.write(p.buffer)
	if p.log != nil {
		p.log.heapSample(bands)
	}
	p.spent += p.clocks.Busy() - start
	p.due = p.clocks.Elapsed() + p.options.HeapProfileInterval
}

func (p *heapProfile) close() {
	p.out.write(hp.AppendSample(nil, p.now(), nil))
	p.out.close()
}
