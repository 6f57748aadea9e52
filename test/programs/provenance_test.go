package programs

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func located(t *testing.T, test func(*testing.T, subject)) {
	inBothWays(t, load(t, "optional", "located"), test)
}

func TestReportsHaveSourceLocations(t *testing.T) {
	located(t, func(t *testing.T, s subject) {
		story := filepath.Join(t.TempDir(), "story")
		for seed := range 200 {
			if o := s.play(t, "", fmt.Sprint("--seed=", seed, " --story=", story)); o.status != 0 {
				assert.Regexp(t, `waits to take MVar.*\n    at \S*located\.hs:\(?\d+`, o.stderr)
				assert.Regexp(t, `takeMVar.*\t"\S*located\.hs:`, readFile(t, story))
				return
			}
		}
		t.Fatal("no seed deadlocked")
	})
}

func TestProfileByInfoTable(t *testing.T) {
	located(t, func(t *testing.T, s subject) {
		stem := filepath.Join(t.TempDir(), "run")
		s.succeed(t, "", "-hi -l --no-automatic-heap-samples -po"+stem)
		checkProfile(t, stem+".hp")
		profile := readFile(t, stem+".hp")
		assert.Regexp(t, `\n0x[0-9a-f]+\t\d+\n`, profile)
		assert.Equal(t, 3, strings.Count(profile, "BEGIN_SAMPLE"), "the one that was asked for, between two empty ones")
		assert.Contains(t, checkEventlog(t, stem+".eventlog"), "located.hs:")
	})
}
