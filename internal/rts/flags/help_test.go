package flags

import (
	goflag "flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = goflag.Bool("update", false, "rewrite the table in docs/flags.md")

func TestEveryRowIsReachableAndInTheHelp(t *testing.T) {
	text := refused(t, program("+RTS -?"))
	for _, s := range table {
		for i := range s.flags {
			f := &s.flags[i]
			arg := f.name
			if f.value != "" {
				arg += "1"
			}
			found, _ := lookup(arg)
			assert.Same(t, f, found, arg)
			assert.Contains(t, text, "\n  "+f.name+f.value)
		}
	}
}

func TestInfo(t *testing.T) {
	p := program("+RTS --info -Ax")
	p.Linked = `-t"a\b`
	_, exit := Parse(p)
	require.NotNil(t, exit)
	assert.Zero(t, exit.Code)
	assert.Empty(t, exit.Stderr)
	assert.Regexp(t, `^ \[\("GHC RTS", "YES"\)\n( ,\(".+", ".*"\)\n)+ \]\n$`, exit.Stdout)
	for _, pair := range []string{
		`("GHC version", "9.0.2")`, `("RTS way", "rts_thr")`, `("Word size", "64")`,
		`("Flag -with-rtsopts", "-t\"a\\b")`, `("RTS implementation", "spindle")`,
	} {
		assert.Contains(t, exit.Stdout, pair)
	}
}

func TestDocs(t *testing.T) {
	const (
		path   = "../../../docs/flags.md"
		marker = "<!-- Generated from here on: go test ./internal/rts/flags -run TestDocs -update -->\n"
	)
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	prose, _, found := strings.Cut(string(page), marker)
	require.True(t, found, "the page has lost its marker")

	want := prose + marker + markdownTable()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
		return
	}
	assert.Equal(t, want, string(page), "run this test with -update")
}

func markdownTable() string {
	var b strings.Builder
	b.WriteString("\n| Flag | Status | Meaning | Needs |\n|---|---|---|---|\n")
	for _, s := range table {
		fmt.Fprintf(&b, "| **%s** | | | |\n", s.title)
		for _, f := range s.flags {
			var needs []string
			if f.threaded {
				needs = append(needs, "`-threaded`")
			}
			if f.profiled {
				needs = append(needs, "`-prof`")
			}
			switch f.safety {
			case restricted:
				needs = append(needs, "`-rtsopts`")
			case safeAlone:
				needs = append(needs, "`-rtsopts` to name a file")
			}
			fmt.Fprintf(&b, "| `%s` | %s | %s | %s |\n",
				strings.ReplaceAll(f.name+f.value, "|", `\|`), f.status, f.help, strings.Join(needs, ", "))
		}
	}
	return b.String()
}
