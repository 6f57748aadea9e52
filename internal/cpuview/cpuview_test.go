package cpuview

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/browsertest"
)

// Every later release must read this.
const version1 = `{"format":"spindle-cpu","version":1,"program":"p","seconds":1,"period_ns":5000000,"lost":0,
"places":[{"function":"Main.hot","file":"Main.hs","line":7},{"function":"Main.<img src=x>"},{"function":"[collector]"}],
"samples":[{"stack":[0,1],"label":"</script>\u001b","ticks":150},{"stack":[2],"ticks":50}]}
`

func render(t *testing.T, name string) string {
	p, err := Read(strings.NewReader(version1))
	require.NoError(t, err)
	format, err := FormatFor(name)
	require.NoError(t, err)
	var out bytes.Buffer
	require.NoError(t, format(&out, p))
	return out.String()
}

func TestTable(t *testing.T) {
	table := render(t, "")
	require.Contains(t, table, "p used 1.00 s of CPU")
	require.Contains(t, table, "75.0%   75.0%  Main.hot (Main.hs:7)")
	require.Contains(t, table, `75.0%  </script>\x1b`)
}

func TestPprof(t *testing.T) {
	p, err := profile.ParseData([]byte(render(t, "cpu.pb.gz")))
	require.NoError(t, err)
	s := p.Sample[0]
	require.Equal(t, []any{"Main.hot", int64(7), int64(750e6), "</script>\x1b"}, []any{s.Location[0].Line[0].Function.Name, s.Location[0].Line[0].Line, s.Value[1], s.Label["thread"][0]})
}

func TestFlamesInChromium(t *testing.T) {
	const script = `
const boxes = () => [...document.querySelectorAll('#flames div')];
const widths = () => Object.fromEntries(boxes().map(b => [b.textContent, b.style.width]));
const seen = {Whole: widths(), Images: document.images.length, Labels: [...document.querySelectorAll('option')].map(o => o.text)};
boxes().find(b => b.textContent === 'Main.hot').click();
seen.Zoomed = widths();
document.body.textContent = 'SE' + 'EN' + JSON.stringify(seen) + 'SE' + 'EN';`
	var seen struct {
		Whole, Zoomed map[string]string
		Images        int
		Labels        []string
	}
	browsertest.Drive(t, render(t, "cpu.html"), script, &seen)
	require.Equal(t, map[string]string{"all": "100%", "Main.<img src=x>": "75%", "Main.hot": "75%", "[collector]": "25%"}, seen.Whole)
	require.Equal(t, map[string]string{"all": "100%", "Main.<img src=x>": "100%", "Main.hot": "100%"}, seen.Zoomed)
	require.Equal(t, []string{"all", "(no label)", `</script>\x1b`}, seen.Labels)
	require.Zero(t, seen.Images)
}

func TestReadSaysWhatIsWrong(t *testing.T) {
	_, err := Read(strings.NewReader("\uFEFF" + strings.ReplaceAll(version1, "\n", "\r\n")))
	require.NoError(t, err)
	for message, file := range map[string]string{
		"empty": "", "cut short": version1[:100], "not a profile": "JOB", "version 2": strings.Replace(version1, `:1,`, `:2,`, 1),
		"out of range": strings.Replace(version1, "[2]", "[3]", 1),
	} {
		_, err := Read(strings.NewReader(file))
		require.ErrorContains(t, err, message)
	}
}
