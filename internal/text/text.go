// Package text words the reports that are meant for people.
package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable spells out what a terminal would obey or XML would refuse: control
// characters other than tabs, changes of direction, and bytes that are not UTF-8.
func Printable(text string) string {
	return SpellOut(text, func(r rune) bool { return unicode.IsGraphic(r) || r == '\t' })
}

// Label is [Printable] for a table or a picture, where a tab has no place either.
func Label(text string) string { return SpellOut(text, unicode.IsGraphic) }

// SpellOut replaces the characters that fail ok by escapes such as \x1b.
func SpellOut(text string, ok func(rune) bool) string {
	var b strings.Builder
	for len(text) > 0 {
		r, n := utf8.DecodeRuneInString(text)
		if ok(r) && (r != utf8.RuneError || n > 1) {
			b.WriteString(text[:n])
		} else {
			quoted := strconv.QuoteToASCII(text[:n])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[n:]
	}
	return b.String()
}

// Shorten keeps at most so many characters, which must be 3 or more. It drops the
// middle, as both ends of a qualified or numbered name tell it from others.
func Shorten(text string, most int) string {
	runes := []rune(text)
	if len(runes) <= most {
		return text
	}
	head := (most - 3) / 2
	return string(runes[:head]) + "..." + string(runes[len(runes)-(most-3-head):])
}

// Clip keeps the first bytes of text, without splitting a character.
func Clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	for bytes > 0 && !utf8.RuneStart(text[bytes]) {
		bytes--
	}
	return text[:bytes] + "…"
}

// Plural counts a regular noun.
func Plural[N int | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "y"); ok && strings.TrimRight(stem, "aeiou") == stem {
		noun = stem + "ie"
	}
	return fmt.Sprint(n, " ", noun, "s")
}

// ByteUnit chooses the decimal unit in which to show sizes up to most.
func ByteUnit(most float64) (factor float64, name string) {
	factor, name = 1, "B"
	for _, larger := range []string{"kB", "MB", "GB", "TB", "PB"} {
		if most < 1000*factor {
			break
		}
		factor, name = 1000*factor, larger
	}
	return factor, name
}

// Bytes spells an amount in the unit that suits it.
func Bytes[N int64 | uint64](n N) string {
	factor, unit := ByteUnit(math.Abs(float64(n)))
	if factor == 1 {
		return fmt.Sprint(n, " ", unit)
	}
	return fmt.Sprintf("%.1f %s", float64(n)/factor, unit)
}
