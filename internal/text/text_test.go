package text

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpelling(t *testing.T) {
	const raw = "é\t\"\x1b\xff\u202e\ufffd"
	assert.Equal(t, "é\t\"\\x1b\\xff\\u202e\ufffd", Printable(raw))
	assert.Equal(t, "é\\t\"\\x1b\\xff\\u202e\ufffd", Label(raw))
}

func TestShortening(t *testing.T) {
	assert.Equal(t, "αβ...ηθ", Shorten("αβγδεζηθ", 7))
	assert.Equal(t, "αβ…", Clip("αβγδ", 5))
}

func TestPlural(t *testing.T) {
	assert.Equal(t, []string{"1 capability", "2 capabilities", "2 delays", "0 runs"},
		[]string{Plural(1, "capability"), Plural(2, "capability"), Plural(2, "delay"), Plural(0, "run")})
}
