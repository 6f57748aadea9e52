package heapview

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spindle-rts/spindle/hp"
	"github.com/spindle-rts/spindle/internal/text"
)

// hp2psLongest keeps a word within hp2ps's buffer of 5,000 bytes, even at four
// bytes a character.
const hp2psLongest = 1200

// WriteHP writes the profile in the form that stock hp2ps accepts.
func (p *Profile) WriteHP(w io.Writer) error {
	h := p.Header
	for _, field := range []*string{&h.Job, &h.Date, &h.SampleUnit, &h.ValueUnit} {
		*field = text.Shorten(text.Label(*field), hp2psLongest)
	}
	samples, marks, labels := p.Samples, p.Marks, p.hp2psLabels()
	if len(samples) == 0 {
		samples = []Sample{{}} // hp2ps refuses a file with none.
	}
	// The writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	_, _ = out.Write(h.AppendTo(nil))
	var bands []hp.Band
	for _, s := range samples {
		for ; len(marks) > 0 && marks[0].Time < s.Time; marks = marks[1:] {
			fmt.Fprintf(out, "MARK %f\n", marks[0].Time)
		}
		bands = bands[:0]
		for band, size := range s.Sizes() {
			bands = append(bands, hp.Band{Label: labels[band], Value: float64(size)})
		}
		_, _ = out.Write(hp.AppendSample(out.AvailableBuffer(), s.Time, bands))
	}
	for _, m := range marks {
		fmt.Fprintf(out, "MARK %f\n", m.Time)
	}
	return out.Flush()
}

// hp2psLabels gives each band a word of its own. A label that is one keeps it.
func (p *Profile) hp2psLabels() []string {
	words, taken, clashes := make([]string, len(p.Bands)), map[string]bool{}, 0
	for _, b := range p.Bands {
		taken[b.Label] = true
	}
	for i, b := range p.Bands {
		word := Word(b.Label)
		for words[i] = word; word != b.Label && taken[words[i]]; {
			clashes++
			words[i] = fmt.Sprint(word, "~", clashes)
		}
		taken[words[i]] = true
	}
	return words
}

// Word turns a label into what hp2ps reads as one identifier.
func Word(label string) string {
	word := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return '_'
		}
		return r
	}, text.Shorten(text.Label(label), hp2psLongest))
	switch word {
	case "", "JOB", "DATE", "SAMPLE_UNIT", "VALUE_UNIT", "MARK", "BEGIN_SAMPLE", "END_SAMPLE":
		return word + "_"
	}
	if word[0] == '"' {
		return "_" + word
	}
	return word
}
