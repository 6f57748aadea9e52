package heapview

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable spells out what a terminal would obey or XML would refuse: control
// characters, changes of direction, and bytes that are not UTF-8.
func Printable(s string) string { return spellOut(s, unicode.IsGraphic) }

// spellOut replaces the characters that fail ok by escapes such as \x1b.
func spellOut(s string, ok func(rune) bool) string {
	var b strings.Builder
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		if ok(r) && (r != utf8.RuneError || n > 1) {
			b.WriteString(s[:n])
		} else {
			quoted := strconv.QuoteToASCII(s[:n])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[n:]
	}
	return b.String()
}

// shorten drops the middle, as both ends of a qualified name tell bands apart.
func shorten(s string, most int) string {
	runes := []rune(s)
	if len(runes) <= most {
		return s
	}
	head := (most - 3) / 2
	return string(runes[:head]) + "..." + string(runes[len(runes)-(most-3-head):])
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// scale chooses the multiple of unit in which to show amounts up to most.
func scale(most float64, unit string) (factor float64, name string) {
	if unit != "bytes" {
		return 1, Printable(unit)
	}
	factor, name = 1, "B"
	for _, larger := range []string{"kB", "MB", "GB", "TB", "PB"} {
		if most < 1000*factor {
			break
		}
		factor, name = 1000*factor, larger
	}
	return factor, name
}

func (p *Profile) amount(v float64) string {
	factor, name := scale(max(v, -v), p.ValueUnit)
	if factor == 1 {
		return fmt.Sprintf("%.0f %s", v, name)
	}
	return fmt.Sprintf("%.1f %s", v/factor, name)
}

func (p *Profile) moment(t float64) string {
	return fmt.Sprintf("%.4g %s", t, Printable(p.SampleUnit))
}

func decimal(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
