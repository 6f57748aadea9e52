package program

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func load(t *testing.T, files map[string]string) *Program {
	dir := t.TempDir()
	files["hs"] = "main = pure ()"
	for ext, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "p."+ext), []byte(text), 0o666))
	}
	programs, err := LoadDir(dir)
	require.NoError(t, err)
	require.Len(t, programs, 1)
	return programs[0]
}

func TestBareProgramRunsOnceAndSaysNothing(t *testing.T) {
	p := load(t, map[string]string{})
	assert.Equal(t, [][]string{{}}, p.Runs)
	assert.NoError(t, p.CheckStatus(0))
	assert.Error(t, p.CheckStatus(1))
	assert.NoError(t, p.CheckStdout(""))
	assert.Error(t, p.CheckStdout("\n"))
}

func TestStdoutMustBeExact(t *testing.T) {
	p := load(t, map[string]string{"stdout": "a\nb\n"})
	assert.NoError(t, p.CheckStdout("a\nb\n"))
	for _, wrong := range []string{"", "a\n", "a\nb", "a\nc\n", "a\nb\n\n", "a\nb\nc"} {
		assert.Error(t, p.CheckStdout(wrong), "%q", wrong)
	}
}

func TestPatternStatusesAndRuns(t *testing.T) {
	p := load(t, map[string]string{"match": "n \\d+\n", "exit": "0 1\n", "args": "1 2\n3\n"})
	assert.Equal(t, [][]string{{"1", "2"}, {"3"}}, p.Runs)
	assert.NoError(t, p.CheckStdout("n 12\n"))
	assert.Error(t, p.CheckStdout("n 12\nmore\n"))
	assert.NoError(t, p.CheckStatus(1))
	assert.EqualError(t, p.CheckStatus(139), "exit status 139, want 0 1")
}

func TestRemakeFillsOnlyForANewKey(t *testing.T) {
	dir, fills := filepath.Join(t.TempDir(), "d"), 0
	fill := func() error { fills++; return nil }
	for _, key := range []string{"a", "a", "b", "b"} {
		require.NoError(t, remake(dir, key, fill))
	}
	assert.Equal(t, 2, fills)

	require.Error(t, remake(dir, "c", func() error { return os.ErrInvalid }))
	require.NoError(t, remake(dir, "b", fill))
	assert.Equal(t, 3, fills, "a failed fill leaves nothing that counts as current")
}
