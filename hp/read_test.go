package hp_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/hp"
)

const (
	header = "JOB \"a\"\"b\"\nDATE \"today\"\nSAMPLE_UNIT \"seconds\"\nVALUE_UNIT \"bytes\"\n"
	body   = "BEGIN_SAMPLE 0.25\nTHUNK\t16\n<a & \"b\"> é 1\t8\nTHUNK\t4\nEND_SAMPLE 0.25\nMARK 0.3\n" +
		"BEGIN_SAMPLE 0.25\nMARK\t1\nEND_SAMPLE\t2\n  indented 3\nEND_SAMPLE 0.25\n"
)

type sample struct {
	time  float64
	bands []hp.Band
}

type profile struct {
	header  hp.Header
	samples []sample
	marks   []float64
	cut     bool
}

func read(in io.Reader) (p profile, err error) {
	r, err := hp.NewReader(in)
	for err == nil {
		var s *hp.Sample
		if s, err = r.Next(); err == io.EOF {
			return profile{r.Header, p.samples, r.Marks(), r.Cut()}, nil
		} else if err == nil {
			var bands []hp.Band
			for _, e := range s.Entries {
				bands = append(bands, hp.Band{Label: r.Labels()[e.Label], Value: float64(e.Value)})
			}
			p.samples = append(p.samples, sample{s.Time, bands})
		}
	}
	return p, err
}

func mustRead(t *testing.T, text string) profile {
	t.Helper()
	p, err := read(strings.NewReader(text))
	require.NoError(t, err, "%q", text)
	return p
}

func (p profile) String() string {
	b := p.header.AppendTo(nil)
	for _, s := range p.samples {
		b = hp.AppendSample(b, s.time, s.bands)
	}
	return string(b)
}

func TestOrdinaryForms(t *testing.T) {
	want := profile{
		header: hp.Header{Job: `a"b`, Date: "today", SampleUnit: "seconds", ValueUnit: "bytes"},
		samples: []sample{
			{0.25, []hp.Band{{"THUNK", 20}, {`<a & "b"> é 1`, 8}}},
			{0.25, []hp.Band{{"MARK", 1}, {"END_SAMPLE", 2}, {"indented", 3}}},
		},
		marks: []float64{0.3},
	}
	text := header + body
	for name, variant := range map[string]string{
		"plain":            text,
		"CRLF and BOM":     "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"blank lines":      strings.ReplaceAll(text, "\n", " \n\n"),
		"no final newline": strings.TrimSpace(text),
	} {
		assert.Equal(t, want, mustRead(t, variant), name)
	}
	assert.Equal(t, "a\nb", mustRead(t, strings.Replace(header, `""`, "\n", 1)).header.Job)
	assert.Equal(t, profile{header: want.header}, mustRead(t, header))
}

func TestNegativeTimes(t *testing.T) {
	p := mustRead(t, header+"BEGIN_SAMPLE -0.001730\na\t8\nEND_SAMPLE -0.001730\nMARK -1\n")
	assert.Equal(t, []sample{{-0.00173, []hp.Band{{"a", 8}}}}, p.samples)
	assert.Equal(t, []float64{-1}, p.marks)
}

func TestCutAnywhere(t *testing.T) {
	text := header + strings.Replace(body, "END_SAMPLE\t2\n", "", 1)
	whole := mustRead(t, text).samples
	for n := range len(text) {
		p := mustRead(t, text[:n])
		require.Len(t, p.samples, strings.Count(text[:n], "END_SAMPLE"), "%q", text[:n])
		for i, s := range p.samples {
			require.Equal(t, whole[i], s)
		}
		rest := strings.TrimPrefix(text[n:], "\n")
		if rest != "" && !strings.HasPrefix(rest, "BEGIN") && !strings.HasPrefix(rest, "MARK ") {
			require.True(t, p.cut, "%q", text[:n])
		}
	}
}

func TestRefusals(t *testing.T) {
	const begin = header + "BEGIN_SAMPLE 1.0\n"
	for text, want := range map[string]string{
		"hello":                             "line 1: expected JOB",
		"\xff\xfeJ\x00":                     "line 1: the file is in UTF-16",
		"JOB \"a\nDATE \"b\"\n":             "line 1: JOB has no closing quote",
		"JOB \"a\"\rDATE \"b\"\r":           "line 1: lines end in CR alone",
		header + header:                     "line 5: a second profile",
		header + "THUNK\t1\n":               "line 5: expected BEGIN_SAMPLE",
		header + "BEGIN_SAMPLE 0,5\n":       "line 5: the time \"0,5\" has a comma",
		header + "BEGIN_SAMPLE NaN\n":       "line 5: BEGIN_SAMPLE needs a time",
		header + "MARK -Inf\n":              "line 5: MARK needs a time",
		begin + "BEGIN_SAMPLE 2.0\n":        "line 6: BEGIN_SAMPLE within the sample begun at line 5",
		begin + "a\t-1\n":                   "line 6: expected a label",
		begin + "a\t1.5\n":                  "line 6: expected a label",
		begin + "\x1b[2J\n":                 `found "\x1b[2J"`,
		begin + "a\t18446744073709551617\n": "line 6: the size of \"a\" is over",
	} {
		_, err := read(strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
	broken := errors.New("broken")
	_, err := read(io.MultiReader(strings.NewReader(begin), iotest.ErrReader(broken)))
	assert.ErrorIs(t, err, broken)
}

func TestLimitsRefuseWithoutReadingOn(t *testing.T) {
	var labels strings.Builder
	for i := range 2 * hp.MaxLabels {
		fmt.Fprintf(&labels, "l%d\t1\n", i)
	}
	for want, text := range map[string]string{"bytes in a line": strings.Repeat("x", 4*hp.MaxLine), "distinct labels": labels.String()} {
		in := strings.NewReader(header + "BEGIN_SAMPLE 1.0\n" + text)
		_, err := read(in)
		assert.ErrorContains(t, err, want)
		assert.Greater(t, in.Len(), len(text)/3)
	}
}

func TestRoundTrip(t *testing.T) {
	pieces := []string{"a", "7", " ", "\t", `"`, "<", "é", "\u00a0", "\xff", "MARK", "END_SAMPLE", "(", "."}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		text := func() (s string) {
			for range random.IntN(5) {
				s += pieces[random.IntN(len(pieces))]
			}
			return s
		}
		want := profile{header: hp.Header{Job: text(), Date: text(), SampleUnit: text(), ValueUnit: text()}}
		for range random.IntN(6) {
			s, seen := sample{time: float64(random.IntN(1e9)) / 1e6}, map[string]bool{"": true}
			for range random.IntN(10) {
				if label := strings.Trim(text(), " \t"); !seen[label] {
					seen[label] = true
					s.bands = append(s.bands, hp.Band{Label: label, Value: float64(random.Uint64N(hp.MaxValue) >> random.IntN(54))})
				}
			}
			want.samples = append(want.samples, s)
		}
		require.Equal(t, want, mustRead(t, want.String()), "seed %d", seed)
	}
}

// FuzzReader checks that a refusal names its line, and that what is accepted
// survives being written and read again.
func FuzzReader(f *testing.F) {
	f.Add(header + body)
	f.Add("\ufeff" + strings.ReplaceAll(header+body[:40], "\n", "\r\n"))
	f.Fuzz(func(t *testing.T, text string) {
		p, err := read(strings.NewReader(text))
		if err != nil {
			var syntax *hp.SyntaxError
			require.ErrorAs(t, err, &syntax)
			require.Positive(t, syntax.Line)
			return
		}
		if len(text) > hp.MaxLine/4 {
			return // Doubling its quotes could take a line over the limit.
		}
		again := mustRead(t, p.String())
		require.Len(t, again.samples, len(p.samples))
		for i, s := range p.samples {
			require.Equal(t, s.bands, again.samples[i].bands)
			require.InDelta(t, s.time, again.samples[i].time, 1e-3)
		}
	})
}
