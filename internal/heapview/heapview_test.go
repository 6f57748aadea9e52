package heapview

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"image/png"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/hp"
	"github.com/spindle-rts/spindle/internal/webpage"
)

type sizes = map[string]uint64

const header = "JOB \"</title>a \"\"job\"\"\"\nDATE \"today\"\nSAMPLE_UNIT \"seconds\"\nVALUE_UNIT \"bytes\"\n"

var awkwardLabels = []string{
	"</script><img src=x onerror=alert(1)>", `) show quit (\`, "=1+1", "->Int", "a b", "a_b", `"q"`, "MARK",
	"é & λ 漢", "\x1b[2J\xff\u202e", strings.Repeat("long", 2000),
}

func sampleText(time float64, bands ...hp.Band) string {
	return string(hp.AppendSample(nil, time, bands))
}

func parse(t testing.TB, text string) *Profile {
	t.Helper()
	p, err := Read("test.hp", strings.NewReader(text))
	require.NoError(t, err)
	return p
}

// awkward is out of order and cut, and has labels that mean something elsewhere.
func awkward(t testing.TB) *Profile {
	text := header + "MARK 1.5\n"
	for _, time := range []float64{0, 2, 1, 3} {
		var bands []hp.Band
		for i, label := range awkwardLabels {
			bands = append(bands, hp.Band{Label: label, Value: (time + 1) * float64(1000-i)})
		}
		text += sampleText(time, bands...)
	}
	return parse(t, text+"BEGIN_SAMPLE 4.0\nunseen\t1\n")
}

func render(t testing.TB, v View, path string) string {
	t.Helper()
	format, err := FormatFor(path, v.Baseline != nil)
	require.NoError(t, err)
	v.Top = 15
	var b strings.Builder
	require.NoError(t, format(v, &b))
	return b.String()
}

func sizesOf(p *Profile, i int) sizes {
	m := sizes{}
	for band, size := range p.Samples[i].Sizes() {
		m[p.Bands[band].Label] = size
	}
	return m
}

func TestSortsAndWarns(t *testing.T) {
	p := awkward(t)
	require.Len(t, p.Samples, 4)
	for i := range p.Samples {
		assert.EqualValues(t, i, p.Samples[i].Time)
		assert.EqualValues(t, 998*(i+1), sizesOf(p, i)["=1+1"])
	}
	assert.Len(t, p.Bands, len(awkwardLabels), "a cut sample adds no band")
	assert.InDelta(t, 2500, p.Bands[0].Mean, 1e-6)
	require.Len(t, p.Warnings, 2)
	assert.Regexp(t, "^line 32: time goes back from 2 to 1.*forkProcess", p.Warnings[0])
	assert.Contains(t, p.Warnings[1], "4 whole samples")
}

func TestClockThatRunsBackwards(t *testing.T) {
	file := header
	for i, time := range []float64{0, 0.002, -0.01, -0.007, -0.5, -0.499} {
		file += sampleText(time, hp.Band{Label: "a", Value: float64(i)})
		if i == 2 {
			file += "MARK -0.02\n"
		}
	}
	p := parse(t, file)
	for i, want := range []float64{0, 0.002, 0.004, 0.007, 0.009, 0.010} {
		assert.Equal(t, []float64{want, float64(i)}, []float64{p.Samples[i].Time, p.Samples[i].Total})
	}
	assert.Equal(t, []Mark{{Time: 0.004}}, p.Marks)
	require.Len(t, p.Warnings, 1)
	assert.Contains(t, p.Warnings[0], "line 11: the time -0.01 is negative")
	assert.Empty(t, parse(t, render(t, View{Profile: p}, "x.hp")).Warnings)
}

func TestNeighboursDifferInColour(t *testing.T) {
	bands := make([]Band, mostLayers)
	for i := range bands {
		bands[i].Label = fmt.Sprint("(", i, ")band", i/2) // Pairs have the same first choice.
	}
	series := Layers(bands, len(bands))
	for i, s := range series[1:] {
		assert.Greater(t, toOklab(s.Colour).distance(toOklab(series[i].Colour)), 0.14, s.Label)
	}
	assert.Equal(t, Colour("band0"), series[len(series)-1].Colour)
}

func TestGrowing(t *testing.T) {
	text := header
	for i := range 80 {
		text += sampleText(float64(i), hp.Band{Label: "leak", Value: float64(100*i + 300*(i%16))},
			hp.Band{Label: "sawtooth", Value: float64(1000 * (i % 10))}, hp.Band{Label: "step", Value: float64(5000 * (i / 55))},
			hp.Band{Label: "tiny", Value: float64(i)}, hp.Band{Label: "plateau", Value: float64(100 * min(i, 48))})
	}
	growing, enough := parse(t, text+sampleText(80, hp.Band{Label: "leak", Value: 1})+sampleText(81)).Growing()
	require.True(t, enough)
	require.Len(t, growing, 1)
	assert.Equal(t, "leak", growing[0].Label)
}

func TestLabelsStayText(t *testing.T) {
	v := View{Profile: awkward(t)}
	for _, path := range []string{"", "x.svg", "x.csv", "x.eps", "x.html", "x.hp"} {
		out := render(t, v, path)
		for _, raw := range []string{"\x1b", "\xff", "\u202e"} {
			assert.False(t, strings.Contains(out, raw), "%q in %q", raw, path)
		}
	}

	var texts []string
	for svg := xml.NewDecoder(strings.NewReader(render(t, v, "x.svg"))); ; {
		token, err := svg.Token()
		if err == io.EOF {
			break
		}
		require.NoError(t, err)
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	assert.Subset(t, texts, awkwardLabels[:9])

	eps := render(t, v, "x.eps")
	assert.Contains(t, eps, `(\) show quit \(\\) show`)
	assert.Contains(t, eps, `(\351 & \\u03bb \\u6f22) show`)

	rows, err := csv.NewReader(strings.NewReader(render(t, v, "x.csv"))).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"0", "0", "'=1+1", "998"}, {"0", "0", "'->Int", "997"}}, rows[3:5])
}

func TestEveryFormatTakesEveryShape(t *testing.T) {
	one := sampleText(0, hp.Band{Label: "a", Value: 1})
	views := []View{{Profile: awkward(t), Baseline: parse(t, "")}}
	for _, text := range []string{"", header + sampleText(0), header + one, header + one + one} {
		views = append(views, View{Profile: parse(t, text)})
	}
	for _, v := range views {
		for _, path := range []string{"", "x.SVG", "x.eps", "x.html", "x.csv"} {
			assert.NotEmpty(t, render(t, v, path))
		}
		assert.True(t, json.Valid([]byte(render(t, v, "x.json"))))
		assert.True(t, strings.HasPrefix(render(t, v, "x.pdf"), "%PDF"))
		_, err := png.DecodeConfig(strings.NewReader(render(t, v, "x.png")))
		assert.NoError(t, err)
	}
}

func TestJSON(t *testing.T) {
	assert.JSONEq(t, fmt.Sprintf(`{"job": "</title>a \"job\"", "date": "today", "sampleUnit": "seconds", "valueUnit": "bytes",
		"peak": {"time": 1, "total": 8}, "bands": [{"label": "a", "colour": %q, "peak": 8, "mean": 4}],
		"growing": [], "markers": [{"time": 2, "text": ""}], "warnings": [],
		"samples": [{"time": 0, "total": 0, "sizes": []}, {"time": 1, "total": 8, "sizes": [[0, 8]]}]}`, webpage.Hex(Colour("a"))),
		render(t, View{Profile: parse(t, header+sampleText(0)+sampleText(1, hp.Band{Label: "a", Value: 8})+"MARK 2\n")}, "x.json"))
}

func TestStockHp2psAcceptsTheRepair(t *testing.T) {
	for _, p := range []*Profile{awkward(t), parse(t, "")} {
		repaired := render(t, View{Profile: p}, "x.hp")
		cmd := exec.CommandContext(t.Context(), "hp2ps")
		cmd.Stdin, cmd.Dir = strings.NewReader(repaired), t.TempDir()
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)

		again := parse(t, repaired)
		assert.Empty(t, again.Warnings)
		assert.Len(t, again.Bands, len(p.Bands), "labels stay distinct")
		assert.Equal(t, p.Marks, again.Marks)
		for i, s := range p.Samples {
			assert.Equal(t, s.Total, again.Samples[i].Total)
		}
	}
}

func TestCompareMatchesRenumberedCostCentres(t *testing.T) {
	before := parse(t, header+sampleText(1, hp.Band{Label: "(1)f", Value: 10}, hp.Band{Label: "(2)f", Value: 5}, hp.Band{Label: "gone", Value: 3}))
	after := parse(t, header+sampleText(1, hp.Band{Label: "(9)f", Value: 40}, hp.Band{Label: "(,)", Value: 1}))
	v := View{Profile: after, Baseline: before}
	assert.Equal(t, "band,peak_before,peak_after,mean_before,mean_after\nf,15,40,15,40\ngone,3,0,3,0\n\"(,)\",0,1,0,1\n", render(t, v, "x.csv"))
	assert.Contains(t, render(t, v, ""), "Peak: 18 B -> 41 B (+23 B)")
	assert.Equal(t, Colour("(1)f"), Colour("(9)f"))

	after.ValueUnit = "words"
	_, err := Compare(before, after)
	assert.ErrorContains(t, err, "cannot compare")
}

func TestThinningKeepsSpikes(t *testing.T) {
	samples := make([]Sample, 10_000)
	for i := range samples {
		samples[i] = Sample{Time: float64(i), Total: 5}
	}
	samples[4321].Total, samples[4322].Total = 9, 1
	kept := thin(samples, 100)
	assert.LessOrEqual(t, len(kept), 100)
	assert.Subset(t, kept, []Sample{samples[0], samples[4321], samples[4322], samples[9999]})
}

// synthetic returns a profile whose samples each hold a window of the labels.
func synthetic(labels, perSample, samples int) []byte {
	b := []byte(header)
	bands := make([]hp.Band, labels)
	for i := range bands {
		bands[i].Label = fmt.Sprintf("main:Data.Module%d.Con%d", i%50, i)
	}
	for n := range samples {
		window := bands[n%(labels-perSample+1):][:perSample]
		for i := range window {
			window[i].Value = float64(8 * (1 + (n*(i%7)+(n*7919+i*104729)%5000)*100/(i+1)))
		}
		b = hp.AppendSample(b, float64(n)/100, window)
	}
	return b
}

// All that is ever allocated bounds the peak. A dense table would take 800 MB.
func TestSparseProfileStaysSmall(t *testing.T) {
	in := bytes.NewReader(synthetic(10_000, 20, 10_000))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	p, err := Read("sparse.hp", in)
	require.NoError(t, err)
	require.Len(t, p.Bands, 10_000)
	for _, path := range []string{"", "x.svg", "x.html", "x.json"} {
		render(t, View{Profile: p}, path)
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(300e6))
}
