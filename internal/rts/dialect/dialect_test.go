package dialect

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryPatchReleaseHasItsSeries(t *testing.T) {
	for version, series := range map[string]string{"9.0.1": "9.0", "9.6.99": "9.6", "9.10.3": "9.10", "9.12.0.20241114": "9.12"} {
		d, supported := For(version)
		assert.True(t, supported, version)
		assert.Equal(t, series, d.Series)
	}
	for version, nearest := range map[string]string{"8.10.7": "9.0", "9.1.0": "9.0", "9.4.8": "9.6", "9.14.1": "9.12", "10": "9.12", "": "9.0"} {
		d, supported := For(version)
		assert.False(t, supported, version)
		assert.Equal(t, nearest, d.Series)
	}
}

func TestRowsBuildOnOneAnother(t *testing.T) {
	first, _ := For("9.0.2")
	last, _ := For("9.12.1")
	assert.True(t, first.Has(AdjustorConvention) && !first.Has(Continuations))
	assert.True(t, last.Has(Continuations) && !last.Has(AdjustorConvention))
	assert.Equal(t, "base_GHCziWeak_runFinalizzerBatch_closure", first.Imports()["runFinalizzerBatch_closure"])
	assert.Equal(t, "ghczminternal_GHCziInternalziWeakziFinalizze_runFinalizzerBatch_closure", last.Imports()["runFinalizzerBatch_closure"])
	assert.NotContains(t, first.Imports(), "StackSnapshot_con_info")
}

// The preprocessor takes a misspelt feature for one that is absent.
func TestSourceAsksOnlyForKnownFeatures(t *testing.T) {
	asks := regexp.MustCompile(`\bHAS_([A-Z]\w*[a-z]\w*)|needs:"(\w+)"`)
	byNumber := regexp.MustCompile(`__GLASGOW_HASKELL|MIN_VERSION_|\bbase_[A-Z]|\bghczm`)
	asked := 0
	require.NoError(t, filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(path, "../dialect") {
			return err
		}
		text, err := os.ReadFile(path)
		assert.Empty(t, byNumber.FindString(string(text)), path)
		for _, m := range asks.FindAllStringSubmatch(string(text), -1) {
			asked++
			assert.True(t, slices.Contains(Features(), Feature(m[1]+m[2])), "%s: %s", path, m[0])
		}
		return err
	}))
	assert.Greater(t, asked, 20)
}
