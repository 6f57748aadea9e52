package toolchain

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPrebuiltRuntimeIsUsedOnlyIfItMatches(t *testing.T) {
	anotherGHC := func(tc *Toolchain) error { tc.GHC.Version = "1.2.3"; return nil }
	for complaint, spoil := range map[string]func(tc *Toolchain) error{
		"":                           func(*Toolchain) error { return nil },
		"another version of Spindle": func(tc *Toolchain) error { tc.source.fingerprint = "two"; return nil },
		"no runtime for GHC 1.2.3":   anotherGHC,
		"is for GHC": func(tc *Toolchain) error {
			old := tc.prebuiltDir()
			return errors.Join(anotherGHC(tc), os.Rename(old, tc.prebuiltDir()))
		},
		"objects have changed": func(tc *Toolchain) error { return os.Truncate(filepath.Join(tc.prebuiltDir(), "single.o"), 1) },
		"threaded.o: no such":  func(tc *Toolchain) error { return os.Remove(filepath.Join(tc.prebuiltDir(), "threaded.o")) },
		"end of JSON":          func(tc *Toolchain) error { return os.Truncate(filepath.Join(tc.prebuiltDir(), manifestName), 1) },
	} {
		t.Run(complaint, func(t *testing.T) {
			content := []byte("prebuilt")
			tc, progress := standIn(t, func(dir string) error {
				return errors.Join(os.WriteFile(filepath.Join(dir, "spindle.o"), content, 0o666),
					os.WriteFile(filepath.Join(dir, "single.o"), content, 0o666), os.WriteFile(filepath.Join(dir, "threaded.o"), content, 0o666))
			})
			tc.prebuilt = t.TempDir()
			require.NoError(t, tc.Prebuild(t.Context()))
			require.NoError(t, spoil(tc))
			tc.CacheDir, content = t.TempDir(), []byte("built here")
			progress.Reset()
			linked := func() string {
				dir, err := tc.LinkDir(t.Context())
				require.NoError(t, err)
				data, err := os.ReadFile(filepath.Join(dir, "single.o"))
				require.NoError(t, err)
				return string(data)
			}

			path := os.Getenv("PATH")
			t.Setenv("PATH", t.TempDir())
			if complaint == "" {
				assert.Equal(t, "prebuilt", linked())
				assert.Empty(t, progress.String())
				return
			}
			_, err := tc.LinkDir(t.Context())
			assert.ErrorContains(t, err, complaint)
			assert.ErrorContains(t, err, "install Go")

			t.Setenv("PATH", path)
			assert.Equal(t, "built here", linked())
			assert.Contains(t, progress.String(), complaint)
		})
	}
}
