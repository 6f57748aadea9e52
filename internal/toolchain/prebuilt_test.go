package toolchain

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPrebuiltRuntimeIsUsedOnlyIfItMatches(t *testing.T) {
	withoutGo := t.TempDir()
	for _, name := range []string{"gcc", "x86_64-linux-gnu-gcc", "as", "ld"} {
		if path, err := exec.LookPath(name); err == nil {
			require.NoError(t, os.Symlink(path, filepath.Join(withoutGo, name)))
		}
	}
	for complaint, spoil := range map[string]func(tc *Toolchain) error{
		"":                           func(tc *Toolchain) error { tc.GHC.Version = tc.Dialect.Series + ".99"; return nil },
		"another version of Spindle": func(tc *Toolchain) error { tc.source.fingerprint = "two"; return nil },
		"no runtime for GHC 1.2":     func(tc *Toolchain) error { tc.Dialect.Series = "1.2"; return nil },
		"layouts differ": func(tc *Toolchain) error {
			headers := t.TempDir()
			tc.GHC.IncludeDirs = append([]string{headers}, tc.GHC.IncludeDirs...)
			return os.WriteFile(filepath.Join(headers, "Rts.h"), []byte("#include_next <Rts.h>\n#undef MAX_CHARLIKE\n#define MAX_CHARLIKE 511\n"), 0o666)
		},
		"object has changed": func(tc *Toolchain) error { return os.Truncate(filepath.Join(tc.prebuiltDir(), "spindle.o"), 1) },
		"spindle.o: no such": func(tc *Toolchain) error { return os.Remove(filepath.Join(tc.prebuiltDir(), "spindle.o")) },
		"end of JSON":        func(tc *Toolchain) error { return os.Truncate(filepath.Join(tc.prebuiltDir(), manifestName), 1) },
	} {
		t.Run(complaint, func(t *testing.T) {
			content := []byte("prebuilt")
			tc, progress := standIn(t, func(dir string) error { return os.WriteFile(filepath.Join(dir, "spindle.o"), content, 0o666) })
			tc.prebuilt = t.TempDir()
			require.NoError(t, tc.Prebuild(t.Context()))
			require.NoError(t, spoil(tc))
			tc.CacheDir, content = t.TempDir(), []byte("built here")
			progress.Reset()
			linked := func() string {
				dir, err := tc.LinkDir(t.Context())
				require.NoError(t, err)
				data, err := os.ReadFile(filepath.Join(dir, "spindle.o"))
				require.NoError(t, err)
				return string(data)
			}

			path := os.Getenv("PATH")
			t.Setenv("PATH", withoutGo)
			if complaint == "" {
				assert.Equal(t, "prebuilt", linked())
				assert.NotContains(t, progress.String(), "building")
				assert.Contains(t, progress.String(), "self-test")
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
