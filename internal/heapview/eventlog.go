package heapview

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spindle-rts/spindle/eventlog"
	"github.com/spindle-rts/spindle/hp"
	"github.com/spindle-rts/spindle/internal/footprint"
	"github.com/spindle-rts/spindle/internal/text"
)

// Bounds on what is kept of an eventlog's other events. Beyond them a warning
// is given, as the samples themselves are still right.
const (
	mostMarks     = 100_000
	mostNameBytes = 64 << 20 // for cost centres and info tables
	longestName   = 200
)

// census gathers an eventlog's heap samples into a profile.
type census struct {
	*Profile
	labels      labelSet
	costCentres map[uint32]string
	infoTables  map[string]string // by address, as samples spell it
	nameBytes   int
	stack       []uint32

	open     bool // a sample has begun and not ended
	time     float64
	unsorted bool
}

func (p *Profile) readEventlog(in io.Reader) error {
	c := census{Profile: p, costCentres: map[uint32]string{}, infoTables: map[string]string{}}
	r, err := eventlog.NewReader(in)
	if err == nil {
		err = c.read(r)
	}
	if isCut(err) {
		p.warnf("%s", p.cutShort())
	} else if err != nil {
		return err
	} else {
		c.end() // Older GHCs write no event for the end of a sample.
	}
	if len(p.Samples) == 0 {
		p.warnf("the eventlog has no heap samples; record them with +RTS -l -hT")
	}
	if c.unsorted {
		p.warnf("time goes back between samples, so they were sorted. %s", likelyFork)
	}
	if len(p.Marks) == mostMarks {
		p.warnf("only the first %d markers are kept", mostMarks)
	}
	if c.nameBytes > mostNameBytes {
		p.warnf("over %d MiB of cost centres and info tables; later ones may be shown by number", mostNameBytes>>20)
	}
	p.finish(c.names())
	return nil
}

// isCut counts a cut within the header too, which the eventlog package refuses.
func isCut(err error) bool {
	if refused, ok := errors.AsType[*eventlog.FormatError](err); ok {
		return strings.Contains(refused.Cause, "cut short in its header")
	}
	_, cut := errors.AsType[*eventlog.CutError](err)
	return cut
}

func (c *census) read(r *eventlog.Reader) error {
	for r.Next() {
		if err := c.take(r.Event()); err != nil {
			return fmt.Errorf("the event that ends at byte %d: %w", r.Offset(), err)
		}
	}
	return r.Err()
}

func (c *census) take(e *eventlog.Event) error {
	switch e.Type {
	case eventlog.HeapSampleBegin, eventlog.HeapBioSampleBegin:
		c.end()
		_, nanoseconds := e.Sample()
		c.open, c.time = true, seconds(nanoseconds)
	case eventlog.HeapSampleEnd:
		c.end()
	case eventlog.HeapSampleString:
		label, size := e.StringSample()
		return c.addBand(string(label), size)
	case eventlog.HeapSampleCostCentre:
		var size uint64
		c.stack, size = e.CostCentreSample(c.stack[:0])
		return c.addBand(c.stackName(), size)
	case eventlog.HeapCostCentre:
		cc := e.CostCentre()
		if cc.Label == "CAF" {
			cc.Label = cc.Module + ".CAF"
		}
		if name := text.Shorten(cc.Label, longestName); c.hasRoom(name) {
			c.costCentres[cc.ID] = name
		}
	case eventlog.InfoTableProvenance:
		c.addInfoTable(e.InfoTable())
	case eventlog.UserMarker:
		if len(c.Marks) < mostMarks {
			c.Marks = append(c.Marks, Mark{seconds(e.Time), text.Shorten(string(e.Text()), longestName)})
		}
	case eventlog.HeapSize:
		c.Footprint.Size.Add(footprint.Point{Time: e.Time, Bytes: e.Bytes()})
	case eventlog.HeapLive:
		c.Footprint.Live.Add(footprint.Point{Time: e.Time, Bytes: e.Bytes()})
	case eventlog.ProgramArgs:
		c.Job = strings.Join(e.Args(), " ")
	case eventlog.WallClockTime:
		c.Date = e.WallClock().UTC().Format("Mon Jan _2 15:04 2006 MST")
	}
	return nil
}

func seconds(nanoseconds uint64) float64 { return float64(nanoseconds) / 1e9 }

func (c *census) end() {
	if c.open {
		c.open, c.unsorted = false, c.unsorted || c.time < c.End()
		c.add(c.time, c.labels.take())
	}
}

func (c *census) addBand(label string, size uint64) error {
	switch id := c.labels.id(label); {
	case !c.open:
		return errors.New("a band is outside any heap sample")
	case size > hp.MaxValue:
		return fmt.Errorf("the size of %.60q is over the limit of 2^53", label)
	case id >= hp.MaxLabels || c.labels.bytes > hp.MaxLabelBytes:
		return fmt.Errorf("over the limit of %d distinct labels, or of %d MiB in them all", hp.MaxLabels, hp.MaxLabelBytes>>20)
	default:
		c.labels.add(id, size)
		return nil
	}
}

// stackName spells the current stack as a .hp file does, but at full length.
func (c *census) stackName() string {
	names := make([]string, len(c.stack))
	for i, id := range c.stack {
		if names[i] = c.costCentres[id]; names[i] == "" {
			names[i] = fmt.Sprint("#", id)
		}
	}
	return cmp.Or(strings.Join(names, "/"), "MAIN")
}

func (c *census) addInfoTable(t eventlog.InfoTable) {
	address := fmt.Sprintf("%#x", t.Address)
	parts := slices.DeleteFunc([]string{t.Name, t.Type, cmp.Or(t.Location, t.Module)}, func(s string) bool { return s == "" })
	name := text.Shorten(strings.Join(parts, " "), longestName)
	if _, sampled := c.labels.ids[address]; sampled || c.hasRoom(name) {
		c.infoTables[address] = name
	}
}

func (c *census) hasRoom(name string) bool {
	const mapEntry = 80
	c.nameBytes += len(name) + mapEntry
	return c.nameBytes <= mostNameBytes
}

// names replaces the addresses of a -hi profile, which waits for the end since
// some GHCs describe info tables after the samples. Labels stay distinct.
func (c *census) names() []string {
	for id, address := range c.labels.names {
		if name := c.infoTables[address]; name != "" {
			if _, taken := c.labels.ids[name]; taken {
				name += " " + address
			}
			c.labels.names[id], c.labels.ids[name] = name, id
		}
	}
	return c.labels.names
}
