package traceview

import (
	"embed"
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spindle-rts/spindle/internal/footprint"
	"github.com/spindle-rts/spindle/internal/text"
	"github.com/spindle-rts/spindle/internal/webpage"
)

//go:embed page
var pageFiles embed.FS

// pageSpanBytes is the most that a page spends on single spans. A longer run is shown
// from its density, so that the page opens at once whatever the log.
const pageSpanBytes = 4 << 20

// spanKind is what many spans have in common.
type spanKind struct {
	Activity Activity `json:"activity"`
	Label    string   `json:"label,omitempty"`
	Reason   string   `json:"reason,omitempty"`
}

// pageLane has four numbers for each span, as JSON: the gap before it, its length, its
// kind and its thread.
type pageLane struct {
	numbers []byte
	end     uint64
}

type page struct {
	sketch
	out   io.Writer
	lanes []pageLane
	kinds map[spanKind]uint64
	bytes int
}

// NewPage returns a Timeline that writes the run, from a time on, as one HTML file.
func NewPage(out io.Writer, from uint64) Timeline {
	return &page{sketch: sketch{density: newDensity(from)}, out: out, kinds: map[spanKind]uint64{}}
}

func (p *page) Span(s Span) {
	p.add(s)
	if p.bytes > pageSpanBytes {
		return
	}
	kind := spanKind{Activity: s.Activity}
	if s.Activity == Haskell {
		kind.Label, kind.Reason = text.Label(s.Label), s.Reason.String()
	}
	index, known := p.kinds[kind]
	if !known {
		index = uint64(len(p.kinds))
		p.kinds[kind] = index
		encoded, _ := json.Marshal(kind) // No such struct fails.
		p.bytes += len(encoded)
	}
	for len(p.lanes) <= s.Cap {
		p.lanes = append(p.lanes, pageLane{})
	}
	lane := &p.lanes[s.Cap]
	p.bytes -= len(lane.numbers)
	for _, n := range [...]uint64{elapsed(lane.end, s.Start), s.End - s.Start, index, s.Thread} {
		lane.numbers = append(strconv.AppendUint(lane.numbers, n, 10), ',')
	}
	lane.end = s.End
	p.bytes += len(lane.numbers)
}

type pageActivity struct {
	Name   string `json:"name"`
	Colour string `json:"colour"`
}

type pageFinding struct {
	Fact   string `json:"fact"`
	Advice string `json:"advice"`
	Start  uint64 `json:"start"`
	End    uint64 `json:"end"`
}

// pageData has its times in nanoseconds.
type pageData struct {
	Title      string            `json:"title"`
	Overview   string            `json:"-"`
	Remarks    []string          `json:"-"`
	Timed      bool              `json:"timed"`
	Start      uint64            `json:"start"`
	End        uint64            `json:"end"`
	Activities []pageActivity    `json:"activities"`
	Findings   []pageFinding     `json:"findings"`
	Marks      []mark            `json:"marks"`
	Footprint  []footprint.Table `json:"footprint"`

	// A page has either Spans and Kinds, or the rest.
	Spans []json.RawMessage `json:"spans"`
	Kinds []spanKind        `json:"kinds"`
	// Cells has a byte for each activity but idleness in each column: its share of 255.
	Cells  [][]byte `json:"cells"`
	Origin uint64   `json:"origin"`
	Column uint64   `json:"column"`
}

func (p *page) Finish(s *Summary) error {
	var overview strings.Builder
	s.printOverview(&overview)
	data := pageData{
		Title: text.Label(s.title()), Overview: overview.String(), Remarks: p.remarks(s), Timed: s.timed,
		Start: s.shown.start, End: s.shown.end, Findings: []pageFinding{}, Marks: p.marks(), Footprint: p.heap.Tables(1),
	}
	for _, w := range s.Warnings {
		data.Remarks = append(data.Remarks, "Warning: "+text.Label(w)+".")
	}
	for a := range activities {
		data.Activities = append(data.Activities, pageActivity{s.activityName(a), webpage.Hex(activityColours[a])})
	}
	for _, f := range s.findings() {
		data.Findings = append(data.Findings, pageFinding{f.fact, f.advice, f.when.start, f.when.end})
	}
	if p.bytes <= pageSpanBytes {
		p.putSpans(&data, len(s.caps))
	} else {
		p.putCells(&data, len(s.caps))
	}
	return webpage.Write(p.out, pageFiles, data)
}

func (p *page) putSpans(data *pageData, lanes int) {
	data.Spans, data.Kinds = make([]json.RawMessage, lanes), make([]spanKind, len(p.kinds))
	for c := range lanes {
		numbers := ""
		if c < len(p.lanes) {
			numbers = strings.TrimSuffix(string(p.lanes[c].numbers), ",")
		}
		data.Spans[c] = json.RawMessage("[" + numbers + "]")
	}
	for kind, i := range p.kinds {
		data.Kinds[i] = kind
	}
}

func (p *page) putCells(data *pageData, lanes int) {
	p.cover(lanes, data.End)
	data.Origin, data.Column = p.origin, 1<<p.shift
	for _, row := range p.rows {
		cells := make([]byte, 0, len(row)*int(activities-1))
		for _, cell := range row {
			// Rounding the running sum keeps a full column full.
			sum, given := uint64(0), 0.0
			for _, t := range cell[Haskell:] {
				sum += t
				upTo := math.Round(255 * float64(sum) / float64(data.Column))
				cells, given = append(cells, byte(upTo-given)), upTo
			}
		}
		data.Cells = append(data.Cells, cells)
	}
}
