package traceview

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"github.com/spindle-rts/spindle/internal/footprint"
	"github.com/spindle-rts/spindle/internal/text"
	"github.com/spindle-rts/spindle/internal/traceview/event"
)

const (
	maxMarkers  = 2000
	maxErrors   = 200
	maxMarkText = 200 // bytes
)

// Blue and orange stay apart for colour-blind readers.
var (
	activityColours = [activities]color.Color{
		idle: color.Gray{0xee}, Haskell: color.RGBA{0x00, 0x72, 0xb2, 0xff},
		GC: color.RGBA{0xe0, 0x7b, 0x00, 0xff}, Waiting: color.RGBA{0xf7, 0xd5, 0x94, 0xff},
	}
	activityNames = [activities]string{idle: "Idle", Haskell: "Haskell", GC: "GC", Waiting: "Waiting for GC"}
)

// activityName does not call a capability idle when the log would not show its threads.
func (s *Summary) activityName(a Activity) string {
	if a == idle && s.runs == 0 {
		return "Not in GC"
	}
	return activityNames[a]
}

// mark is a marker or an error.
type mark struct {
	Time  uint64 `json:"time"`
	Text  string `json:"text"`
	Error bool   `json:"error"`
}

// sketch is what a picture and a page both keep of a run, in bounded memory.
type sketch struct {
	density
	heap            footprint.Footprint
	markers, errors []mark
	// One marker in 1<<skip is kept, so that those kept span the whole run.
	skip        uint
	markersSeen uint64
}

func (k *sketch) Span(s Span) { k.add(s) }

func (k *sketch) Note(e *event.Event) {
	switch e.Kind {
	case event.HeapSize:
		k.heap.Size.Add(footprint.Point{Time: e.Time, Bytes: e.N})
	case event.HeapLive:
		k.heap.Live.Add(footprint.Point{Time: e.Time, Bytes: e.N})
	case event.Failure:
		if len(k.errors) < maxErrors {
			k.errors = append(k.errors, newMark(e))
		}
	case event.Marker:
		k.addMarker(e)
	}
}

func newMark(e *event.Event) mark {
	return mark{e.Time, text.Label(text.Clip(e.Text, maxMarkText)), e.Kind == event.Failure}
}

func (k *sketch) addMarker(e *event.Event) {
	due := k.markersSeen%(1<<k.skip) == 0
	k.markersSeen++
	if !due {
		return
	}
	if len(k.markers) == maxMarkers {
		for i := range maxMarkers / 2 {
			k.markers[i] = k.markers[2*i]
		}
		k.markers, k.skip = k.markers[:maxMarkers/2], k.skip+1
	}
	k.markers = append(k.markers, newMark(e))
}

// marks returns the markers and errors in order of time.
func (k *sketch) marks() []mark {
	all := append(append([]mark{}, k.markers...), k.errors...)
	slices.SortStableFunc(all, func(a, b mark) int { return cmp.Compare(a.Time, b.Time) })
	return all
}

// remarks says what a reader would otherwise wonder about.
func (k *sketch) remarks(s *Summary) (all []string) {
	if !s.timed {
		all = append(all, "The log has no times, so the axis counts messages (add -vt for times).")
	}
	if s.runs == 0 {
		all = append(all, "The log has no threads (-ls or -Ds records them).")
	}
	if k.skip > 0 {
		all = append(all, fmt.Sprintf("One in %d of %d markers is shown.", 1<<k.skip, k.markersSeen))
	}
	return all
}
