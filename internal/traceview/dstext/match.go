package dstext

import (
	"strconv"
	"strings"
)

// numbers are what a pattern's # words matched, in order.
type numbers [2]uint64

// match reports whether words start with pattern, in which # is a decimal number
// that may have punctuation after it.
func match(words []word, pattern string) (n numbers, ok bool) {
	for i, found := 0, 0; pattern != ""; i++ {
		if i == len(words) {
			return n, false
		}
		var want string
		if want, pattern, _ = strings.Cut(pattern, " "); want == "#" {
			if n[found], ok = number(words[i].text); !ok {
				return n, false
			}
			found++
		} else if words[i].text != want {
			return n, false
		}
	}
	return n, true
}

func starts(words []word, pattern string) bool {
	_, ok := match(words, pattern)
	return ok
}

func number(s string) (uint64, bool) {
	n, err := strconv.ParseUint(strings.TrimRight(s, ":),"), 10, 64)
	if err != nil {
		return 0, false
	}
	return n, true
}

// firstLine splits words at the first line end.
func firstLine(words []word) (line, rest []word) {
	for i, w := range words {
		if w.startsLine {
			return words[:i], words[i:]
		}
	}
	return words, nil
}

func join(words []word) string {
	var b strings.Builder
	for i, w := range words {
		if i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(w.text)
		if w.label != "" {
			b.WriteString(`["` + w.label + `"]`)
		}
	}
	return b.String()
}
