// Package browsertest opens pages in a real browser, for tests.
package browsertest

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

	"github.com/stretchr/testify/require"
)

// Drive opens page with script after it. The script reports by making the body's text SEEN, some
// JSON and SEEN again, which is decoded into seen.
func Drive(t *testing.T, page, script string, seen any) {
	t.Helper()
	var browser string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if browser, _ = exec.LookPath(name); browser != "" {
			break
		}
	}
	require.NotEmpty(t, browser, "no Chromium on PATH; make test installs it")
	file := filepath.Join(t.TempDir(), "page.html")
	require.NoError(t, os.WriteFile(file, []byte(page+"<script>"+script+"</script>"), 0o666))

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
	cmd := exec.CommandContext(ctx, browser, append(args, "file://"+file)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	dom, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	_, body, _ := strings.Cut(string(dom), "<body>")
	parts := strings.Split(html.UnescapeString(body), "SEEN")
	require.Len(t, parts, 3, "%.2000s", body)
	require.NoError(t, json.Unmarshal([]byte(parts[1]), seen), "%.2000s", body)
}
