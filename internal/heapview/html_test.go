package heapview

import (
	"context"
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// seen is the report of testdata/drive.js.
type seen struct {
	Errors, Labels, Found                     []string
	Images, Panels                            int
	Hover                                     string
	MarkersDrawn                              bool
	StackedTop, HiddenTop, LinesTop, FoundTop float64
	ZoomedEnd, WholeEnd                       float64
}

func browse(t *testing.T, v View) (s seen) {
	var browser string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if browser, _ = exec.LookPath(name); browser != "" {
			break
		}
	}
	require.NotEmpty(t, browser, "no Chromium on PATH; make test installs it")
	driver, err := os.ReadFile("testdata/drive.js")
	require.NoError(t, err)
	page := filepath.Join(t.TempDir(), "page.html")
	require.NoError(t, os.WriteFile(page, []byte(render(t, v, page)+"<script>"+string(driver)+"</script>"), 0o666))

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(),
		"--window-size=1280,800", "--virtual-time-budget=20000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, browser, append(args, "file://"+page)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	dom, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	_, body, _ := strings.Cut(string(dom), "<body>")
	parts := strings.Split(html.UnescapeString(body), "SEEN")
	require.Len(t, parts, 3, "%.2000s", body)
	require.NoError(t, json.Unmarshal([]byte(parts[1]), &s), "%.2000s", body)
	require.Empty(t, s.Errors)
	return s
}

func TestPageInChromium(t *testing.T) {
	p := awkward(t)
	s := browse(t, View{Profile: p})
	assert.Equal(t, awkwardLabels[:9], s.Labels[:9])
	assert.Zero(t, s.Images)
	assert.Contains(t, s.Hover, awkwardLabels[0]+": 4 kB")
	assert.True(t, s.MarkersDrawn)
	assert.Equal(t, []float64{1.8, 3}, []float64{s.ZoomedEnd, s.WholeEnd})
	assert.Equal(t, []string{"->Int"}, s.Found)
	const headroom = 1.05
	assert.InDeltaSlice(t, []float64{headroom * p.Peak().Total, headroom * (p.Peak().Total - 4000), headroom * 4000, headroom * 4 * 997},
		[]float64{s.StackedTop, s.HiddenTop, s.LinesTop, s.FoundTop}, 1)
}

func TestComparisonInChromium(t *testing.T) {
	p := awkward(t)
	s := browse(t, View{Baseline: p, Profile: parse(t, header)})
	assert.Equal(t, 2, s.Panels)
	assert.InDelta(t, 1.05*p.Peak().Total, s.StackedTop, 1, "the panels share a scale")
	assert.Equal(t, 1.8, s.ZoomedEnd, "the panels zoom together")
}
