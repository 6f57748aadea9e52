package traceview

import (
	"bytes"
	"image/color"
	"image/png"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/eventlog"
	"github.com/spindle-rts/spindle/internal/browsertest"
	"github.com/spindle-rts/spindle/internal/traceview/event"
)

func TestPicturePaintsWaiting(t *testing.T) {
	var out bytes.Buffer
	read(t, twoCapabilities(), NewPicture(&out, "png", 0))
	picture, err := png.Decode(&out)
	require.NoError(t, err)
	// The last lane is just above the axis, and a point is two pixels.
	y := picture.Bounds().Dy() - 2*(axisHeight+20)
	for at, want := range map[float64]Activity{0.3: idle, 0.55: GC, 0.85: Waiting} {
		assert.Equal(t, color.RGBAModel.Convert(activityColours[want]), color.RGBAModel.Convert(picture.At(int(2*(plotLeft+at*plotWidth)), y)), at)
	}
}

func TestPictureOverprintsNoText(t *testing.T) {
	const overlaps = `
		const texts = [...document.querySelectorAll("text")], sheet = document.querySelector("svg").getBoundingClientRect();
		const boxes = texts.map(e => e.getBoundingClientRect());
		const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
		const bad = texts.filter((_, i) => boxes[i].left < sheet.left || boxes[i].right > sheet.right || boxes.some(b => meet(boxes[i], b)));
		document.body.textContent = "SEEN" + JSON.stringify({ texts: texts.length, bad: bad.map(e => e.textContent) }) + "SEEN";`
	var many eventlog.Block
	many.Event(eventlog.CapCreate, 0).U16(event.MaxCaps - 1)
	for name, log := range map[string][]byte{"markers": longRun(2000), "capabilities": logOf(&many), "empty": logOf()} {
		var out bytes.Buffer
		read(t, log, Window{NewPicture(&out, "svg", 0), 0, math.MaxUint64})
		var seen struct {
			Texts int
			Bad   []string
		}
		browsertest.Drive(t, "<body>"+out.String(), overlaps, &seen)
		assert.Greater(t, seen.Texts, 5, name)
		assert.Empty(t, seen.Bad, name)
	}
}
